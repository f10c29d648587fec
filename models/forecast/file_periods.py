"""The time that a catalogue file covers.

A file lists earthquakes, but does not say when its list begins and ends. One rule decides this everywhere: a
silence that is too long for the pace of the events beside it is not quiet time, but lies outside the file.
"""

from itertools import pairwise

import numpy as np

from telluria.models.arrays import Ints
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, format_day

RECENT_EVENTS = 1000  # the pace beside a silence is that of this many events
_MEAN_INTERVALS = 30
_LEAST_SILENCE_US = 2 * DAY_US
_LONGEST_LULL_US = 30 * DAY_US
_FEW = 10  # fewer events than this have no pace of their own

Period = tuple[int, int]
"""From one time up to, but not at, another, in microseconds since 1970."""


def plausible_silence_us(time_us: Ints) -> int:
    """The longest silence that may lie beside these events if nothing is missing.

    It is 30 of their mean intervals, twice their longest interval, or two days, whichever is longest.
    """
    intervals_us = np.diff(time_us) if len(time_us) > 1 else np.zeros(1)
    return int(max(_MEAN_INTERVALS * intervals_us.mean(), 2 * intervals_us.max(), _LEAST_SILENCE_US))


def lull_us(time_us: Ints) -> int:
    """How long before its first event a file is taken to start, so that it joins the file before it."""
    return min(plausible_silence_us(time_us[:RECENT_EVENTS]), _LONGEST_LULL_US)


def _is_break(time_us: Ints, row: int) -> bool:
    """Whether the silence before an event is too long for the events on both sides of it."""
    sides = time_us[max(row - RECENT_EVENTS, 0) : row], time_us[row : row + RECENT_EVENTS]
    least_us = YEAR_US if max(map(len, sides)) >= _FEW else 10 * YEAR_US
    limits_us = (plausible_silence_us(side) if len(side) >= _FEW else least_us for side in sides)
    return all(time_us[row] - time_us[row - 1] > limit_us for limit_us in limits_us)


def file_periods(time_us: Ints) -> list[Period]:
    """The unbroken periods that a file covers, given its events' times in order.

    Each runs from its first event to just after its last. A few rows far from the rest make no period.

    >>> days = np.array([0, *range(9000, 9100), *range(9500, 9600)])
    >>> [(start // DAY_US, end // DAY_US) for start, end in file_periods(days * DAY_US)]
    [(9000, 9099), (9500, 9599)]
    """
    if not len(time_us):
        raise InputError("the catalogue holds no earthquakes")
    long = np.flatnonzero(np.diff(time_us) > _LEAST_SILENCE_US) + 1
    edges = [0, *(row for row in long.tolist() if _is_break(time_us, row)), len(time_us)]
    if len(edges) == 2:
        return [(int(time_us[0]), int(time_us[-1]) + 1)]
    runs = [time_us[first:end] for first, end in pairwise(edges)]
    paced = [run for run in runs if len(run) >= _FEW and run[-1] - run[0] > DAY_US]
    # A longer break may have hidden a shorter one beside it, so each run is looked at again.
    return [period for run in paced or [max(reversed(runs), key=len)] for period in file_periods(run)]


def file_period(time_us: Ints, asked: Period | None = None) -> Period:
    """From where a file begins to where it ends, or the part of `asked` that it covers.

    An end of `asked` that is within a plausible silence of the events counts as covered. If the file misses
    `asked` altogether, the result does not end after it starts.

    >>> days = np.arange(100, 200) * DAY_US
    >>> [time_us // DAY_US for time_us in file_period(days, (90 * DAY_US, 400 * DAY_US))]
    [90, 199]
    """
    periods = file_periods(time_us)
    first_us, end_us = periods[0][0], periods[-1][1]
    if asked is None:
        return first_us, end_us
    inside = time_us[slice(*np.searchsorted(time_us, [first_us, end_us]))]
    early = asked[0] < first_us - plausible_silence_us(inside[:RECENT_EVENTS])
    late = asked[1] > end_us + plausible_silence_us(inside[-RECENT_EVENTS:])
    return first_us if early else asked[0], end_us if late else asked[1]


def without_stray_rows(events: Catalog, now_us: int) -> tuple[Catalog, str | None]:
    """The events without the rows whose date cannot be right, and a warning if there are any.

    Those rows lie before the file's period, or after both it and `now_us`. A lone late event that is not in
    the future is kept, because it may be a real shock after a long silence.
    """
    if not len(events):
        return events, None
    first_us, end_us = file_period(events.time_us)
    stray = (events.time_us < first_us) | (events.time_us >= max(end_us, now_us))
    if not stray.any():
        return events, None
    dates = ", ".join(format_day(time_us) for time_us in events.time_us[stray][:3].tolist())
    rows = f"The row dated {dates} is" if stray.sum() == 1 else f"{stray.sum():,} rows, dated {dates}, are"
    reach = f"{format_day(first_us)} to {format_day(end_us)}"
    return events[~stray], f"{rows} set aside, because the rest of the catalogue runs from {reach}."
