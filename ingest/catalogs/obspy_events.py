"""An ObsPy Catalog as a table."""

import re
from typing import Any

from telluria.ingest.catalogs.xml_events import QUAKEML_HEADER, quakeml_id
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable

_RANDOM_ID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")  # ObsPy makes one up at each reading


def _preferred(items: list[Any], wanted: Any) -> Any:
    return next((item for item in items if item.resource_id == wanted), items[0] if items else {})


def _row(event: Any) -> list[str]:
    """A hypocentre comes before a centroid, which may lie a minute and 100 km from where a rupture began."""
    hypocentres = [origin for origin in event.origins if origin.origin_type != "centroid"]
    origin = _preferred(hypocentres or event.origins, event.preferred_origin_id)
    magnitude = _preferred(event.magnitudes, event.preferred_magnitude_id)
    anss = [event.get("extra", {}).get(name, {}).get("value") for name in ("eventsource", "eventid")]
    name = quakeml_id(str(event.resource_id), *anss)
    cells = [
        None if _RANDOM_ID.fullmatch(name) else name,
        *map(origin.get, ("time", "latitude", "longitude", "depth")),
        *map(magnitude.get, ("mag", "magnitude_type")),
        event.event_type,
        event.creation_info and event.creation_info.creation_time,
    ]
    return ["" if cell is None else str(cell) for cell in cells]


def obspy_table(events: Any, name: str, options: ReadOptions) -> CellTable:
    """Each event's preferred origin and magnitude, or else its first."""
    return CellTable.of_rows(name, QUAKEML_HEADER, map(_row, events), lambda row: f"event {row + 1}", options)
