"""Simulated futures, and the counts and chances that are read from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.forecast.intensity import DAMAGING_MMI, LEAST_SHAKING_MW, shaking_chance
from telluria.models.forecast.zones import Zone
from telluria.models.geography import distance_km

_SHAKING_EVENTS = 200_000  # more than this are read from fewer runs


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

    def chosen(self, magnitude: float, days: float | None = None, zone: Zone | None = None) -> Bools:
        """Which events reach `magnitude`, come within `days`, and lie in `zone`."""
        chosen = self.magnitude >= magnitude - 1e-4
        if days is not None:
            chosen &= self.days < days
        if zone is not None:
            chosen[chosen] = zone.contains(self.latitude[chosen], self.longitude[chosen])
        return chosen

    def counts(self, magnitude: float, days: float | None = None, zone: Zone | None = None) -> Ints:
        """For each run, the number of events of `magnitude` or more within `days`, in `zone`."""
        chosen = self.chosen(magnitude, days, zone)
        return np.rint(np.bincount(self.run[chosen], self.weight[chosen], self.runs)).astype(np.int64)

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
