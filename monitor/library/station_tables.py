"""Tables of indexes and of states, laid out as each station's consecutive windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from telluria.ingest.files.frames import frame_table
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import Table, read_table
from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.windows import INDEX_NAMES, Windows
from telluria.models.times import SECOND_US, format_time
from telluria.monitor.notes import note

TableLike = Any  # a path or a DataFrame
# Absent rows take memory too. A table may span this many windows, and this many more for each row.
SPARE_WINDOWS, WINDOWS_PER_ROW = 2_000_000, 10


@dataclass(frozen=True, eq=False)
class Series:
    """One station's rows. A window without a row has NaN in `values`."""

    station: str
    first_us: int
    length_us: int
    values: Floats
    listed: Bools  # which windows have a row

    def windows(self) -> Windows:
        """As indexes. A window with an empty or flat index is invalid."""
        usable = np.isfinite(self.values).all(axis=1) & (self.values[:, 1] > 0) & (self.values[:, 5] > 0)
        return Windows(self.first_us, self.length_us, usable.astype(float), self.values).without(~usable)


def _table(source: TableLike, options: ReadOptions) -> Table:
    if isinstance(source, str | PathLike):
        return read_table(Path(source), options, expected=("start", "end"))
    if not hasattr(source, "columns"):
        raise InputError(f"a table is a path or a DataFrame, not a {type(source).__name__}")
    return frame_table(source, options)


def read_indexes(source: TableLike, options: ReadOptions) -> list[Series]:
    """Each station's rows of a table as `indexes` gives."""
    table = _table(source, options)
    values = np.column_stack([table.numbers(name) for name in INDEX_NAMES])
    table.reject((values[:, 1] < 0) | (values[:, 5] < 0), lambda _: "a variance is negative")
    return list(_stations(table, values))


def read_states(source: TableLike, options: ReadOptions) -> dict[str, States]:
    """Without a `smoothed` column the filtered states stand in. An empty cell marks an invalid window."""
    table = _table(source, options)
    filtered = table.numbers("filtered")
    smoothed = filtered if table.find("smoothed") is None else table.numbers("smoothed")
    values = np.column_stack([filtered, filtered if np.isnan(smoothed).all() else smoothed])
    for column in values.T:
        table.reject((column < 0) | (column > 1), lambda _: "a probability is not between 0 and 1")
    return {s.station: States(s.first_us, s.length_us, *s.values.T) for s in _stations(table, values)}


def _refuse(table: Table, wrong: Bools, cause: str, rows: Ints) -> None:
    if wrong.any():
        raise table.error(rows[wrong.argmax()], cause)


def _stations(table: Table, values: Floats) -> Iterator[Series]:
    """Without a `station` column, the file's name is the station's."""
    start_us, end_us = table.times("start"), table.times("end")
    table.reject(end_us <= start_us, lambda _: "a window must end after it starts")
    if table.find("station") is None:
        labels, label = [Path(table.name).name.split(".")[0]], np.zeros(len(table), np.int64)
    else:
        labels, label = table.labels("station")
        table.reject(np.isin(labels, [""])[label], lambda _: "the station is empty")
    for text in table.notes:
        note(text)
    names, station = np.unique(labels, return_inverse=True)
    station = station[label]
    order = np.lexsort((start_us, station))
    order = order[~table.damaged[order]]
    if not len(order):
        raise InputError(f"{table.name} has no rows")
    groups = np.split(order, np.flatnonzero(np.diff(station[order])) + 1)
    room = SPARE_WINDOWS + WINDOWS_PER_ROW * len(table)
    for rows in sorted(groups, key=np.min):
        name = str(names[station[rows[0]]])
        first_us, last_us = start_us[rows[[0, -1]]].tolist()
        length_us = int(end_us[rows[0]]) - first_us
        window, off_us = np.divmod(start_us[rows] - first_us, length_us)
        _refuse(
            table,
            (end_us[rows] - start_us[rows] != length_us) | (off_us != 0),
            f"the windows of {name} must all be {length_us / SECOND_US:g} s long, as its first is, and must "
            "not overlap (a spreadsheet may have dropped the seconds)",
            rows,
        )
        room -= window[-1] + 1
        if room < 0:
            span = f"{format_time(first_us)} to {format_time(last_us)}"
            raise InputError(f"{table.name}: the rows of {name} are too few for their span, {span}")
        given, laid = values[rows], np.full((window[-1] + 1, values.shape[1]), np.nan)
        filled = ~np.isnan(given).all(axis=1)
        laid[window[filled]] = given[filled]
        clash = filled & ((laid[window] != given) & ~np.isnan(given)).any(axis=1)
        _refuse(table, clash, f"{name} has this window twice, with different values", rows)
        yield Series(name, first_us, length_us, laid, np.bincount(window) > 0)
