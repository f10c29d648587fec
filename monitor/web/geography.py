"""Coastlines, towns, earthquakes and outlines as `static/map.js` takes them."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from telluria.ingest.towns import world_towns
from telluria.models.aftershocks.sequences import Shock
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.towns import Town
from telluria.monitor.reports.coastline import land
from telluria.monitor.web.rendering import as_json
from telluria.monitor.web.words import Words

_DETAIL = 3000  # the coast is true to one part in this many of the box's height
_MOST_TOWNS_INSIDE, _MOST_TOWNS_AROUND = 4000, 150
_MOST_EVENTS = 500  # the largest are drawn

Ring = Iterable[tuple[float, float]]  # of latitudes and longitudes


def town_marks(towns: Iterable[Town], box: Box, language: str) -> list[tuple[str, float, float, int]]:
    """Each town's name, latitude, longitude and population."""
    listed = list(towns)
    longitudes = box.unwrap([town.longitude for town in listed]).round(4).tolist()
    return [
        (town.name_in(language), round(town.latitude, 4), longitude, town.population)
        for town, longitude in zip(listed, longitudes, strict=True)
    ]


def _surroundings(box: Box) -> Box:
    """The box with a wide margin, since a screen is seldom of the box's shape."""
    return box.widened(max(box.north - box.south, box.east - box.west) / 2)


@cache
def _coast(box: Box) -> list[list[list[float]]]:
    tolerance = (box.north - box.south) / _DETAIL
    rings = (shapely.simplify(shapely.LineString(ring), tolerance) for ring in land(_surroundings(box)))
    return [points.tolist() for ring in rings if len(points := shapely.get_coordinates(ring).round(3)) > 3]


@cache
def base_map(box: Box, language: str) -> bytes:
    """The box, the land and the towns, as JSON. Towns in the box come first, so they are named first."""
    towns = world_towns().inside(_surroundings(box))
    inside = box.contains(towns.latitude, towns.longitude)
    chosen = np.concatenate(
        [np.flatnonzero(inside)[:_MOST_TOWNS_INSIDE], np.flatnonzero(~inside)[:_MOST_TOWNS_AROUND]]
    )
    document = {
        "box": asdict(box),
        "land": _coast(box),
        "towns": town_marks(towns.select(chosen), box, language),
    }
    return as_json(document)


def with_shock(events: Catalog, shock: Shock) -> Catalog:
    """The earthquakes, and a main shock that is older than all of them."""
    if len(events) and shock.time_us >= events.time_us[0]:
        return events
    return Catalog.joined(
        [Catalog.of([shock.time_us], shock.latitude, shock.longitude, np.nan, shock.magnitude), events]
    )


def event_marks(events: Catalog, say: Words, starred_from: float) -> list[dict[str, Any]]:
    """The largest come last, to lie on top. The very largest is a star, if it reaches `starred_from`."""
    shown = events.magnitude.argsort(kind="stable")[-_MOST_EVENTS:].tolist()
    longitudes = say.box.unwrap(events.longitude)
    marks = [
        {
            "latitude": round(float(events.latitude[i]), 4),
            "longitude": round(float(longitudes[i]), 4),
            "magnitude": round(float(events.magnitude[i]), 2),
            "text": f"{say.magnitude(events.magnitude[i])} · {say.minute(int(events.time_us[i]))}",
        }
        for i in shown
    ]
    if marks and events.magnitude[shown[-1]] >= starred_from:
        marks[-1]["label"] = say.magnitude(events.magnitude[shown[-1]])
    return marks


def outline(rings: Iterable[Ring], box: Box, tone: str, dashed: bool = False) -> dict[str, Any]:
    """Lines to draw in one style. `tone` names a colour of the style sheet."""
    points = (np.array(list(ring), dtype=np.float64) for ring in rings)
    lines = [np.column_stack([box.unwrap(ring[:, 1]), ring[:, 0]]).round(4) for ring in points]
    return {"lines": lines, "tone": tone, "dashed": dashed}


def bounds(latitudes: ArrayLike, longitudes: ArrayLike, box: Box, margin: float) -> dict[str, float]:
    """The box around some points, made wider on each side by `margin` times its size."""
    edges = []
    for degrees in (np.asarray(latitudes), box.unwrap(longitudes)):
        room = max(margin * float(np.ptp(degrees)), 0.02)
        edges += [float(degrees.min()) - room, float(degrees.max()) + room]
    return dict(zip(("south", "north", "west", "east"), edges, strict=True))
