"""The forms in which users give times, durations, regions and reading options."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from numbers import Integral
from typing import ParamSpec, TypeVar

from telluria.ingest.notes import collected_notes
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.times import parse_time
from telluria.monitor.config.regions import Region, parse_box, preset, region_of
from telluria.monitor.jobs.threads import one_thread

TimeLike = str | date  # ISO 8601 text, a datetime or a pandas timestamp; UTC unless it names a zone
DurationLike = str | timedelta
PeriodLike = str | tuple[TimeLike, TimeLike]  # "A/B", or the pair
BoxLike = str | Sequence[float]  # south, north, west, east

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _check_number(name: str, value: object) -> None:
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{name} must be a number, not {value}")
    if name == "seed" and not (isinstance(value, Integral) and int(value) >= 0):
        raise InputError(f"the seed is a whole number from 0, not {value!r}")


def public(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Mark a function of the library.

    Its numbers and its `seed` are checked, it computes on one BLAS thread, a missing file raises InputError,
    and its result keeps the notes that were made on the way.
    """
    parameters = inspect.signature(function).parameters.values()
    names = [one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]
    optional = {one.name for one in parameters if one.default is None}

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        for name, value in (*zip(names, arguments, strict=False), *options.items()):
            if value is not None or name not in optional:
                _check_number(name, value)
        with collected_notes() as notes, one_thread():
            try:
                result = function(*arguments, **options)
            except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
                raise InputError(f"{error.filename}: {error.strerror}") from None
        if hasattr(result, "notes"):
            object.__setattr__(result, "notes", tuple(notes))
        return result

    return call


def as_period_us(period: PeriodLike) -> tuple[int, int]:
    """The start and end of a user's period, in microseconds since 1970."""
    ends = period if isinstance(period, tuple | list) else str(period).split("/")
    if len(ends) != 2:
        raise InputError(f"{period!r} is not a period; write it like 2009-01-01/2016-01-01")
    start_us, end_us = map(parse_time, ends)
    if start_us >= end_us:
        raise InputError(f"the period {'/'.join(map(str, ends))} must end after it starts")
    return start_us, end_us


def as_box(box: BoxLike) -> Box:
    """A user's box: south, north, west and east, as numbers or as text with commas."""
    return parse_box(",".join(map(str, box)) if isinstance(box, tuple | list) else str(box))


def as_point(point: str | Sequence[float]) -> tuple[float, float]:
    """A user's latitude and longitude, as numbers or as text with a comma."""
    try:
        latitude, longitude = map(float, point.split(",") if isinstance(point, str) else point)
    except (TypeError, ValueError):
        latitude = longitude = math.nan
    if not (abs(latitude) <= 90 and abs(longitude) <= 360):
        raise InputError(f"{point!r} is not a place; write its latitude and longitude, like 23.9,121.6")
    return latitude, longitude


def as_region(region: str | None, box: BoxLike | None) -> Region:
    """The region of a preset or a box. With both, the box has the preset's magnitudes and stations."""
    if box is None:
        if region is None:
            raise InputError("give --region NAME or --box=S,N,W,E")
        return preset(str(region))
    custom = region_of(as_box(box))
    return custom if region is None else replace(preset(str(region)), box=custom.box, grid=custom.grid)
