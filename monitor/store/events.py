"""Earthquakes by source, with every revision and the time at which it became known."""

from dataclasses import astuple, dataclass

import numpy as np

from models.seismicity.catalog import Catalog
from monitor.store.database import EARLIEST_US, Store


@dataclass(frozen=True)
class Source:
    name: str
    scale: str  # of its magnitudes
    mc: float  # it is complete from this magnitude, on its own scale
    offset: float = 0.0  # added to its magnitudes, this gives the region's scale
    final: bool = False  # a finished catalogue in a replay: each event counts as known when it happened


@dataclass(frozen=True, eq=False)
class CatalogUpdate:
    source: Source
    events: Catalog  # new, revised or unchanged
    withdrawn: tuple[str, ...] = ()
    complete_until_us: int | None = None


def apply_update(store: Store, update: CatalogUpdate, now_us: int) -> None:
    """A repeat changes nothing."""
    source, events = update.source, update.events
    store.run("INSERT OR REPLACE INTO catalog_sources VALUES (?, ?, ?, ?, ?)", *astuple(source))
    depths = [None if np.isnan(depth) else depth for depth in events.depth_km.tolist()]
    place = (events.time_us.tolist(), events.latitude.tolist(), events.longitude.tolist(), depths)
    versions = zip(*place, events.magnitude.tolist(), events.magnitude_type, strict=True)
    changes = {**dict(zip(events.id, versions, strict=True)), **dict.fromkeys(update.withdrawn)}
    current = "source = ? AND id = ? AND replaced_us IS NULL"
    touched = []
    for id, new in changes.items():
        found = store.rows(f"SELECT * FROM events WHERE {current}", source.name, id)
        old = tuple(found[0])[4:] if found else None
        if new == old:
            continue
        if old:
            store.run(f"UPDATE events SET replaced_us = ? WHERE {current}", now_us, source.name, id)
        if new:
            known_us = max(new[0], now_us) if source.final else now_us
            store.run(
                "INSERT INTO events VALUES (?, ?, ?, NULL, ?, ?, ?, ?, ?, ?)", source.name, id, known_us, *new
            )
        touched += [version[0] for version in (old, new) if version]
    if touched:
        store.changed("events", "", min(touched), max(touched) + 1)
    if update.complete_until_us is not None:
        store.run(
            "INSERT OR REPLACE INTO completeness VALUES (?, ?, ?)",
            source.name,
            now_us,
            update.complete_until_us,
        )


def sources(store: Store) -> list[Source]:
    return [Source(*row) for row in store.rows("SELECT * FROM catalog_sources ORDER BY name")]


def complete_until(store: Store, source: str, at_us: int) -> int | None:
    """Up to when the source was known, at `at_us`, to be complete."""
    until_us = store.value(
        "SELECT until_us FROM completeness WHERE source = ? AND known_us <= ? ORDER BY known_us DESC LIMIT 1",
        source,
        at_us,
    )
    return None if until_us is None else min(until_us, at_us)


def known_events(store: Store, at_us: int, source: str | None = None, since_us: int = EARLIEST_US) -> Catalog:
    """The events from `since_us` on, as they stood at `at_us`, with their own magnitudes."""
    found = store.rows(
        "SELECT time_us, latitude, longitude, depth_km, magnitude, magnitude_type, id FROM events"
        " WHERE time_us BETWEEN ?1 AND ?2 AND known_us <= ?2 AND coalesce(replaced_us > ?2, 1)"
        " AND coalesce(source = ?3, 1) ORDER BY time_us, source, id",
        since_us, at_us, source,
    )  # fmt: skip
    return Catalog.of(*zip(*found, strict=True)) if found else Catalog.joined([])
