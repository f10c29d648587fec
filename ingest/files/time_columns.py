"""Finding a table's times: in one column, in a date and a time, or in a column for each field."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from telluria.ingest.files.dates import NO_TIME, ZONE_HOURS, WrittenTimes, compose
from telluria.ingest.files.headers import key_of, zone_of
from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.files.tables import CellTable
from telluria.models.arrays import Ints
from telluria.models.times import HOUR_US, SECOND_US

TIME_FIELDS = {
    "year": "year|yr|yyyy|yy|anno|ano|tahun|年",
    "month": "month|mon|mo|mm|mese|mes|bulan|月",
    "day": "day|dy|dd|da|giorno|dia|日",
    "hour": "hours?|hr|hh|ho|ora|hora|jam|時|时",
    "minute": "minutes?|mins?|mi|mn|mm|minuto|menit|分",
    "second": "seconds?|secs?|ss|se|secondo|segundo|detik|秒",
    "millisecond": "msec|millisec(ond)?s?",
}
_OF_DAY = ("hour", "minute", "second", "millisecond")
_DATE_LIKE = (
    r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){0,2})?)($|[T ])"
)
_DATE_ALONE = r"^\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}$"
_AFTER_MIDNIGHT = r"[T ][0:]*[1-9]\d?:|:\d?[1-9]"
_ZONE_LIKE = r"(?i)^([a-z]{1,4}t|utc|msk|(utc|gmt)[+-][\d:]+|[+-]\d\d:\d\d)$"
_ENDS_IN_ZONE = r"(Z|:\d\d[.\d]* ?[+-][\d:]+)$"
_CLOCK_LIKE = r"^(\D{0,3}\d\d?:|\d\d\.\d\d\.\d\d(\.\d+)?$|\d\d? \d\d? \d\d?(\.\d*)?$|\d{1,6}(\.\d*)?$)"
_TIME = (
    "(origin|event|o|orig|source|utc|gmt|local|iso|unix|epoch)?(date(and)?)?(time|timestamp)"
    "(string|str|date|logger|iso|ms|s|local|utc|gmt|ut)*|t|ts|ot|utc|gmt|origin|epoch|isot?"
    "|(fecha|data)?y?(hora|ora)(utc|local|origine)*|tempo(origine)?(utc)?|heure|zeit(punkt|stempel)?|uhrzeit"
    "|waktu|saat|oluszamani|hhmm(ss)*|dec(imal)?y(ea)?r|(地震|發震|发震|地震の発生|発生|發生)?(時間|时间|時刻|时刻|日時)|발생시각"
)
_DATE = (
    "(origin|event|utc|gmt|local)?(date|fecha|datum|data)(utc|gmt|local)?|tgl|tanggal|(olus)?tarihi?|y{3,4}mmdd"
    "|(地震|發震|发震)?日期|地震の発生日|年月日"
)
# Agencies whose exports are in local time without saying so: CWA, CENC, JMA and KMA.
_UNMARKED_HOURS = {"地震時間|發震時間|發震時刻|发震时刻|发震时间": 8, "地震の発生|발생시각": 9}
_ZONE_SUFFIX = re.compile(f"(?<=time|date)({'|'.join(ZONE_HOURS)})\\d*$")


def _is(pattern: str, header: str) -> bool:
    return bool(re.fullmatch(pattern, _ZONE_SUFFIX.sub("", key_of(header))))


def is_time_header(header: str) -> bool:
    """Whether a header names a time, a date or one of their fields."""
    return any(_is(pattern, header) for pattern in (_TIME, _DATE, *TIME_FIELDS.values()))


def _candidates(table: CellTable, role: str, pattern: str) -> list[int]:
    """Columns in UTC come first, and local ones last."""
    if role in table.options.columns:
        return [table.position(role)]
    found = [i for i, header in enumerate(table.header) if _is(pattern, header)]
    return sorted(found, key=lambda i: (zone_of(table.header[i]) != 0, "local" in table.header[i].lower()))


def dated_columns(table: CellTable) -> list[int]:
    """The columns whose cells look like dates, whatever their headers say."""
    return [i for i in range(len(table.header)) if table.share_like(i, _DATE_LIKE) > 0.8]


def _holds_clock(table: CellTable, column: int) -> bool:
    """Whether there is such a column, and it holds times of day."""
    return column < len(table.header) and table.share_like(column, r"^\d\d?:\d\d") > 0.8


def _by_content(table: CellTable) -> dict[str, int]:
    """With no header known, one column of dates will do, and a column of clock times after it."""
    dated = dated_columns(table)
    if len(dated) != 1 or re.search("updat|creat|modif|start|end", key_of(table.header[dated[0]])):
        raise table.lacks("column of times", UnrecognisedError)
    return (
        {"date": dated[0], "time": dated[0] + 1} if _holds_clock(table, dated[0] + 1) else {"time": dated[0]}
    )


def time_columns(table: CellTable) -> dict[str, int]:
    """The columns that give each row's time, by their role."""
    fields: dict[str, int] = {}
    for role, pattern in TIME_FIELDS.items():
        if free := [i for i in _candidates(table, role, pattern) if i not in fields.values()]:
            fields[role] = free[0]
    dates, times = _candidates(table, "date", _DATE), _candidates(table, "time", _TIME)
    if (
        {"year", "month"} <= fields.keys()
        and "day" not in fields
        and dates
        and table.share_like(dates[0], r"^\d\d?$") > 0.8
    ):
        fields["day"] = dates.pop(0)  # `Date` is the day of the month
    if "time" not in table.options.columns:
        times += [i for i in fields.values() if _holds_clock(table, i)]  # `Hour`, `Jam`
    day = {role: column for role, column in fields.items() if role not in _OF_DAY}
    named = "time" in table.options.columns or ("date" in table.options.columns and dates)
    if len(day) == 3 and not named and ("minute" in fields or not (times or dates)):
        return fields
    if dates and len(table):
        times = [i for i in times if table.share_like(i, ".")]  # an empty column of times says nothing
    if times and table.share_like(times[0], _DATE_ALONE) > 0.8 and _holds_clock(table, times[0] + 1):
        return {"date": times[0], "time": times[0] + 1}
    if times:
        if table.share_like(times[0], _CLOCK_LIKE) > 0.5 or not len(table):
            if dates := [i for i in dates or dated_columns(table) if i != times[0]]:
                whole = table.share_like(dates[0], _AFTER_MIDNIGHT) > 0.5
                return {"time": dates[0]} if whole else {"date": dates[0], "time": times[0]}
            if len(day) == 3:
                return {**day, "time": times[0]}
        return {"time": times[0]}
    if not dates:
        return _by_content(table)
    if _holds_clock(table, dates[0] + 1):
        return {"date": dates[0], "time": dates[0] + 1}
    if "hour" not in fields and table.share_like(dates[0], _DATE_ALONE) > 0.8:
        clocks = [i for i in range(len(table.header)) if _holds_clock(table, i)]
        if len(clocks) == 1:  # whatever its header
            return {"date": dates[0], "time": clocks[0]}
    return {"date": dates[0]} | {role: fields[role] for role in _OF_DAY if role in fields}


