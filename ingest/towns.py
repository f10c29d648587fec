"""The world's towns, from the extract of GeoNames that `src/build_towns.py` puts into the package."""

import json
from functools import cache
from importlib.resources import files

from telluria.models.towns import Towns

CREDIT = "Towns: GeoNames (geonames.org), CC BY 4.0"


@cache
def world_towns() -> Towns:
    """Every place of 1,000 people or more, and every seat of local government, the largest first.

    Show `CREDIT` wherever the towns are shown.
    """
    return Towns.of_columns(json.loads((files("telluria") / "data/towns.json").read_bytes()))
