"""Publishes the outbox. A row is removed only when InfluxDB has acknowledged all of its points.

A row names a span of a series, and the span is replaced by what the store holds now. So a repeat is harmless,
and what was revised or deleted leaves no stale point.
"""

import fcntl
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from threading import Event

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.config.section import reveal
from telluria.monitor.publishing.influx import Bucket, Unavailable
from telluria.monitor.publishing.lines import Measurement, tag_text
from telluria.monitor.publishing.view import MeasurementView, Scope
from telluria.monitor.publishing.views import VIEWS
from telluria.monitor.store import outbox
from telluria.monitor.store.database import EARLIEST_US, Store
from telluria.monitor.store.stations import all_stations

EVERYTHING = "everything"  # the kind of an outbox row that asks for a rebuild
OWNER = Measurement("owner", monitor=str, build=str, data=str)
_CONTENTS_VERSION = 2  # raise it when what is published changes, so that older buckets are rebuilt
_LOCK_FILE = "publishing.lock"
_LINES_GROUPED, _LINES_AT_ONCE = 100_000, 5000
_ROWS_AT_ONCE = 20_000
_WHOLE_SERIES_AT_ONCE = 5  # so that an interrupted rebuild need not start again
_LAST_NS = 2**63 - 2

Span = tuple[int, int]


@contextmanager
def open_bucket(config: Config) -> Iterator[Bucket]:
    """The bucket that the config names."""
    if (settings := config.influxdb) is None:
        raise InputError("the config has no [influxdb] section")
    bucket = Bucket(settings.url, settings.org, settings.bucket, reveal(settings.token).strip())
    try:
        yield bucket
    finally:
        bucket.close()


def last_build(bucket: Bucket, store: Store) -> list[str] | None:
    """Which store last rebuilt the bucket, and in which build. It must be this store, or none."""
    found = bucket.query(f'SELECT monitor, build FROM "{OWNER.name}"')
    in_bucket = found[0]["values"][0][1:] if found else None
    if in_bucket and in_bucket[0] != store.get("published", [None])[0]:
        raise Unavailable(
            f"the bucket {bucket.name} belongs to another monitor; "
            "name a bucket of its own, or let `telluria republish` take this one over"
        )
    return in_bucket


def _merged_spans(spans: Iterable[Span]) -> list[Span]:
    """
    >>> _merged_spans([(5, 6), (0, 2), (2, 3)])
    [(0, 3), (5, 6)]
    """
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _during(span: Span) -> str:
    start_ns, end_ns = (min(max(time_us * 1000, -_LAST_NS), _LAST_NS) for time_us in span)
    return f"time >= {start_ns} AND time < {end_ns}"


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", r"\\").replace("'", r"\'") + "'"


