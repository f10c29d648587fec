"""QuakeML, SeisComP XML and CWA's XML as tables. They are read an event at a time, without their picks."""

from array import array
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

from telluria.ingest.catalogs.ids import short_id
from telluria.ingest.files.input_file import InputFile, UnrecognisedError
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable, refuse_if_huge
from telluria.models.errors import InputError

QUAKEML_HEADER = ["id", "time (UTC)", "latitude", "longitude", "depth (m)", "mag", "magType", "eventType"]
QUAKEML_HEADER += ["updated"]
_CWA = ["OriginTime", "EpicenterLatitude", "EpicenterLongitude", "FocalDepth", "ML"]
_ROOTS = ("quakeml", "cwaopendata", "cwbopendata")
_EVENT_TAGS = ("{*}event", "{*}EarthquakeInfo", "{*}earthquakeInfo", "{*}earthquakeinfo")
MAX_HELD_BYTES, MAX_HELD_NODES = 1 << 25, 1_000_000  # between events; an element or attribute takes 250 bytes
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


def _drop_all_before(event: Any) -> None:
    for element in (event, *event.iterancestors()):
        while element.getprevious() is not None and element.getparent() is not None:
            del element.getparent()[0]


def _events(source: InputFile, tags: tuple[str, ...], roots: list[str]) -> Iterator[Any]:
    """Each element with one of `tags`, dropped once it is read. At the end, `roots` has the root's tag."""
    from lxml import etree

    parser = etree.XMLPullParser(
        tag=tags,
        resolve_entities=False,
        remove_blank_text=True,
        remove_comments=True,
        collect_ids=False,
    )
    held_bytes = held_nodes = 0
    try:
        for part in source.parts():
            parser.feed(part)
            event = None
            for _, event in parser.read_events():
                yield event
                event.clear()
            if event is None:
                held_bytes += len(part)
                held_nodes += part.count(b"<") - part.count(b"</") + part.count(b"=")
            else:
                held_bytes = held_nodes = 0
                _drop_all_before(event)
            if held_bytes > MAX_HELD_BYTES or held_nodes > MAX_HELD_NODES:
                raise UnrecognisedError(
                    f"{source.name} has over {MAX_HELD_BYTES >> 20} MB of XML, or over {MAX_HELD_NODES:,} "
                    "elements and attributes, without an event"
                )
        root = parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the XML is damaged or cut short ({error.msg})"
        ) from None
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{source.name} has a DOCTYPE; XML that may declare entities is refused")
    roots.append(root.tag.rpartition("}")[2])


def _seiscomp_table(source: InputFile, options: ReadOptions) -> CellTable:
    """Here origins stand beside the events, and hold the magnitudes.

    ObsPy's reader finds an origin only by an `originReference`, and searches all of them for each event.
    """
    origins, magnitudes, events = {}, {}, []
    for element in _events(source, ("{*}origin", "{*}event", "{*}pick", "{*}amplitude"), []):
        name, texts = element.get("publicID", ""), partial(_texts, element)
        if element.tag.endswith("origin"):
            origins[name] = texts("time/value", "latitude/value", "longitude/value", "depth/value")
            for magnitude in element.iterfind("{*}magnitude"):
                magnitudes[magnitude.get("publicID")] = _texts(magnitude, "magnitude/value", "type")
        elif element.tag.endswith("event"):
            events.append([name, *texts("preferredOriginID", "preferredMagnitudeID", "type")])
        refuse_if_huge(source.name, len(origins) + len(magnitudes) + len(events), 1)
    rows = (
        [short_id(name), *origins.get(origin, [""] * 4), *magnitudes.get(size, [""] * 2), kind]
        for name, origin, size, kind in events
    )
    header = [name.removesuffix(" (m)") for name in QUAKEML_HEADER[:-1]]
    return CellTable.of_rows(source.name, header, rows, lambda row: f"event {row + 1}", options)


def _texts(element: Any, *paths: str) -> list[str]:
    return [element.findtext("{*}" + path.replace("/", "/{*}"), "").strip() for path in paths]


def xml_table(source: InputFile, options: ReadOptions) -> CellTable:
    """The events of an XML document. One that may declare entities is refused."""
    if b"<!doctype html" in source.head[:500].lower() or b"<html" in source.head[:500].lower():
        raise UnrecognisedError(f"{source.name} is a web page, not a catalogue")
    if b"<!DOCTYPE" in source.head:
        raise InputError(f"{source.name} has a DOCTYPE; XML that may declare entities is refused")
    if b"<seiscomp" in source.head[:2000]:
        return _seiscomp_table(source, options)
    roots: list[str] = []
    lines, events = array("q"), _events(source, _EVENT_TAGS, roots)
    first = next(events, None)
    tags = None if first is not None and not first.tag.endswith("event") else _Tags(getattr(first, "tag", ""))

    def rows() -> Iterator[list[str]]:
        for event in () if first is None else chain([first], events):
            lines.append(event.sourceline or 0)
            yield _quakeml_row(event, tags) if tags else _cwa_row(event)

    header = QUAKEML_HEADER if tags else _CWA
    table = CellTable.of_rows(
        source.name, header, rows(), lambda row: f"line {lines[row]}, event {row + 1}", options
    )
    if tags and roots[0].lower() not in _ROOTS:
        raise UnrecognisedError(f"{source.name} is XML of the kind <{roots[0][:40]}>, not a catalogue")
    return table
