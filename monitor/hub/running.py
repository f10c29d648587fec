"""The live monitor: services in threads, jobs on a scheduler, and a clean stop."""

import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from telluria.monitor.features import Job, Live, features
from telluria.monitor.hub import health
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.jobs import Workforce, all_jobs, outcomes, record
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.store.database import Store

_PATIENCE_S = 20  # for services to end, once told to


def start_log() -> None:
    """Only Telluria's own log is shown, since libraries write addresses with keys in them to theirs."""
    formatter = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    formatter.converter = time.gmtime
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    log = logging.getLogger("telluria")
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    logging.getLogger().addHandler(logging.NullHandler())


class Supervisor:
    """Runs work in threads until a signal comes or one of them fails. `wait` then raises that failure."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self._failures: list[BaseException] = []
        self._threads: list[threading.Thread] = []
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: threading.Thread(target=self.stop.set).start())

    def guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BaseException as error:
            if not self.stop.is_set():
                self._failures.append(error)
                self.stop.set()

    def start(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=self.guarded, args=(work,), daemon=True))
        self._threads[-1].start()

    def wait(self) -> None:
        self.stop.wait()
        deadline = time.monotonic() + _PATIENCE_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))
        if self._failures:
            raise self._failures[0]


def run_hub(
    hub: Hub,
    services: Sequence[Callable[[Live], None]] = (),
    embedded: bool = True,
    stop: threading.Event | None = None,
) -> None:
    """Run every feature's services and jobs, and `services`, until a signal comes or `stop` is set."""
    supervisor = Supervisor(stop)
    intake = EmbeddedIntake(hub) if embedded else None
    jobs = [(job, Workforce()) for job in all_jobs()]

    def run_job(job: Job, workforce: Workforce) -> None:
        with Store(hub.config.directory) as store, workforce:
            results = outcomes(job, store, hub.config, hub.now_us, workforce, alone_inline=False)
            record(hub, job, takewhile(lambda _: not supervisor.stop.is_set(), results))

    chores: list[tuple[float, Callable[[], None]]] = [(2, intake.report if intake else hub.accept)]
    chores += [(10, partial(health.publish, hub)), *([(30, intake.save)] if intake else [])]
    chores += [(job.poll_s, partial(run_job, job, workforce)) for job, workforce in jobs]
    scheduler = BackgroundScheduler(timezone=UTC, executors={"default": ThreadPoolExecutor(len(chores))})
    for seconds, chore in chores:
        scheduler.add_job(
            supervisor.guarded,
            "interval",
            [chore],
            seconds=seconds,
            next_run_time=datetime.now(UTC),
            misfire_grace_time=None,
        )

    hub.accept()
    live = Live(hub.config, hub, supervisor.stop, intake)
    for service in [*(service for feature in features() for service in feature.services), *services]:
        supervisor.start(partial(service, live))
    scheduler.start()
    try:
        supervisor.wait()
    finally:
        scheduler.pause()
        for _, workforce in jobs:
            workforce.dismiss()
        scheduler.shutdown()
    if intake:
        intake.save()
    health.publish(hub)
