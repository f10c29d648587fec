"""Finding archived forecasts by their time."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.forecast.maps import chance_of_any
from telluria.models.forecast.packing import decode
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.forecasts import IssuedForecast, load_issue, load_model
from telluria.monitor.store.trust import Trust, trust, trust_history  # noqa: F401

_ENTRIES = "SELECT number, time_us, reason, model FROM forecasts"


@dataclass(frozen=True)
class ArchiveEntry:
    """An archived forecast without its maps. `model` is the number of its fit."""

    number: int
    time_us: int
    reason: str
    model: int


def latest_entry(store: Store, at_us: int | None = None) -> ArchiveEntry | None:
    """The entry of the forecast in force at a time; by default, of the newest."""
    found = store.rows(
        f"{_ENTRIES} WHERE time_us <= ? ORDER BY time_us DESC, number DESC LIMIT 1",
        LATEST_US if at_us is None else at_us,
    )
    return ArchiveEntry(*found[0]) if found else None


def latest(store: Store, at_us: int | None = None) -> IssuedForecast | None:
    """The forecast in force at a time; by default, the newest."""
    entry = latest_entry(store, at_us)
    return load_issue(store, entry.number) if entry else None


def archive(store: Store, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> list[ArchiveEntry]:
    """The forecasts issued from `start_us` up to, but not at, `end_us`."""
    query = f"{_ENTRIES} WHERE time_us >= ? AND time_us < ? ORDER BY time_us, number"
    return [ArchiveEntry(*row) for row in store.rows(query, start_us, end_us)]


def entries_after(store: Store, number: int) -> list[ArchiveEntry]:
    """The forecasts that follow the one with this number."""
    return [ArchiveEntry(*row) for row in store.rows(f"{_ENTRIES} WHERE number > ? ORDER BY number", number)]


def listing(store: Store) -> list[tuple[int, int, str, int, str]]:
    """The number, time, reason, fit and hash of everything in the archive."""
    return list(
        map(tuple, store.rows("SELECT number, time_us, reason, model, hash FROM forecasts ORDER BY 1"))
    )


def neighbours(store: Store, at_us: int) -> tuple[int | None, int | None, int | None]:
    """The times of the first forecast, and of those before and after the one in force at `at_us`."""
    entry = latest_entry(store, at_us)
    before = entry and latest_entry(store, entry.time_us - 1)
    first_us, next_us = (
        store.value(f"SELECT time_us FROM ({_ENTRIES}) WHERE time_us > ? ORDER BY time_us LIMIT 1", after_us)
        for after_us in (EARLIEST_US, at_us)
    )
    return first_us, before.time_us if before else None, next_us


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


def skill(store: Store) -> dict[str, Any] | None:
    """Moved to `store.scores`."""
    from telluria.monitor.store.scores import skill

    return skill(store)
