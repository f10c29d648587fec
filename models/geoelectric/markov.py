"""The two-state hidden Markov model over symbols (Wen et al., sections 2.3 and 2.5).

A missing symbol (-1) gets the transition step alone. With two states, one number is a distribution:
every probability here is that of state 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Bools, Floats, Ints

EMISSION_FLOOR = 1e-4  # so that one odd window cannot outweigh a regime of months
_TINY = 1e-9
_STEPS_PER_LOG = 32  # _TINY to this power is still a normal float


@dataclass(frozen=True, eq=False)
class Chains:
    """Several models side by side. The last axis counts them."""

    start: Floats  # (models,): P(state 1) in the first window
    leave: Floats  # (2, models): the chance of leaving each state in one step
    emissions: Floats  # (2, symbols, models)

    def __getitem__(self, which: Array | list[int]) -> "Chains":
        return Chains(
            *(np.ascontiguousarray(a[..., which]) for a in (self.start, self.leave, self.emissions))
        )


@dataclass(frozen=True, eq=False)
class ChainFit:
    """The chains after Baum-Welch."""

    chains: Chains
    log_likelihood: Floats  # (models,), before the last update
    converged: Bools
    occupancy: Floats  # (2, models): the expected number of measured windows in each state


@njit(cache=True, nogil=True, error_model="numpy")
def forward(symbols: Ints, leave: Floats, emissions: Floats, previous: float) -> Floats:
    """The filter p(t) = P(state 1 at t | symbols up to t), going on from p(-1) = `previous`.

    q = a01 + (1 - a01 - a10) p(t-1);  p(t) = q b1 / (q b1 + (1 - q) b0)
    """
    filtered = np.empty(len(symbols))
    p, memory = previous, 1 - leave[0] - leave[1]
    for t, symbol in enumerate(symbols):
        p = leave[0] + memory * p
        if symbol >= 0:
            joint = p * emissions[1, symbol]
            p = joint / (joint + (1 - p) * emissions[0, symbol])
        filtered[t] = p
    return filtered


@njit(cache=True, nogil=True, error_model="numpy")
def backward(filtered: Floats, leave: Floats) -> Floats:
    """The smoother g(t) = P(state 1 at t | all symbols), from the filter's output.

    g(t) = p(t) [a11 g(t+1) / q + a10 (1 - g(t+1)) / (1 - q)], with q as in `forward`
    """
    smoothed = filtered.copy()
    for t in range(len(filtered) - 2, -1, -1):
        p = filtered[t]
        q = leave[0] + (1 - leave[0] - leave[1]) * p
        stays, falls = p * (1 - leave[1]) / q, p * leave[1] / (1 - q)
        smoothed[t] = falls + (stays - falls) * smoothed[t + 1]
    return np.minimum(np.maximum(smoothed, 0.0), 1.0)


def baum_welch(
    symbols: Ints, chains: Chains, iterations: int, tolerance: float, floor: float = EMISSION_FLOOR
) -> ChainFit:
    """Improve every chain until none gains `tolerance` in log-likelihood, or `iterations` run out."""
    wanted, alphabet = len(chains.start), chains.emissions.shape[1]
    lanes = np.arange(wanted if wanted == 1 else -(-wanted // 8) * 8) % wanted  # whole vector registers
    chains = chains[lanes]
    codes = np.where(symbols < 0, alphabet, symbols).astype(np.uint32)
    totals = np.bincount(codes, minlength=alphabet + 1)[:alphabet, None]
    filtered = np.empty((len(codes), len(lanes)))
    table = np.ones((2, alphabet + 1, len(lanes)))
    score, converged = np.full(len(lanes), -np.inf), np.zeros(len(lanes), np.bool_)
    for _ in range(iterations):
        table[:, :alphabet] = chains.emissions
        before, score = score, _filter_lanes(codes, chains.start, chains.leave, table, filtered)
        first, rises, seen = _count_lanes(codes, chains.leave, filtered, alphabet + 1)
        last = filtered[-1]
        time_in_1 = seen.sum(axis=0) - last
        time_in = np.array([len(codes) - 1 - time_in_1, time_in_1])
        leave = np.array([rises, rises + first - last]) / np.maximum(time_in, _TINY)
        counts = np.maximum([totals - seen[:alphabet], seen[:alphabet]], _TINY)
        emissions = _normalised(np.maximum(_normalised(counts), max(floor, _TINY)))
        chains = Chains(first.clip(0, 1), leave.clip(_TINY, 1 - _TINY), emissions)
        converged = np.abs(score - before) < tolerance
        if converged.all():
            break
    return ChainFit(
        chains[np.arange(wanted)], score[:wanted], converged[:wanted], counts.sum(axis=1)[:, :wanted]
    )


def _normalised(weights: Floats) -> Floats:
    return weights / weights.sum(axis=1, keepdims=True)


@njit(cache=True, nogil=True, error_model="numpy")
def _filter_lanes(codes: Array, start: Floats, leave: Floats, table: Floats, filtered: Floats) -> Floats:
    """`forward` for all models at once, into `filtered`. Returns their log-likelihoods."""
    lanes = len(start)
    rise, memory, predicted = leave[0].copy(), 1 - leave[0] - leave[1], start.copy()
    score, product = np.zeros(lanes), np.ones(lanes)
    for t in range(len(codes)):
        code = codes[t]
        for m in range(lanes):
            q = predicted[m]
            joint = q * table[1, code, m]
            evidence = joint + (1 - q) * table[0, code, m]
            p = joint / evidence
            filtered[t, m] = p
            predicted[m] = rise[m] + memory[m] * p
            product[m] *= evidence
        if t % _STEPS_PER_LOG == 0 or t == len(codes) - 1:
            for m in range(lanes):
                score[m] += math.log(product[m])
                product[m] = 1.0
    return score


@njit(cache=True, nogil=True, error_model="numpy")
def _count_lanes(codes: Array, leave: Floats, filtered: Floats, size: int) -> tuple[Floats, Floats, Floats]:
    """`backward` for all models at once.

    Returns g(0), the expected number of steps from state 0 to 1, and each code's expected count in state 1.
    """
    lanes = filtered.shape[1]
    rise, fall = leave[0].copy(), leave[1].copy()
    smoothed, rises, seen = filtered[-1].copy(), np.zeros(lanes), np.zeros((size, lanes))
    for step in range(1, len(codes)):
        t = np.uint64(len(codes) - 1 - step)
        code = codes[len(codes) - step]
        for m in range(lanes):
            p, g = filtered[t, m], smoothed[m]
            q = rise[m] + (1 - rise[m] - fall[m]) * p
            inverse = 1 / (q * (1 - q))
            rose, falls = (1 - p) * rise[m] * (1 - q) * inverse, p * fall[m] * q * inverse
            seen[code, m] += g
            rises[m] += rose * g
            smoothed[m] = falls + (1 - rose - falls) * g
    for m in range(lanes):
        seen[codes[0], m] += smoothed[m]
    return smoothed, rises, seen
