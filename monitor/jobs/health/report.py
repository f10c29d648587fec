"""What works and what is broken: the report behind `status`, the health page and health alerts."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from telluria.models.geoelectric.blocks import BLOCK_US, BLOCKS_A_DAY
from telluria.models.times import DAY_US, MINUTE_US, describe_duration, format_minute, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.health.catalogs import catalog_problems
from telluria.monitor.jobs.health.cluster import cluster_problems
from telluria.monitor.jobs.health.problem import Problem
from telluria.monitor.jobs.schedule import PROBLEMS
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_until, sources
from telluria.monitor.store.stations import Station, all_stations, history_needed_us

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

RECENT_DAYS = 7
_UNUSABLE_US = 12 * 60 * MINUTE_US  # longer than any warm-up
_LINK_PATIENCE_US = 5 * MINUTE_US


def problems(store: Store, config: Config, now_us: int) -> list[Problem]:
    """All that is broken now, the errors first."""
    finders = (hub_problems, catalog_problems, cluster_problems, *PROBLEMS)
    found = [problem for find in finders for problem in find(store, config, now_us)]
    return sorted(found, key=lambda problem: (problem.severity != "error", problem.key))


def hub_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    for station in all_stations(store):
        key = f"station:{station.code}"
        if station.newest_us is None:
            yield Problem(
                key,
                "warning",
                f"Station {station.code} has sent no data yet. {station.set_aside_why}".strip(),
            )
        elif station.silent(now_us, config.monitor.silent_after):
            yield Problem(
                key,
                "error",
                f"Station {station.code} has been silent since {format_minute(station.newest_us)}.",
            )
        elif _unusable(store, station):
            yield Problem(
                key,
                "error",
                f"Station {station.code} sends data, but it is flat, clipped, patchy or of one channel.",
            )
    for job, key, error in store.rows("SELECT job, key, error FROM job_runs WHERE failures"):
        yield Problem(f"job:{job}:{key}", "error", f"The job {f'{job} {key}'.strip()} failed: {error}")
    for name, failing_us, error in store.rows(
        "SELECT name, failing_us, error FROM links WHERE error IS NOT NULL"
    ):
        lasting = now_us - failing_us >= _LINK_PATIENCE_US
        yield Problem(
            f"link:{name}",
            "error" if lasting else "warning",
            f"{name} has failed since {format_minute(failing_us)}: {error}",
        )


def _unusable(store: Store, station: Station) -> bool:
    """Whether a station has had no usable block for half a day."""
    if station.first_block is None or station.newest_us is None:
        return False
    last = store.value(
        "SELECT last_usable_block FROM days WHERE station = ? AND usable ORDER BY day DESC LIMIT 1",
        station.code,
    )
    return station.newest_us - (last or station.first_block) * BLOCK_US > _UNUSABLE_US


def station_health(store: Store, config: Config, station: Station, now_us: int) -> dict[str, Any]:
    """A station's condition, and its record over the last seven days."""
    first_day = now_us // DAY_US - RECENT_DAYS
    measured, clipped, flat, gaps, last_clipped = store.rows(
        "SELECT total(measured), total(clipped), total(flat), total(gaps), max(last_clipped_block) FROM days"
        " WHERE station = ? AND day >= ?",
        station.code, first_day,
    )[0]  # fmt: skip
    silent = station.silent(now_us, config.monitor.silent_after)
    until = now_us // BLOCK_US if silent else station.next_block or 0
    expected = until - max(first_day * BLOCKS_A_DAY, station.first_block or until)
    needed_us = (
        history_needed_us(store, station, config.training.minimum_history) if station.model is None else 0
    )
    if station.model is None:
        model = "learning"
        detail = f"needs {describe_duration(needed_us)} more data" if needed_us else "about to be trained"
    elif store.value(
        "SELECT persistent FROM models WHERE station = ? AND number = ?", station.code, station.model
    ):
        model, detail = "tracking", f"model {station.model}"
    else:
        model, detail = "no regimes found", f"model {station.model} raises no flag"
    data = (
        "no data"
        if station.newest_us is None
        else "silent"
        if silent
        else "unusable"
        if _unusable(store, station)
        else "ok"
    )
    flag = station.persistent_state(now_us, config.monitor.silent_after)
    return {
        "station": station.code,
        "latitude": station.latitude,
        "longitude": station.longitude,
        "data": data,
        "state": model,
        "detail": detail,
        "needs_days": needed_us / DAY_US,
        "model": station.model,
        "probability": station.probability if data == "ok" else None,
        "flag": "not assessed" if flag is None else "none" if flag < 0 else f"state {flag}",
        "flag_since": _time(station.flag_since_us) if flag in (0, 1) else None,
        "newest": _time(station.newest_us),
        "age_s": station.newest_us and max(now_us - station.newest_us, 0) / 1e6,
        "latency_s": station.newest_us
        and station.heard_us
        and max(station.heard_us - station.newest_us, 0) / 1e6,
        "availability": min(measured / expected, 1) if expected > 0 else None,
        "gaps": int(gaps),
        "clipped_s": round(clipped * BLOCK_US / 1e6),
        "last_clipped": last_clipped and format_time(last_clipped * BLOCK_US),
        "flat_s": round(flat * BLOCK_US / 1e6),
        "set_aside": station.set_aside,
        "set_aside_why": station.set_aside_why,
    }


def _time(time_us: int | None) -> str | None:
    return None if time_us is None else format_time(time_us // 10**6 * 10**6)


def report(store: Store, config: Config, now_us: int) -> dict[str, Any]:
    """The whole report, ready for JSON."""
    jobs = store.rows("SELECT job, max(done_us), total(failures > 0) FROM job_runs GROUP BY job")
    notices = store.rows(
        "SELECT * FROM notices WHERE time_us > ? ORDER BY time_us DESC LIMIT 100", now_us - 31 * DAY_US
    )
    return {
        "time": _time(now_us),
        "region": config.region.name,
        "simulated": store.simulated,
        "problems": [asdict(problem) for problem in problems(store, config, now_us)],
        "stations": [station_health(store, config, station, now_us) for station in all_stations(store)],
        "catalogs": [
            {
                "name": s.name,
                "scale": s.scale,
                "mc": s.mc,
                "complete_until": _time(complete_until(store, s.name, now_us)),
            }
            for s in sources(store)
        ],
        "links": [
            {"name": name, "last_ok": _time(ok_us), "failing_since": _time(failing_us), "error": error}
            for name, ok_us, failing_us, error in store.rows("SELECT * FROM links ORDER BY name")
        ],
        "jobs": [
            {"job": job, "last_done": _time(done_us), "failing": int(failing)}
            for job, done_us, failing in jobs
        ],
        "notices": [
            {"time": _time(time_us), "subject": subject, "text": text} for time_us, subject, text in notices
        ],
    }


def publish(hub: "Hub") -> None:
    """Store the report, so that `status` and the pages need only read it."""
    with Store(hub.config.directory) as reader, reader.snapshot():
        document = report(reader, hub.config, hub.now_us)
    with hub.store.transaction():
        hub.store.put("health", document | {"replayed": hub.replaying})