class Publisher:
    """Reads through `reader` and writes through `writer`, which may be the same connection."""

    def __init__(self, config: Config, bucket: Bucket, reader: Store, writer: Store, stop: Event) -> None:
        self._config = config
        self._bucket, self._reader, self._writer, self._stop = bucket, reader, writer, stop

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Keeps the hub and `republish` apart, since the slower could write older points over newer ones."""
        with (self._reader.directory / _LOCK_FILE).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def connect(self, take_over: bool = False) -> None:
        """Make the bucket if there is none. Rebuild it unless it holds what this store last published."""
        with self._exclusive():
            self._bucket.ensure()
            in_bucket = None if take_over else last_build(self._bucket, self._reader)
            in_store = self._reader.get("published")
            contents = f"version {_CONTENTS_VERSION} {self._data_kind}"
            if in_bucket is None or in_bucket != in_store or not in_store[1].endswith(contents):
                owner = in_store[0] if in_store else secrets.token_hex(8)
                build = f"{secrets.token_hex(8)} {contents}"
                with self._writer.transaction():
                    self._writer.put("published", [owner, build])
                    outbox.add_whole_series(self._writer, [(EVERYTHING, "")])
                self._bucket.query(f'DELETE FROM "{OWNER.name}"')
                self._bucket.write(
                    OWNER.lines(0, self._reader.simulated, monitor=owner, build=build, data=self._data_kind)
                )

    @property
    def _data_kind(self) -> str:
        return "simulated" if self._reader.simulated else "real"

    def rebuild(self, progress: Callable[[float], None]) -> None:
        """Take the bucket over, and return once it holds all that the store held."""
        self.connect(take_over=True)
        total = 1
        while self.step():
            total = max(total, left := outbox.backlog(self._reader))
            progress(1 - left / total)

    def step(self) -> bool:
        """Publish the oldest rows. Returns whether others had to wait for the next step."""
        with self._exclusive():
            if rebuild := outbox.newest_of_kind(self._reader, EVERYTHING):
                self._clear(rebuild)
            found = outbox.oldest(self._reader, _ROWS_AT_ONCE + 1)
            if not found or any(row["kind"] == EVERYTHING for row in found):
                return bool(found)
            whole = [n for n, row in enumerate(found) if row["start_us"] == EARLIEST_US]
            rows = found[: min([_ROWS_AT_ONCE, *whole[_WHOLE_SERIES_AT_ONCE:]])]
            for view in VIEWS:
                spans: defaultdict[str, list[Span]] = defaultdict(list)
                for row in (row for row in rows if row["kind"] == view.kind):
                    spans[row["key"] if view.by_station else ""].append(
                        view.widen(row["start_us"], row["end_us"])
                    )
                self._replace(
                    view, [(key, span) for key, found in spans.items() for span in _merged_spans(found)]
                )
            with self._writer.transaction():
                outbox.remove_through(self._writer, rows[-1]["id"])
        return len(rows) < len(found)

    def _clear(self, row: int) -> None:
        """Empty the bucket of all that the store can give again, and ask for every series in full."""
        for view in VIEWS:
            self._bucket.query(f'DELETE FROM "{view.measurement.name}"')
        with self._writer.transaction():
            outbox.remove_through(self._writer, row)
            codes = [station.code for station in all_stations(self._writer)]
            series = ((view.kind, key) for view in VIEWS for key in (codes if view.by_station else [""]))
            outbox.add_whole_series(self._writer, dict.fromkeys(series))

    def _replace(self, view: MeasurementView, changes: list[tuple[str, Span]]) -> None:
        if view.revised:
            self._erase(view, changes)
        scopes = (Scope(self._reader, self._config, station, *span) for station, span in changes)
        lines = chain.from_iterable(map(view.lines, scopes))
        # InfluxDB needs half the time for maps if a batch holds many points of few cells.
        while grouped := sorted(islice(lines, _LINES_GROUPED), key=lambda line: line.partition(" ")[0]):
            for first in range(0, len(grouped), _LINES_AT_ONCE):
                if self._stop.is_set():
                    raise Unavailable("the monitor is stopping")
                self._bucket.write(grouped[first : first + _LINES_AT_ONCE])

    def _erase(self, view: MeasurementView, changes: list[tuple[str, Span]]) -> None:
        """A delete is slow and most spans are new, so first ask which hold any point."""
        keys: defaultdict[Span, set[str]] = defaultdict(set)
        for key, span in changes:
            keys[span].add(tag_text(key))
        name, anchor = view.measurement.name, next(iter(view.measurement.fields))
        for span, wanted in keys.items():
            where = f'FROM "{name}" WHERE {_during(span)}'
            if not view.by_station:
                if self._bucket.query(f'SELECT "{anchor}" {where} LIMIT 1'):
                    self._bucket.query(f"DELETE {where}")
                continue
            only = f" AND station = {_quoted(min(wanted))}" if len(wanted) == 1 else ""
            for series in self._bucket.query(f'SELECT "{anchor}" {where}{only} GROUP BY station LIMIT 1'):
                if (station := series["tags"]["station"]) in wanted:
                    self._bucket.query(f"DELETE {where} AND station = {_quoted(station)}")
