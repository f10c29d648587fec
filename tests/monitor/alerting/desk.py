"""A live hub whose clock the test moves, and into which it puts earthquakes, or findings by hand."""

import json
from dataclasses import replace

import numpy as np

from telluria.alerts.lifecycle import Changes
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.alerts import watches
from telluria.monitor.jobs.alerts.schedule import EARTHQUAKE_JOB
from telluria.monitor.jobs.forecasts import schedule as forecasts
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.runner import outcomes, record
from telluria.monitor.jobs.schedule import JOBS
from telluria.monitor.jobs.sequences import schedule as sequences
from telluria.monitor.store import alerts as records
from telluria.monitor.store.events import apply_update
from tests.alerts.cases import finding
from tests.monitor.alerting.courier import deliver_due

TOKEN = "the-shared-token-0123"
TAIWAN = 'preset = "taiwan"'
FORECAST_JOBS = [job for job in (*forecasts.JOBS, *sequences.JOBS) if job.urgent or "fit" in job.name]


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


def write_config(directory, *parts, head="", region=TAIWAN):
    text = f'{head}\n[region]\n{region}\n[alerts]\ntoken = "{TOKEN}"\n' + "\n".join(parts)
    (directory / "telluria.toml").write_text(text, encoding="utf-8")


def numbered(catalog):
    return replace(catalog, id=np.array([f"e{n}" for n in range(len(catalog))], object))


class Desk:
    def __init__(self, directory, *parts, head="", live=True, now_us=None, region=TAIWAN):
        if parts or not (directory / "telluria.toml").exists():
            write_config(directory, *parts, head=head, region=region)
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
        self._run(job for job in JOBS if job.name == name)
        self.turn()

    def _run(self, jobs):
        for job in jobs:
            record(self.hub, job, outcomes(job, self.store, self.config, self.now_us, None, True))
        assert not self.store.rows("SELECT error FROM job_runs WHERE failures")

    def report(self, events=None, withdrawn=(), complete=True):
        """The agency's news arrives. Unless it is `complete`, the catalogue goes stale."""
        source = CatalogSource("agency", self.config.region.scale, self.config.region.mc)
        events = Catalog.joined([]) if events is None else events
        update = CatalogUpdate(source, events, withdrawn, self.now_us if complete else None)
        with self.store.transaction():
            apply_update(self.store, update, self.now_us)

    def respond(self, forecasts=True):
        """A second later, run the jobs from the forecast to its alert, and deliver. Returns what is new."""
        self.now_us += SECOND_US
        self.hub.accept()
        before = len(records.messages(self.store))
        self._run([*(FORECAST_JOBS if forecasts else ()), EARTHQUAKE_JOB])
        self.turn()
        return records.messages(self.store)[before:]

    def event(self, name, latitude, longitude, magnitude, depth_km=10, time_us=None):
        """An earthquake of half a minute ago, unless it has a time."""
        time_us = time_us or self.now_us - 30 * SECOND_US
        return Catalog.of([time_us], latitude, longitude, depth_km, magnitude, "ML", name)

    def quake(self, *values, time_us=None, forecasts=True):
        """An earthquake is reported, or an earlier one is revised."""
        self.report(self.event(*values, time_us=time_us))
        return self.respond(forecasts)

    def wait(self, span_us, complete=True):
        """Let time pass without an earthquake."""
        self.now_us += span_us
        self.report(complete=complete)
        return self.respond()

    def live_through(self, catalog, until_us, step_us=DAY_US, prompt=5.0):
        """Report a catalogue as it happens: daily, and half a minute after each `prompt` magnitude."""
        shocks_us = catalog.between(self.now_us, until_us).at_least(prompt).time_us + 30 * SECOND_US
        messages, reported_us = [], self.now_us - 2 * SECOND_US
        for stop_us in sorted(
            {*range(self.now_us + step_us, until_us, step_us), *shocks_us.tolist(), until_us}
        ):
            self.now_us = max(stop_us, self.now_us)
            self.report(catalog.between(reported_us, self.now_us))
            reported_us = self.now_us
            messages += self.respond()
        return messages

    def turn(self, later_us=0):
        """One round of the courier, without its threads."""
        self.now_us += later_us
        deliver_due(self.store, self.config, lambda: self.now_us)
