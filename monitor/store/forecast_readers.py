"""Finding archived forecasts by their time."""

from dataclasses import dataclass

from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.forecasts import IssuedForecast, load_issue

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
