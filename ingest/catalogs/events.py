"""From a table, whatever format it came in, to earthquakes."""

import re
from collections import Counter
from functools import partial

import numpy as np

from telluria.ingest.catalogs import columns as known
from telluria.ingest.catalogs.ids import complete_ids, stated_ids
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.files.dates import NO_TIME, parse_clock
from telluria.ingest.files.headers import key_of, words_of
from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.files.numbers import NO_VALUE
from telluria.ingest.files.tables import CellTable
from telluria.ingest.files.time_columns import row_times, time_columns
from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import HOUR_US, MINUTE_US, parse_time

_FILLS = [99, 99.9, 99.99, 999, 999.9, 999.99, 9999, 99999, 999999]
_ANGLE_PART = "(lat|lon)[a-z]{0,6}(m|min|minutes|s|sec|seconds)"
_KM_PER_UNIT = {"m|meters|metres": 0.001, "mi|miles": 1.609344, "ft|feet": 0.0003048}
# The years of other calendars that are 1900 to 2100, and how to mend them.
_OTHER_CALENDARS = {
    (parse_time("2443"), parse_time("2643")): "of the Buddhist era, it seems; subtract 543 from each",
    (parse_time("1279"), parse_time("1479")): "Persian or Islamic, it seems; convert the dates to Gregorian",
}
_DEEPEST_KM = 1000


def _with_minutes_and_hemisphere(table: CellTable, column: int, degrees: Floats, hemispheres: str) -> Floats:
    """An angle may go on in the columns after its degrees: minutes, seconds, and a hemisphere such as `S`."""
    size, negative, parts = np.abs(degrees), np.signbit(degrees), [60, 3600]
    in_parts = not (np.nan_to_num(degrees) % 1).any()
    for other in range(column + 1, len(table.header)):
        header = table.header[other]
        if table.share_like(other, f"^[{hemispheres}]$") == 1 and not re.match("q|mag", key_of(header)):
            negative |= table.like(other, f"^{hemispheres[1]}$")
        elif in_parts and parts and re.fullmatch(_ANGLE_PART, "".join(words_of(header))):
            size = np.round(size + np.nan_to_num(table.numbers(other)) / parts.pop(0), 6)
        else:
            break
    return np.where(negative, -size, size)


def _coordinate(table: CellTable, role: str, limit: float, negative: str) -> Floats:
    column = known.columns_for(table, role)[0]
    degrees = table.numbers(column, known.spelled_angle)
    degrees[np.isin(np.abs(degrees), [fill for fill in _FILLS if fill > limit])] = np.nan
    table.reject_cells(column, np.abs(degrees) > limit, f"is not a {role} in degrees")
    degrees = _with_minutes_and_hemisphere(table, column, degrees, "NS" if role == "latitude" else "EW")
    words = set(words_of(table.header[column])[1:])
    if words & {negative, negative[0]} and not words & {"n", "e"} and not (degrees < 0).any():
        return -degrees
    return np.where(degrees > 180, np.round(degrees - 360, 8), degrees)


def _depths_km(table: CellTable) -> Floats:
    found = known.columns_for(table, "depth")
    if not found:
        table.notes.append(f"{table.name}: no column of depths was found")
        return np.full(len(table), np.nan)
    column = found[0]
    depth = table.numbers(column, known.spelled_depth)
    for unit, km in _KM_PER_UNIT.items():
        if any(re.fullmatch(unit, word) for word in words_of(table.header[column])):
            depth = np.round(depth * km, 9)
    depth[np.isin(-depth, _FILLS) | np.isin(depth, _FILLS[3:])] = np.nan
    if (depth < -10).any() and (depth < 0).sum() > 9 * (depth > 0).sum():
        table.notes.append(f"{table.name}: its depths count upwards, and were turned over")
        depth = 0 - depth
    table.reject_cells(
        column,
        (depth > _DEEPEST_KM) | (depth < -100),
        "is not a depth in km; head a column of metres 'depth (m)'",
    )
    return depth


def _holds_scales(table: CellTable, column: int) -> bool:
    """Whether a column called `type` is of magnitudes' types rather than events'."""
    names = [name for name in table.labels(column)[0] if name]
    return 2 * sum(bool(known.SCALE_NAME.fullmatch(name)) for name in names) > len(names)


def _magnitude_types(table: CellTable, column: int) -> Array:
    """From a column of types, or else from the magnitude's header: `Mag (ML)`."""
    typed = known.columns_for(table, "magnitude_type")
    typed += [i for i in known.columns_like(table, known.ROLES["type"][1:]) if _holds_scales(table, i)]
    if not typed:
        stated = [scale for scale in known.SCALES if scale.lower() in words_of(table.header[column])]
        return np.full(len(table), "".join(stated[:1]), dtype=object)
    names, which = table.labels(typed[0])
    names = ["" if name.lower() in NO_VALUE else "ML" if name == "芮氏規模" else name for name in names]
    return np.array(names, dtype=object)[which]


