"""Ruptures, and the zones in which earthquakes are counted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats
from telluria.models.geography import EARTH_RADIUS_KM, KM_PER_DEGREE, Box, distance_km


def rupture_length_km(mw: ArrayLike) -> Floats:
    """The typical length of a rupture, by Wells and Coppersmith (1994): log10 L = 0.59 M - 2.44.

    >>> rupture_length_km([5.0, 7.0, 9.0]).round().tolist()
    [3.0, 49.0, 741.0]
    """
    return 10 ** (0.59 * np.asarray(mw, dtype=np.float64) - 2.44)


def offsets_km(
    centre_latitude: ArrayLike, centre_longitude: ArrayLike, latitude: ArrayLike, longitude: ArrayLike
) -> tuple[Floats, Floats]:
    """How far north and east of a centre the points lie, keeping their true distance and bearing from it."""
    a, b = np.radians(centre_latitude), np.radians(latitude)
    across = np.radians(np.subtract(longitude, centre_longitude))
    meridional = np.cos(b) * np.cos(across)
    north, east = np.cos(a) * np.sin(b) - np.sin(a) * meridional, np.cos(b) * np.sin(across)
    sine = np.maximum(np.sqrt(north * north + east * east), 1e-30)  # of the arc from the centre
    scale = EARTH_RADIUS_KM * np.arctan2(sine, np.sin(a) * np.sin(b) + np.cos(a) * meridional) / sine
    return scale * north, scale * east


def moved(
    latitude: ArrayLike, longitude: ArrayLike, north_km: ArrayLike, east_km: ArrayLike
) -> tuple[Floats, Floats]:
    """The latitudes and longitudes at the given offsets from a point: the inverse of `offsets_km`."""
    a, arc = np.radians(latitude), np.hypot(north_km, east_km) / EARTH_RADIUS_KM
    per_km, cosine = np.sinc(arc / np.pi) / EARTH_RADIUS_KM, np.cos(arc)
    height = np.sin(a) * cosine + np.cos(a) * np.multiply(per_km, north_km)
    across = np.arctan2(np.multiply(per_km, east_km) * np.cos(a), cosine - np.sin(a) * height)
    return np.degrees(np.arcsin(height)), np.add(longitude, np.degrees(across))


def turned(north_km: ArrayLike, east_km: ArrayLike, strike: ArrayLike) -> tuple[Floats, Floats]:
    """From north and east to along and across a strike. It is its own inverse."""
    cos, sin = np.cos(np.radians(strike)), np.sin(np.radians(strike))
    return cos * north_km + sin * east_km, sin * north_km - cos * east_km


def strike_of(north: ArrayLike, east: ArrayLike) -> float:
    """The strike of a direction, in degrees clockwise from north, from 0 up to 180."""
    return float(np.degrees(np.arctan2(east, north)) % 180)


@dataclass(frozen=True)
class Capsule:
    """All places within `radius_km` of a line whose middle is at `latitude`, `longitude`.

    The line runs along `strike`, in degrees clockwise from north. With no length, it is a circle.

    >>> Capsule(0.0, 0.0, 20.0, length_km=200.0, strike=90.0).contains([0, 0.5], [1.0, 0]).tolist()
    [True, False]
    """

    latitude: float
    longitude: float
    radius_km: float
    length_km: float = 0.0
    strike: float = 0.0

    def distance_km(self, latitude: ArrayLike, longitude: ArrayLike) -> Floats:
        """Each point's distance from the line."""
        if not self.length_km:
            return distance_km(self.latitude, self.longitude, latitude, longitude)
        along_km, across_km = turned(
            *offsets_km(self.latitude, self.longitude, latitude, longitude), self.strike
        )
        return np.hypot(np.maximum(np.abs(along_km) - self.length_km / 2, 0), across_km)

    def contains(self, latitude: ArrayLike, longitude: ArrayLike) -> Bools:
        """Which points lie in the zone."""
        return self.distance_km(latitude, longitude) <= self.radius_km

    def bounds(self, beyond_km: float, near: Box) -> Box:
        """A box around the zone and `beyond_km` more, with its longitudes nearest those of `near`."""
        line_km = turned(np.linspace(-0.5, 0.5, 9) * self.length_km, 0.0, self.strike)
        north, east = moved(self.latitude, float(near.unwrap(self.longitude)), *line_km)
        degrees = 1.01 * (self.radius_km + beyond_km) / KM_PER_DEGREE + 1e-6
        south, top = max(north.min() - degrees, -90), min(north.max() + degrees, 90)
        across = min(degrees / np.cos(np.radians(max(-south, top))), 180 - np.ptp(east) / 2 - 1e-6)
        return Box(south, top, max(east.min() - across, -360), min(east.max() + across, 360))

    def ends(self) -> tuple[Floats, Floats]:
        """The latitudes and the longitudes of the line's two ends."""
        line_km = turned(np.array([-0.5, 0.5]) * self.length_km, 0.0, self.strike)
        return moved(self.latitude, self.longitude, *line_km)
