"""Times at which most stations are disturbed at once, as in a magnetic storm. They count as missing.

A station is disturbed when a channel's variance is five times its usual daily peak: the median, over the
two weeks before, of each day's 90th percentile. So the daily cycle is no disturbance.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from models.arrays import Bools, Floats
from models.geoelectric.windows import Windows
from models.times import DAY_US

REFERENCE_DAYS = 14
FEWEST_STATIONS = 3
_FACTOR = 5.0


@njit(cache=True)
def _ranked(rows: Floats, share: float) -> Floats:
    """The value that `share` of each column lies below, leaving out NaN."""
    out = np.full(2, np.nan)
    for c in range(2):
        known = np.empty(len(rows))
        count = 0
        for value in rows[:, c]:
            if not np.isnan(value):
                at = count
                while at and known[at - 1] > value:  # np.sort takes longer to compile than all of this to run
                    known[at] = known[at - 1]
                    at -= 1
                known[at] = value
                count += 1
        if count:
            out[c] = known[int(share * count)]
    return out


def daily_peak(variance: Floats) -> Floats:
    """Each channel's peak, from one day's variances (n, 2). NaN if none is known."""
    return _ranked(np.ascontiguousarray(variance), 0.9)


def disturbed(variance: Floats, earlier_peaks: Floats) -> Bools:
    """Which of a day's variances (n, 2) stand out against the peaks (days, 2) of the days before."""
    raised = variance > _FACTOR * _ranked(earlier_peaks, 0.5)
    return raised[:, 0] | raised[:, 1]


def is_storm(disturbed_stations: ArrayLike, reporting_stations: ArrayLike) -> Bools:
    """
    >>> is_storm([2, 2, 2], [2, 3, 4]).tolist()
    [False, True, False]
    """
    reporting = np.asarray(reporting_stations)
    return (reporting >= FEWEST_STATIONS) & (2 * np.asarray(disturbed_stations) > reporting)


def storm_windows(network: Sequence[Windows]) -> list[Bools]:
    """For each station, the windows that a storm disturbed there. Windows of one length vote together."""
    masks = [_disturbed_windows(windows) for windows in network]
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
    days = np.split(windows.indexes[:, [1, 5]], np.flatnonzero(np.diff(windows.start_us // DAY_US)) + 1)
    peaks = np.array([daily_peak(day) for day in days])
    return np.concatenate(
        [disturbed(day, peaks[max(i - REFERENCE_DAYS, 0) : i]) for i, day in enumerate(days)]
    )
