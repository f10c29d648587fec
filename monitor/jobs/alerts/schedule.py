"""The alerts' jobs and problems."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.times import MINUTE_US, format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts import bulletins, earthquakes, watches
from telluria.monitor.jobs.alerts.outbox import silenced_recipients
from telluria.monitor.store import alert_outbox
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem

LONGEST_WAIT_US = MINUTE_US
"""A message that has waited longer is a problem, whatever the cause."""


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """One problem for each recipient whose messages do not go out, and one if nobody would get any."""
    waiting = alert_outbox.waiting(store)
    for name in sorted({row.recipient for row in waiting}):
        rows = [row for row in waiting if row.recipient == name]
        error = next((row.error for row in rows if row.error), None)
        since = format_minute(rows[0].queued_us)
        if error:
            text = Phrase(
                "Messages for {name} have waited since {since} ({count} so far): {error}. Tell them by other"
                " means, and try the address with `telluria alerts DIR test`.",
                name=name,
                since=since,
                count=len(rows),
                error=error,
            )
        elif now_us - rows[0].queued_us >= LONGEST_WAIT_US:
            text = Phrase(
                "Messages for {name} have waited since {since} ({count} so far), and are not being sent. Tell"
                " them by other means, and restart the monitor.",
                name=name,
                since=since,
                count=len(rows),
            )
        else:
            continue
        yield Problem(f"delivery:{name}", "error", text)
    for name in sorted(silenced_recipients(store, config, now_us)):
        text = Phrase(
            "A silence keeps an earthquake alert from {name}. `telluria alerts DIR silence` lists the"
            " silences, and lifts one.",
            name=name,
        )
        yield Problem(f"silence:{name}", "warning", text)
    if config.alerts.actual and not any("probability" in r.route.kinds for r in config.alerts.recipients):
        text = Phrase(
            "No recipient takes earthquake alerts. Add one under [[alerts.recipients]] in the config."
        )
        yield Problem("delivery", "warning", text)


EARTHQUAKE_JOB = watches.job_of("probability alerts", earthquakes.watch, poll_s=2, wakes=earthquakes.wakes)
JOBS = (
    EARTHQUAKE_JOB,
    watches.job_of("advisories", watches.advisories, poll_s=5),
    watches.job_of("station notices", watches.notices, poll_s=10),
    watches.job_of(watches.HEALTH_JOB, watches.health, poll_s=5),
    bulletins.JOB,
)
