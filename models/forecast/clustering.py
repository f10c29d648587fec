"""The chance of at least one earthquake, which is less than 1 - exp(-rate) because earthquakes cluster.

Two things lower it. Events that have yet to happen come in clusters, so the rate is divided by the mean
number that a cluster puts in an area which it reaches. And the part of the rate that past events trigger is
uncertain, so it is taken as gamma distributed:

    chance = 1 - exp(-steady / size) (1 + v triggered / size)^(-1 / v)
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats
from telluria.models.forecast.cascade import cascade
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.etas.kernels import Parameters, class_shares
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

# v is the variance of the triggered rate over its squared mean. A large area has the forecast's own, which
# falls as a sequence becomes known. A cell has more, since the aftershocks may miss it.
USUAL_VARIANCE, CELL_VARIANCE = 0.7, 1.2
_CELL_KM2, _LARGE_KM2 = 130.0, 5000.0
_SHAKING_MW, _SHAKING_KM2 = 6.0, 2000.0
_AREAS_KM2 = 4.0 ** np.arange(14)
_RINGS = np.concatenate([[0], 3.0 ** np.arange(16)])  # the area within each ring, in units of the area


def chance_of_some(
    model: ForecastModel,
    horizon_days: float,
    magnitude: float,
    rate: ArrayLike,
    steady: ArrayLike,
    area_km2: ArrayLike,
    large_variance: float = USUAL_VARIANCE,
) -> Floats:
    """The chance of one event or more in an area where `rate` are expected, `steady` of them for certain."""
    if model.revision == 1:  # those forecasts were issued without clustering
        return -np.expm1(-np.asarray(rate, dtype=np.float64))
    sizes = _cluster_sizes(model.etas, model.magnitudes, horizon_days, magnitude)
    size = np.interp(np.log(area_km2), np.log(_AREAS_KM2), sizes)
    certain = np.minimum(steady, rate)
    variance = np.interp(np.log(area_km2), np.log([_CELL_KM2, _LARGE_KM2]), [CELL_VARIANCE, large_variance])
    return -np.expm1(-certain / size - np.log1p(variance * (rate - certain) / size) / variance)


def chance_of_shaking(
    model: ForecastModel, horizon_days: float, rate: ArrayLike, steady: ArrayLike, large_variance: float
) -> Floats:
    """The same for damaging shaking at a site, which clusters as the earthquakes that mostly cause it do."""
    magnitude = _SHAKING_MW - model.mw_offset
    return chance_of_some(model, horizon_days, magnitude, rate, steady, _SHAKING_KM2, large_variance)


@lru_cache(maxsize=256)
def _cluster_sizes(
    parameters: Parameters, law: GutenbergRichter, horizon_days: float, magnitude: float
) -> Floats:
    """For each of _AREAS_KM2, a cluster's mean number of events over the mean number of areas that it hits.

    An event hits its own area if it reaches `magnitude`. The clusters of its offspring fall in rings of areas
    around it, and several that fall in one area count once. That is an equation for the number of hits.
    """
    magnitude = min(max(magnitude, law.mc), law.maximum - 0.5)
    shares, smaller = class_shares(law), class_shares(law, below=magnitude)
    classes = np.arange(len(shares))
    growth = cascade(parameters, law, horizon_days).fresh_days / horizon_days
    scale = (1 - 1 / growth) / (shares @ parameters.productivity(classes))
    in_each = np.zeros((len(classes), len(_AREAS_KM2), len(_RINGS) - 1))
    for offspring, own_km2, q in parameters.parts(classes[:, None, None]):
        spread_km2 = own_km2 + _AREAS_KM2[:, None] / (30 * math.pi)  # a parent is seldom at its area's centre
        beyond = (1 + _AREAS_KM2[:, None] * _RINGS / (math.pi * spread_km2)) ** (1 - q)
        beyond[:, :, -1] = 0
        in_each -= scale * offspring * np.diff(beyond) / np.diff(_RINGS)
    open_areas = shares[:, None] * np.diff(_RINGS)
    open_areas[:, 0] = smaller
    large = float(law.share_above(magnitude))
    hits = np.full(len(_AREAS_KM2), large)
    for _ in range(25):
        hits = large + np.einsum("cr,car->a", open_areas, -np.expm1(-in_each * hits[:, None]))
    return np.maximum(large * growth / hits, 1)
