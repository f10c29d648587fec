"""Compiled reading of miniSEED 2 and 3 records.

The libraries either merge records, which loses each one's own time, or return them one at a time to Python,
which is too slow for years of data. The tests hold these kernels to libmseed's results.
"""

import numpy as np
from numba import njit

from telluria.ingest.recordings.binary import real, signed, unsigned
from telluria.models.arrays import Array, Bools

RECORD = np.dtype(
    [(name, np.int64) for name in ("offset", "length", "payload", "start_us", "count", "encoding", "source")]
    + [("rate_hz", np.float64), ("big_endian", np.bool_), ("version", np.int8)],
    align=True,
)
LONGEST_RECORD = 1 << 19
SHORTEST_RECORD = 40
STEIM1, STEIM2 = 10, 11
SPARE_SAMPLES = 15 * 7  # a frame's worth
PLAIN = {1: "i2", 3: "i4", 4: "f4", 5: "f8"}
_NONE, _CUT = 0, -1

# By the Steim level, a word's two-bit code and its own top two bits: how many differences, of how many bits.
_COUNTS = np.r_[np.repeat([0, 4, 2, 1, 0, 4], 4), 0, 1, 2, 3, 5, 6, 7, 0]
_BITS = np.r_[np.repeat([8, 8, 16, 32, 8, 8], 4), 8, 30, 15, 10, 6, 5, 4, 8]
_UP, _DOWN = 64 - _COUNTS * _BITS, 64 - _BITS  # the shifts that bring a word's first difference out
_TWO_OF_15_BITS = 26


@njit(cache=True, forceinline=True)
def _time_us(data: Array, at: int, big_endian: bool) -> int:
    """From year, day of the year, hour, minute and second; or -1 microsecond if they are none."""
    year, day = unsigned(data, at, 2, big_endian), unsigned(data, at + 2, 2, big_endian)
    hour, minute, second = int(data[at + 4]), int(data[at + 5]), int(data[at + 6])
    if not (1900 <= year <= 2100 and 1 <= day <= 366 and hour < 24 and minute < 60 and second <= 60):
        return -1
    days = (year - 1970) * 365 + (year - 1969) // 4 - (year - 1901) // 100 + (year - 1601) // 400 + day - 1
    return (((days * 24 + hour) * 60 + minute) * 60 + second) * 1_000_000


@njit(cache=True, forceinline=True)
def _source(data: Array, first: int, end: int) -> int:
    """A hash (FNV-1a) of the bytes that name the channel."""
    value = np.uint64(0xCBF29CE484222325)
    for i in range(first, end):
        value = (value ^ np.uint64(data[i])) * np.uint64(0x100000001B3)
    return int(np.int64(value))


@njit(cache=True, error_model="numpy", forceinline=True)
def _version2(data: Array, at: int, record: Array) -> int:
    quality = data[at + 6]
    if not (quality == 68 or quality == 82 or quality == 81 or quality == 77) or data[at + 7] & 0xDF:
        return _NONE
    if at + 64 > len(data):
        return _CUT
    start_us = _time_us(data, at + 20, True)
    big = start_us != -1
    if not big:
        start_us = _time_us(data, at + 20, False)
    if start_us == -1:
        return _NONE
    start_us += 100 * unsigned(data, at + 28, 2, big)
    if not data[at + 36] & 2:  # the correction is not yet applied
        start_us += 100 * signed(data, at + 40, 4, big)
    factor, multiplier = signed(data, at + 32, 2, big), signed(data, at + 34, 2, big)
    rate_hz = float(factor) if factor >= 0 else -1 / factor
    if multiplier:
        rate_hz = rate_hz * multiplier if multiplier > 0 else -rate_hz / multiplier

    length, passed, blockette = 0, 47, unsigned(data, at + 46, 2, big)
    while passed < blockette < (length or 4096) - 7:
        if at + blockette + 8 > len(data):
            return _CUT
        kind = unsigned(data, at + blockette, 2, big)
        if kind == 1000 and 6 <= data[at + blockette + 6] <= 19:
            record["encoding"], record["big_endian"] = data[at + blockette + 4], data[at + blockette + 5] != 0
            length = 1 << int(data[at + blockette + 6])
        elif kind == 1001:
            start_us += signed(data, at + blockette + 5, 1, big)
        elif kind == 100:
            rate_hz = real(data, at + blockette + 4, 4, big)
        passed, blockette = blockette + 3, unsigned(data, at + blockette + 2, 2, big)
    record["payload"], record["count"] = unsigned(data, at + 44, 2, big), unsigned(data, at + 30, 2, big)
    record["start_us"], record["rate_hz"], record["version"] = start_us, rate_hz, 2
    record["source"] = _source(data, at + 8, at + 20)
    return length if record["payload"] <= length else _NONE


@njit(cache=True, error_model="numpy")
def _version3(data: Array, at: int, record: Array) -> int:
    start_us, name_length = _time_us(data, at + 8, False), int(data[at + 33])
    record["payload"] = 40 + name_length + unsigned(data, at + 34, 2, False)
    length = record["payload"] + unsigned(data, at + 36, 4, False)
    if start_us == -1 or length > LONGEST_RECORD:
        return _NONE
    if at + length > len(data):
        return _CUT
    rate_hz = real(data, at + 16, 8, False)
    record["start_us"] = start_us + (unsigned(data, at + 4, 4, False) + 500) // 1000
    record["rate_hz"] = rate_hz if rate_hz >= 0 else -1 / rate_hz
    record["count"], record["encoding"], record["version"] = (
        unsigned(data, at + 24, 4, False),
        data[at + 15],
        3,
    )
    record["big_endian"] = data[at + 15] >= STEIM1
    record["source"] = _source(data, at + 40, at + 40 + name_length)
    return int(length)


