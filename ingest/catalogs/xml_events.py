"""QuakeML and CWA's XML, as tables. Events are read one at a time, so memory does not grow with the picks."""

from typing import Any

from lxml import etree

from telluria.ingest.catalogs.ids import short_id
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.sources import InputFile, UnrecognisedError
from telluria.ingest.files.tables import Table
from telluria.models.errors import InputError

QUAKEML_HEADER = [
    "id",
    "time (UTC)",
    "latitude",
    "longitude",
    "depth (m)",
    "mag",
    "magType",
    "eventType",
    "updated",
]
_CWA = ["OriginTime", "EpicenterLatitude", "EpicenterLongitude", "FocalDepth", "ML"]
_ROOTS = ("quakeml", "cwaopendata", "cwbopendata")
_ANSS = "{http://anss.org/xmlns/catalog/0.1}"


class _Tags:
    """QuakeML's tags, in whichever namespace a document uses."""

    def __init__(self, event_tag: str) -> None:
        space = event_tag.removesuffix("event")
        self.event = event_tag
        self.origin, self.magnitude = space + "origin", space + "magnitude"
        self.preferred_origin, self.preferred_magnitude = (
            space + "preferredOriginID",
            space + "preferredMagnitudeID",
        )
        self.type, self.value, self.mag = space + "type", space + "value", space + "mag"
        self.creation, self.created = space + "creationInfo", space + "creationTime"
        self.position = [space + name for name in ("time", "latitude", "longitude", "depth")]


def _children(element: Any) -> dict[str, Any]:
    return {} if element is None else {child.tag: child for child in element}


def _text(element: Any) -> str:
    return "" if element is None else element.text or ""


def _inner_text(element: Any, tag: str) -> str:
    for child in () if element is None else element:
        if child.tag == tag:
            return child.text or ""
    return ""


def _preferred(event: Any, tag: str, wanted: Any) -> Any:
    """The origin or magnitude that the event prefers, or else its first."""
    found = list(event.iterchildren(tag))
    if len(found) > 1:
        public_id = _text(wanted).strip()
        return next((element for element in found if element.get("publicID") == public_id), found[0])
    return found[0] if found else None


def quakeml_id(public_id: str, network: str | None, code: str | None) -> str:
    """An event's id as its agency's other formats give it. USGS's is its network and code."""
    return network.lower() + code if network and code else short_id(public_id)


def _quakeml_row(event: Any, tags: _Tags) -> list[str]:
    parts = _children(event)
    origin = _children(_preferred(event, tags.origin, parts.get(tags.preferred_origin)))
    magnitude = _children(_preferred(event, tags.magnitude, parts.get(tags.preferred_magnitude)))
    return [
        quakeml_id(event.get("publicID", ""), event.get(_ANSS + "eventsource"), event.get(_ANSS + "eventid")),
        *[_inner_text(origin.get(tag), tags.value) for tag in tags.position],
        _inner_text(magnitude.get(tags.mag), tags.value),
        _text(magnitude.get(tags.type)),
        _text(parts.get(tags.type)),
        _inner_text(parts.get(tags.creation), tags.created),
    ]


def _cwa_row(event: Any) -> list[str]:
    leaves = {str(element.tag).rpartition("}")[2].lower(): element.text or "" for element in event.iter()}
    size = leaves.get("localmagnitude") or leaves.get("magnitudevalue", "")
    depth = leaves.get("focaldepth") or leaves.get("depth", "")
    latitude, longitude = (
        leaves.get(name) or leaves.get(name[:12], "") for name in map(str.lower, _CWA[1:3])
    )
    return [leaves.get("origintime", ""), latitude, longitude, depth, size]


def xml_table(source: InputFile, options: ReadOptions) -> Table:
    if b"<!doctype html" in source.head[:500].lower() or b"<html" in source.head[:500].lower():
        raise UnrecognisedError(f"{source.name} is a web page, not a catalogue")
    if b"<!DOCTYPE" in source.head:
        raise InputError(f"{source.name} has a DOCTYPE; XML that may declare entities is refused")
    elements = etree.iterparse(
        source.stream,
        tag=("{*}event", "{*}EarthquakeInfo", "{*}earthquakeInfo", "{*}earthquakeinfo"),
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        collect_ids=False,
    )
    header, rows, lines, tags = QUAKEML_HEADER, [], [], _Tags("event")
    try:
        for _, event in elements:
            if event.tag.endswith("event"):
                tags = tags if event.tag == tags.event else _Tags(event.tag)
                rows.append(_quakeml_row(event, tags))
            else:
                header = _CWA
                rows.append(_cwa_row(event))
            lines.append(event.sourceline)
            event.clear()
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the XML is damaged or cut short ({error.msg})"
        ) from None
    if elements.root.getroottree().docinfo.doctype:
        raise InputError(f"{source.name} has a DOCTYPE; XML that may declare entities is refused")
    root = elements.root.tag.rpartition("}")[2]
    if (root.lower() not in _ROOTS and (header is QUAKEML_HEADER or not rows)) or len(
        set(map(len, rows))
    ) > 1:
        raise UnrecognisedError(
            f"{source.name} is XML of the kind <{root[:40]}>, not QuakeML or CWA's catalogue"
        )
    return Table.of_rows(
        source.name, header, rows, lambda row: f"line {lines[row]}, event {row + 1}", options
    )
