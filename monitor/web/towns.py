"""The towns in and around a monitor's region, and finding one by name."""

import re
import unicodedata
from functools import cache

from telluria.ingest.towns import world_towns
from telluria.models.geography import Box
from telluria.models.towns import Town, Towns

_LEAST_LANDMARKS = 20


def surroundings(box: Box) -> Box:
    """The box with a wide margin, since a screen is seldom of the box's shape."""
    height, width = box.north - box.south, box.east - box.west
    up = max(height, width) / 2
    along = min(up, (360 - width) / 2, box.west + 360, 360 - box.east)
    return Box(max(box.south - up, -90), min(box.north + up, 90), box.west - along, box.east + along)


@cache
def towns_around(box: Box) -> Towns:
    """The towns by which places in the box are named, the largest first."""
    near = world_towns().inside(surroundings(box))
    if len(near) >= _LEAST_LANDMARKS:
        return near
    distances_km = world_towns().distances_km((box.south + box.north) / 2, (box.west + box.east) / 2)
    return world_towns().select(distances_km <= distances_km[distances_km.argsort()[_LEAST_LANDMARKS]])


def _folded(name: str) -> str:
    """A name without case, accents, spaces or punctuation. 台 and 臺 are one character."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name.casefold())).replace("台", "臺")


@cache
def _index(box: Box) -> list[tuple[str, str, Town]]:
    return [(_folded(town.name), _folded(town.chinese_name), town) for town in world_towns().inside(box)]


def find_towns(box: Box, text: str, most: int = 8) -> list[Town]:
    """Towns in the box by name: first those that begin with `text`, and of those the largest."""
    if not (wanted := _folded(text)):
        return []
    found = [
        (not (name.startswith(wanted) or chinese.startswith(wanted)), town)
        for name, chinese, town in _index(box)
        if wanted in name or wanted in chinese or (len(chinese) > 1 and wanted.startswith(chinese))
    ]
    return [town for _, town in sorted(found, key=lambda match: match[0])[:most]]
