"""The miniSEED records in a buffer, parsed and decoded by pymseed's C library.

A year has millions of records, so the loops over them are compiled, and call that library directly.
pymseed's own trace list would not do: it joins records that are up to half a sample apart, which hides a
drifting clock, and it stops at the first damaged record.
"""

from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import njit, types
from pymseed.clib import clibmseed, ffi
from pymseed.logging import begin_operation

from telluria.models.arrays import Array, Ints

RECORD = np.dtype(
    [
        ("source_id", "S64"),
        ("start_us", "i8"),
        ("rate_hz", "f8"),
        ("count", "i8"),
        ("sample_type", "i8"),
        # In an outline, these two include the records that were passed over after this one.
        ("records", "i8"),
        ("sample_bytes", "i8"),
    ]
)
_SAMPLE_TYPES = {ord("i"): np.dtype("i4"), ord("f"): np.dtype("f4"), ord("d"): np.dtype("f8")}
_GROWTH = 8  # no encoding unpacks to more than this many times its size
_CHECK_CRC, _TEXT, _FLOAT64 = clibmseed.MSF_VALIDATECRC, clibmseed.DE_TEXT, clibmseed.DE_FLOAT64

# The fields that are used of the library's structure for a parsed record.
_FIELDS = {
    "reclen": "i4",
    "sid": "S64",
    "formatversion": "u1",
    "starttime": "i8",
    "samprate": "f8",
    "encoding": "i2",
    "samplecnt": "i8",
    "datasamples": "i8",
    "sampletype": "u1",
}
_OFFSETS = [ffi.offsetof("MS3Record", name) for name in _FIELDS]
_HEADER = np.dtype({"names": list(_FIELDS), "formats": list(_FIELDS.values()), "offsets": _OFFSETS})


def _c_function(name: str, result: types.Type, arguments: int) -> Any:
    """A function of libmseed or of the C library, whose arguments are all addresses or whole numbers."""
    if hasattr(clibmseed, name):
        add_symbol(name, int(ffi.cast("uintptr_t", ffi.addressof(clibmseed, name))))
    return types.ExternalFunction(name, result(*[types.intp] * arguments))


_parse = _c_function("msr3_parse", types.intc, 5)
_unpack = _c_function("msr3_unpack_data", types.int64, 2)
_free = _c_function("msr3_free", types.void, 1)
_pop_message = _c_function("ms_rlog_pop", types.intc, 4)
_copy = _c_function("memmove", types.intp, 3)
_compare = _c_function("memcmp", types.intc, 3)
_find = _c_function("strstr", types.intp, 2)
_FAILED_CHECK, _NO_CHECK = (np.frombuffer(text + b"\0", np.uint8) for text in (b"integrity", b"Xn=0"))


@njit(cache=True, boundscheck=True, forceinline=True)
def _read_header(data: Array, at: int, parsed: Ints, header: Array) -> bool:
    """Whether a record begins at this byte. `parsed` then points to it, and `header` is a copy of that."""
    if _parse(data.ctypes.data + at, len(data) - at, parsed.ctypes.data, 0, 0):
        return False
    _copy(header.ctypes.data, parsed[0], header.itemsize)
    return 0 < header[0]["reclen"] <= len(data) - at


@njit(cache=True, boundscheck=True, forceinline=True, error_model="numpy")
def _describe(header: Any, record: Any) -> bool:
    """Fill in a RECORD, and say whether it is one of samples. A rate below zero stands for a period."""
    rate = header["samprate"]
    record["source_id"], record["start_us"] = header["sid"], (header["starttime"] + 500) // 1000
    record["rate_hz"], record["count"] = -1 / rate if rate < 0 else rate, header["samplecnt"]
    record["records"], record["sample_bytes"] = 1, _sample_bytes(header, record["count"])
    return record["count"] > 0 and header["encoding"] != _TEXT and 1e-6 < record["rate_hz"] < 1e6


@njit(cache=True, boundscheck=True, forceinline=True)
def _sample_bytes(header: Any, count: int) -> int:
    """The size of `count` samples once they are decoded, or 0 if the record cannot hold so many."""
    size = count * (8 if header["encoding"] == _FLOAT64 else 4)
    return size if size <= header["reclen"] * _GROWTH else 0


@njit(cache=True, boundscheck=True, forceinline=True)
def _follows(data: Array, at: int, length: int) -> bool:
    """Whether the record of version 2 at this byte is of the series of the record before it, and later.

    Bytes 6 to 19 name the channel, and 20 to 29 hold the time, with the year first. Bytes 30 and 31 count the
    samples, and 32 to 55 give the rate, the time's correction, the encoding and the record's length.
    """
    this, before = data.ctypes.data + at, data.ctypes.data + at - length
    return (
        at + length <= len(data)
        and _compare(this + 6, before + 6, 14) == 0
        and _compare(this + 20, before + 20, 10) > 0
        and _compare(this + 32, before + 32, 24) == 0
    )


