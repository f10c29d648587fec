"""Which stored report a new one replaces, which earthquake it is of, and what has been deleted."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from telluria.ingest.catalogs.merging import LARGE, near_pairs
from telluria.ingest.live.updates import CatalogUpdate
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import HOUR_US, SECOND_US
from telluria.monitor.store.database import Store

ABSENCE_US = HOUR_US  # an event must stay away this long to count as deleted
_FEW = 5  # a list may lack this many known events, or up to half of them, and still be believed
_NEAR_US = LARGE[0] * SECOND_US
_CURRENT = "source = ? AND id = ? AND replaced_us IS NULL"


class _Version(NamedTuple):
    time_us: int
    latitude: float
    longitude: float
    depth_km: float | None
    magnitude: float
    magnitude_type: str


class _Stored(NamedTuple):
    source: str
    id: str
    quake: str
    absent_us: int | None
    version: _Version


def _current(store: Store, where: str, *arguments: object) -> list[_Stored]:
    rows = store.rows(
        f"SELECT source, id, quake, absent_us, {', '.join(_Version._fields)} FROM events"
        f" WHERE replaced_us IS NULL AND {where}",
        *arguments,
    )
    return [_Stored(row[0], row[1], row[2], row[3], _Version(*row[4:])) for row in rows]


def _between(store: Store, start_us: int, end_us: int) -> list[_Stored]:
    return _current(store, "time_us BETWEEN ? AND ?", start_us, end_us)


def _versions(events: Catalog) -> dict[str, _Version]:
    columns = [getattr(events, name).tolist() for name in _Version._fields]
    columns[3] = [None if math.isnan(depth) else depth for depth in columns[3]]
    return dict(zip(events.id, map(_Version._make, zip(*columns, strict=True)), strict=True))


def _alike(new: Sequence[_Version], old: Sequence[_Version]) -> Iterator[tuple[int, int]]:
    """Positions in `new` and in `old` that may be one earthquake, the closest first."""
    if new and old:
        both = Catalog.of(*zip(*new, *old, strict=True), np.arange(len(new) + len(old)))  # type: ignore[call-arg]
        for pair in near_pairs(both, (both.id >= len(new)).astype(np.int64)):
            first, second = sorted(both.id[list(pair)])
            yield first, second - len(new)


def revise(store: Store, update: CatalogUpdate, now_us: int) -> tuple[list[int], bool]:
    """Store an update. Returns the origin times that it touches, and whether its list is credible."""
    name, reported = update.source.name, _versions(update.events)
    others = {alias for own in (*reported, *update.withdrawn) for alias in update.aliases.get(own, ())}
    stored = {
        id: row
        for id in {*reported, *others, *update.withdrawn}
        for row in _current(store, _CURRENT, name, id)
    }
    retired = {id: row for id, row in stored.items() if id not in reported or row.version != reported[id]}
    changed = {id: version for id, version in reported.items() if id not in stored or id in retired}
    quakes = {}
    for id in changed:
        if forebears := [retired[other] for other in (id, *update.aliases.get(id, ())) if other in retired]:
            quakes[id] = forebears[0].quake

    credible = True
    if update.listed_us:
        start_us, end_us = update.listed_us
        listed = [row for row in _between(store, start_us, end_us) if row.source == name]
        gone = [row for row in listed if row.id not in stored]
        strangers = [id for id in changed if id not in quakes]
        for i, j in _alike([changed[id] for id in strangers], [row.version for row in gone]):
            if strangers[i] not in quakes and gone[j].id not in retired:
                quakes[strangers[i]], retired[gone[j].id] = gone[j].quake, gone[j]
        missing = [row for row in gone if row.id not in retired]
        credible = not update.exhaustive or len(missing) <= max(_FEW, len(listed) / 2)
        if update.exhaustive and credible:
            for row in missing:
                if row.absent_us is None:
                    store.run(f"UPDATE events SET absent_us = ? WHERE {_CURRENT}", now_us, name, row.id)
                elif now_us - row.absent_us >= ABSENCE_US:
                    retired[row.id] = row

    back = [(name, id) for id, row in stored.items() if row.absent_us is not None]
    store.run_many(f"UPDATE events SET absent_us = NULL WHERE {_CURRENT}", back)
    store.run_many(
        f"UPDATE events SET replaced_us = ? WHERE {_CURRENT}", [(now_us, name, id) for id in retired]
    )
    quakes |= _shared_quakes(store, update, changed, quakes)
    for id, version in changed.items():
        known_us = max(version.time_us, now_us) if update.source.final else now_us
        quakes[id] = quakes.get(id) or _unused_name(store, name, id)
        store.run(
            "INSERT INTO events VALUES (?, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, NULL)",
            name, id, known_us, *version, quakes[id],
        )  # fmt: skip
    times_us = [row.version.time_us for row in retired.values()]
    for quake in {*quakes.values(), *(row.quake for row in retired.values())}:
        times_us += [row.version.time_us for row in _current(store, "quake = ?", quake)]
    return times_us, credible


def _shared_quakes(
    store: Store, update: CatalogUpdate, changed: dict[str, _Version], quakes: dict[str, str]
) -> dict[str, str]:
    """Other agencies' earthquakes that the changed reports are of. An agency reports each at most once."""
    if not changed:
        return {}
    offsets = dict(map(tuple, store.rows("SELECT name, offset FROM catalog_sources")))
    name, times_us = update.source.name, [version.time_us for version in changed.values()]
    foreign = _current(
        store,
        "time_us BETWEEN ? AND ? AND +source != ?",
        min(times_us) - _NEAR_US,
        max(times_us) + _NEAR_US,
        name,
    )
    if not foreign:
        return {}
    alone = [id for id in changed if id not in quakes or not _current(store, "quake = ?", quakes[id])]
    theirs = [
        row.version._replace(magnitude=row.version.magnitude + offsets[row.source] - offsets[name])
        for row in foreign
    ]
    shared: dict[str, str] = {}
    taken = set(quakes.values())
    for i, j in _alike([changed[id] for id in alone], theirs):
        id, quake = alone[i], foreign[j].quake
        if (
            id not in shared
            and quake not in taken
            and not _current(store, "quake = ? AND +source = ?", quake, name)
        ):
            shared[id] = quake
            taken.add(quake)
    return shared


def _unused_name(store: Store, source: str, id: str) -> str:
    """A new earthquake takes its report's id, unless that already names another."""
    name = id
    while _current(store, "quake = ?", name):
        name = f"{source}:{name}"
    return name
