"""A buffer of miniSEED as runs of evenly spaced samples, through pymseed.

pymseed's own trace list joins records that are up to half a sample apart, so it would hide a drifting clock.
Its C functions take a tolerance, and are called here with one of under a microsecond.
"""

import re
from collections import defaultdict
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cfunc
from pymseed import MiniSEEDError, MS3Record, get_error_messages
from pymseed.clib import clibmseed, ffi
from pymseed.logging import begin_operation

from telluria.ingest.miniseed import encode, failed_its_check
from telluria.ingest.packets import Packet
from telluria.models.arrays import Array

SIGNATURE = re.compile(rb"MS\x03|[\d \0]{6}[DRQM][ \0][ -~\0]{12}(\x07|\x08|.\x07|.\x08)", re.DOTALL)
_TYPES = {b"i": "i4", b"f": "f4", b"d": "f8"}
_RUN = np.dtype([("start_us", np.int64), ("rate_hz", np.float64), ("count", np.int64)])
# libmseed stops without a word at a record that is cut short. If it reaches this one, it has read them all.
_LAST_ID = b"FDSN:XX_END__E_N_D"
[_LAST_RECORD] = encode(Packet("END", "END", 0, 1.0, np.zeros(1)), version=3)
# By default libmseed reserves a megabyte for each run, and a drifting clock makes thousands of them.
clibmseed.libmseed_prealloc_block_size = 0


class Runs(NamedTuple):
    """Runs of one channel and one type of sample. A run is a record, or several that follow on exactly."""

    source_id: str
    records: Array  # the `start_us`, `rate_hz` and `count` of each
    samples: Array  # of all, one after another; empty unless they were asked for


@cache
def _tolerance() -> tuple[Any, Any]:
    """The tolerance for times in seconds and for rates in Hz, and the compiled function that it points to."""
    function = cfunc("float64(voidptr)", cache=True)(_under_a_microsecond)
    pointer = ffi.cast("double(*)(struct MS3Record *)", function.address)
    return ffi.new("MS3Tolerance *", [pointer, pointer]), function


def _under_a_microsecond(record: Any) -> float:
    return 0.7e-6


def _gathered(source_id: str, kind: bytes, rows: list[tuple[int, float, int]], parts: list[Any]) -> Runs:
    """From each run's start in nanoseconds, its rate, its count and its bytes."""
    records = np.array(rows, _RUN)
    records["start_us"] = (records["start_us"] + 500) // 1000
    return Runs(source_id, records, np.frombuffer(bytearray().join(parts), _TYPES.get(kind, "f8")))


def _runs_of(trace: Any, source_id: str, unpacked: bool) -> list[Runs] | None:
    """None if tiny shifts, each within the tolerance, have added up, or if the type of sample changes."""
    rows, parts, segment, kind = [], [], trace.first, trace.first.sampletype
    width, buffer = 8 if kind == b"d" else 4, ffi.buffer
    while segment:
        start_ns, rate_hz, count = segment.starttime, segment.samprate, segment.samplecnt
        if count and 1e-6 < rate_hz < 1e6:
            steps = (segment.endtime - start_ns) * rate_hz / 1e9
            if not unpacked:  # the records have been joined loosely, and only their span matters
                count = round(steps) + 1
            elif abs(steps - count + 1) > 1.5e-6 * rate_hz or segment.sampletype != kind:
                return None
            else:
                parts.append(buffer(segment.datasamples, segment.numsamples * width))
            rows.append((start_ns, rate_hz, count))
        segment = segment.next
    if unpacked and (kind not in _TYPES or sum(map(len, parts)) != width * sum(row[2] for row in rows)):
        return None
    return [_gathered(source_id, kind, rows, parts)] if rows else []


def read_runs(data: memoryview, source_id: str | None = None) -> list[Runs] | None:
    """Every channel's runs without their samples, or one channel's with them. None if any is damaged."""
    traces, selection = ffi.new("MS3TraceList **"), ffi.new("MS3Selections **")
    buffer, flags, tolerance = b"".join([data, _LAST_RECORD]) if source_id is None else data, 0, ffi.NULL
    begin_operation()
    if source_id is not None:
        flags, tolerance = clibmseed.MSF_UNPACKDATA | clibmseed.MSF_VALIDATECRC, _tolerance()[0]
        unset = clibmseed.NSTUNSET
        clibmseed.ms3_addselect(selection, re.sub(r"[*\[\\]", "?", source_id).encode(), unset, unset, 0)
    try:
        status = clibmseed.mstl3_readbuffer_selection(
            traces, ffi.from_buffer(buffer), len(buffer), 0, flags, tolerance, selection[0], 0
        )
        if status < 0 or (source_id is not None and get_error_messages()):
            return None
        runs, complete, trace = [], source_id is not None, traces[0].traces.next[0]
        while trace:
            if (name := ffi.string(trace.sid)) == _LAST_ID:
                complete = True
            elif not name.isascii():
                return None
            elif source_id in (None, name.decode()):
                if (own := _runs_of(trace, name.decode(), source_id is not None)) is None:
                    return None
                runs += own
            trace = trace.next[0]
        return runs if complete else None
    finally:
        clibmseed.mstl3_free(traces, 0)
        clibmseed.ms3_freeselections(selection[0])


def record_at(data: memoryview, at: int, unpack: bool = False) -> MS3Record | None:
    """The record that begins at this byte, if a sound one does."""
    try:
        record = MS3Record.parse(data[at:], unpack_data=unpack, validate_crc=unpack)
        return None if failed_its_check() or not record.sourceid.isascii() else record
    except (MiniSEEDError, ValueError):
        return None


def salvage(data: memoryview, source_id: str | None = None) -> tuple[list[Runs], int, int]:
    """As `read_runs`, a record at a time. Also counts the bytes of no record, and the damaged records."""
    found: dict[tuple[str, bytes], tuple[list[Any], list[bytes]]] = defaultdict(lambda: ([], []))
    at, stray, lost = 0, 0, 0
    while at < len(data):
        if (record := record_at(data, at)) is None:
            end = following.start() if (following := SIGNATURE.search(data, at + 1)) else len(data)
            stray, at = stray + len(bytes(data[at:end]).translate(None, b"\0 ")), end  # padding is no damage
            continue
        start, at = at, at + record.reclen
        has_samples = record.samplecnt and record.encoding and 1e-6 < record.samprate < 1e6
        if has_samples and source_id in (None, record.sourceid):
            if source_id is not None:
                record = record_at(data, start, unpack=True)
            if record is None:
                lost += 1
                continue
            rows, parts = found[record.sourceid, (record.sampletype or "").encode()]
            rows.append((record.starttime, record.samprate, record.samplecnt))
            parts.append(bytes(record.datasamples) if record.numsamples else b"")
    return [_gathered(*key, *value) for key, value in found.items()], stray, lost
