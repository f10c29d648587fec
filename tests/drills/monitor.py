"""A whole monitor without its threads: its sources, jobs, health and delivery, on a test's clock."""

import threading
from collections import defaultdict

from telluria.alerts.channels import DeliveryError
from telluria.ingest.live.feed import SourceError, Watch
from telluria.models.errors import InputError
from telluria.monitor.clock import SteadyClock
from telluria.monitor.config.source_names import catalog_link
from telluria.monitor.feeds.running import catalog_feed
from telluria.monitor.feeds.service import forget_removed_links
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.health.machinery import STARTED
from telluria.monitor.jobs.runner import outcomes, record
from telluria.monitor.jobs.schedule import JOBS
from telluria.monitor.running import ConfigWatch, report_run, resume_clock
from telluria.monitor.store import alerts as records
from tests.monitor.alerting.courier import deliver_due


class Phone:
    """A recipient's end. It keeps each notification, and the message behind it."""

    def __init__(self):
        self.received, self.down_us, self.store = [], None, None

    def send(self, notification, now_us):
        if self.down_us:
            raise DeliveryError("the line is dead")
        told = notification.details.get("purpose") == "message"
        self.received.append(
            (notification, records.message(self.store, notification.identifier) if told else None)
        )

    @property
    def messages(self):
        return [message for _, message in self.received if message]


class Monitor:
    """`true_us` is the real time, and `error_us` how far the system clock is off it."""

    def __init__(self, folder, true_us):
        self.folder, self.true_us, self.error_us = folder, true_us, 0
        self.phones, self.hub = defaultdict(Phone), None

    def start(self, trust_clock=False):
        """Returns whether the monitor agreed to start."""
        self.stop()
        self.clock = SteadyClock(lambda: self.true_us + self.error_us, lambda: self.true_us)
        try:
            self.watch = ConfigWatch(self.folder, "all")
            resume_clock(self.folder, self.clock, trust_clock)
        except InputError:
            return False
        self._open()
        return True

    def _open(self):
        self.config = self.watch.config
        self.hub = Hub(self.config, self.clock)
        self.store, self._intake = self.hub.store, EmbeddedIntake(self.hub)
        self.store.run("PRAGMA synchronous = OFF")
        self.store.put(STARTED, self.clock())
        forget_removed_links(self.hub)
        stop = threading.Event()
        self._feeds = [
            (catalog_feed(self.config, catalog), Watch(catalog_link(catalog.name), self._intake, stop))
            for catalog in self.config.catalogs
        ]

    def stop(self):
        """As by `kill -9`: the sources' unsaved positions are lost."""
        if self.hub:
            self.hub.__exit__()
        self.hub = None

    def take_up_edit(self):
        if self.watch.reload():
            self.stop()
            self._open()

    def poll(self):
        for feed, watch in self._feeds:
            try:
                feed.step(watch)  # a folder reads a file only once it has stayed the same
                while not feed.step(watch):
                    pass
            except SourceError as error:
                watch.report(str(error))
        self._intake.save()

    def work(self):
        """One round of every job, of delivery and of health."""
        report_run(self.hub, self.clock, self.watch)
        self.hub.accept()
        for job in JOBS:
            self.true_us += 1000  # a job reads what was stored before its own moment
            record(self.hub, job, list(outcomes(job, self.store, self.config, self.clock(), None, True)))
        for recipient in self.config.alerts.recipients:
            self.phones[recipient.name].store = self.store
        deliver_due(self.store, self.config, self.clock, lambda _, recipient: self.phones[recipient.name])
        health.publish(self.hub)

    @property
    def problems(self):
        return {problem["key"]: problem for problem in self.store.get("health")["problems"]}
