"""Earthquakes by source, with every revision and the time at which it became known."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any

from telluria.ingest.catalogs.same_event import is_row_number
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.revisions import revise

_WARNINGS = "catalog_warnings"
_MOST_WARNINGS = _MOST_LISTED = 200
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
    """Store what a source has read at `now_us`. A repeat changes nothing."""
    source, update = update.source, update.checked(now_us)
    before = next((known for known in sources(store) if known.name == source.name), source)
    store.run("INSERT OR REPLACE INTO catalog_sources VALUES (?, ?, ?, ?, ?)", *astuple(source))
    touched_us, credible = revise(store, update, now_us)
    _keep_warnings(store, update, now_us)
    _keep_listing(store, update, credible)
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
        _add_span(store, source.name, update.extent, (from_us, update.complete_until_us), now_us)


def _held_elsewhere(store: Store, source: str, ids: Iterable[str]) -> dict[str, int]:
    """The origin times of other sources' reports with these ids."""
    found = store.rows(
        "SELECT id, time_us FROM catalog_sources CROSS JOIN events ON source = name"
        " WHERE name != ? AND replaced_us IS NULL AND id IN (SELECT value FROM json_each(?))",
        source, json.dumps([id for id in ids if not is_row_number(id)]),
    )  # fmt: skip
    return dict(map(tuple, found))


def _keep_listing(store: Store, update: CatalogUpdate, credible: bool) -> None:
    name, before = update.source.name, last_listing(store, update.source.name)
    period, unsound_us = before["period"], before["unsound_us"]
    if update.exhaustive and credible and update.listed_us:
        start_us, end_us = update.listed_us
        period = period if period and period[1] > end_us else [start_us, end_us]
        unsound_us = [time_us for time_us in unsound_us if not start_us <= time_us <= end_us]
    unsound_us = {*unsound_us, *update.unsound_us, *_held_elsewhere(store, name, update.unsound).values()}
    withdrawn = dict.fromkeys([*before["withdrawn"], *_held_elsewhere(store, name, update.withdrawn)])
    listing = {
        "period": period,
        "withdrawn": list(withdrawn)[-_MOST_LISTED:],
        "unsound_us": sorted(unsound_us)[-_MOST_LISTED:],
    }
    if listing != before:
        store.put(f"listing:{name}", listing)


def last_listing(store: Store, source: str) -> dict[str, Any]:
    """What a source has said that bears on other sources' copies of its events.

    That is the newest "period" that it listed in full, the ids that it has "withdrawn", and the origin times
    of the events that it lists with an impossible value ("unsound_us").
    """
    return store.get(f"listing:{source}", {"period": None, "withdrawn": [], "unsound_us": []})


def _keep_warnings(store: Store, update: CatalogUpdate, now_us: int) -> None:
    """Note the rows that were set aside. A warning about an event ends when the event is sound again."""
    name, before = update.source.name, store.get(_WARNINGS, {})
    found = {f"{name}: {text}": text for text in update.warnings}
    for id, cause in update.unsound.items():
        held = store.value(
            "SELECT 1 FROM events WHERE source = ? AND id = ? AND replaced_us IS NULL", name, id
        )
        if held or re.search(r"\d", cause):  # a new event that only lacks a value so far is nothing unusual
            outcome = "Its last sound version stays in use." if held else "It is left out."
            found[f"{name}: {id}"] = f"Event {id} cannot be right: {cause}. {outcome}"
    sound = {f"{name}: {id}" for id in (*update.events.id, *update.withdrawn)} if before else ()
    kept = {key: warning for key, warning in before.items() if key not in sound}
    kept |= {key: [name, now_us, text] for key, text in found.items() if key not in kept}
    if kept != before:
        store.put(_WARNINGS, dict(list(kept.items())[-_MOST_WARNINGS:]))


def warnings_since(store: Store, since_us: int) -> list[tuple[str, str]]:
    """The source and the text of each standing warning about a row, first given after `since_us`."""
    return [(name, text) for name, time_us, text in store.get(_WARNINGS, {}).values() if time_us > since_us]


def first_event_us(store: Store, source: str, at_us: int = LATEST_US) -> int:
    """The time of the source's first event that was known at `at_us`, or LATEST_US if there is none."""
    first_us = store.value(
        "SELECT time_us FROM events INDEXED BY events_time WHERE source = ? AND known_us <= ?"
        " ORDER BY time_us LIMIT 1",
        source, at_us,
    )  # fmt: skip
    return LATEST_US if first_us is None else first_us


def _joined(spans: Iterable[Sequence[int]]) -> list[list[int]]:
    joined: list[list[int]] = []
    for start_us, end_us in sorted(map(tuple, spans)):
        if joined and start_us <= joined[-1][1]:
            joined[-1][1] = max(joined[-1][1], end_us)
        else:
            joined.append([start_us, end_us])
    return joined


def _add_span(
    store: Store, source: str, extent: Sequence[float] | None, span: Sequence[int], now_us: int
) -> None:
    before, key = complete_spans(store, source), (source, extent and json.dumps(extent))
    alike = store.rows(
        "DELETE FROM complete_periods WHERE source = ? AND extent IS ? RETURNING from_us, until_us", *key
    )
    rows = [(*key, *joined) for joined in _joined([*alike, span])]
    store.run_many("INSERT INTO complete_periods VALUES (?, ?, ?, ?)", rows)
    if (spans := complete_spans(store, source)) != before:
        store.run("INSERT OR REPLACE INTO completeness VALUES (?, ?, ?, ?)", source, now_us, *spans[-1])


def sources(store: Store) -> list[CatalogSource]:
    """Every catalogue that the store has read, by name."""
    return [CatalogSource(*row) for row in store.rows("SELECT * FROM catalog_sources ORDER BY name")]


def _reaches(extent: str | None, box: Box | None, mc: float) -> bool:
    if extent is None:
        return True
    south, north, west, east, least = json.loads(extent)
    if box is None or least > mc:
        return least <= mc
    east_of_west = (box.west - west + 1e-6) % 360
    wide = east - west >= 360 or east_of_west + box.east - box.west <= east - west + 2e-6
    return wide and south <= box.south + 1e-6 and box.north <= north + 1e-6


def complete_spans(store: Store, source: str, box: Box | None = None) -> list[list[int]]:
    """The separate periods for which the source is now known to be complete, in order.

    With `box`, only those for which all of that area was read.
    """
    found = store.rows(
        "SELECT from_us, until_us, extent, mc FROM complete_periods JOIN catalog_sources ON name = source"
        " WHERE source = ?",
        source,
    )
    return _joined(row[:2] for row in found if _reaches(row["extent"], box, row["mc"]))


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
