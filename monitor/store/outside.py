"""Stations that come as tables: an outside method's probabilities, or ready indexes."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from telluria.models.geoelectric.windows import Windows
from telluria.monitor.store.blocks import block_windows, with_covariates
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station

_PAGE_WINDOWS = 128


class WaitingState(NamedTuple):
    """A row of `waiting_states`. The probability is None if the method gave none."""

    known_us: int
    station: str
    time_us: int
    start_us: int
    probability: float | None
    flag: int
    assessed: bool


def waiting_states(store: Store, code: str) -> list[WaitingState]:
    """A station's probabilities whose time has not come."""
    return [WaitingState(*row) for row in store.rows("SELECT * FROM waiting_states WHERE station = ?", code)]


def replace_waiting_states(store: Store, code: str, rows: Sequence[tuple]) -> None:
    """Put `rows`, with the fields of WaitingState, in place of a station's."""
    store.run("DELETE FROM waiting_states WHERE station = ?", code)
    store.run_many("INSERT INTO waiting_states VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def date_in_force_us(store: Store, code: str) -> int | None:
    """The date of the last row that a station issued. It may have arrived later."""
    return store.value("SELECT time_us FROM outside_dates WHERE station = ?", code)


def first_waiting_us(store: Store) -> int | None:
    """When the next probability of any station becomes known."""
    return store.value("SELECT min(known_us) FROM waiting_states")


def take_waiting_states(store: Store, now_us: int) -> dict[str, list[WaitingState]]:
    """Remove the probabilities that are known by now, and return each station's in order."""
    taken: dict[str, list[WaitingState]] = {}
    rows = store.rows("DELETE FROM waiting_states WHERE known_us <= ? RETURNING *", now_us)
    for row in sorted(map(WaitingState._make, rows), key=lambda row: row.known_us):
        taken.setdefault(row.station, []).append(row)
    dates = [(code, own[-1].time_us) for code, own in taken.items()]
    store.run_many("INSERT OR REPLACE INTO outside_dates VALUES (?, ?)", dates)
    return taken


def file_stamps(store: Store, code: str) -> dict[str, str]:
    """The stamp that each of a station's files had when it was last read."""
    return dict(map(tuple, store.rows("SELECT path, stamp FROM outside_files WHERE station = ?", code)))


def save_file_stamp(store: Store, code: str, path: str, stamp: str, error: str | None) -> None:
    """Record that a file has been read, or why it could not be."""
    store.run("INSERT OR REPLACE INTO outside_files VALUES (?, ?, ?, ?)", code, path, stamp, error)


def unread_files(store: Store) -> list[tuple[str, str, str]]:
    """The station, the path and the error of each file that could not be read."""
    return list(
        map(tuple, store.rows("SELECT station, path, error FROM outside_files WHERE error IS NOT NULL"))
    )


class GivenStation(NamedTuple):
    """The span and the window of a station that was given as a table of indexes."""

    first_us: int
    end_us: int
    length_us: int


def given_stations(store: Store) -> dict[str, GivenStation]:
    """Every station that was given as a table of indexes."""
    rows = store.rows("SELECT station, first_us, end_us, length_us FROM given_stations")
    return {code: GivenStation(*span) for code, *span in rows}


def save_given_windows(store: Store, code: str, windows: Windows) -> None:
    """Keep a station's whole table of indexes."""
    values = np.hstack([windows.indexes, *windows.covariates.values()]).astype("<f8")
    span = windows.first_us, windows.first_us + len(windows) * windows.length_us, windows.length_us
    names = json.dumps(list(windows.covariates))
    store.run("INSERT OR REPLACE INTO given_stations VALUES (?, ?, ?, ?, ?)", code, *span, names)
    store.run("DELETE FROM given_indexes WHERE station = ?", code)
    pages = np.split(values, range(_PAGE_WINDOWS, len(values), _PAGE_WINDOWS))
    store.run_many(
        "INSERT INTO given_indexes VALUES (?, ?, ?)", [(code, i, p.tobytes()) for i, p in enumerate(pages)]
    )


def station_windows(store: Store, station: Station, length_us: int, start_us: int, end_us: int) -> Windows:
    """A station's windows that lie wholly within a span: from its table if it has one, or from its blocks."""
    given = store.rows("SELECT first_us, covariates FROM given_stations WHERE station = ?", station.code)
    if not given:
        return with_covariates(store, station, block_windows(store, station, length_us, start_us, end_us))
    first_us, names = given[0][0], json.loads(given[0][1])
    first = max(-((first_us - start_us) // length_us), 0)
    end = max((end_us - first_us) // length_us, first)
    pages = store.rows(
        "SELECT indexes FROM given_indexes WHERE station = ? AND page BETWEEN ? AND ? ORDER BY page",
        station.code, first // _PAGE_WINDOWS, end // _PAGE_WINDOWS,
    )  # fmt: skip
    values = np.frombuffer(bytearray().join(page for (page,) in pages), "<f8").reshape(-1, 8 + 2 * len(names))
    values = values[first % _PAGE_WINDOWS :][: end - first]
    covariates = {name: values[:, 8 + 2 * i : 10 + 2 * i] for i, name in enumerate(names)}
    indexes = np.ascontiguousarray(values[:, :8])
    return Windows(
        first_us + first * length_us, length_us, np.isfinite(indexes[:, 0]) * 1.0, indexes, covariates
    )
