"""Columns of dates and times, as agencies, loggers and spreadsheets write them.

Cells are grouped by their shape, the text with every digit as 0. A column has few shapes, so the grammar runs
once for each, and NumPy then reads the digits of all its cells at once.
"""

import re
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from telluria.ingest.files.arrow import to_numpy
from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US

NO_TIME = np.iinfo(np.int64).min
ZONE_HOURS = {
    **dict.fromkeys(["z", "ut", "utc", "gmt", "tu"], 0),
    **{"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "trt": 3},
    **{"wib": 7, "wita": 8, "wit": 9, "pht": 8},
    **{"hkt": 8, "jst": 9, "kst": 9, "aest": 10, "nzst": 12, "nzdt": 13, "pdt": -7, "mdt": -6, "edt": -4},
}
OFFSET = r"(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?"

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DATES = [
    r"(?P<year>0000)(?:[-/. ]|年)(?P<month>00?)(?:[-/. ]|月)(?P<day>00?)(?:日)?",
    r"(?P<first>00?)[-/.](?P<second>00?)[-/.](?P<last>0000|00)",
    rf"(?P<day>00?)[-/ ]?{_MONTH}[-/ ]?(?P<year>0000)",
    rf"(?P<day>00?)[-/ ]{_MONTH}[-/ ](?P<short_year>00)",
    rf"(?P<year>0000)[-/ ]{_MONTH}[-/ ](?P<day>00?)",
    rf"{_MONTH} (?P<day>00?),? (?P<year>0000)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)",
    r"(?P<year>0000)[-.,](?P<ordinal>000)(?=[t ,])",
]
_FRACTION = r"(?:[.,](?P<fraction>0{0,6})0*)?"
_CLOCKS = [
    r"(?:t|[ ,_-]{1,3})(?P<before>上午|下午)? ?(?P<hour>00?): ?(?P<minute>00?)"
    rf"(?:: ?(?P<sec>00?){_FRACTION})? ?(?P<after>[ap]m)?",
    rf"[t _-](?P<hour>00)[-._](?P<minute>00)[-._](?P<sec>00){_FRACTION}",
    rf" (?P<hour>00?) (?P<minute>00?) (?P<sec>00?){_FRACTION}",
    rf"[t _-]?(?P<hour>00)(?P<minute>00)(?:(?P<sec>00){_FRACTION})?",
    r"(?:[t _]|(?<=^00000000))(?P<hour>00)",
    "",
]
_ZONE = (
    rf" ?\(?(?:(?P<zone>{'|'.join(ZONE_HOURS)})|(?P<unknown_zone>[a-z]{{1,4}}t|msk|local))? ?(?:{OFFSET})?\)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_LONGEST_BYTES = 64
_SHAPE_OF_BYTE = re.sub(rb"\d", b"0", bytes(range(256)).lower())
_DATE_FIELDS = ("year", "month", "day", "first", "second", "last", "short_year", "ordinal")
_FIELDS = (*_DATE_FIELDS, "hour", "minute", "sec", "fraction", "zone_sign", "zone_hour", "zone_minute")


class AmbiguousDateError(Exception):
    """The order of day, month and year cannot be told from the column."""

    def __init__(self, row: int) -> None:
        self.row = row


@dataclass(frozen=True)
class WrittenTimes:
    """Times as written, with NO_TIME for a cell that is none."""

    time_us: Ints
    zoned: Bools  # the cell states its zone, so that its time is UTC already
    rolled: Bools  # its minute, second or hour was out of range, and has rolled over
    unknown_zone: str = ""  # that some cell states, such as IST, which is India's, Ireland's and Israel's


def offset_us(match: re.Match[str]) -> int:
    """The value of a match of OFFSET."""
    size = int(match["zone_hour"]) * HOUR_US + int(match["zone_minute"] or 0) * MINUTE_US
    return -size if match["sign"] == "-" else size


def parse_zone(text: str) -> int | str:
    """A fixed offset in microseconds, or the name of a zone with its own history.

    >>> parse_zone("UTC+8") // HOUR_US, parse_zone("Europe/Rome")
    (8, 'Europe/Rome')
    """
    plain = text.strip().lower()
    if plain in ZONE_HOURS:
        return ZONE_HOURS[plain] * HOUR_US
    if (match := re.fullmatch(f"(?:utc|gmt|ut)? ?{OFFSET}", plain)) and abs(offset_us(match)) <= 14 * HOUR_US:
        return offset_us(match)
    try:
        return ZoneInfo(text.strip()).key
    except (KeyError, ValueError, OSError):
        raise InputError(f"{text!r} is not a time zone; write it like Asia/Taipei or +08:00") from None


def to_utc(local_us: Ints, zone: int | str) -> Ints:
    """Local times in UTC.

    The end of summer time repeats an hour. A time in that hour is taken as the earlier of the two, unless a
    column of rising times has just stepped back.
    """
    if isinstance(zone, int) or not len(local_us):
        return local_us - (zone if isinstance(zone, int) else 0)
    local = pa.array(local_us, pa.timestamp("us"))
    early, late = (
        pc.assume_timezone(local, zone, ambiguous=which, nonexistent="latest").cast(pa.int64()).to_numpy()
        for which in ("earliest", "latest")
    )
    stepped_back = np.r_[False, local_us[1:] <= np.maximum.accumulate(local_us)[:-1]]
    return np.where(stepped_back & (local_us[0] <= local_us[-1]), late, early)


def compose(
    year: Array, month: Array, day: Array, hour: Array, minute: Array, second_us: Array
) -> WrittenTimes:
    """Times from whole numbers. Hour 24, and minutes and seconds in the sixties, roll over."""
    valid = (year >= 1) & (year <= 9998) & (month >= 1) & (month <= 12)
    months = np.where(valid, year * 12 + month - 13, 0)
    first = int(months.min(initial=0, where=valid))
    span = np.arange(first, months.max(initial=0) + 2) - 1969 * 12
    starts = span.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    days = starts[months - first] + day - 1
    valid &= (day >= 1) & (days < starts[months - first + 1]) & (hour >= 0) & (hour <= 24)
    valid &= (minute >= 0) & (minute < 70) & (second_us >= 0) & (second_us < 70 * SECOND_US)
    time_us = days * DAY_US + hour * np.int64(HOUR_US) + minute * np.int64(MINUTE_US) + second_us
    rolled = valid & ((hour == 24) | (minute >= 60) | (second_us >= MINUTE_US))
    return WrittenTimes(np.where(valid, time_us, NO_TIME), np.zeros(len(valid), bool), rolled)


def _match(shape: bytes) -> re.Match[bytes] | None:
    if len(shape) <= _LONGEST_BYTES:
        for date in _DATES:
            if re.match((_WEEKDAY + date).encode(), shape):
                for clock in _CLOCKS:
                    pattern = _WEEKDAY + date + (clock + _ZONE if clock else "z?")
                    if match := re.fullmatch(pattern.encode(), shape):
                        return match
    return None


def _order_dates(fields: dict[str, Array], day_order: str | None) -> None:
    """Settle dates like 01/02/2024: by the option, or by a day above 12 somewhere in the column."""
    rows = np.flatnonzero(fields["last"] >= 0)
    first, second, last = (fields[name][rows] for name in ("first", "second", "last"))
    if len(rows) and day_order is None:
        day_first, month_first = (first > 12).any(), (second > 12).any()
        if (last < 100).any():
            raise AmbiguousDateError(int(rows[np.argmax(last < 100)]))
        if day_first == month_first and (first != second).any():
            raise AmbiguousDateError(int(rows[np.argmax(second > 12 if day_first else first != second)]))
        day_order = "dmy" if day_first else "mdy"
    for letter, values in zip(day_order or "", (first, second, last), strict=False):
        fields[{"d": "day", "m": "month", "y": "year"}[letter]][rows] = values
    short = np.flatnonzero(fields["short_year"] >= 0)
    if len(short) and day_order is None:
        raise AmbiguousDateError(int(short[0]))
    fields["year"][short] = fields["short_year"][short]
    rows = np.r_[rows, short]
    year = fields["year"][rows]
    fields["year"][rows] = np.select([year < 50, year < 100], [year + 2000, year + 1900], year)


def parse_clock(cells: pa.StringArray, day_order: str | None = None) -> WrittenTimes:
    """Read trimmed cells, none of them null."""
    count = len(cells)
    offsets = np.frombuffer(cells.buffers()[1], np.int32)[cells.offset : cells.offset + count + 1]
    data = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    shapes = pa.Array.from_buffers(
        pa.binary(),
        count,
        [None, pa.py_buffer(offsets), pa.py_buffer(data.tobytes().translate(_SHAPE_OF_BYTE))],
    ).dictionary_encode()
    kinds = to_numpy(shapes.indices)
    groups = np.split(np.argsort(kinds, kind="stable"), np.cumsum(np.bincount(kinds))[:-1])
    fields = {name: np.zeros(count, np.int32) for name in _FIELDS}
    for name in ("last", "short_year", "ordinal"):
        fields[name] -= 1
    zoned, unknown_zone = np.zeros(count, bool), ""

    for shape, rows in zip(shapes.dictionary.to_pylist(), groups, strict=False):
        if not (match := _match(shape)):
            continue
        found = {name: text for name, text in match.groupdict().items() if text}
        where = slice(None) if len(rows) == count else rows
        text = np.lib.stride_tricks.sliding_window_view(data, len(shape))[offsets[:-1][where]]
        for name in found.keys() & fields.keys():
            value = np.zeros(len(rows), np.int32)
            for position in range(*match.span(name)):
                value *= 10
                value += text[:, position] & 15
            fields[name][where] = value * 10 ** (6 - len(found[name])) if name == "fraction" else value
        if shape == b"0" * 10:  # a date and an hour, but Unix time until that reaches 1,900,000,000 in 2030
            fields["month"][where] *= (fields["year"][where] >= 1900) & (fields["year"][where] < 2100)
        if "name" in found:
            fields["month"][where] = _MONTHS.index(found["name"].decode()) + 1
        if half := found.get("before") or found.get("after"):
            hour = fields["hour"][where]
            fields["hour"][where] = np.where(
                hour > 12, hour, hour % 12 + 12 * (half.decode() in ("pm", "下午"))
            )
        if "unknown_zone" in found and "sign" not in found:
            unknown_zone = found["unknown_zone"].decode().upper()
        zoned[where] = "zone" in found or "sign" in found
        fields["zone_sign"][where] = -1 if found.get("sign") == b"-" else 1
        if "zone" in found and "sign" not in found:
            fields["zone_hour"][where] = ZONE_HOURS[found["zone"].decode()]

    _order_dates(fields, day_order)
    by_ordinal = (fields["ordinal"] >= 1) & (fields["ordinal"] <= 366)
    fields["month"][by_ordinal] = fields["day"][by_ordinal] = 1
    year, month, day, hour, minute = (fields[name] for name in ("year", "month", "day", "hour", "minute"))
    clock = compose(year, month, day, hour, minute, fields["sec"] * SECOND_US + fields["fraction"])
    zone_minutes = fields["zone_sign"] * (fields["zone_hour"] * 60 + fields["zone_minute"])
    shift_minutes = np.where(by_ordinal, fields["ordinal"] - 1, 0) * 1440 - zone_minutes
    valid = (clock.time_us != NO_TIME) & (np.abs(zone_minutes) <= 14 * 60)
    return WrittenTimes(
        np.where(valid, clock.time_us + shift_minutes * np.int64(MINUTE_US), NO_TIME),
        zoned,
        clock.rolled,
        unknown_zone,
    )


def _roundest(time_us: Array, years: Floats) -> Floats:
    """Decimal years as whole half-days, hours, minutes or seconds, if all are such within their rounding."""
    digits = next((n for n in range(3, 10) if np.allclose(years, years.round(n), rtol=0, atol=1e-11)), 12)
    error_us = 0.51 * 10.0**-digits * 366 * DAY_US
    for unit_us in (DAY_US // 2, HOUR_US, MINUTE_US, SECOND_US):
        rounded = np.rint(time_us / unit_us) * unit_us
        if not (np.abs(rounded - time_us) > error_us).any():
            return rounded
    return np.rint(time_us / 1000) * 1000


def from_numbers(values: Floats, spreadsheet_days: bool) -> WrittenTimes:
    """Times that are plain numbers, told by their size: Unix time, decimal years or a spreadsheet's days."""
    known = values[np.isfinite(values)]
    size = float(np.median(np.abs(known))) if len(known) else 0.0
    time_us = np.full(len(values), np.nan)
    if size >= 1e8:
        time_us = values * next(unit for unit in (1e6, 1e3, 1, 1e-3, 0) if size * unit < 1e16)
    elif spreadsheet_days and 10_000 < size < 54_000:
        time_us = np.rint((values - 25_569) * 86_400_000) * 1000
    elif 1000 < size < 2200 and (known % 1).any() and known.min() > 999:
        year = np.floor(np.clip(np.nan_to_num(values), 0, 9999)).astype(np.int64) - 1970
        start, end = (
            y.astype("datetime64[Y]").astype("datetime64[us]").astype(np.int64) for y in (year, year + 1)
        )
        time_us = _roundest(start + (values - 1970 - year) * (end - start), known)
    valid = (time_us > -6e16) & (time_us < 1e16)
    whole = np.rint(np.where(valid, time_us, 0)).astype(np.int64)
    return WrittenTimes(
        np.where(valid, whole, NO_TIME), np.full(len(values), size >= 1e8), np.zeros(len(values), bool)
    )
