"""The forms in which a covariate may act on a station: at once, by its swings, or over the weeks after."""

import numpy as np
from numba import njit

from telluria.models.arrays import Floats
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

COVARIATE_MEMORY_US = 75 * DAY_US
_FADING_US = np.array([2, 7, 20]) * DAY_US


def covariate_terms(windows: Windows, name: str) -> Floats:
    """For each window: the covariate's mean, the root of its spread, and three means of its fading past."""
    mean, variance = windows.covariates[name].T
    kept, memory = np.exp(-windows.length_us / _FADING_US), max(COVARIATE_MEMORY_US // windows.length_us, 1)
    return np.column_stack([mean, np.abs(variance) ** 0.25, _fading_means(mean.copy(), kept, memory)])


def term_moments(terms: Floats) -> tuple[Floats, Floats]:
    """Each term's mean and standard deviation. The latter is zero for one that is constant or unknown."""
    known = np.ma.masked_invalid(terms)
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    return mean, np.where(spread > 1e-9 * np.abs(mean), spread, 0)


def standardised(terms: Floats, mean: Floats, spread: Floats) -> Floats:
    """An unknown value counts as the mean, and none as more than six standard deviations from it."""
    return np.nan_to_num((terms - mean) / np.where(spread > 0, spread, np.inf)).clip(-6, 6)


@njit(cache=True, nogil=True)
def _fading_means(series: Floats, kept: Floats, memory: int) -> Floats:
    """Means of the known values among the last `memory`, whose weights fall by `kept` in each window."""
    means = np.full((len(series), len(kept)), np.nan)
    for column, share in enumerate(kept):
        total, weight, oldest = 0.0, 0.0, share**memory
        for t in range(len(series)):
            total, weight = total * share, weight * share
            if not np.isnan(series[t]):
                total, weight = total + series[t], weight + 1
            if t >= memory and not np.isnan(series[t - memory]):
                total, weight = total - oldest * series[t - memory], weight - oldest
            if weight > 1e-3:
                means[t, column] = total / weight
    return means
