"""Shaking on the modified Mercalli scale (MMI), from past earthquakes and from forecast ones."""

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Floats
from telluria.models.geography import Grid, distance_km
from telluria.models.seismicity.catalog import Catalog

DAMAGING_MMI = 6.0
USUAL_DEPTH_KM = 10.0
LEAST_SHAKING_MW = 4.5  # below it, only the far tail of the law's scatter would reach MMI VI


def alves_intensity(magnitude: ArrayLike, focal_km: ArrayLike) -> Floats:
    """I = 1.5 M - 5 log10 D + 6, with the focal distance D held at 1 km or more.

    >>> float(alves_intensity(6.0, 100.0))
    5.0
    """
    return 1.5 * np.asarray(magnitude) - 5 * np.log10(np.maximum(focal_km, 1.0)) + 6


def allen_intensity(mw: ArrayLike, focal_km: ArrayLike) -> tuple[Floats, Floats]:
    """The mean MMI and its standard deviation, by Allen, Wald and Worden (2012) for active crust.

    MMI = 2.085 + 1.428 M - 1.402 ln sqrt(R² + Rm²) + 0.078 ln(R / 50), the last term only beyond 50 km,
    with Rm = -0.209 + 2.042 exp(M - 5) and sigma = 0.82 + 0.37 / (1 + (R / 22.9)²).
    """
    m, r = np.asarray(mw, dtype=np.float64), np.asarray(focal_km, dtype=np.float64)
    near_km = -0.209 + 2.042 * np.exp(m - 5)
    mean = 2.085 + 1.428 * m - 1.402 * np.log(np.hypot(r, near_km)) + 0.078 * np.log(np.maximum(r / 50, 1))
    return mean, 0.82 + 0.37 / (1 + (r / 22.9) ** 2)


def shaking_chance(
    mw: ArrayLike, epicentral_km: ArrayLike, depth_km: ArrayLike, level: float = DAMAGING_MMI
) -> Floats:
    """The chance that one earthquake brings MMI `level` or more to a site. Arguments broadcast.

    >>> shaking_chance(7.3, 0.0, [10.0, 627.0]).round(3).tolist()
    [0.971, 0.002]
    """
    from scipy.special import ndtr

    mean, sigma = intensity(mw, epicentral_km, depth_km)
    return ndtr((mean - level) / sigma)


def intensity(mw: ArrayLike, epicentral_km: ArrayLike, depth_km: ArrayLike) -> tuple[Floats, Floats]:
    """The mean MMI at a site and its standard deviation. An unknown depth counts as 10 km."""
    return allen_intensity(mw, np.hypot(epicentral_km, np.nan_to_num(depth_km, nan=USUAL_DEPTH_KM)))


def alves_background(catalog: Catalog, grid: Grid, span_days: float, level: float = DAMAGING_MMI) -> Floats:
    """Each cell's daily probability of shaking: past events that reached `level` there, over the days."""
    latitude, longitude = grid.centres()
    depth_km = np.nan_to_num(catalog.depth_km, nan=USUAL_DEPTH_KM)
    counts = np.zeros(grid.size)
    for event in np.flatnonzero(alves_intensity(catalog.magnitude, depth_km) >= level):
        along_km = distance_km(catalog.latitude[event], catalog.longitude[event], latitude, longitude)
        counts += alves_intensity(catalog.magnitude[event], np.hypot(along_km, depth_km[event])) >= level
    return counts / span_days
