"""Boxes, grids and distances, in degrees north and east."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.errors import InputError

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = EARTH_RADIUS_KM * math.pi / 180
MAX_CELLS = 250_000
MARGIN_DEGREES = 0.5  # events this near a region trigger events inside it, and so are kept
_FULL_TURN = 360_000_000
_Degrees = TypeVar("_Degrees", float, Floats)


def wrap_longitude(longitude: _Degrees) -> _Degrees:
    """Longitudes moved by whole turns to lie from -180 up to 180."""
    return (longitude + 180) % 360 - 180


def _microdegrees(degrees: ArrayLike) -> Ints:
    """Whole numbers, so that a point on an edge always falls on the same side of it."""
    return np.rint(np.asarray(degrees, dtype=np.float64) * 1e6).astype(np.int64)


def distance_km(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> Floats:
    """Great-circle distance. Arguments broadcast.

    >>> round(float(distance_km(0, 0, 1, 0)), 1)
    111.2
    """
    a, b, across = np.radians(lat1), np.radians(lat2), np.radians(np.subtract(lon2, lon1))
    haversine = np.sin((b - a) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(across / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.minimum(haversine, 1)))


@dataclass(frozen=True)
class Box:
    """A box with its edges included. One that crosses the date line has `east` beyond 180."""

    south: float
    north: float
    west: float
    east: float

    def __post_init__(self) -> None:
        if not -90 <= self.south < self.north <= 90:
            raise InputError("a box is S,N,W,E, with -90 <= S < N <= 90")
        if not (-360 <= self.west < self.east <= min(360, self.west + 360)):
            raise InputError("a box is S,N,W,E, with W < E; across the date line, write E beyond 180")

    def widened(self, degrees: float = MARGIN_DEGREES) -> "Box":
        """The box with a margin on every side, as far as the globe allows."""
        west = max(self.west - degrees, self.east - 360, -360)
        east = min(self.east + degrees, west + 360, 360)
        return Box(max(self.south - degrees, -90), min(self.north + degrees, 90), west, east)

    def unwrap(self, longitude: ArrayLike) -> Floats:
        """Longitudes moved by whole turns to lie nearest the box."""
        degrees = np.asarray(longitude, dtype=np.float64)
        return degrees - 360 * np.rint((degrees - (self.west + self.east) / 2) / 360)

    def distance_km(self, latitude: Floats, longitude: Floats) -> Floats:
        """How far outside the box each point lies."""
        east = self.unwrap(longitude)
        nearest = latitude.clip(self.south, self.north), east.clip(self.west, self.east)
        return distance_km(latitude, east, *nearest)

    def contains(self, latitude: ArrayLike, longitude: ArrayLike) -> Bools:
        """Whether each point lies in the box."""
        south, north, west, east = _microdegrees([self.south, self.north, self.west, self.east])
        up = _microdegrees(latitude)
        return (south <= up) & (up <= north) & ((_microdegrees(longitude) - west) % _FULL_TURN <= east - west)


@dataclass(frozen=True)
class Grid:
    """Cells numbered row by row from the south-west. A cell includes its southern and western edges."""

    south: float
    west: float
    step_latitude: float
    step_longitude: float
    rows: int
    columns: int

    @classmethod
    def covering(cls, box: Box, step: float) -> "Grid":
        """The grid of square `step`-degree cells, aligned to multiples of `step`, that covers `box`."""
        south, north, west, east, size = _microdegrees(
            [box.south, box.north, box.west, box.east, step]
        ).tolist()
        if size <= 0:
            raise InputError("a cell's size must be above zero")
        south, west = south // size * size, west // size * size
        rows, columns = -((south - north) // size), -((west - east) // size)
        if rows * columns > MAX_CELLS:
            raise InputError(f"the box has {rows * columns:,} cells of {step}°; the limit is {MAX_CELLS:,}")
        return cls(south / 1e6, west / 1e6, step, step, rows, columns)

    @property
    def size(self) -> int:
        """The number of cells."""
        return self.rows * self.columns

    @cached_property
    def box(self) -> Box:
        """The outer edges of the cells."""
        latitudes, longitudes = self.edges()
        return Box(self.south, float(latitudes[-1]), self.west, float(longitudes[-1]))

    def edges(self) -> tuple[Floats, Floats]:
        """The latitudes of the rows' edges and the longitudes of the columns'."""
        return (
            np.round(self.south + self.step_latitude * np.arange(self.rows + 1.0), 6),
            np.round(self.west + self.step_longitude * np.arange(self.columns + 1.0), 6),
        )

    def centres(self) -> tuple[Floats, Floats]:
        """Each cell's latitude and longitude."""
        up, along = (np.round((edges[:-1] + edges[1:]) / 2, 6) for edges in self.edges())
        return np.repeat(up, self.columns), np.tile(along, self.rows)

    def areas_km2(self) -> Floats:
        """Each cell's area."""
        bands = np.diff(np.sin(np.radians(self.edges()[0])))
        return np.repeat(bands * math.radians(self.step_longitude) * EARTH_RADIUS_KM**2, self.columns)

    def cell_of(self, latitude: ArrayLike, longitude: ArrayLike) -> Ints:
        """Each point's cell, or -1 outside the grid.

        >>> Grid(20.0, 120.0, 0.1, 0.1, 10, 10).cell_of([20.3, 19.0], [120.7, 120.0]).tolist()
        [37, -1]
        """
        row = (_microdegrees(latitude) - _microdegrees(self.south)) // _microdegrees(self.step_latitude)
        along = (_microdegrees(longitude) - _microdegrees(self.west)) % _FULL_TURN
        column = along // _microdegrees(self.step_longitude)
        return np.where(
            (row >= 0) & (row < self.rows) & (column < self.columns), row * self.columns + column, -1
        )
