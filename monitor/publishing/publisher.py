"""Working off the outbox. A row goes only once InfluxDB has acknowledged all that it stands for.

A row names a span of a series, and the span is replaced by what the store holds now. So a repeat is harmless,
and what was revised or deleted leaves no stale point.
"""

import fcntl
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from threading import Event

from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.config.section import reveal
from telluria.monitor.publishing.influx import BATCH_LINES, Bucket, Unavailable
from telluria.monitor.publishing.lines import Measurement, tag_text
from telluria.monitor.publishing.views import VIEWS, View
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

EVERYTHING = "everything"  # the kind of an outbox row that asks for a rebuild
OWNER = Measurement("owner", (), {"monitor": str, "build": str, "data": str})
_LOCK_FILE = "publishing.lock"
_ROWS_AT_ONCE = 20_000
_WHOLE_SERIES_AT_ONCE = 5  # so that an interrupted rebuild need not start again
_LAST_NS = 2**63 - 2

Span = tuple[int, int]


@contextmanager
def open_bucket(config: Config) -> Iterator[Bucket]:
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
    theirs = found[0]["values"][0][1:] if found else None
    if theirs and theirs[0] != store.get("published", [None])[0]:
        raise Unavailable(
            f"the bucket {bucket.name} belongs to another monitor; "
            "name a bucket of its own, or let `telluria republish` take this one over"
        )
    return theirs


def backlog(store: Store) -> int:
    return store.value("SELECT coalesce((SELECT max(id) FROM outbox) - (SELECT min(id) FROM outbox) + 1, 0)")


def _joined(spans: Iterable[Span]) -> list[Span]:
    """
    >>> _joined([(5, 6), (0, 2), (2, 3)])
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
    def _turn(self) -> Iterator[None]:
        """The hub and `republish` take turns, or the slower could put older points over newer."""
        with (self._reader.directory / _LOCK_FILE).open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def connect(self, take_over: bool = False) -> None:
        """Make the bucket if need be. Rebuild it unless it is the very one that this store has kept up."""
        with self._turn():
            self._bucket.ensure()
            theirs = None if take_over else last_build(self._bucket, self._reader)
            ours = self._reader.get("published")
            if theirs is None or theirs != ours or not ours[1].endswith(self._marking):
                owner = ours[0] if ours else secrets.token_hex(8)
                build = f"{secrets.token_hex(8)} {self._marking}"
                with self._writer.transaction():
                    self._writer.put("published", [owner, build])
                    self._enqueue([(EVERYTHING, "")])
                self._bucket.query(f'DELETE FROM "{OWNER.name}"')
                self._bucket.write(
                    [OWNER.line(0, self._reader.simulated, monitor=owner, build=build, data=self._marking)]
                )

    @property
    def _marking(self) -> str:
        return "simulated" if self._reader.simulated else "real"

    def _enqueue(self, series: Iterable[tuple[str, str]]) -> None:
        rows = [(kind, key, EARLIEST_US, LATEST_US) for kind, key in series]
        self._writer.run_many("INSERT INTO outbox (kind, key, start_us, end_us) VALUES (?, ?, ?, ?)", rows)

    def rebuild(self, progress: Callable[[float], None]) -> None:
        """Take the bucket over, and return once it holds all that the store held."""
        self.connect(take_over=True)
        total = 1
        while self.step():
            total = max(total, left := backlog(self._reader))
            progress(1 - left / total)

    def step(self) -> bool:
        """Publish the oldest rows. Returns whether others had to wait for the next step."""
        with self._turn():
            if rebuild := self._reader.value("SELECT max(id) FROM outbox WHERE kind = ?", EVERYTHING):
                self._clear(rebuild)
            found = self._reader.rows("SELECT * FROM outbox ORDER BY id LIMIT ?", _ROWS_AT_ONCE + 1)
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
                self._replace(view, [(key, span) for key, found in spans.items() for span in _joined(found)])
            with self._writer.transaction():
                self._writer.run("DELETE FROM outbox WHERE id <= ?", rows[-1]["id"])
        return len(rows) < len(found)

    def _clear(self, row: int) -> None:
        """Empty the bucket of all that the store can give again, and ask for every series in full."""
        for view in VIEWS:
            self._bucket.query(f'DELETE FROM "{view.measurement.name}"')
        with self._writer.transaction():
            self._writer.run("DELETE FROM outbox WHERE id <= ?", row)
            codes = [code for (code,) in self._writer.rows("SELECT code FROM stations")]
            self._enqueue(
                {(view.kind, key): None for view in VIEWS for key in (codes if view.by_station else [""])}
            )

    def _replace(self, view: View, changes: list[tuple[str, Span]]) -> None:
        if view.revised:
            self._erase(view, changes)
        simulated = self._reader.simulated
        lines = (
            view.measurement.line(time_ns, simulated, **values)
            for key, span in changes
            for time_ns, values in view.points(self._reader, self._config, key, *span)
        )
        while batch := list(islice(lines, BATCH_LINES)):
            if self._stop.is_set():
                raise Unavailable("the monitor is stopping")
            self._bucket.write(batch)

    def _erase(self, view: View, changes: list[tuple[str, Span]]) -> None:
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
