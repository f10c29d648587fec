"""The world's towns, from the extract of GeoNames that `src/build_towns.py` puts into the package."""

import json
from functools import cache, lru_cache
from importlib.resources import files

import numpy as np

from telluria.models.geography import Box
from telluria.models.towns import Towns

CREDIT = "Towns: GeoNames (geonames.org), CC BY 4.0"
_AROUND_KM = 500.0
_FEWEST_TOWNS = 20


@cache
def world_towns() -> Towns:
    """Every place of 1,000 people or more, and every seat of local government, the largest first.

    Show `CREDIT` wherever the towns are shown.
    """
    return Towns.of_columns(json.loads((files("telluria") / "data/towns.json").read_bytes()))


@lru_cache(maxsize=4)
def towns_around(box: Box) -> Towns:
    """The towns by which messages and pages name places: those within 500 km, and at least the nearest 20."""
    towns = world_towns()
    away_km = box.distance_km(towns.latitude, towns.longitude)
    return towns.select(away_km <= max(_AROUND_KM, np.sort(away_km)[_FEWEST_TOWNS - 1]))
