"""Power-law kernels around many points, integrated over a grid's cells.

A kernel is a mixture of the ladder's Gaussians. For each rung the points' weights are summed into bins, and
two matrix products spread them over the cells, so the cost is that of points plus cells, not their product.
"""

from functools import lru_cache

import numpy as np
from numba import njit
from scipy.special import ndtr

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geography import KM_PER_DEGREE, Grid
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.kernels import LADDER_KM2
from telluria.models.seismicity.etas.plane import MARGIN_DEGREES

_FINE = 4  # bins along a cell's side, for the Gaussians that are narrower than a cell


def _axis(cells: int, margin: int, bins_per_cell: int, sigmas: Floats) -> Array:
    """By rung, the share that each cell gets from the middle of each bin. Lengths are in cells."""
    middles = (np.arange((cells + 2 * margin) * bins_per_cell) + 0.5) / bins_per_cell - margin
    shares = np.diff(ndtr((np.arange(cells + 1)[:, None] - middles) / sigmas[:, None, None]), axis=1)
    return np.where(shares > 1e-12, shares, 0).astype(np.float32)


@lru_cache(maxsize=4)
def _stages(grid: Grid) -> tuple[int, list[tuple[int, int, Array, Array]]]:
    """The margin in cells; and for narrow rungs and wide: first rung, bins to a cell, and both axes."""
    box = grid.box
    height_km = grid.step_latitude * KM_PER_DEGREE
    width_km = grid.step_longitude * KM_PER_DEGREE * np.cos(np.radians((box.south + box.north) / 2))
    margin = int(np.ceil(MARGIN_DEGREES / min(grid.step_latitude, grid.step_longitude)))
    sigmas_km = np.sqrt(LADDER_KM2)
    narrow, wide = np.searchsorted(sigmas_km, [height_km / _FINE / 4, 1.5 * height_km])
    stages = []
    for first, end, bins in ((narrow, wide, _FINE), (wide, len(sigmas_km), 1)):
        up = _axis(grid.rows, margin, bins, sigmas_km[first:end] / height_km)
        along = _axis(grid.columns, margin, bins, sigmas_km[first:end] / width_km)
        stages.append((int(first), bins, up, np.ascontiguousarray(along.transpose(0, 2, 1))))
    return margin, stages


def spread(
    grid: Grid, latitude: Floats, longitude: Floats, kinds: Ints, amounts: Floats, ladders: Floats
) -> Floats:
    """The sum over points i and parts j of amounts[j, i] times the mixture ladders[j, kinds[i]], by cell."""
    margin, stages = _stages(grid)
    row = (latitude - grid.south) / grid.step_latitude + margin + 1e-7
    column = (grid.box.unwrap(longitude) - grid.west) / grid.step_longitude + margin + 1e-7
    cells = np.zeros((grid.rows, grid.columns))
    for stage, (first, bins, up, along) in enumerate(stages):
        rungs = ladders[:, :, first : first + len(up)].copy()
        if stage == 0:
            rungs[:, :, 0] += ladders[:, :, :first].sum(axis=2)
        planes = np.zeros((len(up), up.shape[2], along.shape[1]), dtype=np.float32)
        _scatter(row * bins, column * bins, kinds, amounts, rungs, planes)
        cells += (up @ planes @ along).sum(axis=0)
    return cells.ravel()


@njit(cache=True, fastmath=True)
def _scatter(row: Floats, column: Floats, kinds: Ints, amounts: Floats, rungs: Floats, planes: Array) -> None:
    for point in range(len(row)):
        if 0 <= row[point] < planes.shape[1] and 0 <= column[point] < planes.shape[2]:
            up, along, kind = np.uint64(row[point]), np.uint64(column[point]), np.uint64(kinds[point])
            for rung in range(len(planes)):
                amount = 0.0
                for part in range(len(amounts)):
                    amount += amounts[part, point] * rungs[part, kind, rung]
                if amount > 1e-18:  # smaller ones would make the matrix products denormal, and slow
                    planes[rung, up, along] += amount


def cell_shares(background: Background, grid: Grid) -> Floats:
    """The background's share in each cell. They sum to one."""
    areas = grid.areas_km2()
    shares = background.uniform_share * areas / areas.sum()
    if count := len(background.weight):
        places = background.latitude, background.longitude
        smoothed = spread(grid, *places, np.arange(count), background.weight[None], background.ladder[None])
        shares += (1 - background.uniform_share) * smoothed / smoothed.sum()
    return shares
