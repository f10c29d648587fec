"""The measurements of earthquake sequences, their forecasts and the forecasts' scores."""

from collections.abc import Iterator
from dataclasses import asdict

from telluria.models.aftershocks.forecast import OUR_MODEL, WINDOWS
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.publishing.view import Points, Scope, all_time, view
from telluria.monitor.store.sequence_scores import scoreboard
from telluria.monitor.store.sequences import ArchivedForecast, archived_between, sequence_versions


@view(
    "sequences",
    Measurement(
        "sequences", "sequence", status=str, magnitude=float, scale=str, latitude=float, longitude=float,
        depth_km=float, shocks=int,
    ),
)  # fmt: skip
def _sequences(scope: Scope) -> Points:
    for known_us, sequence in sequence_versions(scope.store, scope.start_us, scope.end_us):
        about = {"sequence": sequence.id, "status": sequence.status, "shocks": len(sequence.shocks)}
        yield known_us * 1000, {**asdict(sequence.main), **about, "scale": scope.config.region.scale}


@view(
    "aftershocks",
    Measurement(
        "aftershocks", "sequence", "model", "window", "magnitude", probability=float, mean=float, median=int,
        low=int, high=int,
    ),
)  # fmt: skip
def _counts(scope: Scope) -> Points:
    for forecast in (entry.forecast for entry in archived_between(scope.store, scope.start_us, scope.end_us)):
        for window in forecast.windows:
            series = {"sequence": forecast.sequence.id, "model": forecast.model, "window": window.name}
            for count in (*window.counts, window.larger):
                size = "larger" if count is window.larger else f"{count.magnitude:g}"
                spread = {"median": count.median, "low": count.low, "high": count.high}
                yield forecast.time_us * 1000, {**vars(count), **series, **spread, "magnitude": size}


def _ours(scope: Scope) -> Iterator[ArchivedForecast]:
    entries = archived_between(scope.store, scope.start_us, scope.end_us)
    return (entry for entry in entries if entry.forecast.model == OUR_MODEL)


@view(
    "aftershocks",
    Measurement(
        "aftershock_towns", "sequence", "rank", town=str, latitude=float, longitude=float, population=int,
        main_mmi=float, **{f"shaking_{window}": float for window in WINDOWS},
    ),
)  # fmt: skip
def _towns(scope: Scope) -> Points:
    for forecast in (entry.forecast for entry in _ours(scope)):
        for rank, town in enumerate(forecast.towns, 1):
            chances = {f"shaking_{window}": chance for window, chance in town.chances.items()}
            series = {"sequence": forecast.sequence.id, "rank": f"{rank:02}"}
            yield forecast.time_us * 1000, {**vars(town), **series, **chances, "town": town.name}


@view(
    "aftershocks",
    Measurement(
        "aftershock_forecasts",
        "sequence",
        issue=str,
        number=int,
        reason=str,
        basis=str,
        stale=bool,
        next_ms=int,
    ),
)
def _issues(scope: Scope) -> Points:
    for entry in _ours(scope):
        forecast, time_ns = entry.forecast, entry.forecast.time_us * 1000
        about = {"issue": str(time_ns), "number": entry.number, "reason": entry.reason}
        next_ms = (forecast.next_us or 0) // 1000
        yield time_ns, {**entry.header, **about, "sequence": forecast.sequence.id, "next_ms": next_ms}


@view(
    "aftershock_skill",
    Measurement(
        "aftershock_skill", "model", "window", "magnitude", sequences=int, forecasts=int, came=int,
        expected=float, covered=float, log_score=float,
    ),
    widen=all_time,
)  # fmt: skip
def _skill(scope: Scope) -> Points:
    return ((0, {**asdict(row), "magnitude": f"{row.magnitude:g}"}) for row in scoreboard(scope.store))


VIEWS = (_sequences, _counts, _towns, _issues, _skill)
