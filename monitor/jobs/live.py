"""The live monitor: services in threads, jobs on a scheduler, and a watchdog over both."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import takewhile

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.health import soundness
from telluria.monitor.jobs.health.machinery import STARTED
from telluria.monitor.jobs.job import Job
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.jobs.schedule import JOBS, URGENT_JOBS, prepare
from telluria.monitor.jobs.service import Live, Service
from telluria.monitor.store.database import Store
from telluria.monitor.store.known_events import events_version
from telluria.monitor.supervisor import Supervisor

STUCK_AFTER_S = 600.0  # for work in this process; a heavy task has the limit of its own pool
_LOOK_FOR_EARTHQUAKES_S = 0.1
log = logging.getLogger("telluria")


class _Every(BaseTrigger):
    """Counts from the present. APScheduler's interval would list every run that a clock's leap skips."""

    def __init__(self, seconds: float) -> None:
        self._interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._interval if previous_fire_time else now


@dataclass
class _Chore:
    """Work that is done again and again, and when it last ended by the monotonic clock."""

    name: str
    every_s: float
    work: Callable[[], None]
    may_take_hours: bool = False
    rest: float = 0.0  # after a run, it rests this many times as long as the run took, up to a minute
    ended_s: float = 0.0
    _rested_s: float = 0.0

    def run(self) -> None:
        if (started_s := time.monotonic()) >= self._rested_s:
            self.work()
            self.ended_s = time.monotonic()
            self._rested_s = self.ended_s + min(self.rest * (self.ended_s - started_s), 60)


def _watch(scheduler: BackgroundScheduler, chores: Sequence[_Chore], stop: threading.Event) -> None:
    """Stop a monitor that no longer works. After the system clock steps back, bring the next runs forward."""
    started_s = time.monotonic()
    while not stop.wait(1):
        now = datetime.now(UTC)
        for chore in chores:
            idle_s = time.monotonic() - max(chore.ended_s, started_s) - chore.every_s
            if idle_s > STUCK_AFTER_S and not chore.may_take_hours:
                log.error(
                    "'%s' has not ended for %.0f minutes, so the monitor stops", chore.name, idle_s / 60
                )
                raise TimeoutError(f"the monitor is stuck in '{chore.name}'")
            planned = scheduler.get_job(chore.name)
            if planned and (planned.next_run_time - now).total_seconds() > chore.every_s + 1:
                planned.modify(next_run_time=now)
        scheduler.wakeup()


def _respond(hub: Hub, chore: _Chore, stop: threading.Event) -> None:
    """Run the urgent jobs as soon as the catalogue changes, and at their usual interval besides."""
    seen = None
    with Store(hub.config.directory) as store:
        while not stop.wait(_LOOK_FOR_EARTHQUAKES_S):
            if (version := events_version(store)) != seen or time.monotonic() > chore.ended_s + chore.every_s:
                seen = version
                chore.run()


def run_hub(
    hub: Hub, services: Sequence[Service] = (), embedded: bool = True, stop: threading.Event | None = None
) -> None:
    """Run every job and `services` until a signal comes, `stop` is set, or one of them fails."""
    # SQLite gives up the GIL for each row. By default, each row would then wait 5 ms for a busy thread.
    sys.setswitchinterval(1e-4)
    supervisor = Supervisor(stop)
    intake = EmbeddedIntake(hub) if embedded else None
    pools = {job.name: ProcessPool() for job in (*JOBS, soundness.JOB)}

    def run_jobs(*jobs: Job) -> None:
        with Store(hub.config.directory) as store:
            for job in jobs:
                with pools[job.name] as pool:
                    results = outcomes(job, store, hub.config, hub.now_us, pool, alone_inline=False)
                    record(hub, job, takewhile(lambda _: not supervisor.stop.is_set(), results))

    urgent = _Chore("respond to earthquakes", 2, partial(run_jobs, *URGENT_JOBS))
    chores = [
        _Chore("keep time", 2, intake.report if intake else hub.accept),
        _Chore("report health", 10, partial(health.publish, hub), rest=30),
        *([_Chore("save the sources' positions", 30, intake.save)] if intake else []),
        *(
            _Chore(job.name, job.poll_s, partial(run_jobs, job), job.heavy)
            for job in (*JOBS, soundness.JOB)
            if job not in URGENT_JOBS
        ),
    ]
    scheduler = BackgroundScheduler(timezone=UTC, executors={"default": ThreadPoolExecutor(len(chores))})
    for chore in chores:
        scheduler.add_job(
            supervisor.guarded, _Every(chore.every_s), [chore.run], id=chore.name, misfire_grace_time=None
        )

    with hub.store.transaction():
        hub.store.put(STARTED, hub.now_us)
        hub.accept()
    health.publish(hub)
    live = Live(hub.config, hub, supervisor.stop, intake)
    for service in services:
        supervisor.start(partial(service, live))
    supervisor.start(partial(_respond, hub, urgent, supervisor.stop))
    threading.Thread(target=supervisor.guarded, args=(prepare,), daemon=True).start()
    scheduler.start()
    supervisor.start(partial(_watch, scheduler, [urgent, *chores], supervisor.stop))
    try:
        supervisor.wait()
    finally:
        scheduler.pause()
        for pool in pools.values():
            pool.stop()
        scheduler.shutdown()
    if intake:
        intake.save()
    health.publish(hub)
