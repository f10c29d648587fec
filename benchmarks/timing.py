"""Stopwatches for the benchmarks."""

import os
import subprocess
import sys
import time
from pathlib import Path

TELLURIA = str(Path(sys.executable).with_name("telluria"))


def best_seconds(work, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(*arguments)
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*command):
    """Wall seconds and peak megabytes of the largest process. A fresh interpreter starts the command, since a
    child inherits its parent's peak."""
    starter = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", starter, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if os.uname().sysname == "Darwin" else 2**10)
