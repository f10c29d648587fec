"""Earthquakes by source, with every revision and the time at which it became known."""

import math
from dataclasses import astuple
from typing import Any

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate, Source  # noqa: F401
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.revisions import revise

_REPORT = "time_us, latitude, longitude, depth_km, magnitude, magnitude_type, id"
# Of `events e`, as of the time ?1. Of several agencies' reports, the most complete catalogue's counts.
_HELD = "e.known_us <= ?1 AND coalesce(e.replaced_us > ?1, 1) AND e.time_us <= ?1"
_PREFERRED = f"""
    FROM events e JOIN catalog_sources s ON s.name = e.source
    WHERE {_HELD} AND e.time_us >= ?2 AND e.time_us < ?3 AND e.magnitude + s.offset >= ?4 - 1e-6
    AND NOT EXISTS (
        SELECT 1 FROM events o INDEXED BY events_quake JOIN catalog_sources t ON t.name = o.source
        WHERE o.quake = e.quake AND o.source != e.source AND {_HELD.replace("e.", "o.")}
        AND (t.mc + t.offset, t.name) < (s.mc + s.offset, s.name))
    ORDER BY e.time_us, e.quake"""


def apply_update(store: Store, update: CatalogUpdate, now_us: int) -> None:
    """A repeat changes nothing."""
    source = update.source
    before = next((known for known in sources(store) if known.name == source.name), source)
    store.run("INSERT OR REPLACE INTO catalog_sources VALUES (?, ?, ?, ?, ?)", *astuple(source))
    touched_us, credible = revise(store, update, now_us)
    if (before.mc, before.offset) != (source.mc, source.offset):
        touched_us += filter(None, store.rows("SELECT min(time_us), max(time_us) FROM events")[0])
    if touched_us:
        store.changed("events", "", min(touched_us), max(touched_us) + 1)
    if update.complete_until_us is None or not credible:
        return
    from_us = EARLIEST_US
    if update.complete_from_us is not None:  # a service cannot tell when its records begin
        from_us = max(update.complete_from_us, first_event_us(store, source.name))
    if from_us <= update.complete_until_us:
        _add_span(store, source.name, from_us, update.complete_until_us, now_us)


def first_event_us(store: Store, source: str, at_us: int = LATEST_US) -> int:
    """The time of the source's first event that was known at `at_us`, or LATEST_US if there is none."""
    first_us = store.value(
        "SELECT time_us FROM events INDEXED BY events_time WHERE source = ? AND known_us <= ?"
        " ORDER BY time_us LIMIT 1",
        source, at_us,
    )  # fmt: skip
    return LATEST_US if first_us is None else first_us


def _add_span(store: Store, source: str, from_us: int, until_us: int, now_us: int) -> None:
    before = complete_spans(store, source)
    spans: list[list[int]] = []
    for start_us, end_us in sorted([*before, [from_us, until_us]]):
        if spans and start_us <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], end_us)
        else:
            spans.append([start_us, end_us])
    if spans != before:
        store.put(f"complete:{source}", spans)
        store.run("INSERT OR REPLACE INTO completeness VALUES (?, ?, ?, ?)", source, now_us, *spans[-1])


def sources(store: Store) -> list[CatalogSource]:
    return [CatalogSource(*row) for row in store.rows("SELECT * FROM catalog_sources ORDER BY name")]


def complete_spans(store: Store, source: str) -> list[list[int]]:
    """The separate periods for which the source is now known to be complete, in order."""
    return store.get(f"complete:{source}", [])


def complete_span(store: Store, source: str, at_us: int) -> tuple[int, int] | None:
    """The newest unbroken period for which the source was known, at `at_us`, to be complete."""
    found = store.rows(
        "SELECT from_us, until_us FROM completeness WHERE source = ? AND known_us <= ?"
        " ORDER BY known_us DESC LIMIT 1",
        source, at_us,
    )  # fmt: skip
    if not found:
        return None
    from_us, until_us = found[0]["from_us"], min(found[0]["until_us"], at_us)
    return min(
        first_event_us(store, source, at_us) if from_us == EARLIEST_US else from_us, until_us
    ), until_us


def complete_until(store: Store, source: str, at_us: int) -> int | None:
    """Up to when the source was known, at `at_us`, to be complete."""
    span = complete_span(store, source, at_us)
    return None if span is None else span[1]


def _catalog(rows: list[Any]) -> Catalog:
    return Catalog.of(*zip(*rows, strict=True)) if rows else Catalog.joined([])


def known_events(store: Store, at_us: int, source: str | None = None, since_us: int = EARLIEST_US) -> Catalog:
    """Agencies' reports from `since_us` on, as they stood at `at_us`, with their own ids and magnitudes."""
    found = store.rows(
        f"SELECT {_REPORT} FROM events e"
        f" WHERE {_HELD} AND time_us >= ?2 AND coalesce(source = ?3, 1) ORDER BY time_us, source, id",
        at_us, since_us, source,
    )  # fmt: skip
    return _catalog(found)


def earthquakes(
    store: Store,
    at_us: int,
    since_us: int = EARLIEST_US,
    until_us: int = LATEST_US,
    least_magnitude: float = -math.inf,
) -> Catalog:
    """Each earthquake once, as known at `at_us`, with its magnitude on the region's scale.

    Its id is the first that it had, and does not change with the agency's or when another agency reports it.
    """
    columns = "time_us, latitude, longitude, depth_km, round(magnitude + offset, 6), magnitude_type, quake"
    return _catalog(store.rows(f"SELECT {columns} {_PREFERRED}", at_us, since_us, until_us, least_magnitude))


def preferred_reports(store: Store, at_us: int, since_us: int, until_us: int) -> Catalog:
    """The agency's report behind each of `earthquakes`, with its own id and magnitude."""
    return _catalog(store.rows(f"SELECT {_REPORT} {_PREFERRED}", at_us, since_us, until_us, -math.inf))
