"""Where the sources resume, and what the hub tells them of the data that the store has."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from telluria.ingest.live.cursors import LOST, STORED, Loss
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations

_PREFIX = "cursor:"
_LOSSES_KEPT = 50


def all_cursors(store: Store) -> dict[str, Any]:
    """Every cursor in the store, by its key."""
    names = [name for (name,) in store.rows("SELECT key FROM facts WHERE key GLOB ?", f"{_PREFIX}*")]
    return {name.removeprefix(_PREFIX): store.get(name) for name in names}


def load_cursor(store: Store, key: str) -> Any:
    """One cursor, or None."""
    return store.get(_PREFIX + key)


def put_cursor(store: Store, key: str, value: Any) -> None:
    """Keep a source's cursor, which is any JSON value."""
    store.put(_PREFIX + key, value)


def all_checkpoints(store: Store) -> Iterator[tuple[str, bytes]]:
    """Each station's code, and the state of its worker."""
    return store.db.execute("SELECT station, state FROM checkpoints")


def _stored_until_us(store: Store) -> dict[str, int]:
    """The samples after a station's last block are only in its worker, so they do not count."""
    return {
        station.code: min(station.newest_us, station.next_block * BLOCK_US)
        for station in all_stations(store)
        if station.newest_us and station.next_block
    }


def note_stored_data(store: Store) -> None:
    """Tell the sources up to when the store has each station's data."""
    put_cursor(store, STORED, _stored_until_us(store))


def note_loss(store: Store, since_us: int | None, until_us: int) -> None:
    """Tell the sources that a period never reached the store. Call it before any later data is stored.

    Without `since_us`, the period starts with the station that is furthest behind.
    """
    earlier, stations = load_cursor(store, LOST) or [], _stored_until_us(store)
    number = max([until_us, *(loss["number"] + 1 for loss in earlier)])  # it also rises after a restore
    loss = Loss(number, since_us or min(stations.values(), default=0), until_us, stations)
    put_cursor(store, LOST, [*earlier, asdict(loss)][-_LOSSES_KEPT:])
