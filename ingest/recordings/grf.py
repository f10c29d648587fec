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
from telluria.ingest.recordings.pieces import (
    LoadRequest,
    Piece,
    Read,
    StoredBytes,
    joined_records,
    report_damage,
    span_us,
)
from telluria.models.arrays import Array, Bools, Ints

SIGNATURE = re.compile(rb"GRF[\x01-\x08]")
FULL_SCALE_COUNTS = 2**23 - 1  # the digitiser has 24 bits
_DATA_HEADER = np.dtype(
    [
        ("signature", "V4"),
        ("length", ">u2"),
        ("sequence", ">u2"),
        ("unit", ">u4"),
        ("type", "u1"),
        ("channel", ">u2"),
        ("not_used", "V34"),
        ("time_us", ">i8"),
        ("time_correction_us", ">i8"),
        ("rate_hz", ">f8"),
        ("rate_correction_hz", ">f8"),
        ("per_volt", ">i4"),
        ("encoding", "u1"),
        ("count", ">u2"),
    ]
)
_HEADER, _PAYLOAD = 13, _DATA_HEADER.itemsize
_COPIED = ("length", "unit", "channel", "per_volt", "encoding", "count")
_RECORD = np.dtype([(name, "i8") for name in ("offset", "start_us", *_COPIED)] + [("rate_hz", "f8")])
_INT32, _INT24, _CM8 = 0, 1, 2
_LATEST_US = 4_102_444_800_000_000  # the year 2100


@njit(cache=True, boundscheck=True, forceinline=True)
def _number(data: Array, at: int, size: int) -> int:
    """The unsigned, big-endian number in `size` bytes."""
    value = 0
    for i in range(size):
        value = value << 8 | data[np.uint64(at + i)]
    return value


@njit(cache=True, boundscheck=True, forceinline=True)
def _starts(data: Array, at: int) -> bool:
    """`GRF` and a version; the letters alone also begin the recorder's own name."""
    return at + 4 <= len(data) and 0x47524600 < _number(data, at, 4) <= 0x47524608


@njit(cache=True, boundscheck=True, nogil=True)
def _scan(data: Array, offsets: Ints, last: bool) -> tuple[int, int, int]:
    """Fill `offsets` with the places of the data packets.

    Returns their number, the bytes that are done with, and how many of those belong to no packet. Unless
    these are the file's `last` bytes, a packet that is cut short is left for the next call. A length is
    believed if a packet follows it or none lies within it.
    """
    found, at, stray = 0, 0, 0
    while at + _HEADER <= len(data):
        length = _number(data, at + 4, 2) if _starts(data, at) else 0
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
        if data[at + 12] == 1 and length < _PAYLOAD:
            stray += length
        elif data[at + 12] == 1:
            offsets[found] = at
            found += 1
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
        spare_bits = 64 - 8 * width  # shifting them out and in again extends the sign
        if record["encoding"] == _CM8:
            whole[number] = _cm8(data, at, end - 2, out)
        elif at + width * len(out) <= end:
            whole[number] = True
            for i in range(len(out)):
                out[i] = _number(data, at + width * i, width) << spare_bits >> spare_bits
        filled += len(out) * whole[number]
    return whole


def _records(data: Array, last: bool) -> tuple[Array, int, int]:
    """As `_scan`, but with the sound packets' headers in place of their number."""
    offsets = np.empty(len(data) // _PAYLOAD + 1, np.int64)
    count, done, stray = _scan(data, offsets, last)
    headers = np.ndarray(max(len(data) - _PAYLOAD + 1, 0), _DATA_HEADER, data, strides=(1,))[offsets[:count]]
    records = np.empty(count, _RECORD)
    for name in _COPIED:
        records[name] = headers[name]
    records["offset"] = offsets[:count]
    with np.errstate(all="ignore"):  # a damaged header may hold any number
        records["start_us"] = headers["time_us"] + headers["time_correction_us"]
        records["rate_hz"] = headers["rate_hz"] + headers["rate_correction_hz"]
    sound = (records["start_us"] > 0) & (records["start_us"] < _LATEST_US) & (records["per_volt"] > 0)
    sound &= (records["rate_hz"] > 1e-3) & (records["rate_hz"] < 1e5) & (records["encoding"] <= _CM8)
    sound &= records["count"] <= records["length"] - _PAYLOAD
    return records[sound & (records["count"] > 0)], done, stray + int(records["length"][~sound].sum())


def _checksums_hold(data: Array, records: Array) -> Bools:
    """CM8 ends with the CRC-16/XMODEM of its bytes, so that the CRC of all of them is zero."""
    view = data.data
    fields = records[["offset", "length", "encoding"]].tolist()
    return np.array(
        [kind != _CM8 or not crc_hqx(view[at + _PAYLOAD : at + size], 0) for at, size, kind in fields], bool
    )


def _load(name: str, read: Read, unit: int, request: LoadRequest) -> list[Packet]:
    data = read()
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
    report_damage(name, lost, "damaged packets")
    return packets


def survey(stored: StoredBytes, station: str) -> Iterator[Piece]:
    """A piece for each recorder in each stretch of the file."""
    for read, records in stored.stretches(_records):
        for unit in sorted(set(records["unit"].tolist())):
            own = records[records["unit"] == unit]
            channels = tuple(f"CH{number}" for number in sorted(set(own["channel"].tolist())))
            load = partial(_load, stored.name, read, unit)
            yield Piece(station, f"GRF unit {unit}", channels, *span_us(own), float(own["rate_hz"][0]), load)
