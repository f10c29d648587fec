import sys

from benchmarks.scripts import run_all

sys.exit(run_all("benchmarks", sys.argv[1:]))
