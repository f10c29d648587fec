"""Forecasts in the monitor: refit, issue and score."""

from collections.abc import Iterator

from telluria.models.times import HOUR_US, describe_duration
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts import issuing, refitting, scoring
from telluria.monitor.jobs.job import Job
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import sources
from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.health import Problem


def why_none(store: Store) -> str:
    failed = store.get(refitting.TOO_THIN)
    return failed["cause"] if failed else "it needs 30 days of complete catalogue, and then a first fit"


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    last = latest_entry(store)
    if last is None:
        if sources(store):
            yield Problem("forecast", "warning", f"There is no forecast yet: {why_none(store)}.")
    elif (age_us := now_us - last.time_us) > config.forecast.issue_every + HOUR_US:
        yield Problem("forecast", "error", f"The latest forecast is {describe_duration(age_us)} old.")


JOBS = (
    Job("fit forecast model", refitting.due, refitting.compute, refitting.commit),
    Job(scoring.NAME, scoring.due, scoring.compute, scoring.commit, poll_s=60),
    Job(
        "issue forecast",
        issuing.due,
        issuing.compute,
        issuing.commit,
        heavy=False,
        poll_s=2,
        wakes=issuing.wakes,
    ),
)
