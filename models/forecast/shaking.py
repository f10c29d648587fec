"""How often sites reach MMI VI, given a map of earthquake rates and their depths."""

from functools import lru_cache

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.intensity import LEAST_SHAKING_MW, shaking_chance
from telluria.models.geography import KM_PER_DEGREE, Grid, distance_km
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

LAYERS_KM = (2.0, 5.0, 9.0, 14.0, 21.0, 32.0, 50.0, 80.0, 130.0, 220.0, 380.0, 700.0)
_ALONG_KM = np.geomspace(0.1, 3e4, 200)
_HALF_STRENGTH_KM = 30.0

Layers = dict[tuple[float, ...], Floats]
"""For each set of equally likely depths, a value for each cell."""


def strength_at_depth(depth_km: Floats) -> Floats:
    """Roughly, the area that earthquakes at a depth shake to MMI VI, over that for shallow ones."""
    return 1 / (1 + (depth_km / _HALF_STRENGTH_KM) ** 2)


def depth_of_strength(strength: Floats) -> Floats:
    """The inverse of `strength_at_depth`. A mean strength gives one depth that shakes as several do."""
    return _HALF_STRENGTH_KM * np.sqrt(np.maximum(1 / strength - 1, 0))


def in_layers(depth_km: Floats) -> Layers:
    """Each cell's shares in the two of LAYERS_KM around its depth. There may be several rows of depths."""
    count, size = len(LAYERS_KM), depth_km.shape[-1]
    position = np.interp(np.log1p(np.maximum(depth_km, 0)), np.log1p(LAYERS_KM), np.arange(count))
    upper = np.minimum(position.astype(np.int64), count - 2)
    slots, part = upper * size + np.arange(size), position - upper
    shares = np.bincount(np.ravel([slots, slots + size]), np.ravel([1 - part, part]), count * size)
    rows = shares.reshape(count, size) * size / depth_km.size
    return {(depth,): row for depth, row in zip(LAYERS_KM, rows, strict=True) if row.any()}


def shaking_rate(
    rates: Floats, layers: Layers, grid: Grid, law: GutenbergRichter, mw_offset: float
) -> Floats:
    """How often each cell's centre reaches MMI VI, given the cells' `rates` at mc or more."""
    size = (2 * grid.rows, 2 * grid.columns)
    spectrum = np.zeros((size[0], grid.columns + 1), dtype=complex)
    for depths_km, shares in layers.items():
        plane = (rates * shares).reshape(grid.rows, grid.columns)
        spectrum += np.fft.rfft2(plane, size) * _reach_spectrum(grid, law, mw_offset, depths_km)
    return np.maximum(np.fft.irfft2(spectrum, size)[: grid.rows, : grid.columns], 0).ravel()


def shaking_rate_at(
    site: tuple[float, float],
    rates: Floats,
    layers: Layers,
    grid: Grid,
    law: GutenbergRichter,
    mw_offset: float,
) -> float:
    """The same for one latitude and longitude."""
    along_km = np.maximum(distance_km(*site, *grid.centres()), _within_cell_km(grid))
    position = np.log(along_km / _ALONG_KM[0]) / np.log(_ALONG_KM[1] / _ALONG_KM[0])
    node = position.astype(np.int64)
    nearer, farther, total = rates * (1 + node - position), rates * (position - node), 0.0
    for depths_km, shares in layers.items():
        reach = _reach(law, mw_offset, depths_km)
        total += shares @ (nearer * reach[node] + farther * reach[node + 1])
    return float(total)


def _within_cell_km(grid: Grid) -> float:
    """The mean distance from a square cell's centre to its points."""
    return 0.38 * grid.step_latitude * KM_PER_DEGREE


@lru_cache(maxsize=512)
def _reach(law: GutenbergRichter, mw_offset: float, depths_km: tuple[float, ...]) -> Floats:
    """By distance, the chance that an event brings MMI VI, over magnitudes, depths and scatter."""
    edges = np.arange(LEAST_SHAKING_MW - mw_offset, law.maximum + 0.1, 0.1)
    shares = -np.diff(law.share_above(edges + law.bin_width / 2))
    mw = edges[:-1] + 0.05 + mw_offset
    return shaking_chance(mw, _ALONG_KM[:, None, None], np.array(depths_km)[:, None]).mean(axis=1) @ shares


@lru_cache(maxsize=len(LAYERS_KM) + 2)
def _reach_spectrum(
    grid: Grid, law: GutenbergRichter, mw_offset: float, depths_km: tuple[float, ...]
) -> Array:
    middle = grid.south + grid.rows * grid.step_latitude / 2
    up_km = np.fft.fftfreq(2 * grid.rows, 0.5 / grid.rows) * grid.step_latitude * KM_PER_DEGREE
    across = np.fft.fftfreq(2 * grid.columns, 0.5 / grid.columns) * grid.step_longitude
    offsets_km = np.hypot(up_km[:, None], across * KM_PER_DEGREE * np.cos(np.radians(middle)))
    offsets_km[0, 0] = _within_cell_km(grid)
    return np.fft.rfft2(np.interp(offsets_km, _ALONG_KM, _reach(law, mw_offset, depths_km)))
