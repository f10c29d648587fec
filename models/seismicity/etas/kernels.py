"""The parameters, and the laws by which one earthquake triggers others.

    rate(t, x) = mu u(x) + sum over earlier events of k(m) g(t - t_i) f(|x - x_i|; m)
    k(m) = A exp(alpha m)
    g(t) is proportional to (1 + t/c)^-p exp(-t/tau)
    f(r; m) = (q - 1) / (pi s) (1 + r²/s)^-q, with s = D exp(gamma m)

Here m is the trigger's magnitude above mc, rounded to 0.1, and u, g and f each integrate to one.

A forecast's model adds a second part to k f, for the aftershocks that cover the trigger's rupture. Both their
number, B 10^m, and their spread, s + R 10^m, grow as the rupture's area. And deep events trigger less.

To integrate f over boxes and cells, it is written as a mixture of Gaussians. Their variances form a fixed
"ladder", in which each "rung" is three times the one before.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats, Ints
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

CLASS_WIDTH = 0.1
SYMBOLS = ("mu", "A", "alpha", "c", "p", "tau", "D", "q", "gamma")  # of the plain model
RUPTURE_Q = 2.5
_DEEPEST_SHARE = 0.01
LOG_DELAYS = np.linspace(math.log(1e-8), math.log(1e6), 2048)
DELAYS = np.exp(LOG_DELAYS)
_LADDER_STEP = math.log(3)
LADDER_KM2 = 1e-5 * np.exp(_LADDER_STEP * np.arange(27))  # the variances of a ladder of Gaussians


@dataclass(frozen=True)
class Parameters:
    """The symbols of the equations above, in days and km²."""

    mu: float  # background events a day in the box
    A: float
    alpha: float
    c: float
    p: float
    tau: float  # infinite for the plain Omori-Utsu law, which needs p > 1
    D: float
    q: float
    gamma: float
    B: float = 0.0
    R: float = 0.0
    halving_km: float | None = None  # an event at this depth triggers half as many as a shallow one

    def parts(self, classes: Ints) -> list[tuple[Floats, Floats, float]]:
        """The productivity, the spread in km² and q: of the near part, and of the rupture's, if any."""
        above = CLASS_WIDTH * classes
        near = self.A * np.exp(self.alpha * above), self.D * np.exp(self.gamma * above), self.q
        return [near, (self.B * 10**above, near[1] + self.R * 10**above, RUPTURE_Q)] if self.B else [near]

    def productivity(self, classes: Ints) -> Floats:
        """The mean number of direct offspring of a shallow event of each class."""
        above = CLASS_WIDTH * classes
        return self.A * np.exp(self.alpha * above) + self.B * 10**above

    def offspring(self, count: int) -> Floats:
        """The same for the first `count` classes, by class and by rung of the ladder."""
        parts = self.parts(np.arange(count))
        return np.sum([k[:, None] * ladder_weights(spread_km2, q) for k, spread_km2, q in parts], axis=0)

    def depth_factor(self, depth_km: Floats) -> Floats:
        """The productivity at each depth over that at the surface. An unknown depth counts as shallow."""
        if self.halving_km is None:
            return np.ones(np.shape(depth_km))
        relative = np.fmax(depth_km, 0) / self.halving_km
        return _DEEPEST_SHARE + (1 - _DEEPEST_SHARE) / (1 + relative * relative * relative)

    @cached_property
    def omori(self) -> "Omori":
        """The law of delays."""
        return Omori(self.c, self.p, self.tau)


