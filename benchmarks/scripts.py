"""Runs the scripts of a package, each in a process of its own."""

import pkgutil
import subprocess
import sys
from pathlib import Path


def run_all(package: str, only: list[str]) -> int:
    """Run each module of `package` that has a main block, or just those in `only`. Returns the failures."""
    folder = Path(__file__).parent.parent / package
    modules = [m.name for m in pkgutil.iter_modules([str(folder)]) if m.name != "__main__"]
    scripts = [name for name in modules if '\nif __name__ == "' in (folder / f"{name}.py").read_text()]
    failures = 0
    for name in only or scripts:
        print(f"\n== {name}", flush=True)
        failures += subprocess.run([sys.executable, "-m", f"{package}.{name}"]).returncode != 0
    return failures
