"""The shapes of large shocks' aftershock zones: ellipses that start round, and follow the aftershocks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.zones import Capsule, moved, strike_of
from telluria.models.seismicity.etas.kernels import RUPTURE_Q

CENTRE_EVENTS = 2.0  # the epicentre counts as this many aftershocks in placing the ellipse
SHAPE_EVENTS = 3.0  # and the round kernel as this many in shaping it
PATTERN_POINTS = 64
_LINE_EVENTS = 1.5  # with this many aftershocks, a rupture's line is half known


def _pattern() -> Floats:
    """Equally likely points of the round kernel with a spread of one, laid out as a sunflower's seeds are."""
    order = np.arange(PATTERN_POINTS)
    radius = np.sqrt((1 - (order + 0.5) / PATTERN_POINTS) ** (1 / (1 - RUPTURE_Q)) - 1)
    angle = order * np.pi * (3 - np.sqrt(5))
    return radius * np.array([np.cos(angle), np.sin(angle)])


_PATTERN = _pattern()
# The spread of the patch at each point, over the ellipse's. The outer points are sparse, so theirs are wide.
PATTERN_SPREADS = 0.04 * (1 + (_PATTERN**2).sum(axis=0)) ** 1.5


@dataclass(frozen=True, eq=False)
class Ellipses:
    """One for each shock: f(x) = (q - 1) / (pi sqrt|S|) (1 + (x - centre)' S^-1 (x - centre))^-q.

    Places are in km north and east of the shock's epicentre. Arrays of them run by shock, axis and place.
    """

    round_km2: Floats  # the spread before any aftershock is seen
    centre_km: Floats
    spread_km2: Floats  # S

    @classmethod
    def round(cls, spread_km2: Floats) -> "Ellipses":
        """Circles around the epicentres."""
        return cls(spread_km2, np.zeros((len(spread_km2), 2, 1)), spread_km2[:, None, None] * np.eye(2))

    @cached_property
    def size_km2(self) -> Floats:
        """The spread of a circle with the same area."""
        return np.sqrt(np.linalg.det(self.spread_km2))

    def remoteness(self, places_km: Floats) -> Floats:
        """The bracket of f at each place."""
        north, east = (places_km - self.centre_km).swapaxes(0, 1)
        scaled = self.spread_km2 / self.size_km2[:, None, None] ** 2  # the inverse of S has the same entries
        up, both, _, along = scaled.reshape(-1, 4, 1).swapaxes(0, 1)
        return 1 + north * (along * north - 2 * both * east) + up * east * east

    def density(self, remoteness: Floats) -> Floats:
        """f, per km²."""
        return (RUPTURE_Q - 1) / (np.pi * self.size_km2[:, None]) * remoteness**-RUPTURE_Q

    def refitted(self, places_km: Floats, remoteness: Floats, weights: Floats) -> "Ellipses":
        """One step of expectation-maximisation towards weighted aftershocks. Far ones count less."""
        pull = (weights * RUPTURE_Q / (RUPTURE_Q - 1) / remoteness)[:, None]
        centre_km = (pull * places_km).sum(axis=2, keepdims=True) / (
            pull.sum(axis=2, keepdims=True) + CENTRE_EVENTS
        )
        apart = places_km - centre_km
        scatter = 2 * (RUPTURE_Q - 1) * (pull * apart) @ apart.transpose(0, 2, 1)
        scatter += SHAPE_EVENTS * self.round_km2[:, None, None] * np.eye(2)
        spread_km2 = scatter / (weights.sum(axis=1) + SHAPE_EVENTS)[:, None, None]
        return replace(self, centre_km=centre_km, spread_km2=spread_km2)

    def pattern_km(self) -> Floats:
        """PATTERN_POINTS equally likely places for each ellipse."""
        return self.centre_km + np.linalg.cholesky(self.spread_km2) @ _PATTERN


def rupture_line(
    latitude: float, longitude: float, length_km: float, places_km: Floats, weights: Floats
) -> Capsule:
    """The line that weighted aftershocks outline, with a radius that holds the epicentre and most of them.

    `places_km` are north and east of the epicentre. With few aftershocks, the line shrinks to the epicentre
    and the radius grows to `length_km`, the typical length, since the rupture may have run any way.
    """
    count = float(weights.sum())
    if count < 1:
        return Capsule(latitude, longitude, length_km)
    known = count / (count + _LINE_EVENTS)
    mean_km = places_km @ weights / count
    apart = places_km - mean_km[:, None]
    damped = weights / (1 + (apart**2).sum(axis=0) / length_km**2) ** 2  # so that stray events do not turn it
    along = np.linalg.eigh((damped * apart) @ apart.T)[1][:, 1]
    first, last = np.quantile(along @ apart, [0.02, 0.98], weights=weights, method="inverted_cdf")
    first, last = min(first, -along @ mean_km), max(last, -along @ mean_km)  # it began at the epicentre
    across_km = np.quantile(
        np.abs(along[::-1] * [1, -1] @ apart), 0.95, weights=weights, method="inverted_cdf"
    )
    north, east = moved(latitude, longitude, *(known * (mean_km + along * (first + last) / 2)))
    radius_km = known * max(float(across_km), length_km / 10) + (1 - known) * length_km
    line = Capsule(float(north), float(east), radius_km, known * float(last - first), strike_of(*along))
    return replace(line, radius_km=max(radius_km, 1.05 * float(line.distance_km(latitude, longitude))))
