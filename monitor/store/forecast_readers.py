"""What pages, alerts and publishing read. Importing this loads no compiled code."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.forecast.maps import chance_of_any
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.forecasts import Issue, decode, load_issue, load_model


@dataclass(frozen=True)
class Entry:
    number: int
    time_us: int
    reason: str
    model: int


@dataclass(frozen=True)
class Trust:
    """A station's record. It is trusted while `log_ratio` exceeds `log_threshold`."""

    time_us: int
    log_ratio: float
    log_threshold: float
    events: float  # background events within its reach that have been scored
    days: float  # for which it made shadow forecasts

    @property
    def trusted(self) -> bool:
        return self.log_ratio > self.log_threshold

    @property
    def ratio(self) -> float:
        return math.exp(min(self.log_ratio, 700))

    @property
    def threshold(self) -> int:
        return round(math.exp(self.log_threshold))


def latest_entry(store: Store, at_us: int | None = None) -> Entry | None:
    found = store.rows(
        "SELECT number, time_us, reason, model FROM forecasts WHERE time_us <= ?"
        " ORDER BY time_us DESC, number DESC LIMIT 1",
        LATEST_US if at_us is None else at_us,
    )
    return Entry(*found[0]) if found else None


def latest(store: Store, at_us: int | None = None) -> Issue | None:
    entry = latest_entry(store, at_us)
    return load_issue(store, entry.number) if entry else None


def archive(store: Store, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> list[Entry]:
    """The forecasts issued from `start_us` up to, but not at, `end_us`."""
    found = store.rows(
        "SELECT number, time_us, reason, model FROM forecasts WHERE time_us >= ? AND time_us < ?"
        " ORDER BY time_us, number",
        start_us, end_us,
    )  # fmt: skip
    return [Entry(*row) for row in found]


def cell_history(
    store: Store, cell: int, horizon_days: float, magnitude: float
) -> tuple[Ints, Floats, Floats]:
    """The times of issue, and the cell's probability and usual probability, on the latest forecast's grid."""
    last = latest(store)
    if last is None:
        return np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros(0)
    grid = last.forecast.grid
    if not 0 <= cell < grid.size:
        raise InputError(f"the grid has no cell {cell}")
    offset = 2 * (last.forecast.row_of(horizon_days) * grid.size + cell)
    factors = {}
    for (number,) in store.rows("SELECT number FROM forecast_models"):
        model = load_model(store, number)
        if model.grid == grid:
            factors[number] = (
                float(model.magnitudes.share_above(magnitude)),
                model.usual[cell] * horizon_days,
            )
    rows = store.rows("SELECT time_us, model, substr(maps, ?, 2) FROM forecasts ORDER BY number", offset + 1)
    times, numbers, codes = zip(*(row for row in rows if row["model"] in factors), strict=True)
    share, usual = np.array([factors[number] for number in numbers]).T
    rates = decode(np.frombuffer(b"".join(codes), "<u2"))
    return np.array(times), chance_of_any(rates * share), chance_of_any(usual * share)


def trust(store: Store, at_us: int = LATEST_US) -> dict[str, Trust]:
    """The records as they stood at `at_us`. A station with no scored shadow forecast is absent.

    One whose states have since changed their meaning has lost what it had earned.
    """
    found = store.rows(
        "SELECT station, time_us, iif(flags_from_us > meaning_us AND flags_from_us <= ?1, min(log_ratio, 0),"
        " log_ratio), log_threshold, events, days FROM station_records LEFT JOIN stations ON code = station"
        " WHERE time_us = (SELECT max(time_us) FROM station_records WHERE time_us <= ?1) ORDER BY station",
        at_us,
    )
    return {row[0]: Trust(*row[1:]) for row in found}


def trust_history(
    store: Store, start_us: int = EARLIEST_US, end_us: int = LATEST_US
) -> list[tuple[str, Trust]]:
    found = store.rows(
        "SELECT station, time_us, log_ratio, log_threshold, events, days FROM station_records"
        " WHERE time_us >= ? AND time_us < ? ORDER BY time_us",
        start_us, end_us,
    )  # fmt: skip
    return [(row[0], Trust(*row[1:])) for row in found]


def skill(store: Store) -> dict[str, Any] | None:
    """The latest scores, with the `sentence` that says whether the stations help. None before any."""
    text = store.value("SELECT summary FROM scoreboard")
    return text and json.loads(text)
