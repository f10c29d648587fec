import sys

from benchmarks.scripts import run_all

sys.exit(run_all("validation", sys.argv[1:]))
