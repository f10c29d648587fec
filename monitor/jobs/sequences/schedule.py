"""The sequences' jobs, and what health says of them."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.times import MINUTE_US, format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job
from telluria.monitor.jobs.sequences import finding, issuing, scoring
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.sequences import changed_us

_LATE_US = 5 * MINUTE_US


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """An open sequence whose forecast is overdue."""
    for due_us, reason, sequence in issuing.waiting(store, now_us):
        since_us = due_us if reason == "scheduled" else max(due_us, changed_us(store, sequence.id, now_us))
        if now_us - since_us > _LATE_US:
            main = sequence.main
            yield Problem(
                f"sequence:{sequence.id}",
                "error",
                Phrase(
                    "The aftershock forecast for the {shock} of {time} has been due since {due}. Look in the "
                    "log for the job `forecast sequence`. Meanwhile `telluria aftershocks` can forecast from "
                    "an export of the events.",
                    shock=f"{config.region.scale} {main.magnitude:.1f}",
                    time=format_minute(main.time_us),
                    due=format_minute(since_us),
                ),
            )


# They run in the monitor's own process, whose loops are compiled already: a new one would lose seconds.
JOBS = (
    Job(
        "find sequences",
        finding.due,
        finding.compute,
        finding.commit,
        heavy=False,
        poll_s=1,
        wakes=finding.wakes,
    ),
    Job(
        "forecast sequence",
        issuing.due,
        issuing.compute,
        issuing.commit,
        heavy=False,
        poll_s=1,
        wakes=issuing.wakes,
    ),
    Job(scoring.NAME, scoring.due, scoring.compute, scoring.commit, heavy=False, poll_s=60),
)
