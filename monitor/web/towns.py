"""Finding a town of the monitor's region by name."""

import re
import unicodedata
from functools import cache

from telluria.ingest.towns import world_towns
from telluria.models.geography import Box
from telluria.models.towns import Town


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