@njit(cache=True, boundscheck=True, nogil=True)
def _scan(data: Array, last: bool, header: Array, records: Array) -> tuple[int, int, int]:
    parsed = np.zeros(1, np.int64)
    found, at, stray = 0, 0, 0
    while at < len(data):
        if _read_header(data, at, parsed, header):
            has_samples, length = _describe(header[0], records[found]), header[0]["reclen"]
            # If the year's first byte is 7, the header is big-endian, and later times compare as greater.
            orderly = has_samples and header[0]["formatversion"] == 2 and data[at + 20] == 7
            at += length
            while orderly and _follows(data, at, length) and _follows(data, at + length, length):
                count = data[at + 30] * 256 + data[at + 31]
                records[found]["records"] += count > 0
                records[found]["sample_bytes"] += _sample_bytes(header[0], count)
                at += length
            found += has_samples
        elif last or 2 * at < len(data):
            stray += data[at] != 0 and data[at] != ord(" ")  # padding is no damage
            at += 1
        else:
            break
    _free(parsed.ctypes.data)
    return found, at, stray


def outline(data: Array, last: bool) -> tuple[Array, int, int]:
    """The records that tell each channel's span of time. Of an orderly series, only the ends are parsed.

    Also returns the number of bytes that are done with, and how many of those belong to no record. Unless
    these are the file's `last` bytes, a record that is cut short is left for the next call.
    """
    begin_operation()
    records = _room_for_records(data)
    found, done, stray = _scan(data, last, np.zeros(1, _HEADER), records)
    return records[:found], done, stray


@njit(cache=True, boundscheck=True, forceinline=True)
def _failed_its_check(message: Array) -> bool:
    """Whether the last record's samples missed its stated final value. Some recorders leave that at zero."""
    failed, text = False, message.ctypes.data
    while _pop_message(0, text, len(message), 0) > 0:
        failed |= _find(text, _FAILED_CHECK.ctypes.data) != 0 and _find(text, _NO_CHECK.ctypes.data) == 0
    return failed


@njit(cache=True, boundscheck=True, nogil=True)
def _decode(data: Array, wanted: Array, header: Array, records: Array, out: Array) -> tuple[int, int]:
    parsed, message = np.zeros(1, np.int64), np.zeros(256, np.uint8)
    found, at, filled = 0, 0, 0
    while at < len(data):
        if not _read_header(data, at, parsed, header):
            at += 1
            continue
        record, start, length = records[found], at, header[0]["reclen"]
        at += length
        if not _describe(header[0], record) or _compare(
            records.ctypes.data + found * records.itemsize, wanted.ctypes.data, wanted.itemsize
        ):
            continue
        size = record["sample_bytes"]
        sound = 0 < size <= len(out) - filled
        if sound and header[0]["formatversion"] == 3:
            sound = _parse(data.ctypes.data + start, length, parsed.ctypes.data, _CHECK_CRC, 0) == 0
        sound = sound and _unpack(parsed[0], 0) == record["count"]
        if _failed_its_check(message) or not sound:
            continue
        _copy(header.ctypes.data, parsed[0], header.itemsize)
        record["sample_type"] = header[0]["sampletype"]
        _copy(out.ctypes.data + filled, header[0]["datasamples"], size)
        found, filled = found + 1, filled + size
    _free(parsed.ctypes.data)
    return found, filled


def decoded(data: Array, source_id: bytes, sample_bytes: int) -> list[tuple[Array, Array]]:
    """One channel's sound records and their samples, for each type of sample that it has.

    `sample_bytes` is the channel's sum in the outline of `data`.
    """
    begin_operation()
    records, out = _room_for_records(data), np.empty(sample_bytes, np.uint8)
    wanted = np.array([source_id], RECORD["source_id"])
    found, filled = _decode(data, wanted, np.zeros(1, _HEADER), records, out)
    records, out, kinds = records[:found], out[:filled], records["sample_type"][:found]
    if found and (kinds == kinds[0]).all():
        return [(records, out.view(_SAMPLE_TYPES[kinds[0]]))]
    kind_of_byte = np.repeat(kinds.astype(np.uint8), records["sample_bytes"])
    return [(records[kinds == k], out[kind_of_byte == k].view(_SAMPLE_TYPES[k])) for k in set(kinds)]


def _room_for_records(data: Array) -> Array:
    return np.empty(len(data) // 40 + 1, RECORD)  # no record is shorter
