"""The long drills: 100 seeds of 100 steps, or the seeds from FIRST up to END.

python -m validation.drills [FIRST END]
"""

import logging
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.conftest import SHARED
from tests.drills.drill import Drill

STEPS = 100


def main(first: int = 0, end: int = 100) -> None:
    logging.getLogger("telluria").addHandler(logging.NullHandler())
    steps = messages = broken = 0
    for seed in range(first, end):
        started_s = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            drill = Drill(seed, Path(folder), SHARED / "catalogs")
            try:
                with drill:
                    for _ in range(STEPS):
                        drill.step()
            except Exception as error:
                broken += 1
                cause = error if isinstance(error, AssertionError) else traceback.format_exc(-3)
                print(f"seed {seed}, step {len(drill.log)}: {cause}\n  after {', '.join(drill.log[-8:])}")
        steps, messages = steps + len(drill.log), messages + len(drill.monitor.phones["analyst"].messages)
        print(f"seed {seed}: {time.process_time() - started_s:.0f} s", file=sys.stderr, flush=True)
    print(f"{steps:,} steps over {end - first} seeds, with {messages:,} messages: {broken} broke a guarantee")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
