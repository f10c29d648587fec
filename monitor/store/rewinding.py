"""Bringing a store back from the future, after it ran with a system clock that was far ahead."""

from pathlib import Path

from telluria.models.times import to_datetime
from telluria.monitor.store.database import Store


def rewind(store: Store, now_us: int) -> Path:
    """Make `now_us` the store's present. The store is first copied whole, to the path that is returned."""
    copy = store.directory / f"future-{to_datetime(store.clock_us):%Y%m%dT%H%M%S}.db"
    store.copy_to(copy)
    with store.transaction():
        store.put("clock_us", now_us)
    return copy
