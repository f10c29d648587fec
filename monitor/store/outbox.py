"""The outbox: spans of series that changed and are not yet published. `Store.changed` adds to it."""

import sqlite3
from collections.abc import Iterable

from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store


def backlog(store: Store) -> int:
    """How many changes wait."""
    return store.value("SELECT coalesce((SELECT max(id) FROM outbox) - (SELECT min(id) FROM outbox) + 1, 0)")


def add_whole_series(store: Store, series: Iterable[tuple[str, str]]) -> None:
    """Ask for all of each series, which is named by its kind and key."""
    rows = [(kind, key, EARLIEST_US, LATEST_US) for kind, key in series]
    store.run_many("INSERT INTO outbox (kind, key, start_us, end_us) VALUES (?, ?, ?, ?)", rows)


def newest_of_kind(store: Store, kind: str) -> int | None:
    """The id of the last change of this kind, if any waits."""
    return store.value("SELECT max(id) FROM outbox WHERE kind = ?", kind)


def oldest(store: Store, count: int) -> list[sqlite3.Row]:
    """The first changes, with their `id`, `kind`, `key`, `start_us` and `end_us`."""
    return store.rows("SELECT * FROM outbox ORDER BY id LIMIT ?", count)


def remove_through(store: Store, id: int) -> None:
    """Remove a change and all before it."""
    store.run("DELETE FROM outbox WHERE id <= ?", id)
