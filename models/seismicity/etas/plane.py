"""A box's area, the shares of spatial kernels inside it, and the precision of epicentres."""

import math

import numpy as np
from scipy.special import ndtr

from telluria.models.arrays import Array, Floats
from telluria.models.geography import EARTH_RADIUS_KM, KM_PER_DEGREE, Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import LADDER_KM2
from telluria.models.seismicity.gutenberg_richter import bin_width


def area_km2(box: Box) -> float:
    """The box's area on the sphere."""
    band = math.sin(math.radians(box.north)) - math.sin(math.radians(box.south))
    return band * math.radians(box.east - box.west) * EARTH_RADIUS_KM**2


def location_step_km(catalog: Catalog) -> float:
    """The step to which epicentres are rounded, if it is 0.01° or more."""
    return bin_width(catalog.latitude) * KM_PER_DEGREE


def shared_place_km(catalog: Catalog) -> float:
    """How far apart two events are taken to be if their epicentres are equal, though not by rounding.

    One was then given the other's place, as a template's is, which says only that they are neighbours. The
    distance is the median one between an epicentre and the nearest other.
    """
    places = np.unique(catalog.latitude + 1j * catalog.longitude)
    if len(places) in (1, len(catalog)) or location_step_km(catalog):
        return 0.0
    from scipy.spatial import KDTree

    flat = np.column_stack([places.real, places.imag * np.cos(np.radians(places.real))]) * KM_PER_DEGREE
    return float(np.median(KDTree(flat).query(flat[:: len(flat) // 500 + 1], [2])[0]))


def ladder_inside(box: Box, latitude: Floats, longitude: Floats) -> Array:
    """For each point, the share of each of the ladder's Gaussians around it that is inside `box`."""
    east, narrowing = box.unwrap(longitude), np.cos(np.radians(latitude))
    shares = np.ones((len(latitude), len(LADDER_KM2)), dtype=np.float32)
    for low, high in (
        (box.south - latitude, box.north - latitude),
        ((box.west - east) * narrowing, (box.east - east) * narrowing),
    ):
        inward = np.minimum(-low, high)
        for rung, per_degree in enumerate(KM_PER_DEGREE / np.sqrt(LADDER_KM2)):
            near = np.flatnonzero(inward * per_degree < 8)  # further from both edges, all is inside
            shares[near, rung] *= ndtr(high[near] * per_degree) - ndtr(low[near] * per_degree)
    return shares