def _magnitudes(table: CellTable) -> tuple[Floats, Array]:
    """A row's plain magnitude, or else the first that it has in a column named for a scale.

    Among several such columns, 0 means none. A column that the options name is the only one.
    """
    scales = {i: scale for scale, name in known.SCALES.items() for i in known.columns_like(table, [name])}
    columns = known.columns_for(table, "magnitude")[:1]
    if "magnitude" not in table.options.columns:
        columns += scales
    magnitude, kinds = np.full(len(table), np.nan), np.full(len(table), "", dtype=object)
    for column in columns:
        if not (wanted := np.isnan(magnitude)).any():
            break
        values = table.numbers(column, known.spelled_magnitude)
        wanted &= (values > -9) & ~np.isin(values, [9.9, 9.99, *_FILLS])
        if column in scales and len(columns) > 1:
            wanted &= values != 0
        table.reject_cells(column, wanted & (values > 10), "is not a magnitude")
        magnitude[wanted] = values[wanted]
        kinds[wanted] = scales[column] if column in scales else _magnitude_types(table, column)[wanted]
    return magnitude, kinds


def _not_earthquakes(table: CellTable) -> tuple[Bools, Counter[str]]:
    found, counts = np.zeros(len(table), bool), Counter[str]()
    for role in ("type", "status"):
        for column in known.columns_for(table, role):
            names, which = table.labels(column)
            for number, name in enumerate(names[:1000]):
                deleted = name.lower() in ("deleted", "rejected")
                if deleted or (role == "type" and not known.is_earthquake(name)):
                    rows = (which == number) & ~found
                    counts[name.lower().replace("_", " ")[:40]] += int(rows.sum())
                    found |= rows
    return found, +counts


def _require_columns(table: CellTable) -> None:
    for role in ("latitude", "longitude", "magnitude"):
        scales = list(known.SCALES.values()) if role == "magnitude" else []
        if not known.columns_for(table, role) + known.columns_like(table, scales):
            raise table.lacks(f"column of {role}s", UnrecognisedError)


def _refuse_other_calendars(table: CellTable, rows: Ints, time_us: Ints) -> None:
    """Real earthquakes of the Middle Ages are told from Persian dates by having no time to the second."""
    for (first_us, last_us), cause in _OTHER_CALENDARS.items():
        all_within = len(rows) and first_us < time_us.min() and time_us.max() < last_us
        if all_within and (first_us > 0 or (time_us % MINUTE_US).any()):
            raise table.error(rows[0], f"the years are {cause}")


def _lacks(what: str, row: int) -> str:
    return f"it has no {what}"


def events_of(table: CellTable) -> Reading:
    """The table's earthquakes. Repeats are still among them."""
    _require_columns(table)
    times = time_columns(table)
    table.check_rows()
    excluded, kinds = _not_earthquakes(table)
    table.leave_out(excluded)
    if kinds:
        listed = ", ".join(f"{count:,} {name}" for name, count in kinds.most_common())
        table.notes.append(f"{table.name}: {kinds.total():,} left out as not earthquakes: {listed}")
    latitude = _coordinate(table, "latitude", 90, "south")
    longitude = _coordinate(table, "longitude", 360, "west")
    depth_km = _depths_km(table)
    magnitude, magnitude_type = _magnitudes(table)
    for missing, what in ((magnitude, "magnitude"), (latitude + longitude, "position")):
        lacking = table.leave_out(np.isnan(missing), f"without a {what}")
        table.faults.append((lacking, partial(_lacks, what)))
    if any(key_of(header) == "epicenterlatitude" for header in table.header):  # CWA's
        table.zone_us = 8 * HOUR_US
    time_us = row_times(table, times)
    rows = np.flatnonzero(~table.damaged)
    _refuse_other_calendars(table, rows, time_us[rows])
    rows = rows[np.argsort(time_us[rows], kind="stable")]

    values = [column[rows] for column in (latitude, longitude, depth_km, magnitude)]
    own = stated_ids(table)
    ids = np.full(len(rows), "", dtype=object) if own is None else own[rows]
    events = Catalog(time_us[rows], *values, magnitude_type[rows], ids)  # type: ignore[call-arg]
    complete_ids(table, rows, events)
    updated_us = np.full(len(rows), NO_TIME)
    for column in known.columns_for(table, "updated")[:1]:
        updated_us = parse_clock(table.cells(column), "ymd").time_us[rows]
    return Reading(
        events,
        updated_us,
        aliases={} if own is None else _aliases(table, own),
        withdrawn=() if own is None else tuple(filter(None, own[excluded])),
        notes=tuple(table.notes),
        own_ids=own is not None,
        unsound={} if own is None else _unsound(table, own, excluded),
        unsound_us=tuple(time_us[table.damaged & ~excluded & (time_us != NO_TIME)].tolist()),
        zone_assumed=(table.name,) if table.zone_assumed else (),
    )


def _unsound(table: CellTable, ids: Array, excluded: Bools) -> dict[str, str]:
    """The ids of the rows that are damaged or lack a value, each with the cause."""
    listed = (ids != "") & ~excluded
    return {
        ids[row]: cause(row) for rows, cause in table.faults for row in np.flatnonzero(rows & listed).tolist()
    }


def _aliases(table: CellTable, ids: Array) -> dict[str, tuple[str, ...]]:
    aliases = {}
    for column in known.columns_for(table, "aliases"):
        for own, listed in zip(ids, table.text(column), strict=True):
            if others := tuple(name for name in listed.split(",") if name and name != own):
                aliases[own] = others
    return aliases
