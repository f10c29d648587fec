"""The event service's three formats."""

import json
import math
from collections.abc import Sequence
from urllib.parse import quote
from xml.sax.saxutils import escape

from telluria.models.times import format_time
from telluria.monitor.simulation.serving.holdings import Event

_TEXT_HEADER = (
    "#EventID|Time|Latitude|Longitude|Depth/km|Author|Catalog|Contributor|ContributorID|"
    "MagType|Magnitude|MagAuthor|EventLocationName\n"
)


def as_text(events: Sequence[Event]) -> str:
    """In the text format of the FDSN event service."""
    return _TEXT_HEADER + "".join(
        f"{e.id}|{format_time(e.time_us)[:-1]}|{e.latitude}|{e.longitude}|"
        f"{'' if math.isnan(e.depth_km) else e.depth_km}|||||{e.magnitude_type}|{e.magnitude}||\n"
        for e in events
    )


def as_geojson(events: Sequence[Event]) -> str:
    """As the USGS writes it, with times in milliseconds."""
    features = [
        {
            "type": "Feature",
            "id": e.id,
            "properties": {
                "mag": e.magnitude,
                "magType": e.magnitude_type,
                "time": e.time_us // 1000,
                "updated": e.updated_us // 1000,
                "status": "deleted" if e.deleted else "reviewed",
                "type": "earthquake",
                "ids": f",{','.join([e.id, *e.aliases])},",
            },
            "geometry": {
                "type": "Point",
                "coordinates": [e.longitude, e.latitude, None if math.isnan(e.depth_km) else e.depth_km],
            },
        }
        for e in events
    ]
    return json.dumps({"type": "FeatureCollection", "metadata": {"count": len(events)}, "features": features})


def _quakeml_event(e: Event) -> str:
    name = quote(e.id, safe="").replace("%", "~")  # a resource identifier has few legal characters
    depth = "" if math.isnan(e.depth_km) else f"<depth><value>{round(e.depth_km * 1000, 6)}</value></depth>"
    return (
        f'<event publicID="smi:local/event/{name}"><type>earthquake</type>'
        f"<preferredOriginID>smi:local/origin/{name}</preferredOriginID>"
        f"<preferredMagnitudeID>smi:local/magnitude/{name}</preferredMagnitudeID>"
        f'<origin publicID="smi:local/origin/{name}"><time><value>{format_time(e.time_us)}</value></time>'
        f"<latitude><value>{e.latitude}</value></latitude>"
        f"<longitude><value>{e.longitude}</value></longitude>{depth}</origin>"
        f'<magnitude publicID="smi:local/magnitude/{name}"><mag><value>{e.magnitude}</value></mag>'
        f"<type>{escape(e.magnitude_type)}</type></magnitude></event>\n"
    )


def as_quakeml(events: Sequence[Event]) -> str:
    """As QuakeML 1.2."""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<q:quakeml xmlns="http://quakeml.org/xmlns/bed/1.2" xmlns:q="http://quakeml.org/xmlns/quakeml/1.2">\n'
        f'<eventParameters publicID="smi:local/catalog">\n{"".join(map(_quakeml_event, events))}'
        "</eventParameters></q:quakeml>\n"
    )
