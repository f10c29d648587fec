"""Simulated futures, and the counts and chances that are read from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.forecast.intensity import DAMAGING_MMI, LEAST_SHAKING_MW, shaking_chance
from telluria.models.geography import distance_km

_SHAKING_EVENTS = 200_000  # more than this are read from fewer runs
_ROUNDING = 1e-4  # of a magnitude in single precision


@dataclass(frozen=True, eq=False)
class Futures:
    """The earthquakes of `runs` equally likely futures, in order of run but not of time.

    `days` count from `start_us`. Every event of magnitude `whole_from` or more is listed. In a very busy
    sequence only a sample of the smaller ones is, and each of those stands for `weight` events.
    """

    start_us: int
    horizon_days: float
    runs: int
    whole_from: float
    mw_offset: float  # added to a magnitude, it gives Mw
    run: Array
    days: Array
    latitude: Array
    longitude: Array
    depth_km: Array
    magnitude: Array
    weight: Array

    def only(self, events: Bools) -> "Futures":
        """The same runs with only the marked events."""
        if events.all():
            return self
        columns: dict[str, Any] = {k: v[events] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **columns)

    def chosen(self, magnitude: float, days: float = np.inf) -> Bools:
        """Which events reach `magnitude`, and come within `days`."""
        return (self.magnitude >= magnitude - _ROUNDING) & (self.days < days)

    def counts(self, magnitude: float, days: float = np.inf) -> Ints:
        """For each run, the number of events of `magnitude` or more within `days`."""
        chosen = self.chosen(magnitude, days)
        return np.rint(np.bincount(self.run[chosen], self.weight[chosen], self.runs)).astype(np.int64)

    def tally(self, magnitudes: Floats, windows_days: Floats) -> tuple[Ints, Floats, Floats]:
        """`counts` for several magnitudes and rising windows at once, and when each magnitude first comes.

        The three arrays hold the counts, by window, magnitude and run; the days until the first such event,
        by magnitude and run; and the mean number of events up to and with that one, by window and magnitude.
        """
        counts = np.zeros((len(windows_days), len(magnitudes), self.runs))
        first_days, tries = np.full(counts.shape[1:], np.inf), np.zeros(counts.shape[:2])
        window = (self.days >= windows_days[:-1, None]).sum(axis=0, dtype=np.uint8)
        days, magnitude, weight = map(np.ascontiguousarray, (self.days, self.magnitude, self.weight))
        _tally(self.run, window, days, magnitude, weight, magnitudes - _ROUNDING, counts, first_days, tries)
        return np.rint(counts.cumsum(axis=0)).astype(np.int64), first_days, tries.cumsum(axis=0) / self.runs

    def shaking(
        self, latitude: ArrayLike, longitude: ArrayLike, days: ArrayLike, level: float = DAMAGING_MMI
    ) -> Floats:
        """The chance that MMI reaches `level` at least once: a row for each of `days`, a column a site.

        The futures must reach down to Mw 4.5.
        """
        events = np.flatnonzero(self.chosen(LEAST_SHAKING_MW - self.mw_offset, float(np.max(days))))
        runs = max(int(self.run[events[_SHAKING_EVENTS]]), 1) if len(events) > _SHAKING_EVENTS else self.runs
        events = events[self.run[events] < runs]
        spans = np.atleast_1d(days)
        order = np.sort(spans)
        slot = np.searchsorted(order, self.days[events], side="right") * runs + self.run[events]
        north, east, depth_km = self.latitude[events], self.longitude[events], self.depth_km[events]
        mw, weight = self.magnitude[events] + self.mw_offset, self.weight[events]
        sites = np.column_stack([np.ravel(latitude), np.ravel(longitude)]).astype(np.float32)
        chances = np.empty((len(spans), len(sites)))
        for column, site in enumerate(sites):
            each = shaking_chance(mw, distance_km(site[0], site[1], north, east), depth_km, level)
            spared = np.bincount(slot, weight * np.log1p(-np.minimum(each, 1 - 1e-6)), len(spans) * runs)
            chances[:, column] = -np.expm1(spared.reshape(-1, runs).cumsum(axis=0)).mean(axis=1)
        return chances[np.searchsorted(order, spans)]


@njit(cache=True, nogil=True)
def _tally(
    run: Array,
    window: Array,
    days: Array,
    magnitude: Array,
    weight: Array,
    least: Floats,
    counts: Floats,
    first_days: Floats,
    tries: Floats,
) -> None:
    for event in range(len(run)):
        for column in range(len(least)):
            if magnitude[event] >= least[column]:
                counts[window[event], column, run[event]] += weight[event]
                first_days[column, run[event]] = min(first_days[column, run[event]], days[event])
    for event in range(len(run)):
        for column in range(len(least)):
            tries[window[event], column] += weight[event] * (days[event] <= first_days[column, run[event]])
