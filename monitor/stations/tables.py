"""Tables of indexes and of states, laid out as each station's consecutive windows."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ingest.files.options import ReadOptions
from ingest.files.tables import Table, read_table
from models.arrays import Bools, Floats, Ints
from models.errors import InputError
from models.geoelectric.states import States
from models.geoelectric.windows import INDEX_NAMES, Windows
from models.times import SECOND_US, format_time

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
        usable = np.isfinite(self.values).all(axis=1) & (self.values[:, 1] > 0) & (self.values[:, 5] > 0)
        return Windows(self.first_us, self.length_us, usable * 1.0, self.values).without(~usable)


def read_indexes(path: Path, options: ReadOptions) -> list[Series]:
    table = read_table(path, options, expected=("start", "end"))
    values = np.column_stack([table.numbers(name) for name in INDEX_NAMES])
    _refuse(
        table, (values[:, 1] < 0) | (values[:, 5] < 0), "a variance is negative; leave missing ones empty"
    )
    return list(_stations(table, values, path))


def read_states(path: Path, options: ReadOptions) -> dict[str, States]:
    """Without a `smoothed` column the filtered states stand in. An empty cell marks an invalid window."""
    table = read_table(path, options, expected=("start", "end"))
    filtered = table.numbers("filtered")
    smoothed = filtered if table.find("smoothed") is None else table.numbers("smoothed")
    values = np.column_stack([filtered, filtered if np.isnan(smoothed).all() else smoothed])
    _refuse(table, ((values < 0) | (values > 1)).any(axis=1), "a probability must lie between 0 and 1")
    return {s.station: States(s.first_us, s.length_us, *s.values.T) for s in _stations(table, values, path)}


def _refuse(table: Table, wrong: Bools, cause: str, rows: Ints | None = None) -> None:
    if wrong.any():
        raise table.error(int(wrong.argmax() if rows is None else rows[wrong.argmax()]), cause)


def _distinct(table: Table, column: str) -> tuple[list[str], Ints]:
    """A column's texts in order of appearance, and each row's place among them."""
    places: dict[str, int] = {}
    which = np.array([places.setdefault(text, len(places)) for text in table.text(column).tolist()])
    return list(places), which


def _stations(table: Table, values: Floats, path: Path) -> Iterator[Series]:
    if not len(table):
        raise InputError(f"{table.name} has no rows")
    start_us, end_us = table.times("start"), table.times("end")
    _refuse(table, end_us <= start_us, "a window must end after it starts")
    if table.find("station") is None:
        names, station = [path.name.split(".")[0]], np.zeros(len(table), np.int64)
    else:
        names, station = _distinct(table, "station")
        _refuse(table, np.equal(names, "")[station], "the station is empty")
    order = np.lexsort((start_us, station))
    room = SPARE_WINDOWS + WINDOWS_PER_ROW * len(table)
    for name, rows in zip(names, np.split(order, np.bincount(station).cumsum()[:-1]), strict=True):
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
