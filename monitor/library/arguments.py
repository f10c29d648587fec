"""The forms in which users give times, durations, regions and reading options."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import ParamSpec, TypeVar

from telluria.ingest.notes import collected_notes
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.config.regions import Region, parse_box, preset, region_of

TimeLike = str | date  # ISO 8601 text, a datetime or a pandas timestamp; UTC unless it names a zone
DurationLike = str | timedelta
PeriodLike = str | tuple[TimeLike, TimeLike]  # "A/B", or the pair
BoxLike = str | Sequence[float]  # south, north, west, east

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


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
