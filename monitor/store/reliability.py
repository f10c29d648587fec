"""Stored reliability maps, and what they say of each cell now."""

import json
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from telluria.models.arrays import Bools, Ints
from telluria.models.geoelectric.assessment import Assessment
from telluria.models.geoelectric.grid_search import Correction
from telluria.models.geoelectric.reliability import Maps
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geography import Grid
from telluria.models.plain import plain
from telluria.monitor.store.database import LATEST_US, Store
from telluria.monitor.store.stations import Station, all_stations

MAP_NAMES = ("passing", "events", "events_in_1", "r_d", "paper_events", "paper_events_in_1", "paper_r_d")


@dataclass(frozen=True, eq=False)
class Reliability:
    """One station's latest test."""

    station: str
    issued_us: int
    model: int
    start_us: int
    end_us: int
    p_value: float  # corrected for the grid search, if one chose the model's setting
    validated: bool
    gcl: float
    r_eqs: float
    maps: Maps  # under the shift null
    paper_maps: Maps
    passing: Bools  # the cells that meet every condition but the station's being validated

    @property
    def reliable(self) -> Bools:
        """The cells that the station is reliable for."""
        return self.passing & self.validated


@dataclass(frozen=True, eq=False)
class CellCounts:
    """For each cell, its reliable stations."""

    reliable: Ints
    active: Ints  # of those, the ones flagged in the state that is active there
    unknown: Ints  # and the ones that cannot be assessed now, which are not to be read as quiet


def grid_key(grid: Grid) -> str:
    """A grid as it is stored beside its maps."""
    return json.dumps(astuple(grid))


def stored_row(station: str, model: int, found: Assessment, p_value: float) -> dict[str, Any]:
    """A row of `reliability`, but for `run` and `validated`."""
    shift, paper = found.shift.maps, found.paper.maps
    layers = [
        found.shift.passing,
        *(layer for m in (shift, paper) for layer in (m.events, m.events_in_1, m.r_d)),
    ]
    return {
        "station": station,
        "model": model,
        "start_us": found.start_us,
        "end_us": found.end_us,
        "p_value": p_value,
        "gcl": found.paper.gcl,
        "r_eqs": found.paper.r_eqs,
        "share": shift.share,
        "paper_share": paper.share,
        "maps": np.array(layers, "<f4").tobytes(),
    }


def latest_run(store: Store, at_us: int = LATEST_US) -> int:
    """A number that rises whenever new maps are issued; 0 before any."""
    return store.value("SELECT max(run) FROM reliability_runs WHERE issued_us <= ?", at_us) or 0


def reliabilities(
    store: Store, grid: Grid, at_us: int = LATEST_US, station: str | None = None
) -> dict[str, Reliability]:
    """The maps in force at a time, numbered as the stations' flags then were.

    A station is left out if its states have started afresh since its map was made.
    """
    rows = store.rows(
        "SELECT r.*, issued_us FROM reliability r JOIN reliability_runs USING (run)"
        " WHERE run = ?1 AND grid = ?2 AND (?4 IS NULL OR station = ?4) AND NOT EXISTS ("
        "  SELECT 1 FROM models m WHERE m.station = r.station AND number > r.model AND trained_us <= ?3"
        "  AND outcome IN ('first', 'restarts')) ORDER BY station",
        latest_run(store, at_us), grid_key(grid), at_us, station,
    )  # fmt: skip
    return {row["station"]: _reliability(dict(row)) for row in rows}


def _reliability(row: dict[str, Any]) -> Reliability:
    del row["run"]
    passing, *layers = np.frombuffer(row.pop("maps"), "<f4").reshape(len(MAP_NAMES), -1).astype(np.float64)
    maps, paper_maps = (
        Maps(events.astype(np.int64), in_1.astype(np.int64), row.pop(share), r_d.round(6))
        for (events, in_1, r_d), share in ((layers[:3], "share"), (layers[3:], "paper_share"))
    )
    row["validated"] = bool(row["validated"])
    return Reliability(**row, maps=maps, paper_maps=paper_maps, passing=passing > 0)


