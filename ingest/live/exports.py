"""Catalogue exports that are saved into a watched folder."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.catalogs.same_event import is_row_number
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live.feed import Watch
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.listings import counted
from telluria.ingest.live.scanning import ChangedFile
from telluria.ingest.live.updates import CatalogUpdate
from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import file_periods, lull_us, without_stray_rows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, MINUTE_US

_EVENTS_AT_ONCE = 20_000
_REMEMBERED_FILES, _REMEMBERED_EVENTS = 20, 300  # the newest of each
_MOST_DELETED = 5  # a file that loses more events than this at once is another export under the same name


def _without_row_numbers(reading: Reading) -> Reading:
    """Row numbers start again in each export, so an event that has one is named by its time instead."""
    events = reading.catalog
    names = [
        f"{time_us}@{latitude:.2f}" if is_row_number(id) else id
        for id, time_us, latitude in zip(events.id, events.time_us.tolist(), events.latitude, strict=True)
    ]
    return replace(
        reading,
        catalog=replace(events, id=np.array(names, dtype=object)),
        withdrawn=tuple(id for id in reading.withdrawn if not is_row_number(id)),
    )


class ExportReader:
    """An export vouches for the period of its events, if it goes down to the source's completeness.

    When a file is saved again without one of its events, that event has been deleted. A file that is removed
    deletes nothing, since people tidy folders.
    """

    growing = False

    def __init__(self, options: ReadOptions, interest: Interest) -> None:
        self._options, self._interest = options, interest
        self.question = repr((interest.box, interest.magnitude))  # when it changes, every file is read again
        self._fresh: dict[Path, set[str]] = {}  # for recent files, the ids of the events of their last day

    def order(self, file: ChangedFile) -> int:
        """Files are read in the order in which they were saved, so that the latest revision stays."""
        return file.modified_ns

    def describe(self, path: Path) -> str:
        """What a file holds, for `telluria check`."""
        return counted(self._interest.update(read_catalogs([path], self._options)).events)

    def _reading(self, path: Path) -> tuple[Reading, str | None]:
        """The file's sound rows, and a warning if it has others. One bad row must not hold back the rest."""
        try:
            return _without_row_numbers(read_catalogs([path], self._options)), None
        except InputError:
            reading = read_catalogs([path], replace(self._options, skip_damaged=True))
            if not len(reading.catalog) and not reading.unsound:
                raise
            return _without_row_numbers(reading), f"{path.name} has damaged rows. {' '.join(reading.notes)}."

    def read(self, path: Path, watch: Watch) -> Iterator[CatalogUpdate]:
        """A file's events, a part at a time, and then the periods that it vouches for."""
        (reading, damage), now_us = self._reading(path), watch.intake.now_us()
        listed, strays = without_stray_rows(reading.catalog, now_us)
        watch.note([*reading.notes, *filter(None, [strays])])
        whole = self._interest.update(replace(reading, catalog=listed))
        events, key = whole.events, f"listed:{path.parent}"
        remembered = dict(watch.intake.cursor(key) or {})
        before = remembered.pop(str(path), {})
        whole = replace(
            whole,
            withdrawn=(*whole.withdrawn, *_deleted(before, reading)),
            warnings=tuple(filter(None, [damage, strays and f"{path.name}: {strays}"])),
        )
        if not len(events):
            yield whole
        for start in range(0, len(events), _EVENTS_AT_ONCE):
            part = events[start : start + _EVENTS_AT_ONCE]
            before_us = MINUTE_US if start == 0 else -1
            after_us = MINUTE_US if start + _EVENTS_AT_ONCE >= len(events) else -1
            listed_us = int(part.time_us[0]) - before_us, int(part.time_us[-1]) + after_us
            yield replace(whole, events=part, listed_us=listed_us)
        if len(events) and events.magnitude.min() <= self._interest.source.mc + 0.2:
            for start_us, end_us in file_periods(listed.time_us):
                start_us -= lull_us(listed.time_us)
                yield self._interest.complete(whole.emptied(), start_us, end_us - 1, now_us)
        remembered[str(path)] = _newest(events) | {id: before[id] for id in reading.unsound if id in before}
        watch.intake.save_cursor(key, dict(list(remembered.items())[-_REMEMBERED_FILES:]))
        self._fresh = {other: ids for other, ids in self._fresh.items() if other != path}
        if ids := {*events.between(now_us - DAY_US, None).id}:
            self._fresh = dict([*self._fresh.items(), (path, ids)][-_REMEMBERED_FILES:])

    def note_removals(self, watch: Watch) -> None:
        """Warn of a removed file with new earthquakes that no other has: it may have been a false report."""
        removed = {path: self._fresh.pop(path) for path in list(self._fresh) if not path.exists()}
        warnings = tuple(
            f"{path.name} was removed, but its earthquakes stay in the catalogue. To withdraw one, save its "
            'row from `telluria export DIR events` in the folder, with "deleted" in a new column "status".'
            for path, ids in removed.items()
            if ids.difference(*self._fresh.values())
        )
        if warnings:
            watch.intake.catalog(CatalogUpdate(self._interest.source, Catalog.joined([]), warnings=warnings))


def _newest(events: Catalog) -> dict[str, int]:
    newest = events[-_REMEMBERED_EVENTS:]
    return dict(zip(newest.id, newest.time_us.tolist(), strict=True))


def _deleted(before: dict[str, int], reading: Reading) -> list[str]:
    """Of the ids that a file held before, with their times, those that were taken out or moved in time.

    An event older than all that the file now holds has only aged out of it.
    """
    events = reading.catalog
    present = dict(zip(events.id, events.time_us.tolist(), strict=True))
    present |= {id: before.get(id) for id in reading.unsound}
    if present.keys().isdisjoint(before) and (len(events) or len(before) > 1):
        return []
    first_us = events.time_us[0] if len(events) else 0
    gone = [
        id
        for id, time_us in before.items()
        if present.get(id) != time_us and time_us >= first_us and time_us not in reading.unsound_us
    ]
    return gone if len(gone) <= _MOST_DELETED else []
