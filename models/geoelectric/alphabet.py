"""From a window's eight indexes to one symbol (Wen et al., section 2.4)."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numba import njit

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.baseline import Baseline, fit_baseline, levels_of
from telluria.models.geoelectric.course import Course, find_course
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

Method = Literal["default", "paper"]  # of training

MISSING = -1
VARIANCES = [1, 5]  # the columns of V
_MAX_SLOTS = 50
_WINDOWS_PER_SLOT = 5
_OUTLIER_SIGMAS = 4.0
_LEAST_MEMORY = 0.02  # the autocorrelation by which even an index of pure noise is weighted
_TILE = 256


@dataclass(frozen=True, eq=False)
class Scaling:
    """feature = (index - baseline - offset) / scale, held within ± limit.

    The day is cut into equal slots, each with its own row of `offset` and `scale`.
    """

    log_variance: bool
    offset: Floats  # (slots, 8)
    scale: Floats  # (slots, 8)
    limit: Floats  # (8,)
    baseline: Baseline | None = None  # the paper's recipe has none, nor has a model of store format 1

    def features(self, windows: Windows) -> Floats:
        """Shape (8, windows). An invalid window is NaN."""
        values = _transformed(windows.indexes, self.log_variance)
        if self.baseline:
            self.baseline.remove(windows, values)
        _standardise(values, _slots(windows, len(self.offset)), self.offset, self.scale, self.limit)
        return values

    def bins_astray(self, windows: Windows) -> int:
        """For how many of its last days, or longer windows, log V has been far from both states' levels."""
        if not self.baseline or not len(windows):
            return 0
        values = _transformed(windows.indexes, True)
        self.baseline.remove(windows, values)
        daily = self.offset - self.offset.mean(axis=0)
        return self.baseline.bins_astray(windows, values - daily[_slots(windows, len(daily))].T)


def paper_scaling(windows: Windows) -> Scaling:
    """Equation 5: each index over its standard deviation, with V capped at its 99th percentile."""
    values = _transformed(windows.indexes, False)
    values = values[:, ~np.isnan(values[0])]
    caps = np.full(8, 1e100)
    caps[VARIANCES] = np.percentile(values[VARIANCES], 99, axis=1)
    spread = np.minimum(values, caps[:, None]).std(axis=1)
    scale = np.where(spread > 0, spread, 1.0)
    return Scaling(False, np.zeros((1, 8)), scale[None], caps / scale)


def default_scaling(
    windows: Windows, course: Course | None = None, earlier: Course | None = None
) -> tuple[Scaling, Course | None]:
    """log V, and every index less its baseline, against its own mean and spread at that time of day.

    The course that is returned can be given again for other windows of the same record, which saves time.
    An `earlier` model's course is only one more first guess.
    """
    values = _transformed(windows.indexes, True)
    phases = DAY_US // math.gcd(windows.length_us, DAY_US)
    count = max(1, min(phases, _MAX_SLOTS, int(windows.valid.sum()) // _WINDOWS_PER_SLOT))
    slots = _slots(windows, count)
    daily, _ = _slot_moments(values, slots, count)
    baseline = Baseline.flat()
    if levels := levels_of(windows, values, (daily - daily.mean(axis=0)), slots):
        course = course or find_course(levels, earlier)
        baseline = fit_baseline(windows, levels, course)
        baseline.remove(windows, values)
    offset, scale = _slot_moments(values, slots, count)
    scaling = Scaling(True, offset, scale, np.full(8, _OUTLIER_SIGMAS), baseline)
    return (_weighted(scaling, windows) if windows.length_us >= DAY_US else scaling), course


def _weighted(scaling: Scaling, windows: Windows) -> Scaling:
    """Long windows are few, and so are their clusters. Spend them on the indexes that change slowly."""
    features = np.nan_to_num(scaling.features(windows))
    memory = (features[:, 1:] * features[:, :-1]).sum(axis=1) / ((features**2).sum(axis=1) + 1e-12)
    weight = np.sqrt(np.maximum(memory, _LEAST_MEMORY))
    weight /= weight.max()
    return replace(scaling, scale=scaling.scale / weight, limit=scaling.limit * weight)


def _slot_moments(values: Floats, slots: Ints, count: int) -> tuple[Floats, Floats]:
    few = np.ascontiguousarray(values[:, :: len(slots) // 5000 + 1])
    overall = _clipped_moments(few, np.zeros(few.shape[1], np.int64), np.zeros((1, 8)), np.ones((1, 8)))
    return _clipped_moments(values, slots, *(moment.repeat(count, 0) for moment in overall))


def _slots(windows: Windows, count: int) -> Ints:
    return windows.start_us % DAY_US * count // DAY_US


@njit(cache=True, nogil=True)
def _transformed(indexes: Floats, log_variance: bool) -> Floats:
    """Shape (8, windows). A lone channel's indexes stand twice, so that every station has eight."""
    values = np.empty((8, len(indexes)))
    for t in range(len(indexes)):
        total, lone = 0.0, math.isnan(indexes[t, 4])
        for i in range(8):
            index = indexes[t, i % 4 if lone else i]
            values[i, t] = math.log(index) if log_variance and i % 4 == 1 else index
            total += values[i, t]
        for i in range(0 if math.isfinite(total) else 8):
            values[i, t] = np.nan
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
    symbols = np.empty(features.shape[1], np.int64)
    tile, least, best = np.empty((8, _TILE)), np.empty(_TILE), np.empty(_TILE, np.int64)
    for first in range(0, len(symbols), _TILE):
        size = min(_TILE, len(symbols) - first)
        for i in range(8):
            for t in range(size):
                tile[i, t] = features[i, first + t]
        for t in range(size):
            least[t], best[t] = np.inf, MISSING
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