def _dates_from_fields(table: CellTable, columns: dict[str, int]) -> pa.Array:
    """Historical catalogues leave an unknown month or day empty, or 0."""
    year, month, day = (np.nan_to_num(table.numbers(columns[role])) for role in ("year", "month", "day"))
    if (year % 1).any():  # ZMAP's decimal year, which rounding may have carried into the next
        year = np.floor(year) - ((month == 12) & (year % 1 < 0.5))
    if len(year) and 0 < year.max() < 200:
        raise table.error(
            0, f"{table.quote(columns['year'], 0)} does not give the century; write the full year"
        )
    table.leave_out(year < 0, "from before the year 1")
    table.remark((year > 0) & ((month == 0) | (day == 0)), "without a month or day, taken as the first")
    parts = np.clip([year, month + (month == 0), day + (day == 0)], -1, 9999)
    texts = [pa.array(np.where(x % 1, -1, x).astype(np.int64)).cast(pa.string()) for x in parts]
    return pc.binary_join_element_wise(pc.utf8_lpad(texts[0], 4, "0"), *texts[1:], "-")


def _date_and_clock(dates: pa.Array, clocks: pa.Array) -> pa.Array:
    if ":" in "".join(dates[:50].to_pylist()):  # a spreadsheet or a data frame adds midnight to a date
        dates = pc.replace_substring_regex(dates, r"[T ]0?0:00(:00(\.0*)?)?Z?$", "")
    if pc.any(pc.match_substring_regex(clocks[:1000], r"^\d{5}")).as_py():  # hhmmss, its leading zeros lost
        padded = pc.binary_join_element_wise("00000", clocks, "")
        clocks = pc.replace_substring_regex(padded, r"^0*(\d{6})", r"\1")
    joined = pc.ascii_rtrim_whitespace(pc.binary_join_element_wise(dates, clocks, " "))
    return pc.if_else(pc.equal(dates, clocks), dates, joined)  # both may hold the whole time


