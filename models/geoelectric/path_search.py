"""The kernels of `course`: a Kalman filter of each index's level, and the best path of switches and steps.

Values are (bins, indexes), in units of the noise. `wander` is the variance that the level gains in a bin.
"""

import math

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats

_STEP_COST = 14.0  # nats
_OUTLIER_COST = 5.0  # nats, the most that one index can count in one bin


@njit(cache=True, nogil=True, error_model="numpy")
def _observe(value: float, level: float, variance: float, noise: float) -> tuple[float, float, float]:
    """One Kalman update: the misfit, the new level and its variance. An outlier is ignored."""
    precision = 1 / (variance + noise)
    gain, misfit = variance * precision, (value - level) ** 2 * precision / 2
    if misfit > _OUTLIER_COST:
        return _OUTLIER_COST, level, variance
    return misfit, level + gain * (value - level), gain * noise


@njit(cache=True, nogil=True, error_model="numpy")
def wander_costs(rest: Floats, noise: Floats, gaps: Floats, stepped: Bools, wanders: Floats) -> Floats:
    """Minus the log-likelihood of each index under each of `wanders`."""
    costs = np.zeros((len(wanders), rest.shape[1]))
    level, variance, spread = np.empty(rest.shape[1]), np.empty(rest.shape[1]), np.empty(rest.shape[1])
    for w, wander in enumerate(wanders):
        for i in range(rest.shape[1]):
            level[i], variance[i], spread[i] = rest[0, i], 1.0, 1.0
        for t in range(1, len(rest)):
            for i in range(rest.shape[1]):
                before = 1e4 if stepped[t] else variance[i] + wander * gaps[t]
                misfit, level[i], variance[i] = _observe(rest[t, i], level[i], before, noise[t, i])
                costs[w, i] += misfit
                if misfit == _OUTLIER_COST:  # a step that the path missed must not lose the level for good
                    variance[i] = 4 * variance[i] + noise[t, i]
                spread[i] *= before + noise[t, i]
                if spread[i] > 1e100:
                    costs[w, i] += math.log(spread[i]) / 2
                    spread[i] = 1.0
        for i in range(rest.shape[1]):
            costs[w, i] += math.log(spread[i]) / 2
    return costs


@njit(cache=True, nogil=True, error_model="numpy")
def best_path(
    values: Floats, shift: Floats, wander: Floats, noise: Floats, is_variance: Bools, switch_cost: float
) -> tuple[float, Bools, Bools]:
    """Viterbi's search, in which each surviving path carries its own Kalman filter of the level.

    Four paths survive each bin: the best in each state (0 and 1), and the best in each state that has
    lately taken a step (2 and 3), which needs some bins to earn its cost back. Returns the best path's
    cost, its states, and the bins at which it steps.
    """
    bins, count = values.shape
    level, variance, cost, shifts = np.empty((4, count)), np.empty((4, count)), np.empty(4), False
    for i in range(count):
        shifts |= shift[i] != 0
        for path in range(4):
            level[path, i], variance[path, i] = values[0, i] - path % 2 * shift[i], 100.0
    cost[0], cost[1], cost[2], cost[3] = 0.0, 0.0 if shifts else np.inf, np.inf, np.inf
    switch_cost = switch_cost if shifts else np.inf
    new_level, new_variance, new_cost = np.empty((8, count)), np.empty((8, count)), np.empty(8)
    origins, came_from, took_step = (
        np.empty(8, np.int8),
        np.empty((bins, 4), np.int8),
        np.empty((bins, 4), np.bool_),
    )
    lost = np.empty(2, np.bool_)  # a path whose late step does not fit this bin makes way for a new one
    for t in range(bins):
        lost[0] = lost[1] = False
        for move in range(8):  # for each state: stay, switch into it, go on after a step, take a step
            state, kind = move % 2, move // 2
            switches = kind == 1 or (kind == 3 and cost[1 - state] + switch_cost < cost[state])
            origin = origins[move] = 1 - state if switches else 2 + state if kind == 2 else state
            total = cost[origin] + (switch_cost if switches else 0.0) + (_STEP_COST if kind == 3 else 0.0)
            if total < np.inf:
                spread = 1.0
                for i in range(count):
                    value, before = values[t, i] - state * shift[i], variance[origin, i] + wander[t, i]
                    if kind == 3 and is_variance[i]:
                        before += 25 + (value - level[origin, i]) ** 2
                    misfit, new_level[move, i], new_variance[move, i] = _observe(
                        value, level[origin, i], before, noise[t, i]
                    )
                    total += misfit
                    spread *= before + noise[t, i]
                    if kind == 2 and is_variance[i] and misfit == _OUTLIER_COST:
                        lost[state] = True
                total += math.log(spread) / 2
            new_cost[move] = total
        for state in range(2):
            settled = state if new_cost[state] <= new_cost[2 + state] else 2 + state
            fresh = 4 + state if new_cost[4 + state] <= new_cost[6 + state] and not lost[state] else 6 + state
            if new_cost[4 + state] < new_cost[settled]:
                settled, fresh = 4 + state, 6 + state
            for path, move in ((state, settled), (2 + state, fresh)):
                cost[path], came_from[t, path], took_step[t, path] = new_cost[move], origins[move], move >= 6
                for i in range(count):
                    level[path, i], variance[path, i] = new_level[move, i], new_variance[move, i]
    states, stepped, path = np.empty(bins, np.bool_), np.empty(bins, np.bool_), int(cost[1] < cost[0])
    least = cost[path]
    for t in range(bins - 1, -1, -1):
        states[t], stepped[t] = path % 2 == 1, took_step[t, path] and t > 0
        path = came_from[t, path]
    return least, states, stepped
