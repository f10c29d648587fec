"""Where the events that nothing triggered happen: uniformly, or by smoothing past ones."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import ladder_weights
from telluria.models.seismicity.etas.pairs import Pairs, points, sample_pairs
from telluria.models.seismicity.etas.plane import area_km2, ladder_inside, location_step_km

SMOOTHING_Q = 1.5
UNIFORM_EVENTS = 3.0  # the uniform floor weighs as much as this many events, so that no place is impossible
NEIGHBOURS = 5
LEAST_BANDWIDTH_KM = 0.05
_KERNELS_AT_ONCE = 20_000


def _nothing() -> Floats:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Background:
    """A density over `box`: weighted kernels h / (2 pi (r² + h²)^1.5) over a uniform floor, or uniform."""

    box: Box
    latitude: Floats = field(default_factory=_nothing)
    longitude: Floats = field(default_factory=_nothing)
    bandwidth_km: Floats = field(default_factory=_nothing)
    weight: Floats = field(default_factory=_nothing)

    @classmethod
    def around(cls, events: Catalog, box: Box) -> "Background":
        """Equal kernels on the events, each as wide as the distance to its NEIGHBOURS-th neighbour."""
        from scipy.spatial import KDTree

        places = points(events.latitude, events.longitude, events.days)[:, :3]
        distinct = places[np.unique(events.latitude + 1j * events.longitude, return_index=True)[1]]
        if len(distinct) <= NEIGHBOURS:
            return cls(box)
        reach_km = KDTree(distinct).query(places, [NEIGHBOURS + 1])[0][:, 0]
        bandwidth_km = np.maximum(reach_km, max(location_step_km(events), LEAST_BANDWIDTH_KM))
        return cls(box, events.latitude, events.longitude, bandwidth_km, np.ones(len(events)))

    @property
    def uniform_share(self) -> float:
        """The share of the density that is spread evenly over the box."""
        return UNIFORM_EVENTS / (UNIFORM_EVENTS + float(self.weight.sum()))

    @cached_property
    def inside(self) -> Floats:
        """The share of each kernel that is inside the box."""
        shares = np.empty(len(self.weight))
        for first in range(0, len(shares), _KERNELS_AT_ONCE):
            some = slice(first, first + _KERNELS_AT_ONCE)
            ladder = ladder_weights(self.bandwidth_km[some] ** 2, SMOOTHING_Q)
            shares[some] = np.vecdot(
                ladder, ladder_inside(self.box, self.latitude[some], self.longitude[some])
            )
        return shares

    def density(self, latitude: Floats, longitude: Floats, tolerance: float = 0.01) -> Floats:
        """Per km²."""
        sums = np.zeros(len(latitude))
        sources = points(self.latitude, self.longitude, np.zeros(len(self.weight)))
        targets = points(latitude, longitude, np.ones(len(latitude)))
        strength = self.weight * self.bandwidth_km
        for pairs in sample_pairs(sources, strength, self.bandwidth_km**2, targets, tolerance, None):
            sums += np.bincount(pairs.target, self.kernel(pairs) * self.weight[pairs.source], len(sums))
        return self.normalised(sums, self.weight)

    def kernel(self, pairs: Pairs) -> Floats:
        """Each source's kernel at its target, per km²."""
        width = self.bandwidth_km[pairs.source]
        wide = pairs.distance_km2 + width**2
        return pairs.weight * width / (2 * np.pi * wide * np.sqrt(wide))

    def normalised(self, sums: Floats, weight: Floats) -> Floats:
        """The density, from sums of the kernels with the given weights."""
        smoothed = sums / (weight @ self.inside or 1.0)
        return (1 - self.uniform_share) * smoothed + self.uniform_share / area_km2(self.box)
