"""The forms in which users give times, durations, regions and reading options."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any, ParamSpec, TypeVar

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.config.regions import LATER_STATIONS, PRESETS, Region, parse_box, preset, region_of
from telluria.monitor.notes import collected_notes

TimeLike = str | date  # ISO 8601 text, a datetime or a pandas timestamp; UTC unless it names a zone
DurationLike = str | timedelta
PeriodLike = str | tuple[TimeLike, TimeLike]  # "A/B", or the pair
BoxLike = str | Sequence[float]  # south, north, west, east

_Arguments, _Result = ParamSpec("_Arguments"), TypeVar("_Result")
_ROLES = (
    "time date year month day hour minute second latitude longitude depth magnitude magnitude_type id type "
    "station channel start end coverage c1 v1 s1 k1 c2 v2 s2 k2 filtered smoothed"
)
_ROLE_OF_SHORT_NAME = {"lat": "latitude", "lon": "longitude", "mag": "magnitude", "depth_km": "depth"}


def public(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Marks a function of the library: its mistakes raise InputError, and its result keeps its notes."""

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        for name, value in options.items():
            if isinstance(value, float) and not math.isfinite(value):
                raise InputError(f"{name} must be a number, not {value}")
        with collected_notes() as notes:
            try:
                result = function(*arguments, **options)
            except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
                raise InputError(f"{error.filename}: {error.strerror}") from None
        if hasattr(result, "notes"):
            object.__setattr__(result, "notes", tuple(notes))
        return result

    return call


def as_time_us(time: TimeLike) -> int:
    """A user's time, in microseconds since 1970.

    >>> as_time_us("1970-01-01T00:00:01") == as_time_us(date(1970, 1, 1)) + 1_000_000
    True
    """
    return parse_time(time.isoformat() if isinstance(time, date) else str(time))


def as_duration_us(duration: DurationLike) -> int:
    """A user's duration, in microseconds.

    >>> as_duration_us("1min") == as_duration_us(timedelta(seconds=60))
    True
    """
    text = f"{duration.total_seconds():f}s" if isinstance(duration, timedelta) else str(duration)
    return parse_duration(text)


def as_period_us(period: PeriodLike) -> tuple[int, int]:
    """The start and end of a user's period, in microseconds since 1970."""
    ends = period if isinstance(period, tuple | list) else str(period).split("/")
    if len(ends) != 2:
        raise InputError(f"{period!r} is not a period; write it like 2009-01-01/2016-01-01")
    start_us, end_us = map(as_time_us, ends)
    if start_us >= end_us:
        raise InputError(f"the period {'/'.join(map(str, ends))} must end after it starts")
    return start_us, end_us


def as_box(box: BoxLike) -> Box:
    """A user's box: south, north, west and east, as numbers or as text with commas."""
    return parse_box(",".join(map(str, box)) if isinstance(box, tuple | list) else str(box))


def as_region(region: str | None, box: BoxLike | None) -> Region:
    """The region of a preset or a box. With both, the box has the preset's magnitudes and stations."""
    if box is None:
        if region is None:
            raise InputError("give --region NAME or --box=S,N,W,E")
        return preset(str(region))
    custom = region_of(as_box(box))
    return custom if region is None else replace(preset(str(region)), box=custom.box, grid=custom.grid)


def _columns(columns: str | Mapping[str, str | int]) -> dict[str, str]:
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",")]
        if not all(what.strip() and name.strip() for what, _, name in pairs):
            raise InputError(f"{columns!r} does not name columns; write it like time=Origin,magnitude=5")
        columns = {what: name for what, _, name in pairs}
    named = {what.strip().lower(): str(name).strip() for what, name in columns.items()}
    named = {_ROLE_OF_SHORT_NAME.get(what, what): name for what, name in named.items()}
    if unknown := sorted(named.keys() - set(_ROLES.split())):
        raise InputError(f"--columns does not know {unknown[0]!r}; it can name {_ROLES.replace(' ', ', ')}")
    return named


def _channels(channels: str | Sequence[str] | Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Takes `"A,B"`, `"STATION=A,B"`, a list of those, `("A", "B")` or `{"STATION": ("A", "B")}`."""
    if isinstance(channels, Mapping):
        channels = [
            f"{code}={names if isinstance(names, str) else ','.join(names)}"
            for code, names in channels.items()
        ]
    elif isinstance(channels, str):
        channels = [channels]
    elif not any("," in text or "=" in text for text in channels):
        channels = [",".join(channels)]
    chosen = {}
    for text in channels:
        station, _, listed = text.rpartition("=")
        names = tuple(name.strip() for name in listed.split(","))
        if len(names) > 2 or not all(names) or len(set(names)) < len(names):
            raise InputError(f"{text!r} does not name one or two channels; write LQN,LQE or PKD=LQ2,LQ3")
        chosen[station.strip() or EVERY_STATION] = names
    return chosen


def _read_options(
    columns: str | Mapping[str, str | int] | None = None,
    time_zone: str | None = None,
    day_order: Any = None,
    encoding: str | None = None,
    skip_damaged: bool | None = None,
    station: str | None = None,
    channels: str | Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    first_sample: TimeLike | None = None,
    sample_interval: DurationLike | None = None,
) -> ReadOptions:
    if day_order not in (None, "dmy", "mdy", "ymd"):
        raise InputError(f"--day-order is dmy, mdy or ymd, not {day_order!r}")
    return ReadOptions(
        columns=_columns(columns) if columns else {},
        time_zone=time_zone,
        day_order=day_order,
        encoding=encoding or DEFAULT.encoding,
        skip_damaged=bool(skip_damaged),
        station=station,
        channels=_channels(channels) if channels else {},
        known_stations={*LATER_STATIONS, *(code for region in PRESETS.values() for code in region.stations)},
        first_sample_us=as_time_us(first_sample) if first_sample else None,
        interval_us=as_duration_us(sample_interval) if sample_interval else None,
    )


def as_reading(reading: ReadOptions | None = None, **options: Any) -> ReadOptions:
    """How files are to be read, from a function's extra keywords, such as `time_zone="Asia/Taipei"`.

    A command has parsed its options already, and passes them whole as `reading`.
    """
    known = inspect.signature(_read_options).parameters
    if unknown := sorted(options.keys() - known.keys()):
        raise InputError(f"there is no argument {unknown[0]!r}; files are read with {', '.join(known)}")
    return reading or _read_options(**options)
