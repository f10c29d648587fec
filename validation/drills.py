"""The long drills: 100 seeds of 100 steps. Then each old fault is put back in, until a drill notices it.

python -m validation.drills [FIRST END]    # only the seeds from FIRST up to END
"""

import logging
import sys
import tempfile
import traceback
from pathlib import Path

from tests.conftest import SHARED
from tests.drills.drill import Drill
from tests.drills.guarantees import Broken
from tests.drills.mutations import MUTATIONS

SEEDS, STEPS = 100, 100


def run(seed: int) -> tuple[Drill, Exception | None]:
    with tempfile.TemporaryDirectory() as folder:
        drill = Drill(seed, Path(folder), SHARED / "catalogs")
        try:
            with drill:
                for _ in range(STEPS):
                    drill.step()
        except Exception as error:
            return drill, error
    return drill, None


def long_drills(first: int, end: int) -> int:
    """Returns how many seeds broke a guarantee."""
    steps = messages = broken = 0
    for seed in range(first, end):
        drill, error = run(seed)
        steps, messages = steps + len(drill.log), messages + len(drill.monitor.phones["analyst"].messages)
        if error:
            broken += 1
            cause = (
                error if isinstance(error, Broken) else "".join(traceback.format_exception(error, limit=-3))
            )
            print(
                f"seed {seed}, step {len(drill.log)}: {cause}\n  after {', '.join(drill.log[-8:])}",
                flush=True,
            )
    print(f"{steps:,} steps over {end - first} seeds, with {messages:,} messages: {broken} broke a guarantee")
    return broken


def old_faults() -> None:
    for mutation in MUTATIONS:
        with mutation():
            found = ((seed, *run(seed)) for seed in range(SEEDS))
            caught = (
                f"seed {seed}, step {len(drill.log)}: {error}"
                for seed, drill, error in found
                if isinstance(error, Broken)
            )
            print(f"{mutation.__name__.replace('_', ' ')}: {next(caught, 'NOT NOTICED')[:110]}", flush=True)


if __name__ == "__main__":
    logging.getLogger("telluria").addHandler(logging.NullHandler())
    failed = long_drills(*map(int, sys.argv[1:] or (0, SEEDS)))
    if not sys.argv[1:]:
        old_faults()
    sys.exit(failed > 0)
