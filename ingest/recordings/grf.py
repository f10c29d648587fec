"""GRF, the packets of the GEMS recorder. Samples come out in volts.

A packet is big-endian: 13 bytes (`GRF`, version, length, sequence, unit, type), and for type 1 a data header
of 75 bytes and the samples, as 32-bit or 24-bit integers or as CM8.
"""

import re
from binascii import crc_hqx
from collections.abc import Iterator
from functools import partial

import numpy as np
from numba import njit

from telluria.ingest.packets import Packet
from telluria.ingest.recordings.binary import real, signed, unsigned
from telluria.ingest.recordings.pieces import (
    PIECE_BYTES,
    LoadRequest,
    Piece,
    StoredBytes,
    joined_records,
    report_damage,
    span_us,
)
from telluria.models.arrays import Array, Bools

SIGNATURE = re.compile(rb"GRF[\x01-\x08]")
FULL_SCALE_COUNTS = 2**23 - 1  # the digitiser has 24 bits
_RECORD = np.dtype(
    [
        (name, np.int64)
        for name in ("offset", "length", "unit", "channel", "start_us", "count", "per_volt", "encoding")
    ]
    + [("rate_hz", np.float64)]
)
_HEADER, _PAYLOAD = 13, 88
_INT32, _INT24, _CM8 = 0, 1, 2
_LATEST_US = 4_102_444_800_000_000  # the year 2100


@njit(cache=True, boundscheck=True, forceinline=True)
def _starts(data: Array, at: int) -> bool:
    """`GRF` and a version; the letters alone also begin the recorder's own name."""
    return at + 4 <= len(data) and 0x47524600 < unsigned(data, at, 4, True) <= 0x47524608


@njit(cache=True, boundscheck=True, nogil=True)
def _scan(data: Array, records: Array, last: bool) -> tuple[int, int, int]:
    """Fill `records` with the data packets' headers.

    Returns their number, the bytes that are done with, and how many of those belong to no packet. Unless
    these are the file's `last` bytes, a packet that is cut short is left for the next call. A length is
    believed if a packet follows it or none lies within it.
    """
    found, at, stray = 0, 0, 0
    while at + _HEADER <= len(data):
        length = unsigned(data, at + 4, 2, True) if _starts(data, at) else 0
        if at + length + 4 > len(data) and not last:
            return found, at, stray
        believed = length >= _HEADER and at + length <= len(data)
        if believed and at + length < len(data) and not _starts(data, at + length):
            for inner in range(at + 4, at + length):
                if _starts(data, inner):
                    believed = False
                    break
        if not believed:
            stray += data[at] != 0
            at += 1
            continue
        if data[at + 12] == 1:
            record = records[found]
            if length >= _PAYLOAD:
                record["offset"], record["length"], record["unit"] = (
                    at,
                    length,
                    unsigned(data, at + 8, 4, True),
                )
                record["channel"] = unsigned(data, at + 13, 2, True)
                record["start_us"] = signed(data, at + 49, 8, True) + signed(data, at + 57, 8, True)
                record["rate_hz"] = real(data, at + 65, 8, True) + real(data, at + 73, 8, True)
                record["per_volt"], record["encoding"] = signed(data, at + 81, 4, True), data[at + 85]
                record["count"] = unsigned(data, at + 86, 2, True)
            if (
                length >= _PAYLOAD
                and 0 < record["start_us"] < _LATEST_US
                and 1e-3 < record["rate_hz"] < 1e5
                and record["per_volt"] > 0
                and record["encoding"] <= _CM8
                and record["count"] <= length - _PAYLOAD
            ):
                found += record["count"] > 0
            else:
                stray += length
        at += length
    return (found, len(data), stray + int(np.count_nonzero(data[at:]))) if last else (found, at, stray)


@njit(cache=True, boundscheck=True, forceinline=True)
def _cm8(data: Array, at: int, end: int, counts: Array) -> bool:
    """Second differences. Bit 7 of a byte says that another follows; bit 6 of the first is the sign."""
    step, value = 0, 0
    for i in range(len(counts)):
        if at >= end:
            return False
        byte = int(data[at])
        negative, size = byte & 64, byte & 63
        at += 1
        while byte & 128 and at < end:
            byte = int(data[at])
            size = size << 7 | byte & 127
            at += 1
        step += -size if negative else size
        value += step
        counts[i] = value
    return at == end


@njit(cache=True, boundscheck=True, nogil=True)
def _decode(data: Array, records: Array, counts: Array) -> Bools:
    """Write the records' samples one after another. Returns which are whole; the others write none."""
    whole = np.zeros(len(records), np.bool_)
    filled = 0
    for number, record in enumerate(records):
        at, end = record["offset"] + _PAYLOAD, record["offset"] + record["length"]
        out = counts[filled : filled + record["count"]]
        width = 4 if record["encoding"] == _INT32 else 3
        if record["encoding"] == _CM8:
            whole[number] = _cm8(data, at, end - 2, out)
        elif at + width * len(out) <= end:
            whole[number] = True
            for i in range(len(out)):
                out[i] = signed(data, at + width * i, width, True)
        filled += len(out) * whole[number]
    return whole


def _records(data: Array, last: bool) -> tuple[Array, int, int]:
    records = np.empty(len(data) // _PAYLOAD + 1, _RECORD)
    count, done, stray = _scan(data, records, last)
    return records[:count], done, stray


def _checksums_hold(data: Array, records: Array) -> Bools:
    """CM8 ends with the CRC-16/XMODEM of its bytes, so that the CRC of all of them is zero."""
    view = data.data
    fields = records[["offset", "length", "encoding"]].tolist()
    return np.array(
        [kind != _CM8 or not crc_hqx(view[at + _PAYLOAD : at + size], 0) for at, size, kind in fields], bool
    )


def _load(stored: StoredBytes, start: int, size: int, unit: int, request: LoadRequest) -> list[Packet]:
    data = stored.read(start, size)
    records = _records(data, True)[0]
    records = records[records["unit"] == unit]
    records = records[np.argsort(records["start_us"], kind="stable")]
    packets, lost = [], 0
    for channel, per_volt in sorted(set(records[["channel", "per_volt"]].tolist())):
        if f"CH{channel}" in request.channels:
            own = records[(records["channel"] == channel) & (records["per_volt"] == per_volt)]
            checked = own[_checksums_hold(data, own)]
            counts = np.zeros(checked["count"].sum(), np.int32)
            whole = checked[_decode(data, checked, counts)]
            packets += joined_records(
                request, f"CH{channel}", whole, counts / per_volt, FULL_SCALE_COUNTS / per_volt
            )
            lost += len(own) - len(whole)
    report_damage(stored.name, lost, "damaged packets")
    return packets


def survey(stored: StoredBytes, station: str) -> Iterator[Piece]:
    """A piece for each recorder in each stretch of the file."""
    position, strays = 0, 0
    while position < stored.size:
        data = stored.read(position, PIECE_BYTES)
        records, done, stray = _records(data, position + len(data) == stored.size)
        for unit in sorted(set(records["unit"].tolist())):
            own = records[records["unit"] == unit]
            channels = tuple(f"CH{number}" for number in sorted(set(own["channel"].tolist())))
            yield Piece(
                station,
                f"GRF unit {unit}",
                channels,
                *span_us(own),
                float(own["rate_hz"][0]),
                partial(_load, stored, position, done, unit),
            )
        position, strays = position + done, strays + stray
    report_damage(stored.name, strays, "bytes that are damaged or cut short")
