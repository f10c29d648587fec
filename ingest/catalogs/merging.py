"""Each event once, however many rows and files report it."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from telluria.ingest.catalogs.ids import content_ids, repeated, tied_rows
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.catalogs.same_event import is_revision, near_pairs
from telluria.models.arrays import Array, Bools, Ints
from telluria.models.seismicity.catalog import Catalog


def _first_with_id(events: Catalog, ids: Array, suspects: Ints) -> tuple[Ints, Bools]:
    """For each report, the event's first report with its id; and whether another event had that id before."""
    first, clash = np.arange(len(ids)), np.zeros(len(ids), bool)
    earlier, later = repeated(ids, suspects)
    for old, new, same in zip(earlier, later, is_revision(events[earlier], events[later]), strict=True):
        first[new], clash[new] = (first[old], clash[old]) if same else (new, True)
    return first, clash


def _same_place_and_time(events: Catalog, file: Ints, files_of: list[int]) -> Bools:
    """The reports that an earlier file also has. `files_of` marks, in bits, the files that report each."""
    repeat, group = np.zeros(len(events), bool), list(range(len(events)))
    for pair in near_pairs(events, file):
        a, b = pair
        while group[a] != a:
            a = group[a]
        while group[b] != b:
            b = group[b]
        if not files_of[a] & files_of[b]:
            a, b = (a, b) if file[a] < file[b] else (b, a)
            group[b], files_of[a], repeat[b] = a, files_of[a] | files_of[b], True
    return repeat


def _folded_ids(ids: Array, readings: Sequence[Reading]) -> Array:
    """Ids that compare equal across files, whatever their case and whichever alias each file uses."""
    if len(readings) == 1 and not readings[0].aliases:
        return ids
    main: dict[str, str] = {}
    for reading in readings:
        for own, others in reading.aliases.items():
            names = [name.lower() for name in (own, *others)]
            main |= dict.fromkeys(names, next((main[name] for name in names if name in main), names[0]))
    return np.array([main.get(name, name) for name in map(str.lower, ids)], dtype=object)


def merge(readings: Sequence[Reading]) -> Reading:
    """Of two reports with one id the later revision stays. Otherwise the earlier file's report stays."""
    order = np.argsort(np.concatenate([reading.catalog.time_us for reading in readings]), kind="stable")
    events = Catalog(
        *(np.concatenate([getattr(r.catalog, f.name) for r in readings])[order] for f in fields(Catalog))
    )
    updated_us = np.concatenate([reading.updated_us for reading in readings])[order]
    file = np.repeat(np.arange(len(readings)), [len(reading.catalog) for reading in readings])[order]

    ids = _folded_ids(events.id, readings)
    own_ids = any(reading.own_ids for reading in readings)
    first, clash = _first_with_id(events, ids, np.arange(len(ids)) if own_ids else tied_rows(events.time_us))
    by_merit = np.lexsort((file, ~updated_us))  # the latest revision first
    kept = np.sort(by_merit[np.unique(first[by_merit], return_index=True)[1]])
    events.id[clash] = content_ids(events[clash])
    if len(readings) > 1:
        files_of = dict.fromkeys(first.tolist(), 0)
        for event, number in zip(first.tolist(), file.tolist(), strict=True):
            files_of[event] |= 1 << number
        bits = [files_of[event] for event in first[kept].tolist()]
        kept = kept[~_same_place_and_time(events[kept], file[kept], bits)]

    notes = [note for reading in readings for note in reading.notes]
    if repeats := len(events) - len(kept):
        notes.append(
            f"{repeats:,} repeated {'report' if repeats == 1 else 'reports'} of the same event left out"
        )
    events = events[kept] if repeats else events
    withdrawn = dict.fromkeys(name for reading in readings for name in reading.withdrawn)
    standing = set(events.id) if withdrawn or any(reading.unsound for reading in readings) else ()
    return Reading(
        events,
        updated_us[kept],
        notes=tuple(notes),
        own_ids=own_ids,
        aliases={own: others for reading in readings for own, others in reading.aliases.items()},
        withdrawn=tuple(name for name in withdrawn if name not in standing),
        unsound={name: why for r in readings for name, why in r.unsound.items() if name not in standing},
        unsound_us=tuple(sorted({time_us for reading in readings for time_us in reading.unsound_us})),
        zone_assumed=tuple(name for reading in readings for name in reading.zone_assumed),
    )
