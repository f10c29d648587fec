"""Nearest-neighbour declustering.

An event is background if, for every earlier event of magnitude m that lies t years and r km away,
t r^1.6 10^-m exceeds 1e-5. A label depends on earlier events only, so it never changes afterwards.
"""

import math

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geography import EARTH_RADIUS_KM
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import YEAR_US

THRESHOLD = 1e-5
FRACTAL_DIMENSION = 1.6
MIN_DISTANCE_KM = 0.1  # or two rounded epicentres would be linked however many years lie between them
_CUBE_KM = 4.0
_CUBES_ACROSS = 4096


def is_background(catalog: Catalog) -> Bools:
    """Pairs close in time are found by walking the catalogue, and pairs close in space in a mesh of cubes.

    >>> is_background(Catalog.of([0, 10**9, 10**14], 23.0, [121.0, 121.1, 121.2], 10.0, 4.0)).tolist()
    [True, False, True]
    """
    north, east = np.radians(catalog.latitude), np.radians(catalog.longitude)
    place = EARTH_RADIUS_KM * np.column_stack(
        [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    )
    reach = THRESHOLD * YEAR_US * 10**catalog.magnitude
    cube = (np.floor(place / _CUBE_KM).astype(np.int64) + _CUBES_ACROSS // 2) @ _CUBES_ACROSS ** np.arange(3)
    order = np.argsort(cube, kind="stable")
    background = _unlinked_soon(catalog.time_us, place, reach)
    background[order] = _unlinked_nearby(
        catalog.time_us[order], place[order], reach[order], cube[order], background[order]
    )
    return background


@njit(cache=True, nogil=True, inline="always")
def _linked(time_us: Ints, place: Floats, reach: Floats, parent: int, child: int) -> bool:
    """`reach` is the parent's largest t r^1.6, in microseconds and km."""
    delay_us = time_us[child] - time_us[parent]
    if delay_us <= 0 or delay_us * MIN_DISTANCE_KM**FRACTAL_DIMENSION > reach[parent]:
        return False
    square = 0.0
    for axis in range(3):
        square += (place[child, axis] - place[parent, axis]) ** 2
    distance_km = 2 * EARTH_RADIUS_KM * math.asin(min(math.sqrt(square) / (2 * EARTH_RADIUS_KM), 1.0))
    return delay_us * max(distance_km, MIN_DISTANCE_KM) ** FRACTAL_DIMENSION <= reach[parent]


@njit(cache=True, nogil=True)
def _unlinked_soon(time_us: Ints, place: Floats, reach: Floats) -> Bools:
    """Follows each parent for as long as it reaches beyond one cube."""
    unlinked = np.ones(len(time_us), np.bool_)
    for parent in range(len(time_us)):
        longest_us = reach[parent] / _CUBE_KM**FRACTAL_DIMENSION
        for child in range(parent + 1, len(time_us)):
            if time_us[child] - time_us[parent] > longest_us:
                break
            if unlinked[child] and _linked(time_us, place, reach, parent, child):
                unlinked[child] = False
    return unlinked


@njit(cache=True, nogil=True)
def _unlinked_nearby(time_us: Ints, place: Floats, reach: Floats, cube: Ints, unlinked: Bools) -> Bools:
    """Looks for a parent in the 27 cubes around each event. The events are sorted by cube."""
    firsts = np.zeros(9, np.int64)
    for child in np.flatnonzero(unlinked):
        for row in range(9):
            middle = cube[child] + ((row // 3 - 1) * _CUBES_ACROSS + row % 3 - 1) * _CUBES_ACROSS
            while firsts[row] < len(cube) and cube[firsts[row]] < middle - 1:
                firsts[row] += 1
            parent = firsts[row]
            while unlinked[child] and parent < len(cube) and cube[parent] <= middle + 1:
                unlinked[child] = not _linked(time_us, place, reach, parent, int(child))
                parent += 1
    return unlinked
