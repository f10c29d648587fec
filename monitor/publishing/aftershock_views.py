"""The measurements of earthquake sequences, their forecasts and the forecasts' scores."""

from collections.abc import Iterator
from dataclasses import asdict

from telluria.models.aftershocks.forecast import OUR_MODEL, WINDOWS
from telluria.monitor.config.file import Config
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.publishing.view import PLACE, Points, View, all_time
from telluria.monitor.store.database import Store
from telluria.monitor.store.sequence_scores import scoreboard
from telluria.monitor.store.sequences import ArchivedForecast, archived_between, sequence_versions


def _sequences(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for known_us, sequence in sequence_versions(store, start_us, end_us):
        about = {"sequence": sequence.id, "status": sequence.status, "shocks": len(sequence.shocks)}
        yield known_us * 1000, {**asdict(sequence.main), **about, "scale": config.region.scale}


def _ours(store: Store, start_us: int, end_us: int) -> Iterator[ArchivedForecast]:
    return (entry for entry in archived_between(store, start_us, end_us) if entry.forecast.model == OUR_MODEL)


def _issues(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for entry in _ours(store, start_us, end_us):
        forecast, time_ns = entry.forecast, entry.forecast.time_us * 1000
        about = {"issue": str(time_ns), "number": entry.number, "reason": entry.reason}
        next_ms = (forecast.next_us or 0) // 1000
        yield time_ns, {**entry.header, **about, "sequence": forecast.sequence.id, "next_ms": next_ms}


def _counts(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for forecast in (entry.forecast for entry in archived_between(store, start_us, end_us)):
        for window in forecast.windows:
            series = {"sequence": forecast.sequence.id, "model": forecast.model, "window": window.name}
            for count in (*window.counts, window.larger):
                size = "larger" if count is window.larger else f"{count.magnitude:g}"
                spread = {"median": count.median, "low": count.low, "high": count.high}
                yield forecast.time_us * 1000, {**vars(count), **series, **spread, "magnitude": size}


def _towns(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    for forecast in (entry.forecast for entry in _ours(store, start_us, end_us)):
        for rank, town in enumerate(forecast.towns, 1):
            chances = {f"shaking_{window}": chance for window, chance in town.chances.items()}
            series = {"sequence": forecast.sequence.id, "rank": f"{rank:02}"}
            yield forecast.time_us * 1000, {**vars(town), **series, **chances, "town": town.name}


def _skill(store: Store, config: Config, _: str, start_us: int, end_us: int) -> Points:
    return ((0, {**asdict(row), "magnitude": f"{row.magnitude:g}"}) for row in scoreboard(store))


_SEQUENCE = {"status": str, "magnitude": float, "scale": str, **PLACE, "depth_km": float, "shocks": int}
_ISSUE = {"issue": str, "number": int, "reason": str, "basis": str, "stale": bool, "next_ms": int}
_COUNT = {"probability": float, "mean": float, "median": int, "low": int, "high": int}
_TOWN = {"town": str, **PLACE, "population": int, "main_mmi": float}
_TOWN |= {f"shaking_{window}": float for window in WINDOWS}
_SKILL: dict[str, type] = {"sequences": int, "forecasts": int, "came": int}
_SKILL |= dict.fromkeys(("expected", "covered", "log_score"), float)

VIEWS = (
    View("sequences", Measurement("sequences", ("sequence",), _SEQUENCE), _sequences),
    View(
        "aftershocks",
        Measurement("aftershocks", ("sequence", "model", "window", "magnitude"), _COUNT),
        _counts,
    ),
    View("aftershocks", Measurement("aftershock_towns", ("sequence", "rank"), _TOWN), _towns),
    View("aftershocks", Measurement("aftershock_forecasts", ("sequence",), _ISSUE), _issues),
    View(
        "aftershock_skill",
        Measurement("aftershock_skill", ("model", "window", "magnitude"), _SKILL),
        _skill,
        all_time,
    ),
)
