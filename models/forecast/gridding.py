"""Power-law kernels around many points, integrated over a grid's cells.

A kernel is a mixture of the ladder's Gaussians. For each rung the points' weights are summed into bins, which
are spread over the cells along one axis and then the other. So the cost is that of points plus cells, not
their product.
"""

from functools import lru_cache

import numpy as np
from numba import njit
from scipy.special import ndtr

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geography import KM_PER_DEGREE, MARGIN_DEGREES, Grid
from telluria.models.seismicity.etas.background import SMOOTHING_Q, Background
from telluria.models.seismicity.etas.kernels import LADDER_KM2, ladder_weights

_FINE = 4  # bins along a cell's side, for the Gaussians that are narrower than a cell
# Smaller values than these would make the products denormal, and so very slow.
_LEAST_SHARE, _LEAST_AMOUNT, _LEAST_SUM = 1e-12, 1e-24, 1e-18


def _axis(cells: int, margin: int, bins_per_cell: int, sigmas: Floats) -> Array:
    """By rung, the share that each cell gets from the middle of each bin. Lengths are in cells."""
    middles = (np.arange((cells + 2 * margin) * bins_per_cell) + 0.5) / bins_per_cell - margin
    shares = np.diff(ndtr((np.arange(cells + 1)[:, None] - middles) / sigmas[:, None, None]), axis=1)
    return np.where(shares > _LEAST_SHARE, shares, 0).astype(np.float32)


@lru_cache(maxsize=4)
def _stages(grid: Grid) -> tuple[int, list[tuple[int, int, Array, Array]]]:
    """The margin in cells, and a stage each for the narrow rungs and the wide ones.

    A stage has its first rung, the number of fine bins along a side that it merges into one, and both axes.
    """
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
        stages.append((int(first), _FINE // bins, up, np.ascontiguousarray(along.transpose(0, 2, 1))))
    return margin, stages


def spread(
    grid: Grid, latitude: Floats, longitude: Floats, kinds: Ints, amounts: Floats, ladders: Floats
) -> Floats:
    """Several maps of the same points, as one row of cells for each.

    Map m is the sum over points i and parts j of amounts[m, j, i] times the mixture ladders[m, j, kinds[i]].
    There are two parts.
    """
    margin, stages = _stages(grid)
    row = _FINE * ((latitude - grid.south) / grid.step_latitude + margin + 1e-7)
    column = _FINE * ((grid.box.unwrap(longitude) - grid.west) / grid.step_longitude + margin + 1e-7)
    rows, columns, maps = _FINE * (grid.rows + 2 * margin), _FINE * (grid.columns + 2 * margin), len(amounts)
    inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    bins = np.where(inside, row.astype(np.int64) * columns + column.astype(np.int64), rows * columns)
    slots = np.zeros(rows * columns + 1, dtype=np.int32)
    slots[bins] = 1
    occupied = np.flatnonzero(slots[:-1] > 0)
    slots[occupied], slots[-1] = np.arange(len(occupied)), len(occupied)  # the last takes the points outside

    narrowest = stages[0][0]  # narrower Gaussians count as this one
    rungs = ladders[..., narrowest:].astype(np.float32, order="C")
    rungs[..., 0] += ladders[..., :narrowest] @ np.ones(narrowest)
    rungs *= rungs > _LEAST_SHARE
    sums = np.zeros((len(occupied) + 1, maps, rungs.shape[-1]), dtype=np.float32)
    _sum_in_bins(slots[bins], kinds, amounts, rungs, sums)

    cells = np.zeros((grid.rows * maps, grid.columns))
    for first, merged, up, along in stages:
        line = np.zeros((len(up), maps * along.shape[1]), dtype=np.float32)
        planes = np.zeros((len(up), grid.rows, line.shape[1]), dtype=np.float32)
        bin_rows, bin_columns = occupied // columns // merged, occupied % columns // merged
        _spread_over_rows(bin_rows, bin_columns, sums, first - narrowest, up, line, planes)
        cells += (planes.reshape(len(up), len(cells), along.shape[1]) @ along).sum(axis=0)
    return cells.reshape(grid.rows, maps, grid.columns).swapaxes(0, 1).reshape(maps, grid.size)


@njit(cache=True, nogil=True, fastmath=True)
def _sum_in_bins(slots: Array, kinds: Ints, amounts: Floats, rungs: Array, sums: Array) -> None:
    """Add each point to `sums`, which goes by bin, map and rung."""
    for point in range(len(slots)):
        slot, kind = np.uint64(slots[point]), np.uint64(kinds[point])
        for k in range(len(amounts)):
            one = np.float32(amounts[k, 0, point] + _LEAST_AMOUNT)
            other = np.float32(amounts[k, 1, point] + _LEAST_AMOUNT)
            for rung in range(sums.shape[2]):
                sums[slot, k, rung] += one * rungs[k, 0, kind, rung] + other * rungs[k, 1, kind, rung]


@njit(cache=True, nogil=True, fastmath=True)
def _spread_over_rows(
    rows: Ints, columns: Ints, sums: Array, first_rung: int, up: Array, line: Array, planes: Array
) -> None:
    """Collect each row of bins in `line`, and share it among the cells' rows in `planes`.

    The bins are in order of their row. `line` goes by rung, and then by map and column.
    """
    maps = sums.shape[1]
    width = line.shape[1] // maps
    for slot in range(len(rows)):
        for k in range(maps):
            at = np.uint64(k * width + columns[slot])
            for rung in range(len(line)):
                amount = sums[slot, k, np.uint64(first_rung + rung)]
                line[rung, at] += amount * np.float32(amount > _LEAST_SUM)
        if slot + 1 < len(rows) and rows[slot + 1] == rows[slot]:
            continue
        for rung in range(len(line)):
            for cell in range(planes.shape[1]):
                share = up[rung, cell, rows[slot]]
                if share > 0:
                    for column in range(line.shape[1]):
                        planes[rung, cell, column] += share * line[rung, column]
            for column in range(line.shape[1]):
                line[rung, column] = 0


def cell_shares(background: Background, grid: Grid) -> Floats:
    """The background's share in each cell. They sum to one."""
    areas = grid.areas_km2()
    shares = background.uniform_share * areas / areas.sum()
    if count := len(background.weight):
        amounts = np.array([[background.weight, np.zeros(count)]])
        ladders = np.broadcast_to(
            ladder_weights(background.bandwidth_km**2, SMOOTHING_Q), (1, 2, count, len(LADDER_KM2))
        )
        (smoothed,) = spread(
            grid, background.latitude, background.longitude, np.arange(count), amounts, ladders
        )
        shares += (1 - background.uniform_share) * smoothed / smoothed.sum()
    return shares
