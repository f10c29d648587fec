"""Events' ids: the agency's own where they can be believed, and otherwise made from each event's values."""

import re

import numpy as np

from telluria.ingest.catalogs.columns import columns_for
from telluria.ingest.catalogs.same_event import same_origin
from telluria.ingest.files.tables import CellTable
from telluria.models.arrays import Array, Ints
from telluria.models.seismicity.catalog import Catalog

_ROUNDED = r"^\d[.,]?\d*[eE]\+\d+$"  # as a spreadsheet saves a long number
_TWIN_ROWS, _TWIN_SHARE = 20, 0.005


def short_id(public_id: str) -> str:
    """The agency's own id within a QuakeML one, which is what its other formats give.

    >>> short_id("smi:ingv.it/fdsnws/event/1/query?eventId=33760891"), short_id("smi:a.ch/Event/2024av")
    ('33760891', '2024av')
    """
    if match := re.search(r"(?i)\bev(?:ent)?_?id=([^&;]+)", public_id):
        return match[1]
    return public_id.removesuffix(".quakeml").removesuffix("/event").rstrip("/").rpartition("/")[2]


def stated_ids(table: CellTable) -> Array | None:
    """Each row's id, empty if it has none or a spreadsheet has rounded it. None if no row has one."""
    for column in columns_for(table, "id"):
        rounded = table.like(column, _ROUNDED)
        table.remark(rounded, "with an id that a spreadsheet has rounded, given a new one")
        if not (empty := table.empty(column) | rounded).all():
            ids = table.text(column)
            ids[empty] = ""
            if table.like(column, r"^\d+\.0$").any():  # a table's whole numbers, saved with a point
                ids[:] = [name.removesuffix(".0") for name in ids]
            if any(name.startswith(("smi:", "quakeml:")) for name in ids[:50]):
                ids[:] = [short_id(name) for name in ids]
            return ids
    return None


def content_ids(events: Catalog) -> Array:
    """Ids that depend on nothing but each event's own time, position and magnitude."""
    state = events.time_us.astype(np.uint64)
    for column in (events.latitude, events.longitude, events.depth_km, events.magnitude):
        state ^= np.rint(np.nan_to_num(column, nan=-1e4) * 1e5).astype(np.int64).astype(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # the mixing step of SplitMix64
            state = (state ^ (state >> np.uint64(29))) * np.uint64(factor)
    digits = state.astype(">u8").tobytes().hex(" ", 8)
    return np.array(("ev" + digits.replace(" ", " ev")).split() if digits else [], dtype=object)


def repeated(ids: Array, rows: Ints) -> tuple[Ints, Ints]:
    """The pairs of successive `rows` that have the same id: the earlier of each, and the later."""
    names = ids[rows].tolist()
    if len(set(names)) == len(names):
        return rows[:0], rows[:0]
    latest: dict[str, int] = {}
    pairs = []
    for row, name in zip(rows.tolist(), names, strict=True):
        if name and name in latest:
            pairs.append((latest[name], row))
        latest[name] = row
    earlier, later = np.array(pairs, np.int64).reshape(-1, 2).T
    return earlier, later


def tied_rows(time_us: Ints) -> Ints:
    """Where rising times equal a neighbour's."""
    tied = np.diff(time_us) == 0
    return np.flatnonzero(np.r_[tied, False] | np.r_[False, tied])


def _tell_twins_apart(table: CellTable, rows: Ints, events: Catalog) -> None:
    """Coarse times and places can make two events look alike, so a few such neighbours get ids of their own.

    Many repeats, or repeats far apart in the file, come from exports that overlap; they keep their common id.
    """
    seen: dict[str, list[int]] = {}
    twins = {}
    for position in tied_rows(events.time_us).tolist():
        earlier = seen.setdefault(events.id[position], [])
        if earlier and rows[position] - earlier[-1] <= _TWIN_ROWS:
            twins[position] = f"{events.id[position]}-{len(earlier) + 1}"
        earlier.append(rows[position])
    if 0 < len(twins) <= _TWIN_SHARE * len(rows):
        events.id[list(twins)] = list(twins.values())
        table.remark(table.mask(rows[list(twins)]), "like a neighbour kept, as separate events")


def complete_ids(table: CellTable, rows: Ints, events: Catalog) -> None:
    """Give an id to each of `events`, which are the table's `rows`, that has none or shares it wrongly.

    If one id stands for events that are apart, the column cannot be believed wherever it repeats.
    """
    if not any(events.id):
        events.id[:] = content_ids(events)
        _tell_twins_apart(table, rows, events)
    else:
        earlier, later = repeated(events.id, np.arange(len(events)))
        if not same_origin(events[earlier], events[later]).all():
            events.id[earlier] = events.id[later] = ""
            table.remark(
                table.mask(rows[np.r_[earlier, later]]), "with the id of another event, given a new one"
            )
        blank = events.id == ""
        events.id[blank] = content_ids(events[blank])
