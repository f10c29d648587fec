"""The aftershock zone: the volume in which a sequence's earthquakes are counted."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats
from telluria.models.forecast.zones import Capsule, moved, offsets_km, rupture_length_km, strike_of, turned
from telluria.models.geography import KM_PER_DEGREE
from telluria.models.seismicity.catalog import Catalog

DEEP_KM = 70.0
"""Shocks below this depth are deep: they have few aftershocks, and their sequences are kept apart."""
LONG_RUPTURE_MAGNITUDE = 6.5
"""A smaller shock's rupture, under 25 km, is lost in the errors of location, and its zone is a circle."""
_DEPTH_REACH_KM = 40.0
_LEAST_SHAPING_EVENTS = 8


def margin_km(magnitude: float) -> float:
    """How far beyond the rupture aftershocks are found, errors of location included: 3 to 20 km."""
    return min(20.0, max(3.0, 20 * 10 ** (0.25 * (magnitude - 5.5))))


@dataclass(frozen=True)
class Zone(Capsule):
    """Everything within `radius_km` of a line on the map, from the depth `top_km` down to `bottom_km`."""

    top_km: float = 0.0
    bottom_km: float = DEEP_KM

    @property
    def reach_km(self) -> float:
        """The radius of the smallest circle around the zone."""
        return self.length_km / 2 + self.radius_km

    def spans(self, depth_km: ArrayLike) -> Bools:
        """Which depths are the zone's. An unknown depth (NaN) counts as one."""
        depth = np.maximum(depth_km, 0)
        return ~((depth < self.top_km) | (depth > self.bottom_km))

    def contains(self, latitude: ArrayLike, longitude: ArrayLike, depth_km: ArrayLike = math.nan) -> Bools:
        """Which points lie in the zone."""
        return super().contains(latitude, longitude) & self.spans(depth_km)

    def events(self, catalog: Catalog) -> Catalog:
        """The catalogue's earthquakes in the zone."""
        near = catalog[np.abs(catalog.latitude - self.latitude) * KM_PER_DEGREE <= self.reach_km + 1]
        return near[self.contains(near.latitude, near.longitude, near.depth_km)]

    def outline(self, points: int = 48) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of a closed ring around the zone. Longitudes may pass 180."""
        turn = (np.arange(points + 1) % points + 0.5) * 2 * np.pi / points
        along = self.radius_km * np.sin(turn) + np.sign(np.sin(turn)) * self.length_km / 2
        return moved(
            self.latitude, self.longitude, *turned(along, self.radius_km * np.cos(turn), self.strike)
        )


def _along_line(
    origin: Zone, strike: float, along_km: tuple[float, float], across_km: float, radius_km: float
) -> Zone:
    """The zone around a line that is placed from the middle of `origin`, whose depths it keeps."""
    points = turned(np.array([sum(along_km) / 2, along_km[1]]), across_km, strike)
    latitudes, longitudes = moved(origin.latitude, origin.longitude, *points)
    latitude, longitude = round(float(latitudes[0]), 4), round(float(longitudes[0]), 4)
    length_km = round(float(along_km[1] - along_km[0]), 1)
    bearing = strike_of(*offsets_km(latitude, longitude, latitudes[1], longitudes[1])) if length_km else 0.0
    sizes = round(float(radius_km), 1), length_km, round(bearing, 1)
    return Zone(latitude, longitude, *sizes, origin.top_km, origin.bottom_km)


def shock_zone(
    latitude: float, longitude: float, depth_km: float | None, magnitude: float, after: Catalog | None = None
) -> Zone:
    """One shock's zone, given the earthquakes of the first days `after` it.

    A rupture may run its whole length in any direction from the epicentre, so the zone begins as a circle.
    Once a long rupture has a few aftershocks, the zone follows the line along which they lie.
    """
    length_km, depth = float(rupture_length_km(magnitude)), depth_km or 0.0
    circle = Zone(
        latitude,
        longitude,
        round(length_km + margin_km(magnitude), 1),
        top_km=round(depth - _DEPTH_REACH_KM, 1) if depth > DEEP_KM else 0.0,
        bottom_km=max(DEEP_KM, round(depth + _DEPTH_REACH_KM, 1)),
    )
    if after is None or magnitude < LONG_RUPTURE_MAGNITUDE:
        return circle
    offsets = _aftershock_offsets(circle, circle.radius_km + 0.6 * length_km, after)
    if offsets.shape[1] < _LEAST_SHAPING_EVENTS:
        return circle
    strike = strike_of(*np.linalg.eigh(np.cov(offsets))[1][:, -1])
    along, across = turned(offsets[0], offsets[1], strike)
    middle = float(np.median(across))
    width_km = max(length_km / 4, abs(middle), float(np.quantile(np.abs(across - middle), 0.9)))
    first, last = np.quantile(along, [0.03, 0.97], method="nearest")
    return _along_line(circle, strike, (min(first, 0), max(last, 0)), middle, width_km + margin_km(magnitude))


def _aftershock_offsets(circle: Zone, farthest_km: float, after: Catalog) -> Floats:
    """North and east of the epicentre, as two rows, without events past a wide gap beyond the circle."""
    after = after[circle.spans(after.depth_km)]
    offsets = np.array(offsets_km(circle.latitude, circle.longitude, after.latitude, after.longitude))
    away_km = np.sort(np.hypot(*offsets))
    apart = (np.diff(away_km, prepend=0) > 0.4 * circle.radius_km) & (away_km > circle.radius_km)
    return offsets[:, np.hypot(*offsets) < away_km[apart].min(initial=farthest_km)]


@lru_cache(maxsize=1024)  # each search builds the same sequences again
def enclosing(*zones: Zone) -> Zone:
    """A tight zone around all of `zones`: the smallest in area, of those along every fifth degree."""
    first = zones[0]
    if len(zones) == 1:
        return first
    ends = np.hstack([zone.ends() for zone in zones])
    radii = np.repeat([zone.radius_km for zone in zones], 2)
    strikes = first.strike + np.arange(0, 180, 5)[:, None]
    along, across = turned(*offsets_km(first.latitude, first.longitude, *ends), strikes)
    left, right = (across - radii).min(axis=1, keepdims=True), (across + radii).max(axis=1, keepdims=True)
    middle, radius = (left + right) / 2, (right - left) / 2
    slack = np.sqrt(np.maximum((radius - radii) ** 2 - (across - middle) ** 2, 0))
    start, end = (along + slack).min(axis=1), (along - slack).max(axis=1)
    start = np.minimum(start, (start + end) / 2)
    end = np.maximum(start, end)
    best = np.round(radius[:, 0] * (np.pi * radius[:, 0] + 2 * (end - start)), 3).argmin()
    depths = min(zone.top_km for zone in zones), max(zone.bottom_km for zone in zones)
    origin = Zone(first.latitude, first.longitude, 0.0, 0.0, 0.0, *depths)
    return _along_line(origin, strikes[best, 0], (start[best], end[best]), middle[best, 0], radius[best, 0])
