"""The health report as points. They alone are stamped with the wall clock, and cannot be rebuilt."""

from collections.abc import Iterator

from telluria.monitor.jobs.health.cluster import LAG
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.store.database import Store

MONITOR = Measurement(
    "monitor_health", errors=int, warnings=int, stations_ok=int, stations=int, outbox=int, dead_letters=int,
    report=str,
)  # fmt: skip
STATION = Measurement(
    "station_health", "station", data=str, ok=int, state=str, flag=str, latitude=float, longitude=float,
    age_s=float, latency_s=float, availability=float, gaps=int, set_aside=int,
)  # fmt: skip
PROBLEM = Measurement("problems", text=str, severity=str)
LINK = Measurement("link_health", "link", ok=int, error=str)
PARTITION = Measurement("kafka_lag", "partition", lag=int)
HEALTH = (MONITOR, STATION, PROBLEM, LINK, PARTITION)


def health_lines(store: Store, now_ns: int, outbox: int) -> Iterator[str]:
    """The latest health report as points at `now_ns`. `outbox` is how many changes wait."""
    if (report := store.get("health")) is None:
        return
    simulated, stations, problems = store.simulated, report["stations"], report["problems"]
    kafka = store.get(LAG, {})
    for station in stations:
        yield from STATION.lines(now_ns, simulated, **station, ok=station["data"] == "ok")
    for rank, problem in enumerate(problems):
        yield from PROBLEM.lines(now_ns + rank, simulated, **problem)
    for link in report["links"]:
        yield from LINK.lines(
            now_ns, simulated, link=link["name"], ok=not link["error"], error=link["error"] or ""
        )
    for partition in kafka.get("partitions", ()):
        yield from PARTITION.lines(now_ns, simulated, partition=partition["name"], lag=partition["lag"])
    errors = sum(problem["severity"] == "error" for problem in problems)
    yield from MONITOR.lines(
        now_ns,
        simulated,
        errors=errors,
        warnings=len(problems) - errors,
        stations_ok=sum(station["data"] == "ok" for station in stations),
        stations=len(stations),
        outbox=outbox,
        dead_letters=kafka.get("dead_letters"),
        report=str(now_ns),
    )
