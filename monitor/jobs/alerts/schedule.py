"""The alerts' jobs and problems."""

from collections.abc import Iterator

from telluria.models.times import MINUTE_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import bulletins, watches
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.store.database import Store


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    for name, count, since_us, error in store.rows(
        "SELECT recipient, count(*), min(queued_us), error FROM alert_outbox"
        " WHERE state = 'waiting' AND attempts GROUP BY recipient"
    ):
        since = format_time(since_us // MINUTE_US * MINUTE_US)
        yield Problem(
            f"delivery:{name}",
            "error",
            f"Messages for {name} have waited since {since} ({count} so far): {error}",
        )


JOBS = (*watches.JOBS, bulletins.JOB)
