"""Tables of indexes and of states, laid out as each station's consecutive windows."""

from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from telluria.ingest.files.frames import frame_table
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.probabilities import HEADER_NAMES, probabilities, read_claims, station_rows
from telluria.ingest.files.tables import CellTable, read_table
from telluria.ingest.notes import note
from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.outside import Claims
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.windows import INDEX_NAMES, Windows
from telluria.models.times import MINUTE_US, SECOND_US, format_time
from telluria.monitor.reports.index_table import covariate_header

_Found = TypeVar("_Found")
TableLike = Any  # a path or a DataFrame
# Absent rows take memory too. A table may span this many windows, and this many more for each row.
SPARE_WINDOWS, WINDOWS_PER_ROW = 2_000_000, 10


@dataclass(frozen=True, eq=False)
class StationRows:
    """One station's rows. A window without a row has NaN in `values`."""

    station: str
    first_us: int
    length_us: int
    values: Floats
    listed: Bools  # which windows have a row
    covariates: tuple[str, ...] = ()  # each has two columns, after the eight indexes

    def windows(self) -> Windows:
        """As indexes. A window with an empty or flat index is invalid, unless its whole channel is empty."""
        indexes = self.values[:, :8]
        own = indexes[:, :4] if np.isnan(indexes[:, 4:]).all() else indexes
        usable = np.asarray(np.isfinite(own).all(axis=1) & (own[:, 1::4] > 0).all(axis=1))
        pairs = {name: self.values[:, 8 + 2 * i : 10 + 2 * i] for i, name in enumerate(self.covariates)}
        known = {name: pair for name, pair in pairs.items() if not np.isnan(pair).all()}
        return Windows(self.first_us, self.length_us, usable.astype(float), indexes, known).without(~usable)


def _table(source: TableLike, options: ReadOptions) -> CellTable:
    if isinstance(source, str | PathLike):
        return read_table(Path(source), options, expected=HEADER_NAMES)
    if not hasattr(source, "columns"):
        raise InputError(f"a table is a path or a DataFrame, not a {type(source).__name__}")
    return frame_table(source, options)


def _optional(table: CellTable, name: str) -> Floats:
    return np.full(len(table), np.nan) if table.find(name) is None else table.numbers(name)


def read_indexes(source: TableLike, options: ReadOptions) -> list[StationRows]:
    """Each station's rows of a table as `indexes` gives. Each column NAME_mean is a covariate."""
    table = _table(source, options)
    second = (
        table.numbers
        if any(table.find(name) is not None for name in INDEX_NAMES[4:])
        else partial(_optional, table)
    )
    covariates = tuple(name.removesuffix("_mean") for name in table.header if name.endswith("_mean"))
    columns = [*map(table.numbers, INDEX_NAMES[:4]), *map(second, INDEX_NAMES[4:])]
    values = np.column_stack(columns + [_optional(table, name) for name in covariate_header(covariates)])
    table.reject((values[:, 1] < 0) | (values[:, 5] < 0), lambda _: "a variance is negative")
    rows = _WindowRows(table, values)
    return [replace(rows.laid_out(code), covariates=covariates) for code in rows.stations]


def read_outside(source: TableLike, options: ReadOptions) -> dict[str, Claims]:
    """Each station's rows of a table of times and probabilities, or of a table as `states` gives."""
    return _noted(table := _table(source, options), read_claims(table))


def _noted(table: CellTable, found: _Found) -> _Found:
    for text in table.notes:
        note(text)
    return found


def read_states(source: TableLike, options: ReadOptions) -> dict[str, States]:
    """From a table as `states` or `export` gives, or from an outside method's times and probabilities.

    Without a `smoothed` column the filtered states stand in. An empty cell marks an invalid window.
    """
    table = _table(source, options)
    if table.find("filtered") is None and table.find("probability") is not None:
        return {code: claims.states() for code, claims in _noted(table, read_claims(table)).items()}
    filtered = probabilities(table, "filtered")
    smoothed = filtered if table.find("smoothed") is None else probabilities(table, "smoothed")
    tries = _optional(table, "tries")
    table.reject(tries < 1, lambda _: "`tries` is less than 1")
    rows = _WindowRows(table, np.column_stack([filtered, filtered if np.isnan(smoothed).all() else smoothed]))
    return {
        code: replace(rows.states(code), tries=float(np.nanmax(tries[own], initial=1)))
        for code, own in rows.stations.items()
    }


class _WindowRows:
    """The rows of a table with `start` and `end`, by station and in time order."""

    def __init__(self, table: CellTable, values: Floats) -> None:
        self._table, self._values = table, values
        self._start_us, self._end_us = table.times("start"), table.times("end")
        table.reject(self._end_us <= self._start_us, lambda _: "a window must end after it starts")
        found = _noted(table, station_rows(table))
        self.stations = {code: r[np.argsort(self._start_us[r], kind="stable")] for code, r in found.items()}
        self._room = SPARE_WINDOWS + WINDOWS_PER_ROW * len(table)

    def _refuse(self, wrong: Bools, cause: str, rows: Ints) -> None:
        if wrong.any():
            raise self._table.error(rows[wrong.argmax()], cause)

    def _reserve(self, code: str, length_us: int) -> None:
        first_us, last_us = self._start_us[self.stations[code][[0, -1]]].tolist()
        self._room -= (last_us - first_us) // length_us + 1
        if self._room < 0:
            span = f"{format_time(first_us)} to {format_time(last_us)}"
            raise InputError(f"{self._table.name}: the rows of {code} are too few for their span, {span}")

    def laid_out(self, code: str) -> StationRows:
        """A station whose windows all have one length."""
        rows = self.stations[code]
        start_us, lengths_us = self._start_us[rows], self._end_us[rows] - self._start_us[rows]
        first_us, length_us = int(start_us[0]), int(lengths_us[0])
        window, off_us = np.divmod(start_us - first_us, length_us)
        self._refuse(
            (lengths_us != length_us) | (off_us != 0),
            f"the windows of {code} must all be {length_us / SECOND_US:g} s long, as its first is, and must "
            "not overlap (a spreadsheet may have dropped the seconds)",
            rows,
        )
        self._reserve(code, length_us)
        given = self._values[rows]
        laid, filled = np.full((window[-1] + 1, given.shape[1]), np.nan), ~np.isnan(given).all(axis=1)
        laid[window[filled]] = given[filled]
        clash = filled & ((laid[window] != given) & ~np.isnan(given)).any(axis=1)
        self._refuse(clash, f"{code} has this window twice, with different values", rows)
        return StationRows(code, first_us, length_us, laid, np.bincount(window) > 0)

    def states(self, code: str) -> States:
        """Where the window's length changes, each value holds from its window's end for one more length."""
        rows = self.stations[code]
        start_us, end_us = self._start_us[rows], self._end_us[rows]
        lengths_us = end_us - start_us
        if np.ptp(lengths_us) in (0, MINUTE_US):  # lengths a minute apart have lost their seconds
            series = self.laid_out(code)
            return States(series.first_us, series.length_us, *series.values.T)
        repeated = (np.diff(start_us) == 0) & (np.diff(end_us) == 0)
        self._refuse((start_us[1:] < end_us[:-1]) & ~repeated, f"the windows of {code} overlap", rows[1:])
        length_us = max(int(np.quantile(lengths_us, 0.01, method="lower")), MINUTE_US)
        self._reserve(code, length_us)
        return States.known_at(end_us, end_us + lengths_us, self._values[rows, 0], length_us)
