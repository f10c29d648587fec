"""How much more than usual the recent events around each place have triggered. It is high in a swarm."""

import numpy as np

from telluria.models.arrays import Bools, Floats
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import pair_rates
from telluria.models.seismicity.etas.kernels import classes_of

LOCAL_EVENTS = 8.0  # the factor's prior, a gamma law around one, counts as this many events
LOCAL_DAYS = 3.0  # an event of this age counts half
NODE_DEGREES = 0.3  # the spacing of the lattice on which the evidence is summed
_TOLERANCE = 0.1


class LocalFactor:
    """The factor of each of the `recent` events, and the rate that they cause at the `targets`.

    The ruptures of the events marked `is_shock` are left out. `reliance` is how far the catalogue can be
    relied on to hold each event's offspring, from 0 to 1.
    """

    def __init__(
        self,
        model: ForecastModel,
        recent: Catalog,
        targets: Catalog,
        is_shock: Bools,
        reliance: Floats,
        now_days: float,
    ) -> None:
        parameters, mc = model.etas, model.magnitudes.mc
        found = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]
        for pairs, (near, *wide) in pair_rates(parameters, mc, recent, targets, _TOLERANCE):
            found.append((pairs.source, pairs.target, near + sum(wide) * ~is_shock[pairs.source]))
        self._source, self._target, self._rate = map(np.concatenate, zip(*found, strict=True))
        self._target_count = len(targets)

        row, up = np.divmod(recent.latitude / NODE_DEGREES, 1)
        column, along = np.divmod(model.grid.box.unwrap(recent.longitude) / NODE_DEGREES, 1)
        corners = (row * 10_000 + column).astype(np.int64) + np.array([[0], [1], [10_000], [10_001]])
        self._nodes = np.unique(corners, return_inverse=True)[1].reshape(corners.shape)
        self._shares = np.array([(1 - up) * (1 - along), (1 - up) * along, up * (1 - along), up * along])

        classes, ages = classes_of(recent.magnitude, mc), now_days - recent.days
        own = np.where(is_shock, parameters.parts(classes)[0][0], parameters.productivity(classes))
        self._weight = reliance / (1 + ages / LOCAL_DAYS)
        self._due = self._around(
            own * parameters.depth_factor(recent.depth_km) * parameters.omori.share_within(ages)
        )
        self.factor: Floats = np.ones(len(recent))

    def _around(self, values: Floats) -> Floats:
        """The weighted sum of `values` around each event. It is bilinear, so that the factor has no steps."""
        sums = np.bincount(self._nodes.ravel(), (self._shares * self._weight * values).ravel())
        return (sums[self._nodes] * self._shares).sum(axis=0)

    def update(self, other_rates: Floats, stands_for: Floats) -> Floats:
        """Refit the factor, given the targets' rates from other causes and how many events each stands for.

        Returns the rate that the events caused at each target, before the refit.
        """
        by_pair = self._rate * self.factor[self._source]
        rates = np.bincount(self._target, by_pair, self._target_count).astype(np.float64)
        credit = by_pair * (stands_for / (other_rates + rates))[self._target]
        came = self._around(np.bincount(self._source, credit, len(self.factor)).astype(np.float64))
        self.factor = (LOCAL_EVENTS + came) / (LOCAL_EVENTS + self._due)
        return rates
