"""What is published: each measurement, and how its points are read from the store.

A window's point is stamped with the window's end, when it became known.
"""

import html
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.windows import INDEX_NAMES
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.publishing import aftershock_views
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.publishing.view import PLACE, Points, View, all_time
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store import scores
from telluria.monitor.store.alert_views import annotations
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import LATEST_US, Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.forecasts import load_issue
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.reliability import Reliability, reliabilities, run_times
from telluria.monitor.store.stations import find_station
from telluria.monitor.store.trust import trust_history

WINDOW_US = 2 * BLOCK_US  # of the published indexes, whatever the stations' models use
NOT_ASSESSED = -2  # beside the flags: -1 for none, and the states 0 and 1
_PAGE_US = 100 * DAY_US
_COMPARISONS = {"gain_over_smoothed": "over the smoothed map", "gain_over_etas": "over ETAS alone"}


def _rows(columns: Mapping[str, Any], **shared: Any) -> Iterator[dict[str, Any]]:
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        yield dict(zip(columns, row, strict=True), **shared)


class _DistinctTimes(Counter[int]):
    """Points of one series at one time would merge, so each further one comes a nanosecond later."""

    def stamp(self, time_us: int) -> int:
        self[time_us] += 1
        return time_us * 1000 + self[time_us] - 1


def _indexes(store: Store, config: Config, code: str, start_us: int, end_us: int) -> Points:
    station = find_station(store, code)
    if station is None or station.first_block is None or station.next_block is None:
        return
    first_us = max(start_us - 1, station.first_block * BLOCK_US) // WINDOW_US * WINDOW_US
    last_us = min(end_us - 1, station.next_block * BLOCK_US) // WINDOW_US * WINDOW_US
    for at_us in range(first_us, last_us, _PAGE_US):
        windows = load_windows(store, code, WINDOW_US, at_us, min(at_us + _PAGE_US, last_us))
        columns = {
            "end": windows.end_us,
            "coverage": windows.coverage,
            **dict(zip(INDEX_NAMES, windows.indexes.T, strict=True)),
        }
        yield from ((row["end"] * 1000, row) for row in _rows(columns, station=code) if row["coverage"] > 0)


def _posteriors(store: Store, config: Config, code: str, start_us: int, end_us: int) -> Points:
    records = load_posteriors(store, code, start_us - 1, end_us - 1)
    columns = {
        "end": records["end_us"],
        "flag": np.where(records["assessed"], records["flag"], NOT_ASSESSED),
        "probability": np.where(records["valid"], records["probability"], np.nan),
        "model": records["model"],
    }
    return ((row["end"] * 1000, row) for row in _rows(columns, station=code))


