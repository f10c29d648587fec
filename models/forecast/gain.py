"""The geoelectric gain: rate = g x background + triggering.

A hypothesis says that within some radius of a station the background is `ratio` times higher in state 1.
With p the probability of state 1, and u its usual value, that is a gain which averages one over time:

    g = (1 + (ratio - 1) p) / (1 + (ratio - 1) u)

A station's gain is the mean over the hypotheses, weighted by their evidence so far. Nearly all the prior
weight is on "no effect", the ratio one, which shrinks the gain towards one. Arrays lead with the stations.
"""

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Array, Floats
from telluria.models.geography import Grid, distance_km

RADII_KM = np.array([25.0, 50.0, 100.0])
RATIOS = np.exp(0.4 * np.array([0, -4, -3, -2, -1, 1, 2, 3, 4]))
RINGS = len(RADII_KM)
PRIOR_ODDS = 1e-3  # that a station has any effect
_MEMORY_DAYS = 730.0
_PRIOR_DAYS = 90.0


def rings_of(grid: Grid, latitude: ArrayLike, longitude: ArrayLike) -> Array:
    """For each station and cell, the first of RADII_KM that reaches the cell's centre, or RINGS if none."""
    apart_km = distance_km(np.reshape(latitude, (-1, 1)), np.reshape(longitude, (-1, 1)), *grid.centres())
    return np.searchsorted(RADII_KM, apart_km).astype(np.int8)


def carried(state: ArrayLike, long_run: ArrayLike, relax_days: ArrayLike, days: float) -> Floats:
    """The mean probability of state 1 over the coming days, as the chain relaxes to its long-run share.

    >>> round(float(carried(1.0, 0.5, 30.0, 30.0)), 3)
    0.816
    """
    spans = np.divide(days, relax_days)
    return np.add(long_run, np.subtract(state, long_run) * -np.expm1(-spans) / spans)


def next_usual(usual: float, age_days: float, state: float, days: float) -> float:
    """The running mean of a station's state, after `days` more in `state`. It forgets over two years."""
    memory_days = min(age_days + _PRIOR_DAYS + days, _MEMORY_DAYS)
    return usual + (state - usual) * min(days / memory_days, 1)


def excess(state: Floats, usual: Floats) -> Floats:
    """g - 1 under each of RATIOS."""
    return (RATIOS - 1) * (state - usual)[:, None] / (1 + (RATIOS - 1) * usual[:, None])


def ring_gains(evidence: Floats, state: Floats, usual: Floats) -> Floats:
    """Each station's gain in each ring. `evidence` is the log-likelihood by radius and ratio."""
    log_odds = evidence[:, :, 1:] - evidence[:, :, :1] + np.log(PRIOR_ODDS / RINGS / (len(RATIOS) - 1))
    top = np.maximum(log_odds.max(axis=(1, 2), keepdims=True), 0)
    weights = np.exp(log_odds - top)
    weights /= weights.sum(axis=(1, 2), keepdims=True) + np.exp(-top)
    by_radius = (weights * excess(state, usual)[:, None, 1:]).sum(axis=2)
    return 1 + np.cumsum(by_radius[:, ::-1], axis=1)[:, ::-1]


def in_rings(gains: Floats, rings: Array) -> Floats:
    """Each station's gain at places in the given rings."""
    return np.hstack([gains, np.ones((len(gains), 1))])[np.arange(len(gains))[:, None], rings]


def combined(rings: Array, gains: Floats) -> Floats:
    """The gain in each cell.

    Stations that overlap may see the same thing, so they are averaged, each by how far its gain is from one.
    """
    shifts = in_rings(gains, rings) - 1
    return 1 + (shifts * np.abs(shifts)).sum(axis=0) / np.maximum(np.abs(shifts).sum(axis=0), 1e-12)
