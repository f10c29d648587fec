"""The parameters, and the laws by which one earthquake triggers others.

    rate(t, x) = mu u(x) + sum over earlier events of k(m) g(t - t_i) f(|x - x_i|; m)
    k(m) = A exp(alpha m)
    g(t) is proportional to (1 + t/c)^-p exp(-t/tau)
    f(r; m) = (q - 1) / (pi s) (1 + r²/s)^-q, with s = D exp(gamma m)

Here m is the trigger's magnitude above mc, rounded to 0.1, and u, g and f each integrate to one.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats, Ints
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

CLASS_WIDTH = 0.1
LOG_DELAYS = np.linspace(math.log(1e-8), math.log(1e6), 2048)
DELAYS = np.exp(LOG_DELAYS)
_LADDER_STEP = math.log(3)
LADDER_KM2 = 1e-5 * np.exp(_LADDER_STEP * np.arange(27))  # the variances of a ladder of Gaussians


@dataclass(frozen=True)
class Parameters:
    mu: float  # background events a day in the box
    A: float
    alpha: float
    c: float
    p: float
    tau: float  # infinite for the plain Omori-Utsu law, which needs p > 1
    D: float
    q: float
    gamma: float

    def productivity(self, classes: Ints) -> Floats:
        return self.A * np.exp(self.alpha * CLASS_WIDTH * classes)

    def spread_km2(self, classes: Ints) -> Floats:
        return self.D * np.exp(self.gamma * CLASS_WIDTH * classes)

    @cached_property
    def omori(self) -> "Omori":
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
        return self._shape(days) - math.log(self._total)

    def share_within(self, days: ArrayLike) -> Floats:
        """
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
    return np.log((q - 1) / (math.pi * spread_km2)) - q * np.log1p(distance_km2 / spread_km2)


def ladder_weights(spread_km2: Floats, q: float) -> Floats:
    """f as a mixture of the ladder's Gaussians, one row for each spread.

    f is exactly a Gaussian whose variance is s / (2 v), with v drawn from Gamma(q - 1). The weights are the
    trapezoid rule in ln v. Gaussians separate by axis, so their integrals over boxes and cells are products.
    """
    v = spread_km2[:, None] / (2 * LADDER_KM2)
    weights = _LADDER_STEP * np.exp((q - 1) * np.log(v) - v - math.lgamma(q - 1))
    wider = weights[:, -1] / math.expm1((q - 1) * _LADDER_STEP)
    narrower = np.where(v[:, 0] < 30, np.maximum(1 - wider - weights.sum(axis=1), 0), 0)
    weights[:, 0] += narrower
    return weights / (weights.sum(axis=1) + wider)[:, None]


def classes_of(magnitudes: Floats, mc: float) -> Ints:
    return np.floor((magnitudes - mc) / CLASS_WIDTH + 0.500001).astype(np.int64)


def class_shares(law: GutenbergRichter, below: float = math.inf) -> Floats:
    """The share of all events that is in each class, and smaller than `below`."""
    count = int(classes_of(np.array(law.maximum), law.mc)) + 1
    edges = np.maximum(CLASS_WIDTH * (np.arange(count + 1) - 0.5), 0)
    if law.bin_width:
        edges = law.bin_width * np.ceil(edges / law.bin_width - 1e-6)
    return -np.diff(law.share_above(np.minimum(law.mc + edges, max(below, law.mc))))


def mean_offspring(parameters: Parameters, shares: Floats) -> float:
    return float(shares @ parameters.productivity(np.arange(len(shares))))