def _with_half_day_and_zone(table: CellTable, column: int, cells: pa.Array) -> pa.Array:
    """A time may go on in the columns after it: `PM`, and its zone."""
    for other in range(column + 1, len(table.header)):
        zone = re.fullmatch("(time)?zone|tz|utcoffset", key_of(table.header[other]))
        stated = zone_of(table.header[column]) is not None or table.share_like(column, _ENDS_IN_ZONE)
        if table.share_like(other, _ZONE_LIKE if zone and not stated else "(?i)^[ap]m$") < 1:
            break
        cells = pc.ascii_rtrim_whitespace(pc.binary_join_element_wise(cells, table.cells(other), " "))
    return cells


def _with_time_of_day(table: CellTable, columns: dict[str, int], dates: WrittenTimes) -> WrittenTimes:
    hour, minute, second, millisecond = (
        np.clip(np.nan_to_num(table.numbers(columns[role])), -1, 1000)
        if role in columns
        else np.zeros(len(table))
        for role in _OF_DAY
    )
    if "minute" not in columns:  # decimal hours
        seconds = np.round(hour * 3600, 3)
        hour, minute, second = seconds // 3600, seconds % 3600 // 60, seconds % 60
    hours, minutes = (np.where(x % 1, -1, x).astype(np.int64) for x in (hour, minute))
    second_us = np.rint(second * SECOND_US + millisecond * 1000).astype(np.int64)
    one = np.ones(len(table), np.int64)
    of_day = compose(1970 * one, one, one, hours, minutes, second_us)
    unread = (dates.time_us == NO_TIME) | (of_day.time_us == NO_TIME)
    return WrittenTimes(
        np.where(unread, NO_TIME, dates.time_us + of_day.time_us),
        dates.zoned,
        of_day.rolled,
        dates.unknown_zone,
    )


def row_times(table: CellTable, columns: dict[str, int]) -> Ints:
    """Each row's time in UTC."""
    headers = " ".join(table.header[i] for i in reversed(columns.values()))
    if "year" in columns:
        cells = _dates_from_fields(table, columns)
    else:
        first = columns.get("date", columns.get("time", 0))
        typed = len(columns) == 1 and pa.types.is_timestamp(table.columns[first].type)
        cells = table.columns[first] if typed else table.cells(first)
    if "time" in columns and len(columns) > 1:
        cells = _date_and_clock(cells, table.cells(columns["time"]))
    if "hour" not in columns and pa.types.is_string(cells.type):
        cells = _with_half_day_and_zone(table, max(columns.values()), cells)
    clock = table.clock(cells, headers)
    if "hour" in columns:
        clock = _with_time_of_day(table, columns, clock)
    for pattern, hours in _UNMARKED_HOURS.items():
        if re.search(pattern, headers):
            table.zone_us = hours * HOUR_US
    time_us = table.in_utc(clock, headers)

    def cause(row: int) -> str:
        written = ", ".join(table.quote(i, row) for i in columns.values())
        if re.search(r"(^| )\d\d?:\d\d\.\d+$", str(cells[row].as_py())):
            return (
                f"{written} has no hour, as when a spreadsheet saves times as mm:ss.0; export the file again"
            )
        if re.match(r"\d{1,7}(\.\d+)?($| \d\d?:)", str(cells[row].as_py())):
            return f"{written} is a count of days or seconds, not a date; save it like 2024-04-03 23:58:09"
        return f"{written} is not a date and time"

    table.reject(time_us == NO_TIME, cause)
    return time_us
