"""Expected descendants: the offspring of events that have yet to happen, or that the catalogue has missed.

V(t) is the number of events in the forecast's window, from 0 to H, due to one unseen event at time t:

    V(t) = [0 <= t < H] + n(t) * integral from t to H of g(s - t) V(s) ds

From time 0 on every event is unseen, and n(t) is the branching ratio. Before it, n(t) is the part of the
ratio that comes from magnitudes which the catalogue was missing at t. So silence from a thin or stale
catalogue is not taken for quiet.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.seismicity.etas.kernels import (
    DELAYS,
    LADDER_KM2,
    Parameters,
    class_shares,
    mean_offspring,
)
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US

GROWTH_FOLDS = 3.0  # growing activity is followed until it is e to this power times higher
LONGEST_GROWTH_DAYS = 365.0
SETTLED_RATIO = 0.9  # the branching ratio after that
LOG_AGES = np.linspace(np.log(1e-6), np.log(1e6), 256)
_PAST = np.concatenate([np.geomspace(1e-6, 0.05, 24), np.linspace(0.1, 0.95, 18)])
_FUTURE = np.concatenate([[0], np.geomspace(1e-4, 0.5, 20), 1 - np.geomspace(0.4, 1e-3, 12), [1]])

Missing = tuple[tuple[float, float], ...]
"""(age in days, magnitude), oldest first: from that age on, the catalogue misses smaller events."""


def missing_at(gaps: Sequence[tuple[int, float]], time_us: int) -> Missing:
    """The gaps in a catalogue, as they look from `time_us`."""
    return tuple(((time_us - since_us) / DAY_US, least) for since_us, least in gaps if since_us < time_us)


@dataclass(frozen=True, eq=False)
class Cascade:
    """What one horizon can expect from past events, and from the background."""

    by_age: Floats  # direct offspring and later descendants in the window, per unit of productivity
    fresh_days: float  # times the background's rate: the window's background events and their descendants
    missed_days: float  # the same for background events that the catalogue has missed


def descendants(cascades: Sequence[Cascade], ages_days: Floats) -> Floats:
    """For each cascade, the two rows of its `by_age` for events of the given ages."""
    position = (np.log(ages_days) - LOG_AGES[0]) / (LOG_AGES[1] - LOG_AGES[0])
    position = np.clip(position, 0, len(LOG_AGES) - 1.000001)
    node, tables = position.astype(np.int64), np.array([one.by_age for one in cascades])
    found = np.diff(tables).take(node, axis=-1)
    found *= position - node
    found += tables.take(node, axis=-1)
    return found


@lru_cache(maxsize=16)
def growth_limit(parameters: Parameters, law: GutenbergRichter) -> tuple[float, float]:
    """For how many days a branching ratio holds, and the factor on it after that.

    A ratio above one makes activity grow exponentially, which cannot go on for long.
    """
    ratio = mean_offspring(parameters, class_shares(law))
    if ratio < 1:
        return 1e9, 1.0
    folding_days = np.geomspace(1e-3, LONGEST_GROWTH_DAYS / GROWTH_FOLDS, 100)
    renewal = ratio * np.exp(-DELAYS[1:] / folding_days[:, None]) @ np.diff(parameters.omori.table)
    return GROWTH_FOLDS * float(np.interp(1, renewal, folding_days)), SETTLED_RATIO / ratio


@lru_cache(maxsize=256)
def cascade(
    parameters: Parameters, law: GutenbergRichter, horizon_days: float, missing: Missing = ()
) -> Cascade:
    """Solve for V, in bins of time."""
    past = [-age for age, _ in missing]
    if missing:
        past += list(past[0] * _PAST)
    growth_days, damping = growth_limit(parameters, law)
    growing = np.linspace(0, min(growth_days, horizon_days), 200 if damping < 1 else 0)
    edges = np.unique(np.concatenate([past, horizon_days * _FUTURE, growing]))
    middles, widths = (edges[:-1] + edges[1:]) / 2, np.diff(edges)
    future = middles > 0
    unseen = np.full(len(middles), mean_offspring(parameters, class_shares(law)))
    for age, magnitude in missing:
        unseen[(middles > -age) & ~future] = mean_offspring(parameters, class_shares(law, below=magnitude))
    unseen[~future | (middles > growth_days)] *= damping

    def landing(times: Floats) -> Floats:
        """The share of each time's offspring that falls in each bin."""
        return np.diff(parameters.omori.share_within(edges - times[:, None]), axis=1)

    worth = np.linalg.solve(np.eye(len(middles)) - unseen[:, None] * landing(middles), future.astype(float))
    by_age = np.stack([future, worth - future]) @ landing(-np.exp(LOG_AGES)).T
    return Cascade(by_age, float(widths[future] @ worth[future]), float(widths[~future] @ worth[~future]))


def later_steps(parameters: Parameters, law: GutenbergRichter, horizon_days: float) -> Floats:
    """How much further later descendants spread than direct offspring, as a matrix from rung to rung.

    They take one or more steps from the mean kernel, and Gaussian steps add their variances.
    """
    # The chance of another step.
    further = 1 - horizon_days / cascade(parameters, law, horizon_days).fresh_days
    shares, rungs = class_shares(law), np.arange(len(LADDER_KM2))
    mean = shares @ parameters.offspring(len(shares)) / mean_offspring(parameters, shares)
    summed = np.interp(LADDER_KM2[:, None] + LADDER_KM2, LADDER_KM2, rungs)
    step = np.einsum("l,klr->kr", mean, np.maximum(1 - np.abs(summed[:, :, None] - rungs), 0))
    return (1 - further) * step @ np.linalg.inv(np.eye(len(rungs)) - further * step)
