"""The health report in Prometheus's terms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prometheus_client import ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric

from telluria.models.times import parse_time
from telluria.monitor.version import VERSION

Report = dict[str, Any]

_FLAGS = {"none": -1, "state 0": 0, "state 1": 1}


def _gauges(name: str, text: str, label: str, values: Mapping[str, float | None]) -> Metric:
    """A value that is not known has no sample: zero would read as quiet."""
    family = GaugeMetricFamily(f"telluria_{name}", text, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], float(value))
    return family


def _gauge(name: str, text: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"telluria_{name}", text, value)


def _seconds(time: str | None) -> float | None:
    return None if time is None else parse_time(time) / 1e6


@dataclass(frozen=True)
class Metrics:
    """A Prometheus collector of one health report."""

    report: Report | None  # None until the hub has made its first
    running: bool
    simulated: bool
    forecast_s: float | None  # when the latest forecast was issued

    def collect(self) -> Iterator[Metric]:
        """The process's own metrics, and those of the report."""
        yield from ProcessCollector(registry=None).collect()
        yield _gauges("info", "The version", "version", {VERSION: 1})
        yield _gauge("up", "Whether the hub is at work", self.running)
        yield _gauge("simulated", "Whether the data is simulated", self.simulated)
        yield _gauge("forecast_timestamp_seconds", "When the latest forecast was issued", self.forecast_s)
        if self.report:
            yield from _of_report(self.report)


def _of_report(report: Report) -> Iterator[Metric]:
    yield _gauge("report_timestamp_seconds", "When these figures were made", _seconds(report["time"]))
    yield _gauge("replica_lag_seconds", "How far the replica is behind", report.get("replica_lag_s"))
    severities = [problem["severity"] for problem in report["problems"]]
    yield _gauges(
        "problems", "Open problems", "severity", {s: severities.count(s) for s in ("error", "warning")}
    )
    stations = {station["station"]: station for station in report["stations"]}
    for name, key, text in (
        ("data_age_seconds", "age_s", "Time since the newest sample"),
        ("latency_seconds", "latency_s", "How late the newest sample came"),
        ("availability_ratio", "availability", "The measured share of the last seven days"),
        ("gaps", "gaps", "Gaps in the last seven days"),
        ("clipped_seconds", "clipped_s", "Time clipped in the last seven days"),
        ("packets_set_aside", "set_aside", "Packets that were refused"),
        ("state1_probability", "probability", "The filtered probability of state 1"),
    ):
        yield _gauges(f"station_{name}", text, "station", {code: s[key] for code, s in stations.items()})
    usable = {code: s["data"] == "ok" for code, s in stations.items()}
    yield _gauges("station_ok", "Whether usable data arrives", "station", usable)
    flags = {code: _FLAGS.get(s["flag"]) for code, s in stations.items()}
    yield _gauges("station_flag", "The flagged state, or -1 for none", "station", flags)
    complete = {catalog["name"]: _seconds(catalog["complete_until"]) for catalog in report["catalogs"]}
    yield _gauges(
        "catalog_complete_timestamp_seconds", "Until when a catalogue is complete", "name", complete
    )
    working = {link["name"]: link["error"] is None for link in report["links"]}
    yield _gauges("link_up", "Whether a source or sink works", "name", working)
    done = {job["job"]: _seconds(job["last_done"]) for job in report["jobs"]}
    yield _gauges("job_done_timestamp_seconds", "When a job last succeeded", "name", done)
    failing = {job["job"]: job["failing"] for job in report["jobs"]}
    yield _gauges("job_failing_tasks", "A job's tasks whose last run failed", "name", failing)
