"""`export DIR aftershocks` and `export DIR aftershock-scores`."""

from dataclasses import asdict, fields
from typing import Any

import numpy as np

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.reports.output import iso_times, print_json, write_csv
from telluria.monitor.reports.usgs_forecast import usgs_document
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.sequence_scores import Standing, scoreboard, scores_of
from telluria.monitor.store.sequences import ArchivedForecast, archived_between, latest_archived, sequences_at

_COLUMNS = (
    *("number", "time", "sequence", "model", "reason", "main_magnitude", "window", "magnitude", "larger"),
    *("probability", "mean", "median", "low", "high", "came", "log_score"),
)
_UNSCORED = (None, None)


def _rows(store: Store, entry: ArchivedForecast, least_magnitude: float) -> dict[str, Any]:
    forecast, scores = entry.forecast, scores_of(store, entry.number)
    rows = [
        (
            *(entry.number, forecast.sequence.id, forecast.model, entry.reason),
            *(forecast.sequence.main.magnitude, window.name, count.magnitude, count is window.larger),
            *(count.probability, count.mean, count.median, count.low, count.high),
            *(_UNSCORED if count is window.larger else scores.get((window.name, count.magnitude), _UNSCORED)),
        )
        for window in forecast.windows
        for count in (*window.counts, window.larger)
        if count.magnitude >= least_magnitude
    ]
    names = [name for name in _COLUMNS if name != "time"]
    columns: dict[str, Any] = {name: [row[index] for row in rows] for index, name in enumerate(names)}
    return columns | {"time": iso_times(np.full(len(rows), forecast.time_us))}


def _document(entry: ArchivedForecast) -> dict[str, Any]:
    about = {name: entry.header[name] for name in ("scale", "basis", "stale", "simulated", "version")}
    return usgs_document(entry.forecast, {**about, "number": entry.number, "hash": entry.hash})


def export_aftershocks(
    store: Store,
    config: Config,
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    at_us: int = LATEST_US,
    magnitude: float = -np.inf,
    format: str = "csv",
) -> None:
    """As CSV, every archived forecast with what came. As JSON, a list of each open sequence's newest."""
    if format == "json":
        if (start_us, end_us, magnitude) != (EARLIEST_US, LATEST_US, -np.inf):
            raise InputError("--start, --end and --magnitude are for csv; json gives the newest forecasts")
        newest = (latest_archived(store, sequence.id, at_us) for sequence in sequences_at(store, at_us))
        print_json([_document(entry) for entry in newest if entry])
    elif format == "csv":
        entries = archived_between(store, start_us, min(end_us, at_us + 1))
        write_csv(_COLUMNS, (_rows(store, entry, magnitude) for entry in entries))
    else:
        raise InputError(f"aftershocks has no format {format!r}; choose csv or json")


def export_aftershock_scores(store: Store, config: Config, at_us: int = LATEST_US) -> None:
    """Each model's record, by window and magnitude."""
    names = [field.name for field in fields(Standing)]
    rows = [asdict(row) for row in scoreboard(store, at_us)]
    write_csv(names, [{name: [row[name] for row in rows] for name in names}] if rows else [])
