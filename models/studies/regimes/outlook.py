"""What a fitted model says of next year, how sure its parameters are, and how it would have done."""

import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from telluria.models.arrays import Floats
from telluria.models.studies import Report
from telluria.models.studies.regimes.fitting import RegimeFit, candidates, refine, select

LEAST_YEARS = 20
CLASSES = ("minor", "light", "moderate", "strong", "major", "great")  # of Duda and Nuttli
_CLASS_EDGES = np.arange(4.0, 9.0)
_RESAMPLES = 200
_MOST_SCORED_YEARS = 40


def magnitude_class(magnitude: float) -> str:
    """The name of a magnitude's class.

    >>> magnitude_class(6.9), magnitude_class(7.0)
    ('strong', 'major')
    """
    return CLASSES[int(np.searchsorted(_CLASS_EDGES, magnitude, side="right"))]


def _share_below(model: RegimeFit, weights: Floats, magnitudes: Floats) -> Floats:
    return norm.cdf(magnitudes[:, None], model.means, model.sigmas) @ weights


def next_year(model: RegimeFit, maxima: Floats) -> Report:
    """The distribution of the largest magnitude in the year after `maxima`."""
    weights = model.following(maxima)
    scale = np.arange(-2, 12, 0.01)
    low, median, high = np.interp([0.025, 0.5, 0.975], _share_below(model, weights, scale), scale)
    classes = np.diff(_share_below(model, weights, _CLASS_EDGES), prepend=0, append=1)
    return {
        "states": weights,
        "mean": weights @ model.means,
        "median": median,
        "interval_95": [low, high],
        "classes": dict(zip(CLASSES, classes, strict=True)),
    }


def bootstrap_intervals(
    model: RegimeFit, maxima: Floats, least_sigma: float, rng: np.random.Generator
) -> Report:
    """95% ranges of the parameters, refitted to series that the model draws with the same years missing."""
    refits = [
        refine(np.where(np.isnan(maxima), np.nan, model.sample(len(maxima), rng)), model, least_sigma)
        for _ in range(_RESAMPLES)
    ]
    return {
        name: np.moveaxis(np.percentile([getattr(one, name) for one in refits], [2.5, 97.5], axis=0), 0, -1)
        for name in ("means", "sigmas", "transitions")
    }


def track_record(maxima: Floats, least_sigma: float, rng: np.random.Generator) -> Report | None:
    """Choose and fit on the years before each year, and score that year against one Gaussian's forecast."""
    gains, inside = [], []
    for year in np.flatnonzero(np.isfinite(maxima))[LEAST_YEARS:][-_MOST_SCORED_YEARS:]:
        fits = candidates(maxima[:year], least_sigma, rng, starts=6)
        chosen, actual = select(fits), maxima[year : year + 1]
        weights = chosen.following(maxima[:year])
        own, single = (norm.logpdf(actual, one.means, one.sigmas) for one in (chosen, fits[0]))
        gains.append(logsumexp(own, b=weights) - single[0])
        inside.append(0.025 <= _share_below(chosen, weights, actual)[0] <= 0.975)
    if len(gains) < 2:
        return None
    return {
        "years": len(gains),
        "gain_per_year": np.mean(gains),
        "gain_error": np.std(gains, ddof=1) / np.sqrt(len(gains)),
        "share_inside_95": np.mean(inside),
    }
