"""Which stored report a new one replaces, which earthquake it is of, and what has been deleted."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from telluria.ingest.catalogs.same_event import SAME_ID, is_revision, near_pairs
from telluria.ingest.live.updates import CatalogUpdate
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import MINUTE_US, SECOND_US
from telluria.monitor.store.database import Store

ABSENCE_US = 10 * MINUTE_US  # how long several events must stay away from a list that lacks most of its own
_FEW = 5  # a list may lack this many known events, or up to half of them, and still be believed
_SAME_ID_US = int(SAME_ID[0]) * SECOND_US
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


def _with_ids(store: Store, source: str, ids: Iterable[str]) -> dict[str, _Stored]:
    where = "source = ? AND id IN (SELECT value FROM json_each(?))"
    return {row.id: row for row in _current(store, where, source, json.dumps(list(ids)))}


def _of_quakes(store: Store, quakes: Iterable[str]) -> list[_Stored]:
    return _current(store, "quake IN (SELECT value FROM json_each(?))", json.dumps(list(quakes)))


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


def _revisions(old: Sequence[_Version], new: Sequence[_Version], ids: Sequence[str]) -> list[bool]:
    """For pairs of reports that share an id, whether they are of one earthquake."""
    if not ids:
        return []
    names = np.array(ids, dtype=object)
    first, second = (Catalog(*map(np.array, zip(*side, strict=True)), names) for side in (old, new))  # type: ignore[call-arg]
    return is_revision(first, second).tolist()


def _free_reused_ids(store: Store, update: CatalogUpdate, reported: dict[str, _Version]) -> None:
    """A stored report whose id now names another earthquake gets a new id, so that both are kept."""
    held = _with_ids(store, update.source.name, reported.keys() - set(update.withdrawn))
    same = _revisions([row.version for row in held.values()], [reported[id] for id in held], list(held))
    reused = [(update.source.name, id) for id, revised in zip(held, same, strict=True) if not revised]
    store.run_many(f"UPDATE events SET id = id || '@' || rowid WHERE {_CURRENT}", reused)


def _deleted(store: Store, missing: list[_Stored], listed: int, now_us: int) -> list[_Stored]:
    """Of the events missing from a list that should have held `listed` known ones, those that are deleted.

    One event goes at once, and so do several if most are still there. Otherwise the server may be failing.
    """
    if len(missing) == 1 or 2 * len(missing) < listed:
        return missing
    fresh = [(now_us, row.source, row.id) for row in missing if row.absent_us is None]
    store.run_many(f"UPDATE events SET absent_us = ? WHERE {_CURRENT}", fresh)
    return [row for row in missing if row.absent_us is not None and now_us - row.absent_us >= ABSENCE_US]


def revise(store: Store, update: CatalogUpdate, now_us: int) -> tuple[list[int], bool]:
    """Store an update. Returns the origin times that it touches, and whether its list is credible."""
    name, reported = update.source.name, _versions(update.events)
    _free_reused_ids(store, update, reported)
    others = {alias for own in (*reported, *update.withdrawn) for alias in update.aliases.get(own, ())}
    stored = _with_ids(store, name, {*reported, *others, *update.withdrawn})
    retired = {id: row for id, row in stored.items() if id not in reported or row.version != reported[id]}
    changed = {id: version for id, version in reported.items() if id not in stored or id in retired}
    quakes = {}
    for id in changed:
        if forebears := [retired[other] for other in (id, *update.aliases.get(id, ())) if other in retired]:
            quakes[id] = forebears[0].quake

    credible = True
    if update.listed_us:
        listed = [row for row in _between(store, *update.listed_us) if row.source == name]
        unsound_us, carried_on = set(update.unsound_us), set(quakes.values())
        gone = [
            row
            for row in listed
            if row.id not in reported
            and row.quake not in carried_on
            and row.id not in update.unsound
            and row.version.time_us not in unsound_us
        ]
        new, renamed = [id for id in changed if id not in quakes], set()
        for i, j in _alike([changed[id] for id in new], [row.version for row in gone]):
            if new[i] not in quakes and j not in renamed:
                quakes[new[i]], retired[gone[j].id] = gone[j].quake, gone[j]
                renamed.add(j)
        missing = [row for row in gone if row.id not in retired]
        credible = not update.exhaustive or len(missing) <= max(_FEW, len(listed) / 2)
        if update.exhaustive and credible:
            retired |= {row.id: row for row in _deleted(store, missing, len(listed), now_us)}

    back = [(name, id) for id, row in stored.items() if row.absent_us is not None]
    store.run_many(f"UPDATE events SET absent_us = NULL WHERE {_CURRENT}", back)
    store.run_many(
        f"UPDATE events SET replaced_us = ? WHERE {_CURRENT}", [(now_us, name, id) for id in retired]
    )
    quakes |= _shared_quakes(store, update, changed, quakes)
    unnamed = [id for id in changed if id not in quakes]
    taken = {row.quake for row in _of_quakes(store, unnamed)} | {*quakes.values()}
    quakes |= {id: _unused_name(store, name, id, taken) if id in taken else id for id in unnamed}
    store.run_many(
        "INSERT INTO events VALUES (?, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?, NULL)",
        [
            (name, id, max(version.time_us, now_us) if update.source.final else now_us, *version, quakes[id])
            for id, version in changed.items()
        ],
    )
    shared = {quakes[id] for id in changed.keys() - set(unnamed)} | {row.quake for row in retired.values()}
    touched = [row.version for row in (*retired.values(), *_of_quakes(store, shared))]
    return [version.time_us for version in (*touched, *changed.values())], credible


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
        min(times_us) - _SAME_ID_US,
        max(times_us) + _SAME_ID_US,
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
    versions, position = [changed[id] for id in alone], {row.id: j for j, row in enumerate(foreign)}
    namesakes = [(i, position[id]) for i, id in enumerate(alone) if id in position]
    same = _revisions(
        [theirs[j] for _, j in namesakes],
        [versions[i] for i, _ in namesakes],
        [alone[i] for i, _ in namesakes],
    )
    for i, j in (*compress(namesakes, same), *_alike(versions, theirs)):
        id, quake = alone[i], foreign[j].quake
        if (
            id not in shared
            and quake not in taken
            and not _current(store, "quake = ? AND +source = ?", quake, name)
        ):
            shared[id] = quake
            taken.add(quake)
    return shared


def _unused_name(store: Store, source: str, id: str, taken: set[str]) -> str:
    """The name of a new earthquake whose report's id already names another."""
    name = f"{source}:{id}"
    while name in taken or _current(store, "quake = ?", name):
        name = f"{source}:{name}"
    return name
