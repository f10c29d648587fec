"""Faults that must become gaps before the filter, which would otherwise ring for hours.

A burst starts with a clipped sample or, since few files state their full scale, with a jump of a thousand
usual steps. (At HUZS the largest ordinary spike is 450 steps, and the burst 5,000.) A recorder is often off
its level for minutes afterwards, so the burst lasts until both channels are back where they were.

Some programs fill a gap with zeros. So a jump to exactly zero starts a burst too, and so does a jump just
before a zero, since a bin can be filled in part.
"""

from typing import Any

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geoelectric.blocks import CLIPPED, COVERAGE, FLAT
from telluria.models.geoelectric.lanes import fused, pair, within

BURST_STEPS = 1000.0
BACK_STEPS, BACK_BINS = 40.0, 10
FLAT_BINS = 30
_LEARNING_BINS, _MEMORY_BINS = 30, 900
_ROUNDING = 1e-13  # means of one repeated value differ by less than this share of it

# The state, a row for each channel. The burst's counters are in the first row.
_LEVEL, _STEP, _SEEN, _REPEATS, _IDLE, _BURST, _BACK = range(7)


def fresh_screen(channels: int) -> Floats:
    """The state of a screen that has seen nothing."""
    return np.zeros((channels, 7))


def screen(means: Floats, longest_gap: int, last: bool, state: Floats) -> tuple[Floats, Array]:
    """The means with faults as NaN, and each bin's verdict: COVERAGE, CLIPPED, FLAT, or 0 if it is empty.

    A burst that outlasts `longest_gap` bins is taken as a new level. Unless these means are the `last`, a
    jump in the final bin is left out, to be given again with the bin that follows. Updates `state`.
    """
    clean, verdicts = np.empty(means.shape), np.full(means.shape, COVERAGE, np.uint8)
    done = _screen(means, longest_gap, last, state, clean, verdicts)
    return (
        (clean, verdicts) if done == means.shape[1] else (clean[:, :done].copy(), verdicts[:, :done].copy())
    )


@njit(cache=True)
def _screen(
    means: Floats, longest_gap: int, last: bool, state: Floats, clean: Floats, verdicts: Array
) -> int:
    i: Any = np.int64(0)  # with a plain 0, numba would compile the two functions twice
    while i < means.shape[1]:
        i = _pass_ordinary(means, i, state, clean)
        if i == means.shape[1] or not _judge(means, i, longest_gap, last, state, clean, verdicts):
            break
        i += 1
    return i


@njit(cache=True, error_model="numpy")
def _pass_ordinary(means: Floats, start: int, state: Floats, clean: Floats) -> int:
    """Pass bins that need no judgement, with the state in registers. Returns the first that does."""
    if state[0, _BURST] or state[0, _IDLE] or state[-1, _IDLE] or state[0, _REPEATS] or state[-1, _REPEATS]:
        return start
    if min(state[0, _SEEN], state[-1, _SEEN]) < _MEMORY_BINS:
        return start
    level, usual = pair(state[0, _LEVEL], state[-1, _LEVEL]), pair(state[0, _STEP], state[-1, _STEP])
    share = pair(1 / _MEMORY_BINS, 1 / _MEMORY_BINS)
    one, two, clean_one, clean_two = means[0, start:], means[-1, start:], clean[0, start:], clean[-1, start:]
    done = 0
    for i in range(len(one)):
        value = pair(one[i], two[i])
        step = abs(value - level)
        if not within(pair(_ROUNDING, _ROUNDING) * abs(level), step, pair(BACK_STEPS, BACK_STEPS) * usual):
            break
        level, usual = value, fused(usual, pair(1, 1) - share, step * share)
        clean_one[i], clean_two[i] = value[0], value[1]
        done = i + 1
    state[0, _LEVEL], state[-1, _LEVEL] = level[0], level[1]
    state[0, _STEP], state[-1, _STEP] = usual[0], usual[1]
    return start + done


@njit(cache=True, error_model="numpy")
def _judge(
    means: Floats, i: int, longest_gap: int, last: bool, state: Floats, clean: Floats, verdicts: Array
) -> bool:
    """Give bin `i` its verdict. Returns False if that needs the next bin, which has not come."""
    wild, back, final = False, True, i + 1 == means.shape[1]
    for c in range(len(means)):
        if state[c, _IDLE] > longest_gap:
            state[c, _SEEN] = state[0, _BURST] = 0
        step = abs(means[c, i] - state[c, _LEVEL])
        known = state[c, _SEEN] >= _LEARNING_BINS and state[c, _STEP] > 0
        wild |= np.isinf(step) or (known and step > BURST_STEPS * state[c, _STEP])
        if known and step > BACK_STEPS * state[c, _STEP]:
            back = False
            wild |= means[c, i] == 0 or (not final and means[c, i + 1] == 0)
    if final and not (last or wild or back or state[0, _BURST]):
        return False
    if wild:
        state[0, _BURST], state[0, _BACK] = 1, 0
    elif state[0, _BURST]:
        state[0, _BACK] = state[0, _BACK] + 1 if back else 0
        state[0, _BURST] = state[0, _BACK] <= BACK_BINS
    for c in range(len(means)):
        value, verdict = means[c, i], COVERAGE
        step = abs(value - state[c, _LEVEL])
        if np.isnan(value):
            verdict = 0
        elif state[0, _BURST]:
            verdict = CLIPPED
        elif step <= _ROUNDING * abs(state[c, _LEVEL]):
            state[c, _REPEATS] += 1
            verdict = FLAT if state[c, _REPEATS] >= FLAT_BINS else COVERAGE
        else:
            if state[c, _SEEN]:
                usual, share = pair(state[c, _STEP], 0), 1 / state[c, _SEEN]  # as in `_pass_ordinary`
                state[c, _STEP] = fused(usual, pair(1 - share, 0), pair(step * share, 0))[0]
            state[c, _LEVEL], state[c, _REPEATS] = value, 0
            state[c, _SEEN] = min(state[c, _SEEN] + 1, _MEMORY_BINS)
        state[c, _IDLE] = 0 if verdict == COVERAGE else state[c, _IDLE] + 1
        clean[c, i], verdicts[c, i] = value if verdict == COVERAGE else np.nan, verdict
    return True


@njit(cache=True, error_model="numpy")
def tally(verdicts: Array, edges: Ints, out: Floats) -> None:
    """Fill each block's shares of measured, clipped and flat bins."""
    for block in range(len(edges) - 1):
        for c in range(len(verdicts)):
            part = verdicts[c, edges[block] : edges[block + 1]]
            measured, clipped, flat, other = len(part), 0, 0, np.uint8(0)
            for i in range(len(part)):  # most blocks are measured throughout, which is quick to see
                other = np.uint8(other | part[i] ^ COVERAGE)
            for i in range(len(part) if other else 0):
                measured -= part[i] != COVERAGE
                clipped += part[i] == CLIPPED
                flat += part[i] == FLAT
            out[block, c, COVERAGE] = measured / len(part)
            out[block, c, CLIPPED], out[block, c, FLAT] = clipped / len(part), flat / len(part)
