"""The weighted ECDF test on pairs of trigger and offspring.

Each pair is a point (u, v) of the unit square, weighted by its triggering probability: u and v are the two
magnitudes' values in ECDFs that carry the same weights. Under independence the square is even, and v - u is
triangular. An event's triggering probabilities do not depend on its own magnitude, so the null comes from
shuffling the offspring's magnitudes while every pair keeps its trigger and weight.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from telluria.models.arrays import Floats, Ints

BINS = 20
PERMUTATIONS = 999
_DIAGONALS = (np.arange(BINS)[:, None] - np.arange(BINS) + BINS - 1).ravel()


@dataclass(frozen=True, eq=False)
class IndependenceTest:
    """The result of one test of independence."""

    square: Floats  # the share of the weight in each cell; rows are the offspring's bins
    distance: float  # Kuiper's: the largest excess plus the largest deficit against the triangle's CDF
    p_value: float

    @property
    def correlation(self) -> float:
        """The weighted rank correlation of u and v."""
        centred = np.arange(BINS) - (BINS - 1) / 2
        return float(centred @ self.square @ centred / centred.var())


def differences(square: Floats) -> Floats:
    """The share of the weight at each v - u, from -(BINS - 1) to BINS - 1 bins."""
    return np.bincount(_DIAGONALS, square.ravel()).astype(np.float64, copy=False)


def _distance(square: Floats) -> float:
    return float(np.ptp(differences(square - 1 / BINS**2).cumsum()))


@njit(cache=True)
def _fill(square: Floats, rows: Floats, weights: Floats, order: Ints) -> Floats:
    """Add to `square` each offspring's row of trigger bins, in the bin that it takes in `order`."""
    below = 0.0
    for offspring in order:
        v = min(int((below + weights[offspring] / 2) * BINS), BINS - 1)
        below += weights[offspring]
        for u in range(BINS):
            square[v, u] += rows[offspring, u]
    return square


def _rising(magnitudes: Floats, rng: np.random.Generator) -> Ints:
    """Positions by rising magnitude, with ties in random order."""
    return np.lexsort((rng.random(len(magnitudes)), magnitudes))


def _trigger_bins(magnitudes: Floats, weights: Floats, rng: np.random.Generator) -> Floats:
    """Each event's share in each bin of u. A large shock is one wide step of the ECDF, and spans several."""
    order = _rising(magnitudes, rng)
    top = np.empty(len(order))
    top[order] = weights[order].cumsum()
    width = np.maximum(weights, 1e-12)[:, None]
    below_edge = np.clip((np.linspace(0, 1, BINS + 1) - top[:, None]) / width + 1, 0, 1)
    return np.diff(below_edge, axis=1)


def ecdf_test(
    magnitudes: Floats,
    trigger: Ints,
    offspring: Ints,
    probability: Floats,
    rng: np.random.Generator,
) -> IndependenceTest:
    """Test the pairs for independence. `trigger` and `offspring` are positions in `magnitudes`."""
    count = len(magnitudes)
    pairs = csr_array((probability / probability.sum(), (offspring, trigger)), shape=(count, count))
    triggered = np.flatnonzero(pairs.sum(axis=1))
    rows = (pairs @ _trigger_bins(magnitudes, pairs.sum(axis=0), rng))[triggered]
    weights = rows.sum(axis=1)
    square = _fill(np.zeros((BINS, BINS)), rows, weights, _rising(magnitudes[triggered], rng))
    distance = _distance(square)
    as_far = sum(
        _distance(_fill(np.zeros((BINS, BINS)), rows, weights, rng.permutation(len(rows)))) >= distance
        for _ in range(PERMUTATIONS)
    )
    return IndependenceTest(square, distance, (1 + as_far) / (1 + PERMUTATIONS))
