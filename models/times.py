"""Times and durations. Both are whole microseconds, and times count from 1970-01-01 UTC."""

import re
from datetime import UTC, date, datetime, timedelta

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase

SECOND_US = 1_000_000
MINUTE_US = 60 * SECOND_US
HOUR_US = 60 * MINUTE_US
DAY_US = 24 * HOUR_US
YEAR_US = 365 * DAY_US + 6 * HOUR_US

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNITS_US = {"s": SECOND_US, "min": MINUTE_US, "h": HOUR_US, "d": DAY_US, "w": 7 * DAY_US, "y": YEAR_US}
# A packet's start is rounded to a microsecond, so a sample this near before an edge counts as after it. The
# fraction keeps the rounding of a rate from deciding where a sample goes that is one microsecond early.
EDGE_US = 1.001


def to_datetime(time_us: int) -> datetime:
    """The time as a datetime in UTC."""
    return _EPOCH + timedelta(microseconds=int(time_us))


def from_datetime(moment: datetime) -> int:
    """A datetime in microseconds since 1970. One without a zone is in UTC."""
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def parse_time(time: str | date) -> int:
    """Read ISO 8601 text, a date or a datetime. A bare year or month means its start.

    >>> parse_time("1970-01-01T08:00:01+08:00"), parse_time("1970")
    (1000000, 0)
    """
    text = time.isoformat() if isinstance(time, date) else str(time).strip()
    if re.fullmatch(r"\d{4}(-\d\d)?", text):
        text = f"{text}-01-01"[:10]
    try:
        return from_datetime(datetime.fromisoformat(text))
    except ValueError:
        raise InputError(f"{text!r} is not a time; write it like 2024-04-03 or 2024-04-03T23:58Z") from None


def format_time(time_us: int) -> str:
    """ISO 8601 in UTC.

    >>> format_time(DAY_US)
    '1970-01-02T00:00:00Z'
    """
    return to_datetime(time_us).isoformat().replace("+00:00", "Z")


def format_second(time_us: int | None) -> str | None:
    """ISO 8601 to the second, or None for no time."""
    return None if time_us is None else format_time(time_us // SECOND_US * SECOND_US)


def format_minute(time_us: int) -> str:
    """ISO 8601 to the minute."""
    return format_time(time_us // MINUTE_US * MINUTE_US)


def format_day(time_us: int) -> str:
    """The date in UTC, like 2024-04-03."""
    return to_datetime(time_us).date().isoformat()


def parse_duration(duration: str | timedelta) -> int:
    """Read a timedelta, or a number and a unit: s, min, h, d, w or y.

    >>> parse_duration("0.02d") / SECOND_US
    1728.0
    """
    text = f"{duration.total_seconds():f}s" if isinstance(duration, timedelta) else str(duration)
    match = re.fullmatch(r"(\d{1,9}\.?\d*|\.\d+) *(s|min|h|d|w|y)", text.strip())
    if not match:
        raise InputError(f"{text!r} is not a duration; write it like 90s, 30min, 6h, 0.02d or 1y")
    duration_us = round(float(match[1]) * _UNITS_US[match[2]])
    if duration_us > 5000 * YEAR_US:
        raise InputError(f"{text!r} is longer than the limit of 5000 years")
    return duration_us


def describe_duration(duration_us: int) -> str:
    """A rounded duration, for people.

    >>> describe_duration(50 * HOUR_US)
    '2.1 days'
    """

    def count(size_us: int) -> float:
        return round(duration_us / size_us, 1 if duration_us < 10 * size_us else 0)

    if duration_us >= 2 * DAY_US:
        return Phrase("{count:g} days", count=count(DAY_US))
    if duration_us >= 2 * HOUR_US:
        return Phrase("{count:g} hours", count=count(HOUR_US))
    if duration_us >= 2 * MINUTE_US:
        return Phrase("{count:g} minutes", count=count(MINUTE_US))
    return Phrase("{count:.0f} s", count=duration_us / SECOND_US)
