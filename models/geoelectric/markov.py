"""The two-state hidden Markov model over symbols (Wen et al., sections 2.3 and 2.5).

A missing symbol (-1) gets the transition step alone. With two states, one number is a distribution:
every probability here is that of state 1.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.geoelectric.lanes import WIDTH, load, spread, store

EMISSION_FLOOR = 1e-4  # so that one odd window cannot outweigh a regime of months
_TINY = 1e-9
_STRETCH = 30  # windows; _TINY to this power, and two more, is still a normal float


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
    smoothed, g = np.empty(len(filtered)), 0.0
    for t in range(len(filtered) - 1, -1, -1):
        p = filtered[t]
        q = leave[0] + (1 - leave[0] - leave[1]) * p
        stays, falls = p * (1 - leave[1]) / q, p * leave[1] / (1 - q)
        g = p if t == len(filtered) - 1 else falls + (stays - falls) * g
        smoothed[t] = min(max(g, 0.0), 1.0)
    return smoothed


def baum_welch(
    symbols: Ints, chains: Chains, iterations: int, tolerance: float, floor: float = EMISSION_FLOOR
) -> ChainFit:
    """Improve every chain until none gains `tolerance` in log-likelihood, or `iterations` run out."""
    wanted, alphabet = len(chains.start), chains.emissions.shape[1]
    lanes = np.arange(-(-wanted // WIDTH) * WIDTH) % wanted
    chains = chains[lanes]
    codes = np.where(symbols < 0, alphabet, symbols)
    totals = np.bincount(codes, minlength=alphabet + 1)[:alphabet, None]
    filtered, scales = np.empty((len(codes), WIDTH)), np.empty((-(-len(codes) // _STRETCH), len(lanes)))
    table = np.ones((2, alphabet + 1, len(lanes)))
    score, converged = np.full(len(lanes), -np.inf), np.zeros(len(lanes), np.bool_)
    for _ in range(iterations):
        table[:, :alphabet] = chains.emissions
        seen, (first, last, rises) = np.zeros(table.shape[1:]), np.empty((3, len(lanes)))
        for lane in range(0, len(lanes), WIDTH):
            _filter_lanes(codes, lane, chains.start, chains.leave, table, filtered, scales)
            _count_lanes(codes, lane, chains.leave, filtered, seen, first, last, rises)
        before, score = score, np.log(scales).sum(axis=0)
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


@njit(cache=True, nogil=True)
def _filter_lanes(
    codes: Ints, lane: int, start: Floats, leave: Floats, table: Floats, filtered: Floats, scales: Floats
) -> None:
    """`forward` for WIDTH models from number `lane` on, into `filtered`.

    The two states' weights are scaled back to 1 only after each stretch, so that no step waits for a
    division. The product of these `scales` is the likelihood.
    """
    models, one = len(start), spread(1)
    rise, fall = load(leave, lane), load(leave, models + lane)
    in_0, in_1 = one - load(start, lane), load(start, lane)
    for stretch in range(len(scales)):
        for t in range(stretch * _STRETCH, min((stretch + 1) * _STRETCH, len(codes))):
            at = codes[t] * models + lane
            in_0, in_1 = in_0 * load(table, at), in_1 * load(table, table.size // 2 + at)
            store(filtered, t * WIDTH, in_1 / (in_0 + in_1))
            in_0, in_1 = in_0 * (one - rise) + in_1 * fall, in_0 * rise + in_1 * (one - fall)
        total = in_0 + in_1
        store(scales, stretch * models + lane, total)
        in_0, in_1 = in_0 / total, in_1 / total


@njit(cache=True, nogil=True)
def _count_lanes(
    codes: Ints,
    lane: int,
    leave: Floats,
    filtered: Floats,
    seen: Floats,
    first: Floats,
    last: Floats,
    rises: Floats,
) -> None:
    """`backward` for the same models.

    It adds each code's expected count in state 1 to `seen`. It stores g in the `first` and in the `last`
    window, and the expected number of `rises` from state 0 to 1.
    """
    models, one, risen = len(first), spread(1), spread(0)
    rise, fall = load(leave, lane), load(leave, models + lane)
    g = load(filtered, filtered.size - WIDTH)
    store(last, lane, g)
    for t in range(len(codes) - 1, -1, -1):
        at = codes[t] * models + lane
        store(seen, at, load(seen, at) + g)
        if t:
            p = load(filtered, (t - 1) * WIDTH)
            q = rise + (one - rise - fall) * p
            inverse = one / (q * (one - q))
            rose, falls = (one - p) * rise * (one - q) * inverse, p * fall * q * inverse
            risen, g = risen + rose * g, falls + (one - rose - falls) * g
    store(first, lane, g)
    store(rises, lane, risen)
