"""A live hub whose clock the test moves, and into which it puts findings by hand."""

import json
from dataclasses import replace

from telluria.alerts.lifecycle import Changes
from telluria.models.times import DAY_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.delivery import courier as delivery
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.alerts import watches
from telluria.monitor.jobs.alerts.outbox import dispatch
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.runner import outcomes, record
from telluria.monitor.jobs.schedule import JOBS
from telluria.monitor.store import alerts as records
from tests.alerts.cases import finding

TOKEN = "the-shared-token-0123"


def recipient(name, role, endpoint=None, **more):
    settings = {
        "name": name,
        "role": role,
        **({"webhook": endpoint.url, "secret": "key"} if endpoint else {}),
        **more,
    }
    return "[[alerts.recipients]]\n" + "".join(
        f"{key} = {json.dumps(value)}\n" for key, value in settings.items()
    )


def smtp(mailbox):
    return f'[alerts.smtp]\nhost = "127.0.0.1"\nport = {mailbox.port}\nsender = "telluria@example.org"\n'


def write_config(directory, *parts, head=""):
    text = f'{head}\n[region]\npreset = "taiwan"\n[alerts]\ntoken = "{TOKEN}"\n' + "\n".join(parts)
    (directory / "telluria.toml").write_text(text, encoding="utf-8")


class Desk:
    def __init__(self, directory, *parts, head="", live=True, now_us=None):
        if parts or not (directory / "telluria.toml").exists():
            write_config(directory, *parts, head=head)
        self.now_us = now_us or wall_clock_us()
        self.config = load_config(directory)
        self.hub = Hub(self.config, (lambda: self.now_us) if live else None)
        self.hub.move_clock(self.now_us)
        self.hub.accept()
        self.store = self.hub.store

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.hub.__exit__(*error)

    def _apply(self, changes):
        with self.store.transaction():
            watches.apply(self.hub, changes)
        return changes.messages[-1]

    def start(self, kind="probability", lasting_us=7 * DAY_US, **changes):
        self.now_us += 1_000_000
        made = Changes(self.now_us)
        made.start(finding(kind, until_us=self.now_us + lasting_us, **changes))
        return self._apply(made)

    def tell(self, message, event, absorbed=(), **changes):
        alerts = {alert.id: alert for alert in records.open_alerts(self.store)}
        made, alert = Changes(self.now_us), alerts[message.alert]
        made.tell(
            alert, event, replace(alert.finding, **changes), [alerts[other.alert] for other in absorbed]
        )
        return self._apply(made)

    def run(self, name, later_us=0):
        """Publish the health report, run one job, and deliver."""
        self.now_us += later_us
        health.publish(self.hub)
        job = next(job for job in JOBS if job.name == name)
        record(self.hub, job, outcomes(job, self.store, self.config, self.now_us, None, True))
        assert not self.store.rows("SELECT error FROM job_runs WHERE failures")
        self.turn()

    def turn(self, later_us=0):
        """One round of the courier, without its threads."""
        self.now_us += later_us
        with self.store.transaction():
            dispatch(self.store, self.config, self.now_us)
        due = delivery.due_recipients(self.store, self.now_us)
        for each in self.config.alerts.recipients:
            if each.name in due:
                delivery.deliver(self.config, each, lambda: self.now_us)
