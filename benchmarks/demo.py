"""From `telluria demo` to a live map, with no compiled code cached."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.timing import TELLURIA

TARGET_S = 120


def seconds_to_map(folder: Path) -> float:
    start = time.perf_counter()
    command = [TELLURIA, "demo", folder / "demo", "--port", "0"]
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder / "numba")}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as demo:
        try:
            address = next(found[0] for line in demo.stderr if (found := re.search(r"http://\S+", line)))
            assert httpx.get(f"{address}/api/cells", timeout=120, trust_env=False).json()["classes"]
            return time.perf_counter() - start
        finally:
            demo.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(f"first run: a live map after {seconds_to_map(Path(scratch)):.0f} s (target {TARGET_S} s)")
        print(f"run again: after {seconds_to_map(Path(scratch)):.1f} s")