def cell_counts(store: Store, grid: Grid, now_us: int, silent_after_us: int) -> CellCounts:
    """What the reliable stations say of each cell now."""
    reliable, active, unknown = np.zeros((3, grid.size), np.int64)
    tested = reliabilities(store, grid, now_us)
    for station in all_stations(store, "model IS NOT NULL"):
        if (found := tested.get(station.code)) is None or not found.validated:
            continue
        reliable += found.reliable
        flag = station.persistent_state(now_us, silent_after_us)
        if flag is None:
            unknown += found.reliable
        else:
            active += found.reliable & (found.maps.active_state == flag)
    return CellCounts(reliable, active, unknown)


def last_run(store: Store, grid: Grid) -> tuple[int, int] | None:
    """When the newest maps were issued and how far their catalogue reached, if they are of this grid."""
    query = "SELECT issued_us, catalog_until_us, grid FROM reliability_runs ORDER BY run DESC LIMIT 1"
    return next((row[:2] for row in store.rows(query) if row[2] == grid_key(grid)), None)


def add_run(store: Store, issued_us: int, until_us: int, grid: Grid, rows: list[dict[str, Any]]) -> None:
    """Keep one test of the whole network, with a catalogue that reached `until_us`."""
    query = "INSERT INTO reliability_runs VALUES (NULL, ?, ?, ?) RETURNING run"
    run = store.value(query, issued_us, until_us, grid_key(grid))
    for row in rows:
        query = f"INSERT INTO reliability (run, {', '.join(row)}) VALUES (?{', ?' * len(row)})"
        store.run(query, run, *row.values())
        store.changed("reliability", row["station"], issued_us, issued_us + 1)


def add_retraining(
    store: Store, station: Station, number: int, model: StationModel, search: tuple[Any, Correction] | None
) -> None:
    """Record that a model was trained from scratch, with the summary and correction of its search if any."""
    stored = (
        (json.dumps(plain(search[0])), search[1].least_p.astype("<f4").tobytes()) if search else (None, None)
    )
    store.run(
        "INSERT INTO retrainings VALUES (?, ?, ?, ?, ?, ?, ?)",
        station.code, number, station.history_us[1], model.length_us, model.clusters, *stored,
    )  # fmt: skip


def last_retraining_us(store: Store, station: Station, by_search: bool) -> int:
    """The cut-off of the epoch's last search or training from scratch; before any, of its first model."""
    since_us = store.value(
        "SELECT coalesce(max(cutoff_us) FILTER (WHERE search IS NOT NULL OR ?), min(cutoff_us))"
        " FROM retrainings WHERE station = ? AND cutoff_us > ?",
        not by_search, station.code, station.history_us[0],
    )  # fmt: skip
    return since_us or 0


def search_correction(store: Store, station: Station, model: StationModel) -> Correction | None:
    """That of the last search of this epoch to choose the model's setting, if any did."""
    stored = store.value(
        "SELECT correction FROM retrainings WHERE station = ? AND cutoff_us > ? AND length_us = ?"
        " AND clusters = ? AND correction IS NOT NULL ORDER BY model DESC LIMIT 1",
        station.code, station.history_us[0], model.length_us, model.clusters,
    )  # fmt: skip
    return stored and Correction(np.frombuffer(stored, "<f4").astype(np.float64))


def latest_search(store: Store, station: str) -> dict[str, Any] | None:
    """The last grid search, as `Search.summary` gives it."""
    query = (
        "SELECT search FROM retrainings WHERE station = ? AND search IS NOT NULL ORDER BY model DESC LIMIT 1"
    )
    return json.loads(store.value(query, station) or "null")


def run_times(store: Store, start_us: int, end_us: int) -> list[int]:
    """The times within a period at which maps were issued."""
    query = (
        "SELECT DISTINCT issued_us FROM reliability_runs WHERE issued_us >= ? AND issued_us < ? ORDER BY 1"
    )
    return [issued_us for (issued_us,) in store.rows(query, start_us, end_us)]
