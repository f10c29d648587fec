"""Expected descendants: the offspring of events that have yet to happen, or that the catalogue has missed.

V(t) is the number of events in the forecast's window, from 0 to H, due to one unseen event at time t:

    V(t) = [0 <= t < H] + n(t) * integral from t to H of g(s - t) V(s) ds

From time 0 on every event is unseen, and n(t) is the branching ratio. Before it, n(t) is the part of the
ratio that comes from magnitudes which the catalogue was missing at t. So silence from a thin or stale
catalogue is not taken for quiet.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.seismicity.etas.kernels import (
    LADDER_KM2,
    Parameters,
    class_shares,
    ladder_weights,
    mean_offspring,
)
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

LOG_AGES = np.linspace(np.log(1e-6), np.log(1e6), 256)
_PAST = np.concatenate([np.geomspace(1e-6, 0.05, 24), np.linspace(0.1, 0.95, 18)])
_FUTURE = np.concatenate([[0], np.geomspace(1e-4, 0.5, 20), 1 - np.geomspace(0.4, 1e-3, 12), [1]])

Missing = tuple[tuple[float, float], ...]
"""(age in days, magnitude), oldest first: from that age on, the catalogue misses smaller events."""


@dataclass(frozen=True, eq=False)
class Cascade:
    by_age: Floats  # direct offspring and later descendants in the window, per unit of productivity
    ladders: Floats  # how each of those two spreads, by the trigger's class; times its productivity
    fresh_days: float  # times the background's rate: the window's background events and their descendants
    missed_days: float  # the same for background events that the catalogue has missed


@lru_cache(maxsize=16)
def cascade(
    parameters: Parameters, law: GutenbergRichter, horizon_days: float, missing: Missing = ()
) -> Cascade:
    past = [-age for age, _ in missing]
    if missing:
        past += list(past[0] * _PAST)
    edges = np.unique(np.concatenate([past, horizon_days * _FUTURE]))
    middles, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    future, shares = middles > 0, class_shares(law)
    ratio = mean_offspring(parameters, shares)
    unseen = np.full(len(middles), ratio)
    for age, magnitude in missing:
        unseen[(middles > -age) & ~future] = mean_offspring(parameters, class_shares(law, below=magnitude))

    def landing(times: Floats) -> Floats:
        """The share of each time's offspring that falls in each bin."""
        return np.diff(parameters.omori.share_within(edges - times[:, None]), axis=1)

    worth = np.linalg.solve(np.eye(len(middles)) - unseen[:, None] * landing(middles), future.astype(float))
    by_age = np.stack([future, worth - future]) @ landing(-np.exp(LOG_AGES)).T
    fresh_days = float(widths[future] @ worth[future])
    ladders = _ladders(parameters, law, round(1 - horizon_days / fresh_days, 4))
    return Cascade(by_age, ladders, fresh_days, float(widths[~future] @ worth[~future]))


@lru_cache(maxsize=16)
def _ladders(parameters: Parameters, law: GutenbergRichter, further: float) -> Floats:
    """A later descendant takes a step from the trigger's kernel, and then one or more from the mean kernel.

    `further` is the chance of each extra step. Gaussian steps add their variances, so a step is a matrix
    from rung to rung.
    """
    shares = class_shares(law)
    classes, rungs = np.arange(len(shares)), np.arange(len(LADDER_KM2))
    productivity = parameters.productivity(classes)
    own = ladder_weights(parameters.spread_km2(classes), parameters.q)
    mean = (shares * productivity) @ own / (shares @ productivity)
    summed = np.interp(LADDER_KM2[:, None] + LADDER_KM2, LADDER_KM2, rungs)
    step = np.einsum("l,klr->kr", mean, np.maximum(1 - np.abs(summed[:, :, None] - rungs), 0))
    steps = (1 - further) * step @ np.linalg.inv(np.eye(len(rungs)) - further * step)
    return productivity[:, None] * np.stack([own, own @ steps])
