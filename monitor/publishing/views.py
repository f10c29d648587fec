"""What is published: each measurement, and how its points are read from the store.

A window's point is stamped with the window's end, when it became known.
"""

import html
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.windows import INDEX_NAMES
from telluria.models.times import DAY_US
from telluria.monitor.publishing import aftershock_views
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.publishing.view import Points, Scope, all_time, view
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store import scores
from telluria.monitor.store.alert_views import annotations
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import LATEST_US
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


def _distinct_ns(times_us: list[int]) -> list[int]:
    """Points of one series at one time would merge, so each further one comes a nanosecond later.

    >>> _distinct_ns([1, 1, 2])
    [1000, 1001, 2000]
    """
    seen: Counter[int] = Counter()
    times_ns = []
    for time_us in times_us:
        times_ns.append(time_us * 1000 + seen[time_us])
        seen[time_us] += 1
    return times_ns


@view(
    "indexes",
    Measurement("indexes", "station", coverage=float, **dict.fromkeys(INDEX_NAMES, float)),
    widen=lambda start_us, end_us: (start_us + 1, -(-end_us // WINDOW_US) * WINDOW_US + 1),
    revised=True,
    by_station=True,
)
def _indexes(scope: Scope) -> Points:
    station = find_station(scope.store, scope.station)
    if station is None or station.first_block is None or station.next_block is None:
        return
    first_us = max(scope.start_us - 1, station.first_block * BLOCK_US) // WINDOW_US * WINDOW_US
    last_us = min(scope.end_us - 1, station.next_block * BLOCK_US) // WINDOW_US * WINDOW_US
    for at_us in range(first_us, last_us, _PAGE_US):
        windows = load_windows(scope.store, station.code, WINDOW_US, at_us, min(at_us + _PAGE_US, last_us))
        kept = windows.coverage > 0
        indexes = dict(zip(INDEX_NAMES, windows.indexes[kept].T, strict=True))
        yield (
            windows.end_us[kept] * 1000,
            {"station": station.code, "coverage": windows.coverage[kept], **indexes},
        )


@view(
    "posteriors",
    Measurement("posteriors", "station", flag=int, probability=float, model=int),
    widen=lambda start_us, end_us: (start_us + 1, end_us + 1),
    by_station=True,
)
def _posteriors(scope: Scope) -> Points:
    records = load_posteriors(scope.store, scope.station, scope.start_us - 1, scope.end_us - 1)
    columns = {
        "flag": np.where(records["assessed"], records["flag"], NOT_ASSESSED),
        "probability": np.where(records["valid"], records["probability"], np.nan),
        "model": records["model"],
    }
    yield records["end_us"] * 1000, {"station": scope.station, **columns}


@view(
    "events",
    Measurement(
        "events", magnitude=float, latitude=float, longitude=float, depth_km=float, id=str, scale=str
    ),
    revised=True,
)
def _events(scope: Scope) -> Points:
    span = scope.start_us, scope.end_us
    events = earthquakes(scope.store, LATEST_US, *span).between(*span)
    order = np.lexsort((events.id, events.time_us))
    columns = {name: column[order] for name, column in vars(events).items()}
    yield np.array(_distinct_ns(columns["time_us"].tolist())), {**columns, "scale": scope.config.region.scale}


def _tests(scope: Scope) -> Iterator[Reliability]:
    for issued_us in run_times(scope.store, scope.start_us, scope.end_us):
        yield from reliabilities(scope.store, scope.config.region.grid, issued_us, scope.station).values()


@view(
    "reliability",
    Measurement(
        "reliability", "station", issue=str, p_value=float, validated=bool, gcl=float, r_eqs=float, model=int
    ),
    by_station=True,
)
def _reliability(scope: Scope) -> Points:
    for test in _tests(scope):
        yield test.issued_us * 1000, {**vars(test), "issue": str(test.issued_us * 1000)}


@view(
    "reliability",
    Measurement(
        "reliability_maps", "station", "cell", latitude=float, longitude=float, r_d=float, paper_r_d=float,
        d=float, events=int, active_state=int, reliable=bool,
    ),
    by_station=True,
)  # fmt: skip
def _reliability_maps(scope: Scope) -> Points:
    latitude, longitude = scope.config.region.grid.centres()
    for test in _tests(scope):
        maps, cells = test.maps, np.flatnonzero(test.paper_maps.events)
        columns = {"latitude": latitude, "longitude": longitude, "reliable": test.reliable}
        columns |= {"r_d": maps.r_d, "d": maps.d, "events": maps.events, "active_state": maps.active_state}
        columns["paper_r_d"] = test.paper_maps.r_d
        tested = {name: column[cells] for name, column in columns.items()}
        yield test.issued_us * 1000, {"station": scope.station, "cell": cells, **tested}


def _probability_field(horizon_days: float, magnitude: float) -> str:
    """The field that holds a cell's chance of at least one such earthquake, such as `p_7d_m5`."""
    return f"p_{horizon_days:g}d_m{magnitude:g}"


_LAYERS = [_probability_field(days, magnitude) for days in HORIZONS_DAYS for magnitude in MAGNITUDES]
_LAYERS += [f"{name}_{days:g}d" for name in ("gain", "shaking") for days in HORIZONS_DAYS]


@view(
    "forecast",
    Measurement("forecast_maps", "cell", **dict.fromkeys(("latitude", "longitude", *_LAYERS), float)),
)
def _forecast_maps(scope: Scope) -> Points:
    for entry in readers.archive(scope.store, scope.start_us, scope.end_us):
        forecast = load_issue(scope.store, entry.number).forecast
        latitude, longitude = forecast.grid.centres()
        columns = {"cell": np.arange(len(latitude)), "latitude": latitude, "longitude": longitude}
        for days in forecast.horizons_days:
            columns |= {_probability_field(days, m): forecast.probability(days, m) for m in MAGNITUDES}
            columns |= {f"gain_{days:g}d": forecast.gain(days), f"shaking_{days:g}d": forecast.shaking(days)}
        yield entry.time_us * 1000, columns


@view(
    "forecast",
    Measurement(
        "forecasts", issue=str, number=int, reason=str, basis=str, scale=str, stale=bool, trusted=int
    ),
)
def _forecasts(scope: Scope) -> Points:
    for entry in readers.archive(scope.store, scope.start_us, scope.end_us):
        issue, time_ns = load_issue(scope.store, entry.number), entry.time_us * 1000
        about = {name: getattr(issue, name) for name in ("number", "reason", "basis", "scale", "stale")}
        yield time_ns, {"issue": str(time_ns), "trusted": len(issue.trusted), **about}


@view(
    "skill", Measurement("trust", "station", log_ratio=float, log_threshold=float, events=float, trusted=bool)
)
def _trust(scope: Scope) -> Points:
    for code, record in trust_history(scope.store, scope.start_us, scope.end_us):
        yield record.time_us * 1000, {**vars(record), "station": code, "trusted": record.trusted}


@view("skill", Measurement("verdict", sentence=str))
def _verdict(scope: Scope) -> Points:
    if skill := scores.skill(scope.store):
        yield 0, skill


@view(
    "skill",
    Measurement("skill", "comparison", events=int, gain=float, low=float, high=float),
    widen=all_time,
    revised=True,
)
def _skill(scope: Scope) -> Points:
    if skill := scores.skill(scope.store):
        for key, comparison in _COMPARISONS.items():
            low, high = skill[key]["interval"] or (None, None)
            gain = {"gain": skill[key]["per_earthquake"], "low": low, "high": high}
            yield 0, {"comparison": comparison, "events": skill["earthquakes"], **gain}


@view("alerts", Measurement("alerts", text=str, kind=str, level=str, type=str, area=str, identifier=str))
def _alerts(scope: Scope) -> Points:
    messages = annotations(scope.store, scope.start_us, scope.end_us)
    for time_ns, message in zip(_distinct_ns([one.time_us for one in messages]), messages, strict=True):
        text = html.escape(f"{message.type}: {message.title}")  # Grafana shows an annotation as HTML
        yield time_ns, {**asdict(message), "text": text}


VIEWS = (
    *(_indexes, _posteriors, _events, _reliability, _reliability_maps, _forecast_maps, _forecasts),
    *(_trust, _verdict, _skill, _alerts, *aftershock_views.VIEWS),
)
