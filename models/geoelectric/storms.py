"""Times at which most stations are disturbed at once, as in a magnetic storm. They count as missing.

A station is disturbed when a channel's variance is five times its usual peak for that time of day: the
median, over the two weeks before, of the peak in the same tenth of the day. So the daily cycle is no
disturbance, and a storm stands out in the quiet hours too.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

REFERENCE_DAYS = 14
FEWEST_STATIONS = 3
STORM_KINDS = ("electric", "magnetic")  # the kinds of signal that a storm disturbs
_FACTOR = 5.0
_SLOTS = 10
PEAKS_SHAPE = (_SLOTS, 2)


@njit(cache=True)
def daily_peaks(variance: Floats, start_us: Ints) -> Floats:
    """Each channel's peak in each tenth of a day, from that day's variances (n, 2). NaN if none is known."""
    peaks = np.full(PEAKS_SHAPE, np.nan)
    for t in range(len(variance)):
        slot = start_us[t] % DAY_US * _SLOTS // DAY_US
        for channel in range(2):
            peaks[slot, channel] = np.fmax(peaks[slot, channel], variance[t, channel])
    return peaks


@njit(cache=True)
def disturbed(variance: Floats, start_us: Ints, earlier_peaks: Floats) -> Bools:
    """Which of a day's variances (n, 2) exceed _FACTOR times the median peak of the days before."""
    raised = np.zeros(len(variance), np.bool_)
    for t in range(len(variance)):
        slot = start_us[t] % DAY_US * _SLOTS // DAY_US
        for channel in range(2):
            known = exceeded = 0
            for day in range(len(earlier_peaks)):
                known += not np.isnan(earlier_peaks[day, slot, channel])
                exceeded += variance[t, channel] > _FACTOR * earlier_peaks[day, slot, channel]
            raised[t] |= 2 * exceeded > known
    return raised


def is_storm(disturbed_stations: Any, reporting_stations: Any) -> Any:
    """Whether enough stations report, and most of them are disturbed. It takes numbers or arrays.

    >>> [is_storm(2, reporting) for reporting in (2, 3, 4)]
    [False, True, False]
    """
    return (reporting_stations >= FEWEST_STATIONS) & (2 * disturbed_stations > reporting_stations)


def storm_windows(network: Sequence[Windows]) -> list[Bools]:
    """For each station, the windows that a storm disturbed there. Windows of one length vote together.

    Windows longer than a day, such as those of slow stations, outlast a storm and are left alone.
    """
    masks = [_disturbed_windows(windows) & (windows.length_us <= DAY_US) for windows in network]
    for length_us in {windows.length_us for windows in network}:
        voters = [i for i, windows in enumerate(network) if windows.length_us == length_us]
        reporting, raised = (
            np.sort(np.concatenate([network[i].start_us[mask[i]] for i in voters]))
            for mask in ([windows.valid for windows in network], masks)
        )
        for i in voters:
            times = network[i].start_us[masks[i]]
            votes = (
                np.searchsorted(v, times, "right") - np.searchsorted(v, times) for v in (raised, reporting)
            )
            masks[i][masks[i].copy()] = is_storm(*votes)
    return masks


def _disturbed_windows(windows: Windows) -> Bools:
    days = windows.start_us // DAY_US
    edges = np.r_[0, np.flatnonzero(np.diff(days)) + 1, len(days)]
    return _disturbed_days(np.ascontiguousarray(windows.indexes[:, [1, 5]]), windows.start_us, edges)


@njit(cache=True)
def _disturbed_days(variance: Floats, start_us: Ints, edges: Ints) -> Bools:
    """`disturbed` for each day in turn. The days lie between `edges`."""
    peaks, raised = np.empty((len(edges), _SLOTS, 2)), np.empty(len(variance), np.bool_)
    for day in range(len(edges) - 1):
        own, own_us = variance[edges[day] : edges[day + 1]], start_us[edges[day] : edges[day + 1]]
        for i, peak in enumerate(daily_peaks(own, own_us).flat):
            peaks[day, i // 2, i % 2] = peak
        for i, found in enumerate(disturbed(own, own_us, peaks[max(day - REFERENCE_DAYS, 0) : day])):
            raised[edges[day] + i] = found
    return raised