@njit(cache=True, nogil=True)
def scan(data: Array, records: Array, last: bool) -> tuple[int, int, int]:
    """Fill `records` with the headers of those that have samples.

    Returns their number, the bytes that are done with, and how many of those belong to no record. Unless
    these are the file's `last` bytes, a record that is cut short is left for the next call.
    """
    found, at, stray = 0, 0, 0
    while at + SHORTEST_RECORD <= len(data):
        record = records[found]
        if data[at] == 77 and data[at + 1] == 83 and data[at + 2] == 3:
            length = _version3(data, at, record)
        else:
            length = _version2(data, at, record)
        if length == _CUT or at + length > len(data):
            if not last:
                return found, at, stray
            length = _NONE
        if length == _NONE:
            stray += data[at] != 0 and data[at] != 32  # padding is no damage
            at += 1
            continue
        record["offset"], record["length"] = at, length
        at += length
        if record["count"] and record["encoding"] and record["rate_hz"] != 0:
            if 1e-6 < record["rate_hz"] < 1e6 and record["count"] <= 2 * length:
                found += 1
            else:
                stray += length
    return (found, len(data), stray + int(np.count_nonzero(data[at:] & 0xDF))) if last else (found, at, stray)


@njit(cache=True, forceinline=True)
def _word(data: Array, frame: int, codes: int, position: int, level: int, big: bool) -> tuple[int, np.uint64]:
    """A word of a frame, with its differences in order from the top, and its row in the tables."""
    code = codes >> (30 - 2 * position) & 3
    word = unsigned(data, frame + 4 * position, 4, big or code == 1)
    if not big and level == 0 and code == 2:
        word = word >> 16 | (word & 0xFFFF) << 16
    return word, np.uint64(level << 4 | code << 2 | word >> 30)


@njit(cache=True, forceinline=True)
def _value_before(data: Array, at: int, end: int, level: int, big: bool) -> int:
    """A record gives its first value, and its first difference leads there from the record before."""
    for frame in range(at, end - 63, 64):
        for position in range(3 if frame == at else 1, 16):
            word, kind = _word(data, frame, unsigned(data, frame, 4, big), position, level, big)
            if _COUNTS[kind]:
                return int(signed(data, at + 4, 4, big) - (word << _UP[kind] >> _DOWN[kind]))
    return 0


@njit(cache=True, forceinline=True)
def _steim(data: Array, at: int, end: int, level: int, big: bool, out: Array, filled: int, stop: int) -> int:
    """Sum one record's differences into `out[filled:stop]`, and say how far they reached.

    A word writes 2, 4 or 7 samples, so that few branches are guessed wrong. Its spare differences are zero,
    and the next word overwrites what they gave.
    """
    value = _value_before(data, at, end, level, big)
    for frame in range(at, end - 63, 64):
        codes = unsigned(data, frame, 4, big)
        for position in range(3 if frame == at else 1, 16):
            word, kind = _word(data, frame, codes, position, level, big)
            if kind == _TWO_OF_15_BITS:  # most of a noisy station's words, quicker with fixed shifts
                out[np.uint64(filled)] = value = value + (word << 34 >> 49)
                out[np.uint64(filled + 1)] = value = value + (word << 49 >> 49)
                filled += 2
            elif _COUNTS[kind]:
                held, top, bits, down = _COUNTS[kind], word << _UP[kind], _BITS[kind], _DOWN[kind]
                for i in range(7):
                    if (i == 2 and held <= 2) or (i == 4 and held <= 4):
                        break
                    out[np.uint64(filled + i)] = value = value + (top >> down)
                    top <<= bits
                filled += held
        if filled >= stop:
            return stop
    return filled


@njit(cache=True, nogil=True)
def decode_steim(data: Array, records: Array, samples: Array) -> Bools:
    """Write the records' samples one after another, into an array with SPARE_SAMPLES of room beyond them.

    Returns which records are whole; the others write none.
    """
    whole = np.zeros(len(records), np.bool_)
    filled = 0
    for number, record in enumerate(records):
        at, end = record["offset"] + record["payload"], record["offset"] + record["length"]
        stop, level, big = filled + record["count"], record["encoding"] - STEIM1, record["big_endian"]
        if big:  # compiled apart, as nearly all data is
            reached = _steim(data, at, end, level, True, samples, filled, stop)
        else:
            reached = _steim(data, at, end, level, False, samples, filled, stop)
        if reached == stop:
            final = signed(data, at + 8, 4, big)
            if samples[stop - 1] == final or final == 0:  # some recorders leave the check empty
                whole[number], filled = True, stop
    return whole


@njit(cache=True, nogil=True)
def copy_plain(data: Array, records: Array, width: int, out: Array) -> Bools:
    """As `decode_steim`, for the bytes of uncompressed samples."""
    whole = records["count"] * width <= records["length"] - records["payload"]
    filled = 0
    for number, record in enumerate(records):
        at, size = record["offset"] + record["payload"], record["count"] * width * whole[number]
        for i in range(size):
            out[np.uint64(filled + i)] = data[np.uint64(at + i)]
        filled += size
    return whole
