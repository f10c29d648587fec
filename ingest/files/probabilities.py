"""An outside method's table of times and probabilities."""

from pathlib import Path

import numpy as np

from telluria.ingest.files.tables import CellTable
from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.outside import Claims

HEADER_NAMES = ("start", "end", "time", "date", "probability")


def station_rows(table: CellTable, station: str | None = None) -> dict[str, Ints]:
    """Each station's undamaged rows. Without that column, the station is `station` or the file's name."""
    if table.find("station") is None:
        labels, label = [station or Path(table.name).name.split(".")[0]], np.zeros(len(table), np.int64)
    else:
        labels, label = table.labels("station")
        table.reject(np.isin(labels, [""])[label], lambda _: "the station is empty")
    names, which = np.unique(labels, return_inverse=True)
    order = np.argsort(which[label], kind="stable")
    order = order[~table.damaged[order]]
    if not len(order):
        raise InputError(f"{table.name} has no rows")
    groups = np.split(order, np.flatnonzero(np.diff(which[label[order]])) + 1)
    return {str(names[which[label[rows[0]]]]): rows for rows in sorted(groups, key=np.min)}


def probabilities(table: CellTable, column: str) -> Floats:
    """A column of probabilities, with NaN for an empty cell."""
    values = table.numbers(column)
    table.reject((values < 0) | (values > 1), lambda _: "a probability is not between 0 and 1")
    return values


def read_claims(table: CellTable, station: str | None = None) -> dict[str, Claims]:
    """From the columns `time` and `probability`, and `arrived` if there is one.

    A table as `states` writes is read too: `end` is its time, and `filtered` its probability.
    """

    def first_of(*names: str) -> str:
        return next((name for name in names if table.find(name) is not None), names[0])

    probability = probabilities(table, first_of("probability", "filtered"))
    time_us = table.times(first_of("time", "date", "end"))
    known_us = time_us if table.find("arrived") is None else np.maximum(time_us, table.times("arrived"))
    claims = Claims(time_us, known_us, probability)
    return {code: claims[rows] for code, rows in station_rows(table, station).items()}
