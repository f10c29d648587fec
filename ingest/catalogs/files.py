"""Reading a catalogue, whose format is told from its content."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from telluria.ingest.catalogs import jma
from telluria.ingest.catalogs.columns import is_catalog_header
from telluria.ingest.catalogs.events import events_of
from telluria.ingest.catalogs.json_events import json_table
from telluria.ingest.catalogs.merging import merge
from telluria.ingest.catalogs.obspy_events import obspy_table
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.catalogs.xml_events import xml_table
from telluria.ingest.files.dates import NO_TIME
from telluria.ingest.files.delimited import read_delimited
from telluria.ingest.files.frames import frame_table
from telluria.ingest.files.headers import key_of
from telluria.ingest.files.input_file import InputFile, UnrecognisedError
from telluria.ingest.files.obspy_files import read_with_obspy
from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.files.sources import FilesOfKind, library_of, listed_names, open_sources
from telluria.ingest.files.tables import CellTable, zone_note
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog

_ZMAP = ["longitude", "latitude", "year", "month", "day", "magnitude", "depth", "hour", "minute", "second"]


def _as_zmap(table: CellTable) -> CellTable:
    """ZMAP has no header, so it is told by its year and month."""
    shapes = enumerate((r"^\d{4}(\.\d*)?$|^[12]\.\d+[eE]", r"^(0?\d|1[0-2])(\.0*)?$|[eE]"), 2)
    if not (9 <= len(table.header) <= 13 and all(table.share_like(i, shape) > 0.5 for i, shape in shapes)):
        advice = "; number them like --columns time=1,latitude=2,longitude=3,depth=4,magnitude=5"
        raise UnrecognisedError(
            f"{table.name} is in no known format, and has no header that names its columns"
            + (advice if len(table.header) >= 4 and table.share_like(3, r"\d") > 0.5 else "")
        )
    table.header[: len(_ZMAP)] = _ZMAP[: len(table.header)]
    return table


def _table(source: InputFile, options: ReadOptions) -> CellTable:
    start = source.head.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:40].replace(b"\0", b"")
    if start.startswith(b"<") and b"<pre>" not in source.head.lower():  # some services wrap their text so
        return xml_table(source, options)
    if start.startswith(b"{") or (start.startswith(b"[") and start[1:].lstrip()[:1] in (b"{", b"]")):
        return json_table(source, options)
    if jma.SIGNATURE.match(source.head):
        return jma.jma_table(source, options)
    [table] = read_delimited(source, options, is_catalog_header)
    if table.delimiter == "|" and key_of(table.header[0]) == "eventid":  # FDSN's text is in UTC
        table.zone_us = 0
    return _as_zmap(table) if table.header[0] == "1" and not options.columns else table


def _file(source: InputFile, options: ReadOptions) -> Reading:
    """A file that is no table of events may be a bulletin that ObsPy reads."""
    if source.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<", b"{", b"[")):
        return events_of(_table(source, options))
    source, again = source.twice()
    try:
        return events_of(_table(source, options))
    except InputError:
        if (found := read_with_obspy(again, "event")) is None:
            raise
    table = obspy_table(found[0], source.name, options)
    table.notes += found[1]
    return events_of(table)


def parse_catalog(data: bytes, name: str = "the reply", options: ReadOptions = DEFAULT) -> Reading:
    """A service's reply. No bytes are no events, and an event that cannot be used is left out with a note."""
    if not data.strip():
        return Reading(Catalog.joined([]), np.empty(0, np.int64))
    return merge([events_of(_table(InputFile.of(data, name), replace(options, skip_damaged=True)))])


def _in_memory(item: Any, options: ReadOptions) -> Reading:
    if isinstance(item, Catalog):
        return Reading(item, np.full(len(item), NO_TIME))
    if library_of(item) == "pandas":
        return events_of(frame_table(item, options))
    if library_of(item) == "obspy" and hasattr(item, "events"):
        return events_of(obspy_table(item, "the ObsPy Catalog", options))
    raise InputError(f"a catalogue is a path, a DataFrame or an ObsPy Catalog, not {type(item).__name__}")


def read_catalogs(items: Iterable[Any], options: ReadOptions = DEFAULT) -> Reading:
    """The earthquakes of files, folders, archives, DataFrames and ObsPy Catalogs, each once."""
    readings: list[Reading] = []
    paths, files = [], FilesOfKind("catalogues")
    for item in items:
        if isinstance(item, str | os.PathLike):
            paths.append(item)
            readings += files.read(open_sources([item]), lambda source: _file(source, options))
        else:
            readings.append(_in_memory(item, options))
    if not readings:
        raise files.found_none(paths)
    merged = merge(readings)
    zones = [zone_note(listed_names(merged.zone_assumed))] if merged.zone_assumed else []
    return replace(merged, notes=(*merged.notes, *zones, *files.notes()))
