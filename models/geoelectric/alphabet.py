"""From a window's eight indexes to one symbol (Wen et al., section 2.4)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

Method = Literal["default", "paper"]

MISSING = -1
VARIANCES = [1, 5]  # the columns of V
_MAX_SLOTS = 50
_WINDOWS_PER_SLOT = 5
_OUTLIER_SIGMAS = 4.0
_TILE = 256


@dataclass(frozen=True, eq=False)
class Scaling:
    """feature = (index - offset) / scale, held within ± limit.

    The day is cut into equal slots, each with its own row of `offset` and `scale`.
    """

    log_variance: bool
    offset: Floats  # (slots, 8)
    scale: Floats  # (slots, 8)
    limit: Floats  # (8,)

    def features(self, windows: Windows) -> Floats:
        """Shape (8, windows). An invalid window is NaN."""
        values = _transformed(windows.indexes, self.log_variance)
        _standardise(values, _slots(windows, len(self.offset)), self.offset, self.scale, self.limit)
        return values


def paper_scaling(windows: Windows) -> Scaling:
    """Equation 5: each index over its standard deviation, with V capped at its 99th percentile."""
    values = _transformed(windows.indexes, False)
    values = values[:, ~np.isnan(values[0])]
    caps = np.full(8, 1e100)
    caps[VARIANCES] = np.percentile(values[VARIANCES], 99, axis=1)
    spread = np.minimum(values, caps[:, None]).std(axis=1)
    scale = np.where(spread > 0, spread, 1.0)
    return Scaling(False, np.zeros((1, 8)), scale[None], caps / scale)


def daily_scaling(windows: Windows) -> Scaling:
    """log V, and every index against its own mean and spread at that time of day."""
    values = _transformed(windows.indexes, True)
    phases = DAY_US // math.gcd(windows.length_us, DAY_US)
    count = max(1, min(phases, _MAX_SLOTS, int(windows.valid.sum()) // _WINDOWS_PER_SLOT))
    overall = _clipped_moments(values, np.zeros(len(windows), np.int64), np.zeros((1, 8)), np.ones((1, 8)))
    offset, scale = _clipped_moments(values, _slots(windows, count), *(m.repeat(count, 0) for m in overall))
    return Scaling(True, offset, scale, np.full(8, _OUTLIER_SIGMAS))


def _slots(windows: Windows, count: int) -> Ints:
    return windows.start_us % DAY_US * count // DAY_US


@njit(cache=True, nogil=True)
def _transformed(indexes: Floats, log_variance: bool) -> Floats:
    values = np.empty((8, len(indexes)))
    for t in range(len(indexes)):
        total = 0.0
        for i in range(8):
            values[i, t] = math.log(indexes[t, i]) if log_variance and i % 4 == 1 else indexes[t, i]
            total += values[i, t]
        if not math.isfinite(total):
            values[:, t] = np.nan
    return values


@njit(cache=True, nogil=True, error_model="numpy")
def _clipped_moments(values: Floats, slots: Ints, offset: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Each slot's mean and standard deviation, with outliers pulled in, written over `offset` and `scale`.

    A slot with too few values, or no spread, keeps what it had.
    """
    for i in range(8):
        for reach in (np.inf, _OUTLIER_SIGMAS, _OUTLIER_SIGMAS):
            sums = np.zeros((len(offset), 3))
            for t, slot in enumerate(slots):
                if not math.isnan(values[i, t]):
                    bound = reach * scale[slot, i]
                    excess = min(max(values[i, t] - offset[slot, i], -bound), bound)
                    sums[slot, 0] += 1
                    sums[slot, 1] += excess
                    sums[slot, 2] += excess * excess
            for slot in range(len(offset)):
                count = sums[slot, 0]
                if count >= 3:
                    mean, square = sums[slot, 1] / count, sums[slot, 2] / count
                    offset[slot, i] += mean
                    if square - mean * mean > 1e-12 * (square + offset[slot, i] ** 2):
                        scale[slot, i] = math.sqrt(square - mean * mean)
    return offset, scale


@njit(cache=True, nogil=True, error_model="numpy")
def _standardise(values: Floats, slots: Ints, offset: Floats, scale: Floats, limit: Floats) -> None:
    for i in range(8):
        for t, slot in enumerate(slots):
            z = (values[i, t] - offset[slot, i]) / scale[slot, i]
            values[i, t] = limit[i] if z > limit[i] else -limit[i] if z < -limit[i] else z


@njit(cache=True, nogil=True)
def nearest_centres(features: Floats, centres: Floats) -> Ints:
    """Each window's symbol: the number of the nearest of `centres` (Q, 8), or MISSING."""
    symbols = np.full(features.shape[1], MISSING, np.int64)
    tile, least, best = np.zeros((8, _TILE)), np.empty(_TILE), np.empty(_TILE, np.int64)
    for first in range(0, len(symbols), _TILE):
        size = min(_TILE, len(symbols) - first)
        for i in range(8):
            for t in range(size):
                tile[i, t] = features[i, first + t]
        least[:], best[:] = np.inf, MISSING
        for q in range(len(centres)):
            c0, c1, c2, c3, c4, c5, c6, c7 = centres[q]
            for t in range(size):
                distance = (tile[0, t] - c0) ** 2 + (tile[1, t] - c1) ** 2 + (tile[2, t] - c2) ** 2
                distance += (tile[3, t] - c3) ** 2 + (tile[4, t] - c4) ** 2 + (tile[5, t] - c5) ** 2
                distance += (tile[6, t] - c6) ** 2 + (tile[7, t] - c7) ** 2
                nearer = distance < least[t]
                best[t] = q if nearer else best[t]
                least[t] = distance if nearer else least[t]
        for t in range(size):
            symbols[first + t] = best[t]
    return symbols
