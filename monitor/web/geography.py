"""Coastlines and grids as the pages' scripts take them."""

from dataclasses import asdict
from functools import cache
from typing import Any

import shapely

from telluria.models.geography import Box, Grid
from telluria.monitor.reports.coastline import land

_DETAIL = 1500  # the outline is true to one part in this many of the box's height


def edges(grid: Grid) -> dict[str, Any]:
    return dict(zip(("latitudes", "longitudes"), grid.edges(), strict=True))


@cache
def outline(box: Box) -> dict[str, Any]:
    """The box, and the land in and well around it, since a screen is seldom of the box's shape."""
    height, width = box.north - box.south, box.east - box.west
    up, along = height / 4, min(width / 2, (360 - width) / 2, box.west + 360, 360 - box.east)
    around = Box(max(box.south - up, -90), min(box.north + up, 90), box.west - along, box.east + along)
    rings = (shapely.simplify(shapely.LineString(ring), height / _DETAIL) for ring in land(around))
    points = (shapely.get_coordinates(ring).round(4) for ring in rings)
    return {"box": asdict(box), "land": [ring.tolist() for ring in points if len(ring) > 3]}