class Omori:
    """The law of the delay from trigger to offspring, with its distribution function tabled on DELAYS."""

    def __init__(self, c: float, p: float, tau: float) -> None:
        self._c, self._p, self._tau = c, p, tau
        per_log_day = np.exp(self._shape(DELAYS) + LOG_DELAYS)
        steps = (per_log_day[1:] + per_log_day[:-1]) / 2 * np.diff(LOG_DELAYS)
        running = np.concatenate([[0], np.cumsum(steps)])
        beyond = c / (p - 1) * (1 + DELAYS[-1] / c) ** (1 - p) if math.isinf(tau) else 0.0
        self._total = running[-1] + beyond
        self.table = running / self._total

    def _shape(self, days: Floats) -> Floats:
        return -self._p * np.log1p(days / self._c) - days / self._tau

    def log_density(self, days: Floats) -> Floats:
        """ln g, per day."""
        return self._shape(days) - math.log(self._total)

    def share_within(self, days: ArrayLike) -> Floats:
        """The share of offspring that come within `days`.

        >>> round(float(Omori(1.0, 2.0, math.inf).share_within(1.0)), 4)
        0.5
        """
        node, part = delay_nodes(days)
        return self.table[node] * (1 - part) + self.table[node + 1] * part

    def delay_of(self, share: Floats) -> Floats:
        """The inverse of `share_within`."""
        return np.exp(np.interp(share, self.table, LOG_DELAYS))


def delay_nodes(days: ArrayLike) -> tuple[Ints, Floats]:
    """The node of DELAYS below each delay, and how far the delay lies towards the next."""
    position = (np.log(np.maximum(days, DELAYS[0])) - LOG_DELAYS[0]) / (LOG_DELAYS[1] - LOG_DELAYS[0])
    position = np.minimum(position, len(DELAYS) - 1.000001)
    node = position.astype(np.int64)
    return node, position - node


def log_space_density(distance_km2: Floats, spread_km2: Floats, q: float) -> Floats:
    """ln f, per km²."""
    return np.log((q - 1) / (math.pi * spread_km2)) - q * np.log1p(distance_km2 / spread_km2)


def ladder_weights(spread_km2: Floats, q: float) -> Floats:
    """f as a mixture of the ladder's Gaussians, one row for each spread.

    f is exactly a Gaussian whose variance is s / (2 v), with v drawn from Gamma(q - 1). The weights are the
    trapezoid rule in ln v. Gaussians separate by axis, so their integrals over boxes and cells are products.
    """
    half = np.minimum(spread_km2, 10 * LADDER_KM2[-1])[:, None] / 2  # v times the variance
    weights = np.exp(-half / LADDER_KM2)
    weights *= _LADDER_STEP / math.gamma(q - 1) * half ** (q - 1)
    weights *= LADDER_KM2 ** (1 - q)
    wider = weights[:, -1] / math.expm1((q - 1) * _LADDER_STEP)
    weights[:, 0] += np.where(
        half[:, 0] < 30 * LADDER_KM2[0], np.maximum(1 - wider - weights.sum(axis=1), 0), 0
    )
    weights /= (weights.sum(axis=1) + wider)[:, None]
    return weights


def classes_of(magnitudes: Floats, mc: float) -> Ints:
    """Each magnitude above `mc`, in steps of CLASS_WIDTH."""
    return np.floor((magnitudes - mc) / CLASS_WIDTH + 0.500001).astype(np.int64)


def class_shares(law: GutenbergRichter, below: float = math.inf) -> Floats:
    """The share of all events that triggers as each class, and is smaller than `below`."""
    top = law.maximum if law.trigger_limit is None else law.trigger_limit
    edges = np.maximum(CLASS_WIDTH * (np.arange(int(classes_of(np.array(top), law.mc)) + 2) - 0.5), 0)
    if law.bin_width:
        edges = law.bin_width * np.ceil(edges / law.bin_width - 1e-6)
    edges[-1] = law.maximum - law.mc
    return -np.diff(law.share_above(np.minimum(law.mc + edges, max(below, law.mc))))


def mean_offspring(parameters: Parameters, shares: Floats) -> float:
    """The branching ratio, given the share of events in each class."""
    return float(shares @ parameters.productivity(np.arange(len(shares))))
