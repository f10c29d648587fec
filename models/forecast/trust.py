"""Each station's running likelihood ratio against plain ETAS, from shadow forecasts made before the fact.

With phi the background's share of the ETAS rate at an event, a gain g earns

    sum over events of ln(1 + phi (g - 1))  -  integral of (g - 1) x background

The rate is the one at the event's own time, so a burst of aftershocks (phi near 0) earns nothing. If ETAS is
right the ratio is a martingale, and the chance that it ever passes 20 N is at most 5% over N stations.

Once a station is trusted, plain ETAS is known to be wrong around it, and a neighbour whose states happened to
line up with its own would earn trust too. So from then on the background holds the trusted stations' gain,
or for one of those, the gain of the ones with a better record.
"""

import math
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.forecast.gain import RATIOS, RINGS, combined, excess, in_rings

ODDS_PER_STATION = 20
EVIDENCE_SHAPE = (3, RINGS, len(RATIOS))  # log-likelihood, recent events found, and those due
_LEVEL_MEMORY_DAYS = 120.0
_LEVEL_PRIOR_EVENTS = 5.0


def log_threshold(stations: int) -> float:
    """The log likelihood ratio that earns trust in a network of this many stations."""
    return math.log(ODDS_PER_STATION * max(stations, 1))


@dataclass(frozen=True, eq=False)
class Shadows:
    """One shadow forecast for each station. A station with nothing to say has `state` equal to `usual`."""

    state: Floats
    usual: Floats
    gains: Floats  # by ring
    leaders: Ints  # the stations that were trusted then, the best first


@dataclass(frozen=True, eq=False)
class ShadowPeriod:
    """What ETAS expected while shadow forecasts ran, and the events that came."""

    days: float
    background: Floats  # events a day in each cell
    cells: Ints
    phi: Floats


@dataclass(frozen=True, eq=False)
class Records:
    """The stations' records as arrays, with the stations first."""

    log_ratio: Floats
    evidence: Floats  # of each station's hypotheses, from which its gain is learned
    events: Floats  # background events within the widest ring

    @classmethod
    def blank(cls, stations: int) -> "Records":
        """The records of stations that have not been scored yet."""
        return cls(np.zeros(stations), np.zeros((stations, *EVIDENCE_SHAPE)), np.zeros(stations))

    def after(self, shadows: Shadows, rings: Array, period: ShadowPeriod) -> "Records":
        """The records once these shadow forecasts have run for a period. `rings` is from `rings_of`."""
        known = np.ones(rings.shape if len(shadows.leaders) else (1, rings.shape[1]))
        for rank in range(1, len(shadows.leaders) + 1):
            ahead = shadows.leaders[:rank]
            known[~np.isin(np.arange(len(rings)), ahead)] = combined(rings[ahead], shadows.gains[ahead])
        background, at_events = known * (period.background * period.days), known[:, period.cells]
        expected = np.column_stack([np.vecdot(rings == ring, background) for ring in range(RINGS)])
        phi = at_events * period.phi / (1 + (at_events - 1) * period.phi)
        ring = rings[:, period.cells]
        earned = np.log1p(phi * (in_rings(shadows.gains, ring) - 1)).sum(axis=1)
        within = ring[:, None, :] <= np.arange(RINGS)[:, None]
        return Records(
            self.log_ratio + earned - ((shadows.gains - 1) * expected).sum(axis=1),
            self._learned(shadows, np.cumsum(expected, axis=1), within * phi[:, None], period.days),
            self.events + within[:, -1] @ period.phi,
        )

    def _learned(self, shadows: Shadows, expected: Floats, phi: Floats, days: float) -> Floats:
        """`expected` and `phi` are by station and radius, with phi zero for the events beyond it.

        A real background drifts by tens of percent, and any slow series would get the credit for that. So
        each hypothesis, "no effect" too, follows the local level: recent events found over those due.
        """
        log_likelihood, found, due = np.moveaxis(self.evidence, 1, 0)
        gain = 1 + excess(shadows.state, shadows.usual)[:, None]
        factor = gain * (found + _LEVEL_PRIOR_EVENTS) / (due + _LEVEL_PRIOR_EVENTS)
        rates = 1 + phi[:, :, None] * (factor[..., None] - 1)
        kept = math.exp(-days / _LEVEL_MEMORY_DAYS)
        planes = [
            log_likelihood + np.log(rates).sum(axis=3) - (factor - 1) * expected[..., None],
            kept * (found + factor * (phi[:, :, None] / rates).sum(axis=3)),
            kept * (due + gain * expected[..., None]),
        ]
        return np.stack(planes, axis=1)
