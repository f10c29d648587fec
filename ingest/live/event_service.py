"""Earthquakes from an FDSN event service: history in pages, then polling.

A page is a window of time, never an offset, and is read in full. So it shows deletions and changed ids on
any server. `updatedafter`, where a server has it, only tells which old windows to read again.
"""

import zlib
from collections import deque
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

import numpy as np

from telluria.ingest.catalogs.merging import merge
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.live.cursors import catalog_key, replayed_key
from telluria.ingest.live.feed import SourceError, Watch
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.listings import parse_reply
from telluria.ingest.live.web import Service, TooMuch, Unreadable, fdsn_time
from telluria.models.geography import Box, wrap_longitude
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, YEAR_US

PAGE_EVENTS = 900  # a fuller page is split: some servers stop near 1,000 without a word
RECENT_US = DAY_US  # read at every poll
REREADS_US = ((HOUR_US, 30 * DAY_US), (7 * DAY_US, 1000 * YEAR_US))  # how often, and how far back
_OVERLAP_US = 30 * DAY_US  # with a replayed file, whose newest events may have been revised since
_MOVED_DEGREES = 5.0
_SPANS_US = (MINUTE_US, 4 * YEAR_US)


def _longitudes(box: Box) -> list[tuple[float, float]]:
    """A box's longitudes within -180 to 180, in two parts if it crosses the date line."""
    west = wrap_longitude(box.west)
    east = west + box.east - box.west
    return [(west, east)] if east <= 180 else [(west, 180), (-180, east - 360)]


@dataclass(frozen=True)
class EventQuery:
    """What a monitor asks of an event service."""

    service: Service
    interest: Interest
    format: str

    def read(self, start_us: int, end_us: int, updated_us: int | None = None) -> Reading:
        """The events of a period, or only those of them that changed after `updated_us`.

        A server filters by an event's present values. So changes are asked for at any magnitude and in a
        wider box, or a shock that was revised down, or moved away, would not be seen to go.
        """
        box = self.interest.box if updated_us is None else self.interest.box.widened(_MOVED_DEGREES)
        query: dict[str, object] = {"starttime": fdsn_time(start_us), "endtime": fdsn_time(end_us)}
        query |= {"minlatitude": round(box.south, 6), "maxlatitude": round(box.north, 6)}
        query["format"] = self.format
        if self.format == "geojson":
            query["includedeleted"] = "true"
        if updated_us is None:
            query["minmagnitude"] = self.interest.magnitude
        else:
            query["updatedafter"] = fdsn_time(updated_us)
        parts = [
            parse_reply(
                self.service.fdsn("event").fetch(
                    query | {"minlongitude": round(west, 6), "maxlongitude": round(east, 6)}
                )
            )
            for west, east in _longitudes(box)
        ]
        return parts[0] if len(parts) == 1 else merge(parts)


@dataclass
class _Cursor:
    question: int  # a checksum of what is asked; another question starts again
    until_us: int  # all before this has been read, with no break
    began_us: int
    hinted_us: int  # when `updatedafter` was last answered
    reread_us: list[int]  # when each of REREADS_US was last done


