"""Each event once, however many rows and files report it."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace

import numpy as np

from telluria.ingest.catalogs.events import content_ids, tied_rows
from telluria.ingest.catalogs.reading import Reading
from telluria.models.arrays import Array, Bools, Ints
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import MINUTE_US, SECOND_US

REVISION_US = 10 * MINUTE_US  # how far apart two reports with one id may be; ids can be mere row numbers
# Reports in two files are one event within these seconds and km: from magnitude 4, and below it.
LARGE, SMALL = (16, 100.0), (3, 30.0)
MAGNITUDE_APART = 1.0
_NEIGHBOURS = 8  # on each side in time


def _same_id(
    events: Catalog, ids: list[str], updated_us: Ints, file: Ints, suspects: Iterable[int]
) -> tuple[Bools, Bools]:
    """The reports that another with their id replaces, and those whose id an earlier, different event has."""
    repeat, clash = np.zeros(len(ids), bool), np.zeros(len(ids), bool)
    held: dict[str, int] = {}
    for row in suspects:
        other = held.setdefault(ids[row], row)
        if other == row:
            continue
        if events.time_us[row] - events.time_us[other] > REVISION_US:
            clash[row], held[ids[row]] = True, row
        else:
            newer = (updated_us[row], -file[row]) > (updated_us[other], -file[other])
            loser, held[ids[row]] = (other, row) if newer else (row, other)
            repeat[loser], clash[row] = True, clash[other]
    return repeat, clash


def near_pairs(events: Catalog, file: Ints) -> list[tuple[int, int]]:
    """Reports from different files that may be one event, the closest first."""
    pairs, misfits = [], []
    for lag in range(1, _NEIGHBOURS + 1):
        apart_s = (events.time_us[lag:] - events.time_us[:-lag]) / SECOND_US
        a = np.flatnonzero((apart_s <= LARGE[0]) & (file[lag:] != file[:-lag]))
        b = a + lag
        large = np.maximum(events.magnitude[a], events.magnitude[b]) >= 4
        late = apart_s[a] / np.where(large, LARGE[0], SMALL[0])
        far = distance_km(events.latitude[a], events.longitude[a], events.latitude[b], events.longitude[b])
        far /= np.where(large, LARGE[1], SMALL[1])
        unlike = np.abs(events.magnitude[a] - events.magnitude[b]) / (MAGNITUDE_APART + 1e-9)
        near = np.maximum.reduce([late, far, unlike]) <= 1
        pairs.append(np.column_stack([a, b])[near])
        misfits.append((late + far + unlike)[near])
    return np.concatenate(pairs)[np.argsort(np.concatenate(misfits), kind="stable")].tolist()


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


def _folded_ids(ids: Array, readings: Sequence[Reading]) -> list[str]:
    """Ids that compare equal across files, whatever their case and whichever alias each file uses."""
    if len(readings) == 1 and not readings[0].aliases:
        return ids.tolist()
    main: dict[str, str] = {}
    for reading in readings:
        for own, others in reading.aliases.items():
            names = [name.lower() for name in (own, *others)]
            main |= dict.fromkeys(names, next((main[name] for name in names if name in main), names[0]))
    return [main.get(name, name) for name in map(str.lower, ids)]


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
    suspects = range(len(ids)) if own_ids else tied_rows(events.time_us)
    repeat, clash = _same_id(events, ids, updated_us, file, suspects)
    if clash.any():
        renamed = events[clash]
        events.id[clash] = content_ids(
            renamed.time_us, renamed.latitude, renamed.longitude, renamed.depth_km, renamed.magnitude
        )
    kept = np.flatnonzero(~repeat)
    if len(readings) > 1:
        bits = [1 << number for number in file.tolist()]
        shared = dict.fromkeys((ids[row] for row in np.flatnonzero(repeat)), 0)
        for row in np.flatnonzero(repeat):
            shared[ids[row]] |= bits[row]
        files_of = [bits[row] | shared.get(ids[row], 0) for row in kept.tolist()]
        kept = kept[~_same_place_and_time(events[kept], file[kept], files_of)]

    notes = [note for reading in readings for note in reading.notes]
    if repeats := len(events) - len(kept):
        notes.append(
            f"{repeats:,} repeated {'report' if repeats == 1 else 'reports'} of the same event left out"
        )
    merged = Reading(
        events[kept] if repeats else events, updated_us[kept], notes=tuple(notes), own_ids=own_ids
    )
    withdrawn = dict.fromkeys(name for reading in readings for name in reading.withdrawn)
    standing = set(merged.catalog.id) if withdrawn else ()
    return replace(
        merged,
        aliases={own: others for reading in readings for own, others in reading.aliases.items()},
        withdrawn=tuple(name for name in withdrawn if name not in standing),
    )
