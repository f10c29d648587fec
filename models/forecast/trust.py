"""Each station's running likelihood ratio against plain ETAS, from shadow forecasts made before the fact.

With phi the background's share of the ETAS rate at an event, a gain g earns

    sum over events of ln(1 + phi (g - 1))  -  integral of (g - 1) x background

The rate is the one at the event's own time, so a burst of aftershocks (phi near 0) earns nothing. If ETAS is
right the ratio is a martingale, and the chance that it ever passes 20 N is at most 5% over N stations.
"""

import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Array, Bools, Floats, Ints
from models.forecast.gain import RATIOS, RINGS, excess

ODDS_PER_STATION = 20


def log_threshold(stations: int) -> float:
    return math.log(ODDS_PER_STATION * max(stations, 1))


@dataclass(frozen=True, eq=False)
class Shadows:
    """One shadow forecast for each station. A station with nothing to say has `state` equal to `usual`."""

    state: Floats
    usual: Floats
    gains: Floats  # by ring


@dataclass(frozen=True, eq=False)
class Records:
    log_ratio: Floats
    evidence: Floats  # station, radius, ratio
    events: Floats  # background events within the widest ring

    @classmethod
    def blank(cls, stations: int) -> "Records":
        return cls(np.zeros(stations), np.zeros((stations, RINGS, len(RATIOS))), np.zeros(stations))

    def trusted(self, network_size: int) -> Bools:
        return self.log_ratio > log_threshold(network_size)

    def after(self, shadows: Shadows, rings: Array, expected: Floats, cells: Ints, phi: Floats) -> "Records":
        """Score a period. `expected` is its background count by station and ring; events are in `cells`."""
        log_ratio = self.log_ratio - ((shadows.gains - 1) * expected).sum(axis=1)
        shifts = excess(shadows.state, shadows.usual)
        evidence = self.evidence - np.cumsum(expected, axis=1)[:, :, None] * shifts[:, None]
        ring = rings[:, cells]
        gains = np.take_along_axis(np.pad(shadows.gains, ((0, 0), (0, 1)), constant_values=1), ring, axis=1)
        log_ratio += np.log1p(phi * (gains - 1)).sum(axis=1)
        within = (ring[:, None, :] <= np.arange(RINGS)[:, None]).astype(np.float64)
        evidence += within @ np.log1p(phi[:, None] * shifts[:, None])
        return Records(log_ratio, evidence, self.events + within[:, -1] @ phi)


def background_by_ring(background: Floats, rings: Array) -> Floats:
    return np.stack([(rings == ring) @ background for ring in range(RINGS)], axis=1)
