"""The live monitor: services in threads, jobs on a scheduler, and a clean stop."""

import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import takewhile

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.jobs.health import report as health
from telluria.monitor.jobs.job import Job
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.jobs.schedule import JOBS
from telluria.monitor.jobs.service import Live, Service
from telluria.monitor.store.database import Store
from telluria.monitor.supervisor import Supervisor


def run_hub(
    hub: Hub,
    services: Sequence[Service] = (),
    embedded: bool = True,
    stop: threading.Event | None = None,
) -> None:
    """Run every job and `services` until a signal comes or `stop` is set."""
    supervisor = Supervisor(stop)
    intake = EmbeddedIntake(hub) if embedded else None
    jobs = [(job, ProcessPool()) for job in JOBS]

    def run_job(job: Job, pool: ProcessPool) -> None:
        with Store(hub.config.directory) as store, pool:
            results = outcomes(job, store, hub.config, hub.now_us, pool, alone_inline=False)
            record(hub, job, takewhile(lambda _: not supervisor.stop.is_set(), results))

    chores: list[tuple[float, Callable[[], None]]] = [(2, intake.report if intake else hub.accept)]
    chores += [(10, partial(health.publish, hub)), *([(30, intake.save)] if intake else [])]
    chores += [(job.poll_s, partial(run_job, job, pool)) for job, pool in jobs]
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
    for service in services:
        supervisor.start(partial(service, live))
    scheduler.start()
    try:
        supervisor.wait()
    finally:
        scheduler.pause()
        for _, pool in jobs:
            pool.stop()
        scheduler.shutdown()
    if intake:
        intake.save()
    health.publish(hub)
