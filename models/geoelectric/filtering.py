"""The causal band-pass: Butterworth, order 3, run on through short gaps."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numba import njit
from numba.extending import overload

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.blocks import COVERAGE, WARMING
from telluria.models.geoelectric.lanes import fused, pair
from telluria.models.geoelectric.sampling import FAST, Sampling
from telluria.models.times import SECOND_US

WARM_UP_US = FAST.warm_up_us

# The state, a row for each channel. The first eight columns are the sections' delays.
_OFFSET, _LAST, _GAP, _AGE = range(8, 12)  # the first and latest inputs; bins since the latest and the first


def fresh_filter(channels: int) -> Floats:
    """The state of a filter that has not started."""
    return np.zeros((channels, 12))


@cache
def sections(sampling: Sampling) -> Floats:
    """The filter in SciPy's form of second-order sections, in the order that its saved states have."""
    return _usual_sections().copy() if sampling == FAST else _designed(sampling)


def _designed(sampling: Sampling = FAST) -> Floats:
    from scipy.signal import butter

    return butter(3, sampling.band_hz, "bandpass", fs=SECOND_US / sampling.bin_us, output="sos")[[1, 0, 2]]


@overload(_designed)
def _designed_when_compiling() -> Callable[[], Floats]:
    design = _designed()
    return lambda: design


@njit(cache=True)
def _usual_sections() -> Floats:
    """SciPy designs them once, and they are kept with the compiled code: `scipy.signal` is slow to load."""
    return _designed()


@njit(cache=True)
def settled(clean: Floats, longest_gap: int, state: Floats) -> int:
    """How many bins can be filtered now. A gap at the end must wait to be bridged, or to grow too long."""
    count = ready = clean.shape[1]
    for c in range(len(clean)):
        stop = count
        while stop and np.isnan(clean[c, stop - 1]):
            stop -= 1
        gap = count - stop if stop else count + state[c, _GAP]
        if gap <= longest_gap and (stop or state[c, _AGE]):
            ready = min(ready, stop)
    return ready


@njit(cache=True, error_model="numpy")
def band_pass(
    clean: Floats, edges: Ints, design: Floats, longest_gap: int, warm_up: int, state: Floats, out: Floats
) -> Floats:
    """Filter the bins up to `edges[-1]`, and mark the blocks of `out` that hold a warm-up. Updates `state`.

    `out` must already hold the blocks' coverage.
    A gap of up to `longest_gap` bins is bridged by a straight line. A longer one stops the filter and gives
    NaN. Subtracting the first value starts it in its steady state, whatever the electrodes' offset.
    """
    signal = np.empty((len(clean), edges[-1]))
    one, two = clean[0, : edges[-1]], clean[-1, : edges[-1]]
    steady = min(state[0, _AGE], state[-1, _AGE]) >= warm_up
    for block in range(len(out)):
        steady &= out[block, 0, COVERAGE] == 1 and out[block, -1, COVERAGE] == 1
    if steady:
        _run(one, two, design, state[0], state[-1], signal[0], signal[-1])
        state[0, _LAST], state[-1, _LAST], state[0, _GAP], state[-1, _GAP] = one[-1], two[-1], 0, 0
        return signal
    for c in range(len(clean)):
        x, y, s = clean[c], signal[c], state[c]
        i = 0
        while i < len(y):
            measured = not np.isnan(x[i])
            stop = i + _run_length(x[i : i + longest_gap + 1])
            end = min(stop, len(y))
            if measured:
                if not s[_AGE]:
                    s[:_OFFSET], s[_OFFSET] = 0, x[i]
                _run(x[i:end], x[i:end], design, s, s, y[i:end], y[i:end])
                s[_LAST], s[_GAP] = x[end - 1], 0
            elif s[_AGE] and stop < len(x) and s[_GAP] + stop - i <= longest_gap:
                slope = (x[stop] - s[_LAST]) / (s[_GAP] + stop - i + 1)
                for j in range(i, end):
                    s[_GAP] += 1
                    y[j] = s[_LAST] + slope * s[_GAP]
                _run(y[i:end], y[i:end], design, s, s, y[i:end], y[i:end])
            else:
                y[i:end], s[_AGE] = np.nan, 0
                i = end
                continue
            warm = min(end, i + warm_up - int(s[_AGE]))
            for block in range(len(edges) - 1 if warm > i else 0):
                if edges[block] < warm and edges[block + 1] > i:
                    out[block, c, WARMING] = 1
            s[_AGE] = min(s[_AGE] + end - i, warm_up)
            i = end
    return signal


@njit(cache=True)
def _run_length(x: Floats) -> int:
    """How many values, from the first, are all measured or all NaN."""
    missing = 0
    for i in range(len(x)):  # a loop with no exit is vectorised
        missing += np.isnan(x[i])
    if 0 < missing < len(x):
        for i in range(len(x)):
            if np.isnan(x[i]) != np.isnan(x[0]):
                return i
    return len(x)


@njit(cache=True)
def _run(x: Floats, x2: Floats, design: Floats, state: Floats, state2: Floats, y: Floats, y2: Floats) -> None:
    """Filter `x` into `y` and `x2` into `y2`, side by side. Both may be the same channel.

    The three sections take u to v to w to z, in direct form I: it has the shortest chain between samples.
    A band-pass has three zeros at 1 and three at -1, so each section is given the numerator 1 - z^-2.
    """
    a1, b1 = pair(-design[0, 4], -design[0, 4]), pair(-design[0, 5], -design[0, 5])
    a2, b2 = pair(-design[1, 4], -design[1, 4]), pair(-design[1, 5], -design[1, 5])
    a3, b3 = pair(-design[2, 4], -design[2, 4]), pair(-design[2, 5], -design[2, 5])
    u1, u2 = pair(state[0], state2[0]), pair(state[1], state2[1])
    v1, v2 = pair(state[2], state2[2]), pair(state[3], state2[3])
    w1, w2 = pair(state[4], state2[4]), pair(state[5], state2[5])
    z1, z2 = pair(state[6], state2[6]), pair(state[7], state2[7])
    offset = pair(state[_OFFSET], state2[_OFFSET])
    gain = design[0, 0] * design[1, 0] * design[2, 0]
    for i in range(len(x)):
        u = pair(x[i], x2[i]) - offset
        v = fused(a1, v1, fused(b1, v2, u - u2))
        w = fused(a2, w1, fused(b2, w2, v - v2))
        z = fused(a3, z1, fused(b3, z2, w - w2))
        u1, u2, v1, v2, w1, w2, z1, z2 = u, u1, v, v1, w, w1, z, z1
        filtered = z * pair(gain, gain)
        y[i], y2[i] = filtered[0], filtered[1]
    for column, delay in enumerate((u1, u2, v1, v2, w1, w2, z1, z2)):
        state[column], state2[column] = delay[0], delay[1]
