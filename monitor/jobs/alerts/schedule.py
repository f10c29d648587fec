"""The alerts' jobs and problems."""

from collections.abc import Iterator

from telluria.models.times import MINUTE_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import bulletins, watches
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.store import alert_outbox
from telluria.monitor.store.database import Store


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """One problem for each recipient who cannot be reached."""
    failed = [row for row in alert_outbox.waiting(store) if row.attempts]
    for name in sorted({row.recipient for row in failed}):
        rows = [row for row in failed if row.recipient == name]
        since = format_time(rows[0].queued_us // MINUTE_US * MINUTE_US)
        text = f"Messages for {name} have waited since {since} ({len(rows)} so far): {rows[0].error}"
        yield Problem(f"delivery:{name}", "error", text)


JOBS = (*watches.JOBS, bulletins.JOB)
