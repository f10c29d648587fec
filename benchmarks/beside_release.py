"""The last commit beside release 0.1.0: each is installed afresh, and both run the same commands in turn.

    python -m benchmarks.beside_release [WORD]...

With words, only the rows whose title holds one of them are run. The whole takes about twelve minutes.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.etas import GDMS, national_catalog, small_region_catalog
from benchmarks.timing import run_command

ROOT, UV = Path(__file__).parents[1], Path(sys.executable).with_name("uv")
COMMITS = {"0.1.0": "83279b7", "now": "HEAD"}


def install(commit, folder):
    """The program of one commit, in an environment of its own. Prints that environment's size."""
    source, python = folder / "source", folder / "env/bin/python"
    subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, source], check=True)
    revision = subprocess.check_output(["git", "rev-parse", commit], cwd=ROOT, text=True).strip()
    subprocess.run(["git", "checkout", "--quiet", revision], cwd=source, check=True)
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
    pip = [UV, "pip", "install", "--quiet", "--python", python, "-r", source / "requirements.lock", source]
    subprocess.run(pip, check=True)
    (packages,) = (folder / "env/lib").glob("*/site-packages")
    megabytes = subprocess.check_output(["du", "-sm", packages], text=True).split()[0]
    print(f"{commit}: {megabytes} MB without bytecode, {len(list(packages.glob('*.dist-info')))} packages")
    subprocess.run([python, "-m", "compileall", "-qq", "-j0", packages], check=False)  # as pip does
    return python.with_name("telluria")


def rows(folder):
    """Each row's title, how often it is run, and a function that makes its input and gives its arguments."""
    taiwan = ["forecast", GDMS, "--region=taiwan", "--at=2024-04-04"]
    yield "forecast, Taiwan: first use", 1, lambda: taiwan
    yield "forecast, Taiwan", 3, lambda: taiwan
    yield "etas, 173,000 events", 1, lambda: ["etas", *small_region_catalog(folder, 53)]
    yield "forecast, 51,200 cells", 1, lambda: ["forecast", *national_catalog(folder)]
    seven_years = "--as", "blocks", "--start", "2012", "--duration", "7y", "--catalog", GDMS
    yield "replay, 7 years of 20 stations", 1, lambda: ["simulate", folder / "out", *seven_years]
    yield "demo --once", 1, lambda: ["demo", folder / "out", "--once"]
    yield "evaluate, Taiwan 2016-2024", 1, lambda: ["evaluate", GDMS, "--region=taiwan", "--test=2016/2025"]


def best_run(program, arguments, repeats, out):
    runs = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        runs.append(run_command(program, *arguments))
    return "{:8.1f} s {:6.0f} MB".format(*min(runs))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        programs = [install(commit, folder / name) for name, commit in COMMITS.items()]
        print(f"{'':<32}", *(f"{name:>20}" for name in COMMITS))
        for title, repeats, make in rows(folder):
            if any(word in title for word in sys.argv[1:] or [""]):
                arguments = make()
                results = [best_run(program, arguments, repeats, folder / "out") for program in programs]
                print(f"{title:<32}", *results, flush=True)
