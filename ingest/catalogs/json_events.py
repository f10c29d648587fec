"""GeoJSON, CWA's replies and other lists of JSON records, as tables."""

import json
import re
from functools import cache
from typing import Any

from telluria.ingest.catalogs.columns import is_catalog_header
from telluria.ingest.files.input_file import MAX_WHOLE_BYTES, InputFile, UnrecognisedError
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable
from telluria.ingest.files.time_columns import is_time_header
from telluria.models.errors import InputError
from telluria.models.times import format_time

_LISTS = re.compile("features|earthquake(s|info)?|events|gempa|data|results?", re.IGNORECASE)
_FEATURE = ["id", "latitude", "longitude", "depth", "mag"]
_DEEPEST = 6
MAX_CONTAINERS, MAX_VALUES = 2_000_000, 15_000_000  # each takes up to 200 bytes once parsed


def _records(value: Any, depth: int = 0) -> list[Any] | None:
    """The list of events, wherever a document keeps it."""
    if isinstance(value, list):
        return value if all(isinstance(item, dict) for item in value) else None
    if not isinstance(value, dict) or depth > _DEEPEST:
        return None
    if value.get("type") == "Feature":
        return [value]
    if isinstance(value.get("header"), list) and isinstance(value.get("body"), list):
        names = list(map(str, value["header"]))
        rows = [
            dict(zip(names, row, strict=False)) if isinstance(row, list) else row for row in value["body"]
        ]
        return _records(rows)
    for key, item in value.items():
        if (isinstance(item, dict) or _LISTS.fullmatch(key)) and (
            found := _records(item, depth + 1)
        ) is not None:
            return found
    return None


def _leaves(record: dict[str, Any], cells: dict[str, str], wanted: Any, depth: int = 0) -> dict[str, str]:
    for key, value in record.items():
        if isinstance(value, dict):
            if depth < _DEEPEST and key not in ("products", "Intensity"):
                _leaves(value, cells, wanted, depth + 1)
        elif value is not None and wanted(key) and key not in cells:
            cells[key] = str(value)
    return cells


def _cells(record: dict[str, Any], wanted: Any) -> dict[str, str]:
    properties, geometry = record.get("properties"), record.get("geometry")
    if not isinstance(properties, dict):
        return _leaves(record, {}, wanted)
    cells = _leaves(properties, _leaves({"id": record.get("id")}, {}, wanted), wanted)
    if isinstance(geometry, dict) and isinstance(point := geometry.get("coordinates"), list):
        for name, value in zip(("longitude", "latitude", "depth"), point, strict=False):
            if isinstance(value, int | float | str):
                cells.setdefault(name, ascii(value).strip("'"))
    for name in ("time", "updated"):  # USGS counts milliseconds
        if type(count := properties.get(name)) is int and -6e13 < count < 1e13 and "updated" in properties:
            cells[name] = format_time(count * 1000)
    return cells


def json_table(source: InputFile, options: ReadOptions) -> CellTable:
    """The list of events in a JSON document."""
    parts, containers, values = [], 0, 0
    for part in source.text(options.encoding, MAX_WHOLE_BYTES):
        containers, values = containers + part.count("{") + part.count("["), values + part.count(",")
        if containers > MAX_CONTAINERS or values > MAX_VALUES:
            raise InputError(
                f"{source.name} is over the limit of {MAX_CONTAINERS:,} JSON objects or "
                f"{MAX_VALUES:,} values; export it as CSV, or as several files"
            )
        parts.append(part)
    try:
        document = json.loads("".join(parts))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: the JSON is damaged or cut short ({error.msg})"
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{source.name} has a huge number, or is nested too deeply") from None
    records = _records(document)
    if records is None:
        raise UnrecognisedError(f"{source.name} is JSON, but holds no list of events")
    wanted = cache(lambda key: is_catalog_header(key) or key in options.columns.values())
    cells = [_cells(record, wanted) for record in records]
    header = list(dict.fromkeys(key for row in cells for key in row))[:100]
    if not records or "properties" in records[0]:  # a feature may lack any of these, as a deleted one does
        header += [name for name in _FEATURE if name not in header]
        header += [] if any(map(is_time_header, header)) else ["time"]
    rows = ([row.get(key, "") for key in header] for row in cells)
    return CellTable.of_rows(source.name, header, rows, lambda row: f"event {row + 1}", options)