def _events(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    events, times = (
        earthquakes(store, LATEST_US, start_us, end_us).between(start_us, end_us),
        _DistinctTimes(),
    )
    rows = sorted(_rows(vars(events), scale=config.region.scale), key=lambda row: (row["time_us"], row["id"]))
    return ((times.stamp(row["time_us"]), row) for row in rows)


def _tests(store: Store, config: Config, code: str, start_us: int, end_us: int) -> Iterator[Reliability]:
    for issued_us in run_times(store, start_us, end_us):
        yield from reliabilities(store, config.region.grid, issued_us, code).values()


def _reliability(store: Store, config: Config, code: str, start_us: int, end_us: int) -> Points:
    for test in _tests(store, config, code, start_us, end_us):
        yield test.issued_us * 1000, {**vars(test), "issue": str(test.issued_us * 1000)}


def _reliability_maps(store: Store, config: Config, code: str, start_us: int, end_us: int) -> Points:
    latitude, longitude = config.region.grid.centres()
    for test in _tests(store, config, code, start_us, end_us):
        maps = test.maps
        columns = {
            **{"cell": np.arange(len(latitude)), "latitude": latitude, "longitude": longitude},
            **{"r_d": maps.r_d, "d": maps.d, "events": maps.events, "active_state": maps.active_state},
            **{"paper_r_d": test.paper_maps.r_d, "reliable": test.reliable, "any": test.paper_maps.events},
        }
        yield from ((test.issued_us * 1000, row) for row in _rows(columns, station=code) if row["any"])


def probability_field(horizon_days: float, magnitude: float) -> str:
    """The field that holds a cell's chance of at least one such earthquake, such as `p_7d_m5`."""
    return f"p_{horizon_days:g}d_m{magnitude:g}"


def _forecasts(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for entry in readers.archive(store, start_us, end_us):
        issue, time_ns = load_issue(store, entry.number), entry.time_us * 1000
        about = {
            "basis": issue.basis,
            "scale": issue.scale,
            "stale": issue.stale,
            "trusted": len(issue.trusted),
        }
        yield time_ns, {"issue": str(time_ns), "number": issue.number, "reason": issue.reason, **about}


def _forecast_maps(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for entry in readers.archive(store, start_us, end_us):
        forecast = load_issue(store, entry.number).forecast
        latitude, longitude = forecast.grid.centres()
        columns = {"cell": np.arange(len(latitude)), "latitude": latitude, "longitude": longitude}
        for days in forecast.horizons_days:
            columns |= {probability_field(days, m): forecast.probability(days, m) for m in MAGNITUDES}
            columns |= {f"gain_{days:g}d": forecast.gain(days), f"shaking_{days:g}d": forecast.shaking(days)}
        yield from ((entry.time_us * 1000, row) for row in _rows(columns))


def _trust(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for code, record in trust_history(store, start_us, end_us):
        yield record.time_us * 1000, {**asdict(record), "station": code, "trusted": record.trusted}


def _verdict(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    if skill := scores.skill(store):
        yield 0, skill


def _skill(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    if skill := scores.skill(store):
        for key, comparison in _COMPARISONS.items():
            low, high = skill[key]["interval"] or (None, None)
            gain = {"gain": skill[key]["per_earthquake"], "low": low, "high": high}
            yield 0, {"comparison": comparison, "events": skill["earthquakes"], **gain}


def _alerts(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    times = _DistinctTimes()
    for message in annotations(store, start_us, end_us):
        text = html.escape(f"{message.type}: {message.title}")  # Grafana shows an annotation as HTML
        yield times.stamp(message.time_us), {**asdict(message), "text": text}


_LAYERS = [probability_field(days, magnitude) for days in HORIZONS_DAYS for magnitude in MAGNITUDES]
_LAYERS += [f"{name}_{days:g}d" for name in ("gain", "shaking") for days in HORIZONS_DAYS]

VIEWS = (
    View(
        "indexes",
        Measurement("indexes", ("station",), dict.fromkeys(("coverage", *INDEX_NAMES), float)),
        _indexes,
        widen=lambda start_us, end_us: (start_us + 1, -(-end_us // WINDOW_US) * WINDOW_US + 1),
        revised=True,
        by_station=True,
    ),
    View(
        "posteriors",
        Measurement("posteriors", ("station",), {"flag": int, "probability": float, "model": int}),
        _posteriors,
        widen=lambda start_us, end_us: (start_us + 1, end_us + 1),
        by_station=True,
    ),
    View(
        "events",
        Measurement("events", (), {"magnitude": float, **PLACE, "depth_km": float, "id": str, "scale": str}),
        _events,
        revised=True,
    ),
    View(
        "reliability",
        Measurement(
            "reliability",
            ("station",),
            {"issue": str, "p_value": float, "validated": bool, "gcl": float, "r_eqs": float, "model": int},
        ),
        _reliability,
        by_station=True,
    ),
    View(
        "reliability",
        Measurement(
            "reliability_maps",
            ("station", "cell"),
            {
                **PLACE,
                "r_d": float,
                "paper_r_d": float,
                "d": float,
                "events": int,
                "active_state": int,
                "reliable": bool,
            },
        ),
        _reliability_maps,
        by_station=True,
    ),
    View(
        "forecast",
        Measurement("forecast_maps", ("cell",), PLACE | dict.fromkeys(_LAYERS, float)),
        _forecast_maps,
    ),
    View(
        "forecast",
        Measurement(
            "forecasts",
            (),
            {
                "issue": str,
                "number": int,
                "reason": str,
                "basis": str,
                "scale": str,
                "stale": bool,
                "trusted": int,
            },
        ),
        _forecasts,
    ),
    View(
        "skill",
        Measurement(
            "trust",
            ("station",),
            {"log_ratio": float, "log_threshold": float, "events": float, "trusted": bool},
        ),
        _trust,
    ),
    View("skill", Measurement("verdict", (), {"sentence": str}), _verdict),
    View(
        "skill",
        Measurement("skill", ("comparison",), {"events": int, "gain": float, "low": float, "high": float}),
        _skill,
        all_time,
        revised=True,
    ),
    View(
        "alerts",
        Measurement(
            "alerts", (), dict.fromkeys(("text", "kind", "level", "type", "area", "identifier"), str)
        ),
        _alerts,
    ),
    *aftershock_views.VIEWS,
)
