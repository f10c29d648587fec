"""Areas made of grid cells: merging neighbours, outlines and sums over a radius."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geography import KM_PER_DEGREE, Grid, distance_km

Ring = list[tuple[float, float]]
_NEIGHBOURS = np.ones((3, 3), dtype=bool)  # cells that share only a corner are neighbours too


@dataclass(frozen=True)
class Area:
    """Some cells of a grid, by their numbers."""

    grid: Grid
    cells: tuple[int, ...]

    @classmethod
    def of(cls, grid: Grid, mask: Bools) -> "Area":
        """The cells that a mask picks."""
        return cls(grid, tuple(np.flatnonzero(mask).tolist()))

    @classmethod
    def whole(cls, grid: Grid) -> "Area":
        """Every cell."""
        return cls(grid, tuple(range(grid.size)))

    @property
    def mask(self) -> Bools:
        """For each cell of the grid, whether it belongs."""
        mask = np.zeros(self.grid.size, dtype=bool)
        mask[list(self.cells)] = True
        return mask

    @property
    def km2(self) -> float:
        """The size on the map."""
        return float(self.grid.areas_km2()[self.mask].sum())

    @property
    def centre(self) -> tuple[float, float]:
        """The mean latitude and longitude of the cells."""
        latitudes, longitudes = self.grid.centres()
        return float(latitudes[self.mask].mean()), float(longitudes[self.mask].mean())

    def contains(self, latitude: ArrayLike, longitude: ArrayLike) -> Bools:
        """Which points lie in the area."""
        return np.append(self.mask, False)[self.grid.cell_of(latitude, longitude)]

    def on(self, grid: Grid) -> "Area":
        """The cells of another grid whose centres lie in this area."""
        return self if grid == self.grid else Area.of(grid, self.contains(*grid.centres()))

    def rings(self, wrap: bool = False) -> list[Ring]:
        """Closed outlines as (latitude, longitude). `wrap` cuts them at the date line, to lie within ±180."""
        import shapely

        latitudes, longitudes = self.grid.edges()
        row, column = np.divmod(self.cells, self.grid.columns)
        whole = shapely.union_all(
            shapely.box(longitudes[column], latitudes[row], longitudes[column + 1], latitudes[row + 1])
        )
        rings = []
        for turn in (-360, 0, 360) if wrap else (0,):
            piece = whole.intersection(shapely.box(turn - 180, -90, turn + 180, 90)) if wrap else whole
            for part in shapely.get_parts(piece.simplify(0)):
                if part.area > 0:
                    rings.append([(round(y, 4), round(x - turn, 4)) for x, y in part.exterior.coords])
        return rings


def filled(area: Area) -> Area:
    """The area with its holes filled, since a CAP polygon has none."""
    from scipy import ndimage

    picture = area.mask.reshape(area.grid.rows, area.grid.columns)
    if area.cells:
        (window,) = ndimage.find_objects(picture.astype(np.int8))
        picture[window] = ndimage.binary_fill_holes(picture[window])
    return Area.of(area.grid, picture.ravel())


def patches(grid: Grid, mask: Bools, joined_by: Iterable[Area] = ()) -> list[Bools]:
    """The connected parts of `mask`, with their holes filled.

    Each area of `joined_by` is added to the mask first, and ties together all that it touches.
    """
    from scipy import ndimage

    ties = [area.mask for area in joined_by]
    whole = filled(Area.of(grid, np.logical_or.reduce([mask, *ties])))
    labels, count = ndimage.label(whole.mask.reshape(grid.rows, grid.columns), _NEIGHBOURS)
    labels = labels.ravel()
    for tie in ties:
        if len(touched := np.unique(labels[tie])) > 1:
            labels[np.isin(labels, touched)] = touched[0]
    return [part for label in range(1, count + 1) if (part := labels == label).any()]


@cache
def _reach(grid: Grid, radius_km: float) -> list[tuple[int, Ints]]:
    """For each offset in rows: how many columns to either side lie within the radius, by row; -1 for none."""
    latitudes = grid.centres()[0][:: grid.columns, None]
    across = grid.step_longitude * np.arange(grid.columns)
    across = across[across <= 180]
    most = min(int(radius_km / KM_PER_DEGREE / grid.step_latitude), grid.rows - 1)
    return [
        (up, (distance_km(latitudes, 0, latitudes + up * grid.step_latitude, across) <= radius_km).sum(1) - 1)
        for up in range(-most, most + 1)
    ]


def sum_within(grid: Grid, values: Floats, radius_km: float) -> Floats:
    """For each cell, the sum of `values` over the cells whose centres lie within `radius_km` of its own."""
    running = np.zeros((grid.rows, grid.columns + 1))
    np.cumsum(values.reshape(grid.rows, grid.columns), axis=1, out=running[:, 1:])
    total = np.zeros((grid.rows, grid.columns))
    columns = np.arange(grid.columns)
    for up, reach in _reach(grid, radius_km):
        rows = np.arange(max(0, -up), min(grid.rows, grid.rows - up))
        rows = rows[reach[rows] >= 0]
        side, source = reach[rows, None], rows[:, None] + up
        east, west = np.minimum(columns + side + 1, grid.columns), np.maximum(columns - side, 0)
        total[rows] += running[source, east] - running[source, west]
    return total.ravel()
