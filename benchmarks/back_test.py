"""CPU time of a back-test of Taiwan, by job.

python -m benchmarks.back_test [PERIOD]
"""

import sys
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from telluria.monitor.jobs.replay import Replay
from telluria.monitor.library.evaluation import evaluate

GDMS = Path(__file__).parents[2] / "shared/data/catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def seconds_by_job(work):
    """What `work` returns, and the CPU seconds of each job that its replays run."""
    seconds, run = Counter(), Replay._run

    def timed(replay, job):
        started = time.process_time()
        run(replay, job)
        seconds[job.name] += time.process_time() - started

    started = time.process_time()
    with patch.object(Replay, "_run", timed):
        result = work()
    seconds["reading, storing and reporting"] = time.process_time() - started - seconds.total()
    return result, seconds


def show(title, seconds):
    print(f"{title}: {seconds.total():.1f} CPU s")
    for name, spent in seconds.most_common():
        print(f"  {spent:6.1f}  {name}")


if __name__ == "__main__":
    period = sys.argv[1] if sys.argv[1:] else "2017/2019"
    evaluate(GDMS, region="taiwan", test="2000-03-01/2000-03-10")  # compiles what is not cached
    show(f"Taiwan, {period}", seconds_by_job(lambda: evaluate(GDMS, region="taiwan", test=period))[1])