class EventServiceFeed:
    """A step is one poll or one page, so that a long history never holds up the newest events."""

    def __init__(self, query: EventQuery, start_us: int, every_us: int) -> None:
        self._query, self._start_us, self._every_us = query, start_us, every_us
        self._key = catalog_key(query.interest.source.name)
        self._span_us = 90 * DAY_US
        self._poll_us = self._hint_us = 0  # when each is next due
        self._again: deque[tuple[int, int]] = deque(maxlen=1000)  # periods to read again
        self._fault: str | None = None  # of the last page that was not a poll's
        self._answer = b""  # the last answer to `updatedafter`; polls overlap, so it often comes twice
        self._resumed = False
        self._newest = Catalog.joined([])  # the last page that reached the present

    def _resume(self, watch: Watch, now_us: int) -> None:
        query = self._query
        asked = (
            query.service.url,
            query.format,
            query.interest.box,
            query.interest.magnitude,
            self._start_us,
        )
        question, saved = zlib.crc32(repr(asked).encode()), watch.intake.cursor(self._key)
        fresh = _Cursor(question, self._start_us, now_us, now_us, [now_us] * len(REREADS_US))
        if not saved and (replayed_us := watch.intake.cursor(replayed_key(query.interest.source.name))):
            fresh.until_us = min(max(replayed_us - _OVERLAP_US, self._start_us), now_us)
            fresh.reread_us[-1] = 0  # the older history is read afterwards
        self._cursor = _Cursor(**saved) if saved and saved["question"] == question else fresh
        self._reread_us, self._hinted_us = list(self._cursor.reread_us), self._cursor.hinted_us
        self._resumed = True

    def step(self, watch: Watch) -> float:
        """Poll, or read one older page. Returns the seconds until the next step."""
        now_us = watch.intake.now_us() // SECOND_US * SECOND_US
        if not self._resumed:
            self._resume(watch, now_us)
        cursor, recent_us = self._cursor, max(now_us - RECENT_US, self._start_us)
        behind = cursor.until_us < recent_us - self._query.interest.delay_us
        if now_us >= self._poll_us:
            start_us = recent_us if behind else min(recent_us, cursor.until_us)
            while start_us < now_us and not watch.stop.is_set():
                start_us = self._page(watch, start_us, now_us, now_us)
            if not behind:
                self._plan(watch, recent_us, now_us)
            self._poll_us = watch.intake.now_us() + self._every_us
        elif behind or self._again:
            self._older_page(watch, behind, now_us)
            if behind and cursor.until_us >= recent_us - self._query.interest.delay_us:
                self._plan(watch, recent_us, now_us)  # older events may have changed during the outage
        if not self._again:  # what is only planned must be planned again after a restart
            cursor.reread_us, cursor.hinted_us = list(self._reread_us), self._hinted_us
        watch.intake.save_cursor(self._key, asdict(cursor))
        if self._fault:
            watch.report(self._fault)
        else:
            watch.works()
        if behind or self._again:
            return 0
        self._poll_us = 0
        return self._every_us / SECOND_US

    def _older_page(self, watch: Watch, behind: bool, now_us: int) -> None:
        start_us, end_us = (self._cursor.until_us, now_us) if behind else self._again[0]
        try:
            reached_us = self._page(watch, start_us, end_us, now_us)
        except SourceError as error:
            self._fault = f"reading from {fdsn_time(start_us)}: {error}"
            self._again.rotate(-1)
            raise SourceError(self._fault) from None
        self._fault = None
        if not behind:
            self._again[0] = reached_us, end_us
            if reached_us >= end_us:
                self._again.popleft()

    def _page(self, watch: Watch, start_us: int, end_us: int, now_us: int) -> int:
        """Read on from `start_us`, and return how far that got: nowhere, if the page must be smaller."""
        end_us = min(end_us, start_us + self._span_us)
        half_us = max((end_us - start_us) // 2 // SECOND_US * SECOND_US, _SPANS_US[0])
        splittable = end_us - start_us > _SPANS_US[0]
        try:
            reading = self._query.read(start_us, end_us)
            if {*self._newest.between(start_us, end_us).id} - {*reading.catalog.id, *reading.withdrawn}:
                # An event has gone. That counts at once as a deletion, so ask a second time to be sure.
                reading = self._query.read(start_us, end_us)
        except TooMuch as error:
            self._span_us = half_us
            if isinstance(error, Unreadable) or not splittable:
                raise
            return start_us
        if len(reading.catalog) >= PAGE_EVENTS and splittable:
            self._span_us = half_us
            return start_us
        if len(reading.catalog) < PAGE_EVENTS / 3 and end_us - start_us == self._span_us:
            self._span_us = min(2 * self._span_us, _SPANS_US[1])
        interest, cursor = self._query.interest, self._cursor
        self._newest = reading.catalog if end_us >= now_us else self._newest
        update = interest.update(reading, (start_us, end_us), exhaustive=True)
        if start_us <= cursor.until_us:
            update = interest.complete(update, start_us, end_us, now_us)
        watch.intake.catalog(update)
        watch.note(reading.notes)
        cursor.until_us = max(cursor.until_us, update.complete_until_us or cursor.until_us)
        return end_us

    def _plan(self, watch: Watch, recent_us: int, now_us: int) -> None:
        """Queue the older periods that are due, and those in which the server says that something changed."""
        if recent_us <= self._start_us:
            return
        for tier, (every_us, back_us) in enumerate(REREADS_US):
            if now_us - self._reread_us[tier] >= every_us and len(self._again) < 100:
                self._reread_us[tier] = now_us
                self._again.appendleft((max(now_us - back_us, self._start_us), recent_us))
        if now_us >= self._hint_us:
            self._hint_us = now_us + HOUR_US  # the pause for a server that cannot say, or says too much
            with suppress(SourceError):
                self._ask_what_changed(watch, recent_us, now_us)

    def _ask_what_changed(self, watch: Watch, recent_us: int, now_us: int) -> None:
        since_us = max(
            self._hinted_us - 2 * self._every_us, self._cursor.began_us, now_us - REREADS_US[-1][0]
        )
        reading = self._query.read(self._start_us, recent_us, since_us)
        self._hinted_us = now_us
        if len(reading.catalog) < PAGE_EVENTS:
            self._hint_us = 0
        update = self._query.interest.update(reading)
        before, self._answer = self._answer, update.to_bytes()
        if self._answer == before:
            return
        if update.withdrawn:
            watch.intake.catalog(replace(update, events=update.events[:0]))
        if len(hours := np.unique(update.events.time_us // HOUR_US)):
            for run in np.split(hours, np.flatnonzero(np.diff(hours) > 24 * 7) + 1):
                start_us, end_us = int(run[0] - 1) * HOUR_US, int(run[-1] + 2) * HOUR_US
                self._again.appendleft((max(start_us, self._start_us), min(end_us, now_us)))
