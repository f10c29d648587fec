"""The aftershock zone: the volume in which a sequence's earthquakes are counted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats
from telluria.models.geography import EARTH_RADIUS_KM, distance_km
from telluria.models.seismicity.catalog import Catalog

DEEP_KM = 70.0
"""Shocks below this depth are deep: they have few aftershocks, and their sequences are kept apart."""
LONG_RUPTURE_KM = 25.0
"""A shorter rupture is lost in the errors of location, and its zone is a circle."""
_DEPTH_REACH_KM = 40.0
_LEAST_SHAPING_EVENTS = 8


def rupture_length_km(magnitude: float) -> float:
    """The subsurface length by Wells and Coppersmith (1994): log10 L = 0.59 M - 2.44.

    >>> round(rupture_length_km(7.2))
    64
    """
    return 10 ** (0.59 * magnitude - 2.44)


def margin_km(magnitude: float) -> float:
    """How far beyond the rupture aftershocks are found, errors of location included: 3 to 20 km."""
    return min(20.0, max(3.0, 20 * 10 ** (0.25 * (magnitude - 5.5))))


def offsets_km(centre: tuple[float, float], latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """East and north of `centre`, as two rows, on a map that keeps distances and bearings from it."""
    own, other = math.radians(centre[0]), np.radians(latitude)
    across = np.radians(np.subtract(longitude, centre[1]))
    bearing = np.arctan2(
        np.sin(across) * np.cos(other),
        math.cos(own) * np.sin(other) - math.sin(own) * np.cos(other) * np.cos(across),
    )
    return distance_km(*centre, latitude, longitude) * np.array([np.sin(bearing), np.cos(bearing)])


def position(centre: tuple[float, float], east_km: ArrayLike, north_km: ArrayLike) -> tuple[Floats, Floats]:
    """The latitude and longitude at an offset from `centre`: the inverse of `offsets_km`."""
    own, arc = math.radians(centre[0]), np.hypot(east_km, north_km) / EARTH_RADIUS_KM
    bearing = np.arctan2(east_km, north_km)
    sine = math.sin(own) * np.cos(arc) + math.cos(own) * np.sin(arc) * np.cos(bearing)
    across = np.arctan2(np.sin(bearing) * np.sin(arc) * math.cos(own), np.cos(arc) - math.sin(own) * sine)
    return np.degrees(np.arcsin(np.clip(sine, -1, 1))), centre[1] + np.degrees(across)


@dataclass(frozen=True)
class Zone:
    """Everything within `radius_km` of a line, between two depths. A line of no length makes a circle.

    The line is `length_km` long, has its middle at `latitude` and `longitude`, and runs `strike_deg`
    clockwise from north.
    """

    latitude: float
    longitude: float
    radius_km: float
    length_km: float = 0.0
    strike_deg: float = 0.0
    top_km: float = 0.0
    bottom_km: float = DEEP_KM

    @property
    def centre(self) -> tuple[float, float]:
        """Latitude and longitude."""
        return self.latitude, self.longitude

    @property
    def reach_km(self) -> float:
        """The radius of the smallest circle around the zone."""
        return self.length_km / 2 + self.radius_km

    @property
    def area_km2(self) -> float:
        """The area on the map."""
        return self.radius_km * (math.pi * self.radius_km + 2 * self.length_km)

    def ends(self) -> tuple[Floats, Floats]:
        """The latitudes and the longitudes of the line's two ends."""
        east, north = np.outer(_direction(self.strike_deg), [-self.length_km / 2, self.length_km / 2])
        return position(self.centre, east, north)

    def distance_km(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """How far each point lies outside the zone on the map; zero inside."""
        if not self.length_km:
            return np.maximum(distance_km(*self.centre, latitude, longitude) - self.radius_km, 0)
        along, across = _turned(offsets_km(self.centre, latitude, longitude), self.strike_deg)
        beyond = np.maximum(np.abs(along) - self.length_km / 2, 0)
        return np.maximum(np.hypot(beyond, across) - self.radius_km, 0)

    def contains(self, latitude: ArrayLike, longitude: ArrayLike, depth_km: ArrayLike = math.nan) -> Bools:
        """Whether each point lies inside. An unknown depth (NaN) counts as the right one."""
        depth = np.maximum(depth_km, 0)
        return (
            (self.distance_km(latitude, longitude) == 0) & ~(depth < self.top_km) & ~(depth > self.bottom_km)
        )

    def events(self, catalog: Catalog) -> Catalog:
        """The catalogue's earthquakes in the zone."""
        return catalog[self.contains(catalog.latitude, catalog.longitude, catalog.depth_km)]

    def outline(self, points: int = 48) -> tuple[Floats, Floats]:
        """The latitudes and longitudes of a closed ring around the zone. Longitudes may pass 180."""
        turn = (np.arange(points + 1) % points + 0.5) * 2 * np.pi / points
        along = self.radius_km * np.sin(turn) + np.sign(np.sin(turn)) * self.length_km / 2
        east, north = _turned(np.array([along, self.radius_km * np.cos(turn)]), self.strike_deg)
        return position(self.centre, east, north)


def _direction(strike_deg: float) -> Floats:
    return np.array([math.sin(math.radians(strike_deg)), math.cos(math.radians(strike_deg))])


def _turned(offsets: Floats, strike_deg: float) -> Floats:
    """From east and north to along and across the strike. It is its own inverse."""
    east, north = _direction(strike_deg)
    return np.array([east * offsets[0] + north * offsets[1], north * offsets[0] - east * offsets[1]])


def _strike_deg(direction: Floats) -> float:
    return math.degrees(math.atan2(direction[0], direction[1])) % 180


def _zone_along(
    origin: tuple[float, float], ends: Floats, radius_km: float, depths_km: tuple[float, float]
) -> Zone:
    """The zone around a line whose `ends` are the columns of offsets from `origin`."""
    latitude, longitude = (round(float(degrees), 4) for degrees in position(origin, *ends.mean(axis=1)))
    half = offsets_km((latitude, longitude), *position(origin, *ends[:, 1]))
    length_km = round(float(np.hypot(*(ends[:, 1] - ends[:, 0]))), 1)
    strike_deg = round(_strike_deg(half), 1) if length_km else 0.0
    return Zone(latitude, longitude, round(radius_km, 1), length_km, strike_deg, *depths_km)


def shock_zone(
    latitude: float, longitude: float, depth_km: float | None, magnitude: float, after: Catalog | None = None
) -> Zone:
    """One shock's zone, given the earthquakes of the first days `after` it.

    A rupture may run its whole length in any direction from the epicentre, so the zone begins as a circle.
    Once a long rupture has a few aftershocks, the zone follows the line along which they lie.
    """
    length_km, depth = rupture_length_km(magnitude), depth_km or 0.0
    top_km = round(depth - _DEPTH_REACH_KM, 1) if depth > DEEP_KM else 0.0
    depths_km = top_km, max(DEEP_KM, round(depth + _DEPTH_REACH_KM, 1))
    circle = Zone(latitude, longitude, round(length_km + margin_km(magnitude), 1), 0.0, 0.0, *depths_km)
    if after is None or length_km < LONG_RUPTURE_KM:
        return circle
    near = Zone(latitude, longitude, circle.radius_km + 0.6 * length_km, 0.0, 0.0, *depths_km).events(after)
    if len(near) < _LEAST_SHAPING_EVENTS:
        return circle
    offsets = _linked(offsets_km(circle.centre, near.latitude, near.longitude), circle.radius_km)
    if offsets.shape[1] < _LEAST_SHAPING_EVENTS:
        return circle
    strike_deg = _strike_deg(np.linalg.eigh(np.cov(offsets))[1][:, -1])
    along, across = _turned(offsets, strike_deg)
    middle = float(np.median(across))
    width_km = max(length_km / 4, abs(middle), float(np.quantile(np.abs(across - middle), 0.9)))
    first, last = np.quantile(along, [0.03, 0.97], method="nearest")
    line = np.array([[min(first, 0), max(last, 0)], [middle, middle]])
    return _zone_along(circle.centre, _turned(line, strike_deg), width_km + margin_km(magnitude), depths_km)


def _linked(offsets: Floats, circle_km: float) -> Floats:
    """Leave out other sources' events: those beyond the first wide gap, counting out from the epicentre."""
    distances = np.sort(np.hypot(*offsets))
    gaps = np.flatnonzero((np.diff(distances, prepend=0) > 0.4 * circle_km) & (distances > circle_km))
    return offsets[:, np.hypot(*offsets) < distances[gaps[0]]] if len(gaps) else offsets


def enclosing(zones: Sequence[Zone]) -> Zone:
    """A tight zone around all of `zones`. It is the first of them if that holds the others."""
    first = zones[0]
    if len(zones) == 1:
        return first
    points = np.hstack([offsets_km(first.centre, *zone.ends()) for zone in zones])
    radii = np.repeat([zone.radius_km for zone in zones], 2)
    depths_km = min(zone.top_km for zone in zones), max(zone.bottom_km for zone in zones)
    best = math.inf, points, 0.0
    for strike_deg in (first.strike_deg + np.arange(0, 180, 5)).tolist():
        along, across = _turned(points, strike_deg)
        left, right = (across - radii).min(), (across + radii).max()
        middle, radius_km = (left + right) / 2, float(right - left) / 2
        slack = np.sqrt(np.maximum((radius_km - radii) ** 2 - (across - middle) ** 2, 0))
        start, end = (along + slack).min(), (along - slack).max()
        if start > end:
            start = end = (start + end) / 2
        area_km2 = radius_km * (math.pi * radius_km + 2 * (end - start))
        if area_km2 < best[0] - 1e-6:
            best = area_km2, _turned(np.array([[start, end], [middle, middle]]), strike_deg), radius_km
    return _zone_along(first.centre, best[1], best[2], depths_km)
