"""What works and what is broken: the report behind `status`, the health page and health alerts."""

from typing import Any

from telluria.models.times import DAY_US, format_second
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.health import soundness
from telluria.monitor.jobs.health.catalogs import catalog_problems
from telluria.monitor.jobs.health.cluster import cluster_problems
from telluria.monitor.jobs.health.machinery import (
    job_problems,
    link_problems,
    replica_lag_us,
    replica_problems,
    run_problems,
)
from telluria.monitor.jobs.health.stations import failing_sources, station_health, station_problems
from telluria.monitor.jobs.schedule import PROBLEMS
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_until, sources
from telluria.monitor.store.health import Problem, save_report
from telluria.monitor.store.job_runs import job_summaries
from telluria.monitor.store.links import all_links
from telluria.monitor.store.notices import notices_after
from telluria.monitor.store.stations import all_stations

_FINDERS = (
    run_problems,
    job_problems,
    link_problems,
    replica_problems,
    soundness.problems,
    station_problems,
    catalog_problems,
    cluster_problems,
    *PROBLEMS,
)


def problems(store: Store, config: Config, now_us: int) -> list[Problem]:
    """All that is broken now, the errors first."""
    found = [problem for find in _FINDERS for problem in find(store, config, now_us)]
    return sorted(found, key=lambda problem: (problem.severity != "error", problem.key))


def report(store: Store, config: Config, now_us: int) -> dict[str, Any]:
    """The whole report, ready for JSON."""
    failing, lag_us = failing_sources(store, config, now_us), replica_lag_us(store, config, now_us)
    return {
        "time": format_second(now_us),
        "region": config.region.name,
        "simulated": store.simulated,
        "problems": [problem.document() for problem in problems(store, config, now_us)],
        "stations": [station_health(store, config, one, now_us, failing) for one in all_stations(store)],
        "catalogs": [
            {
                "name": source.name,
                "scale": source.scale,
                "mc": source.mc,
                "complete_until": format_second(complete_until(store, source.name, now_us)),
            }
            for source in sources(store)
        ],
        "links": [
            {
                "name": link.name,
                "last_ok": format_second(link.ok_us),
                "failing_since": format_second(link.failing_us),
                "error": link.error,
            }
            for link in all_links(store)
        ],
        "replica_lag_s": None if lag_us is None else round(lag_us / 1e6),
        "jobs": [
            {"job": job, "last_done": format_second(done_us), "failing": failing_tasks}
            for job, done_us, failing_tasks in job_summaries(store)
        ],
        "notices": [
            {
                "time": format_second(one.time_us),
                "subject": one.subject,
                "text": one.text,
                "phrase": one.phrase,
            }
            for one in notices_after(store, now_us - 31 * DAY_US, limit=100)
        ],
    }


def publish(hub: Hub) -> None:
    """Store the report, so that `status` and the pages need only read it."""
    with Store(hub.config.directory) as reader, reader.snapshot():
        document = report(reader, hub.config, hub.now_us)
    with hub.store.transaction():
        save_report(hub.store, document, hub.replaying)
