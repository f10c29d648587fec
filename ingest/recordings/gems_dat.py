"""The older GEMS `.dat` files: 50 int16 of header, in Taiwan time, then rows of milliseconds and volts."""

import struct
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from functools import partial

import numpy as np

from telluria.ingest.packets import Packet
from telluria.ingest.recordings.pieces import (
    PIECE_BYTES,
    LoadRequest,
    Piece,
    StoredBytes,
    report_damage,
    timed_rows,
)
from telluria.models.arrays import Array
from telluria.models.times import SECOND_US, from_datetime

_HEADER_BYTES = 100
_CHANNELS_OF_OPTION = {3: 2, 7: 3, 15: 4, 255: 4}
_TAIWAN = timezone(timedelta(hours=8))


def read_header(head: bytes) -> tuple[int, float, int] | None:
    """The start in UTC, the rate and the number of channels, if these bytes begin such a file."""
    if len(head) < _HEADER_BYTES:
        return None
    year, month, day, hour, minute, second, rate_hz, option = struct.unpack_from("<8h", head)
    if not (1990 <= year <= 2100 and 1 <= rate_hz <= 1000 and option in _CHANNELS_OF_OPTION):
        return None
    try:
        start = datetime(year, month, day, hour, minute, second, tzinfo=_TAIWAN)
    except ValueError:
        return None
    return from_datetime(start), float(rate_hz), _CHANNELS_OF_OPTION[option]


def _rows(stored: StoredBytes, offset: int, size: int, channels: int) -> Array:
    """Rows by rising time. The zeros that fill an unfinished file repeat time 0, and so drop out."""
    rows = stored.read(offset, size).view([("ms", "<i4"), ("volts", "<f4", channels)])
    if not (np.diff(rows["ms"].astype(np.int64)) > 0).all():
        rows = rows[(rows["ms"] != 0) | (rows["volts"] != 0).any(axis=1)]
        rows = rows[np.unique(rows["ms"], return_index=True)[1]]
    return rows


def _load(
    stored: StoredBytes, offset: int, size: int, header: tuple[int, float, int], request: LoadRequest
) -> list[Packet]:
    start_us, rate_hz, channels = header
    rows = _rows(stored, offset, size, channels)
    columns = {
        f"CH{i + 1}": rows["volts"][:, i].copy() for i in range(channels) if f"CH{i + 1}" in request.channels
    }
    return timed_rows(request, start_us + rows["ms"] * np.int64(1000), rate_hz, columns)


def survey(stored: StoredBytes, header: tuple[int, float, int], station: str) -> Iterator[Piece]:
    """A piece for each stretch of the file, whose header is as `read_header` gives it."""
    start_us, rate_hz, channels = header
    names = tuple(f"CH{i + 1}" for i in range(channels))
    row_bytes = 4 + 4 * channels
    cut, step = (stored.size - _HEADER_BYTES) % row_bytes, PIECE_BYTES // row_bytes * row_bytes
    for offset in range(_HEADER_BYTES, stored.size - cut, step):
        size = min(step, stored.size - cut - offset)
        if len(ms := _rows(stored, offset, size, channels)["ms"]):
            span = (
                start_us + int(ms[0]) * 1000,
                start_us + int(ms[-1]) * 1000 + round(2 * SECOND_US / rate_hz),
            )
            yield Piece(station, station, names, *span, rate_hz, partial(_load, stored, offset, size, header))
    report_damage(stored.name, cut, "bytes that are cut short")
