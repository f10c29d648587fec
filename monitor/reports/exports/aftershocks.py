"""`export DIR aftershocks` and `export DIR aftershock-scores`."""

import math
from collections.abc import Sequence
from dataclasses import astuple, fields
from typing import Any

from telluria.models.errors import InputError
from telluria.models.times import format_time
from telluria.monitor.config.file import Config
from telluria.monitor.reports.output import print_json, write_csv
from telluria.monitor.reports.usgs_forecast import usgs_document
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.sequence_scores import Standing, scoreboard, scores_of
from telluria.monitor.store.sequences import ArchivedForecast, archived_between, latest_archived, sequences_at

_COLUMNS = (
    *("number", "time", "sequence", "model", "reason", "main_magnitude", "window", "magnitude", "larger"),
    *("probability", "mean", "median", "low", "high", "came", "log_score"),
)
_UNSCORED = (None, None)


def _write_rows(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    write_csv(names, [dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))] if rows else [])


def _rows(store: Store, entry: ArchivedForecast, least_magnitude: float) -> list[tuple[Any, ...]]:
    forecast, scores = entry.forecast, scores_of(store, entry.number)
    about = entry.number, format_time(forecast.time_us), forecast.sequence.id, forecast.model, entry.reason
    return [
        (
            *(*about, forecast.sequence.main.magnitude, window.name, count.magnitude, count is window.larger),
            *(count.probability, count.mean, count.median, count.low, count.high),
            *(_UNSCORED if count is window.larger else scores.get((window.name, count.magnitude), _UNSCORED)),
        )
        for window in forecast.windows
        for count in (*window.counts, window.larger)
        if count.magnitude >= least_magnitude
    ]


def _document(entry: ArchivedForecast) -> dict[str, Any]:
    about = {name: entry.header[name] for name in ("scale", "basis", "stale", "simulated", "version")}
    return usgs_document(entry.forecast, {**about, "number": entry.number, "hash": entry.hash})


def export_aftershocks(
    store: Store,
    config: Config,
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    at_us: int = LATEST_US,
    magnitude: float = -math.inf,
    format: str = "csv",
) -> None:
    """As CSV, every archived forecast with what came. As JSON, a list of each open sequence's newest."""
    if format == "json":
        if (start_us, end_us, magnitude) != (EARLIEST_US, LATEST_US, -math.inf):
            raise InputError("--start, --end and --magnitude are for csv; json gives the newest forecasts")
        newest = (latest_archived(store, sequence.id, at_us) for sequence in sequences_at(store, at_us))
        print_json([_document(entry) for entry in newest if entry])
    elif format == "csv":
        entries = archived_between(store, start_us, min(end_us, at_us + 1))
        _write_rows(_COLUMNS, [row for entry in entries for row in _rows(store, entry, magnitude)])
    else:
        raise InputError(f"aftershocks has no format {format!r}; choose csv or json")


def export_aftershock_scores(store: Store, config: Config, at_us: int = LATEST_US) -> None:
    """Each model's record, by window and magnitude."""
    _write_rows([field.name for field in fields(Standing)], [*map(astuple, scoreboard(store, at_us))])
