"""What the formats share: pieces of a file, the bytes behind them, and cutting samples into packets."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import IO

import numpy as np
from numba import njit

from telluria.ingest.files.input_file import InputFile
from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.models.arrays import Array, Ints
from telluria.models.errors import InputError
from telluria.models.times import EDGE_US, SECOND_US

PIECE_BYTES = 1 << 20
MAX_CHANNELS = 20_000
LARGEST_SHIFT = 0.1  # of a sample's period, when times need not be exact
_STEADY_STEPS = 20  # fewer equal steps than this are gaps, not a new rate
_thread = threading.local()
Read = Callable[[], Array]


@dataclass(frozen=True, slots=True)
class LoadRequest:
    """What to load from a piece."""

    station: str
    channels: Mapping[str, str]  # from the file's name for each to its packets'
    exact_times: bool


@dataclass(frozen=True, slots=True)
class Piece:
    """A part of a file that is small enough to decode at once."""

    station: str  # as the file or its path has it; may be empty
    recorder: str  # whatever tells this instrument's files from another's
    channels: tuple[str, ...]
    start_us: int
    end_us: int
    rate_hz: float
    load: Callable[[LoadRequest], list[Packet]]
    zone_assumed_in: str = ""  # the name of its file, if that names no time zone


@dataclass(frozen=True, slots=True)
class StoredBytes:
    """Bytes that can be read again: a file as it lies on disk, or a stretch of the spool."""

    name: str
    file: str | IO[bytes]
    offset: int
    size: int

    def read(self, start: int, size: int) -> Array:
        """Up to `size` bytes from `start`. They stay valid only until this thread reads again.

        Asking the system for fresh memory at each call would take longer than the reading.
        """
        size = min(size, self.size - start)
        if len(getattr(_thread, "buffer", ())) < size:
            _thread.buffer = np.empty(size, np.uint8)
        data = _thread.buffer[:size]
        descriptor = (
            os.open(self.file, os.O_RDONLY) if isinstance(self.file, str) else os.dup(self.file.fileno())
        )
        try:
            if os.preadv(descriptor, [data], self.offset + start) < size:
                raise InputError(f"{self.name} shrank while it was being read")
        finally:
            os.close(descriptor)
        return data

    def stretches(
        self, scan: Callable[[Array, bool], tuple[Array, int, int]]
    ) -> Iterator[tuple[Read, Array]]:
        """For each stretch of whole records, a function that reads it again, and its records.

        `scan` is given some bytes, and whether they are the last. It returns their records, the number of
        bytes that it is done with, and how many of those belong to no record.
        """
        start, strays = 0, 0
        while start < self.size:
            data = self.read(start, PIECE_BYTES)
            records, size, stray = scan(data, start + len(data) == self.size)
            yield partial(self.read, start, size), records
            start, strays = start + size, strays + stray
        report_damage(self.name, strays, "bytes that are damaged or cut short")


class Spool:
    """Holds, in a temporary file, what cannot be read twice or would be slow to."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def add(self, name: str, data: bytes) -> StoredBytes:
        """Put bytes aside. `name` is that of the file they came from."""
        offset = self._file.tell()
        try:
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"{name} cannot be unpacked: {error.strerror}; set TMPDIR to a larger disk"
            ) from None
        return StoredBytes(name, self._file, offset, len(data))

    def keep(self, source: InputFile) -> StoredBytes:
        """Make a file readable at any position. One that lies on disk stays where it is."""
        if source.path:
            return StoredBytes(source.name, source.name, 0, source.path.stat().st_size)
        offset = self._file.tell()
        while data := source.stream.read(PIECE_BYTES):
            self.add(source.name, data)
        return StoredBytes(source.name, self._file, offset, self._file.tell() - offset)


@njit(cache=True, nogil=True, error_model="numpy")
def _same_seconds(own_us: float, joined_us: float, rate_hz: float, count: int) -> bool:
    """Whether each sample stays in its second. One within a microsecond of a second's end is in the next."""
    per_us = rate_hz / SECOND_US
    first = math.floor(own_us / SECOND_US)
    edges = 1 if rate_hz == round(rate_hz) else math.ceil(count / rate_hz) + 2
    for second in range(first, first + edges):
        edge_us = second * SECOND_US - EDGE_US
        if math.ceil((edge_us - own_us) * per_us) != math.ceil((edge_us - joined_us) * per_us):
            return False
    return True


@njit(cache=True, nogil=True, error_model="numpy")
def _runs(records: Array, exact: bool) -> Ints:
    """The first record of each run that joins, and where the run's samples end."""
    runs = np.empty((len(records), 2), np.int64)
    found, first, held, total = 0, 0, 0, 0
    for i, record in enumerate(records):
        rate_hz, joins = record["rate_hz"], False
        if i and rate_hz == records[first]["rate_hz"]:
            origin_us = records[first]["start_us"] // SECOND_US * SECOND_US
            own_us = float(record["start_us"] - origin_us)
            joined_us = records[first]["start_us"] - origin_us + held * SECOND_US / rate_hz
            shift_us = abs(own_us - joined_us)
            joins = shift_us < 0.99
            if not (joins or exact) and rate_hz >= 0.9 and shift_us * rate_hz < LARGEST_SHIFT * SECOND_US:
                joins = _same_seconds(own_us, joined_us, rate_hz, record["count"])
        if not joins:
            found, first, held = found + 1, i, 0
        held, total = held + record["count"], total + record["count"]
        runs[found - 1, 0], runs[found - 1, 1] = first, total
    return runs[:found]


def joined_records(
    request: LoadRequest, channel: str, records: Array, samples: Array, full_scale: float = math.inf
) -> list[Packet]:
    """Packets from a channel's records, which have `start_us`, `rate_hz` and `count`, and their samples.

    A record joins the one before if its time is what that implies, to the microsecond. If times need not be
    exact, it also joins when its samples move by less than LARGEST_SHIFT and none leaves its second.
    """
    firsts, ends = _runs(records, request.exact_times).T
    starts_us, rates_hz = (records[name][firsts].tolist() for name in ("start_us", "rate_hz"))
    return [
        Packet(request.station, request.channels[channel], start_us, rate_hz, samples[first:end], full_scale)
        for start_us, rate_hz, (first, end) in zip(
            starts_us, rates_hz, pairwise([0, *ends.tolist()]), strict=True
        )
    ]


@njit(cache=True, error_model="numpy")
def span_us(records: Array) -> tuple[int, int]:
    """When the first of these records starts and the last ends."""
    start_us = end_us = records[0]["start_us"]
    for record in records:
        start_us = min(start_us, record["start_us"])
        end_us = max(end_us, record["start_us"] + math.ceil(record["count"] * SECOND_US / record["rate_hz"]))
    return start_us, end_us


def sampling_rate(time_us: Ints) -> float | None:
    """The usual rate of rising times, as the round figure that it is near, if any."""
    steps = np.diff(time_us)
    if not len(steps := steps[steps > 0]):
        return None
    usual = np.quantile(steps, 0.5, method="lower")
    period_s = float(steps[np.abs(steps - usual) < usual / 2].mean()) / SECOND_US
    wholes = [1 / (round(period_s / unit_s) * unit_s) for unit_s in (3600, 60, 1) if period_s > unit_s / 2]
    near = (rate for rate in (*wholes, round(1 / period_s)) if abs(rate * period_s - 1) < 0.005)
    return float(next(near, f"{1 / period_s:.6g}"))


def rate_changes(time_us: Ints) -> list[int]:
    """The rows of rising times from which on the samples keep to another interval than before."""
    steps = np.diff(time_us)
    starts = np.flatnonzero(np.r_[True, np.abs(np.diff(steps)) > steps[1:] / 4])
    lengths = np.diff(starts, append=len(steps))
    starts, lengths = starts[lengths >= _STEADY_STEPS], lengths[lengths >= _STEADY_STEPS]
    periods = (time_us[starts + lengths] - time_us[starts]) / lengths
    return starts[1:][np.abs(np.diff(periods)) > periods[1:] / 10].tolist()


@njit(cache=True, nogil=True, error_model="numpy")
def _row_run_starts(time_us: Ints, rate_hz: float) -> Array:
    starts = np.ones(len(time_us), np.bool_)
    first, period_us = 0, SECOND_US / rate_hz
    for i in range(1, len(time_us)):
        even_us = time_us[first] + round((i - first) * period_us)
        near = abs(even_us - time_us[i]) <= period_us / 4
        starts[i] = not (near and (even_us + 1) // SECOND_US == (time_us[i] + 1) // SECOND_US)
        if starts[i]:
            first = i
    return starts


def timed_rows(
    request: LoadRequest, time_us: Ints, rate_hz: float, columns: dict[str, Array]
) -> list[Packet]:
    """Packets from samples that each have their own, rising time, which is often rounded.

    A packet ends where even spacing would move a sample by a quarter of a period, or out of its second.
    """
    edges = [*np.flatnonzero(_row_run_starts(np.array(time_us), rate_hz)).tolist(), len(time_us)]
    return [
        Packet(request.station, request.channels[channel], int(time_us[first]), rate_hz, values[first:end])
        for first, end in pairwise(edges)
        for channel, values in columns.items()
    ]


def report_damage(name: str, count: int, what: str) -> None:
    """Note that `count` of `what` could not be read, if any."""
    if count:
        note(f"{name}: {count:,} {what} left out; their time is a gap")
