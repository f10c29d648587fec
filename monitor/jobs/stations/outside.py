"""Stations that come as tables: anyone's precursor, or ready indexes.

Rows wait in the store until the clock reaches them. From then on the station is like any other.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.flags import persistence_for
from telluria.models.geoelectric.outside import HELD_INTERVALS, Claims
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.hub.tracking import add_flags
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store import outside as stored
from telluria.monitor.store.database import EARLIEST_US, Store
from telluria.monitor.store.posteriors import (
    POSTERIOR,
    ModelRecord,
    add_model,
    append_posteriors,
    latest_number,
    load_model,
    load_posteriors,
)
from telluria.monitor.store.stations import Station, find_station, save_station
from telluria.monitor.version import VERSION

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_PACE_ROWS = 30  # the latest rows give a station's usual interval
_FIRST_CHAIN_US = 30 * DAY_US  # the least time for which a learned chain stays in force


def put_states(
    hub: "Hub", code: str, time_us: Ints, probability: Floats, arrived_us: Ints | None = None
) -> None:
    """Give a station an outside method's probabilities of state 1, with NaN for none.

    Each counts from its time, or from its arrival if that is later. A row that is older than one already in
    force is passed over, so giving the same rows again changes nothing.
    """
    store, station = hub.store, hub.station(code)
    if station.first_block is not None:
        raise InputError(f"station {code} has samples of its own; give the outside method another code")
    given = Claims(time_us, time_us if arrived_us is None else np.maximum(time_us, arrived_us), probability)
    rows = _still_to_issue(store, station, given)
    if not len(rows):
        return
    if len(given) < _PACE_ROWS:
        issued = load_posteriors(store, code, int(rows.known_us[0]) - _PACE_ROWS * station.bin_us)
        times_us = np.append(issued["end_us"], rows.known_us)
        given = max(given, Claims(times_us, times_us, np.zeros(len(times_us))), key=len)
    station.kind, station.bin_us = "outside", given.interval_us
    records = np.zeros(len(rows), POSTERIOR)
    before_us = np.append(station.next_window_us or rows.known_us[0] - station.bin_us, rows.known_us[:-1])
    records["start_us"] = np.maximum(before_us, rows.known_us - HELD_INTERVALS * station.bin_us)
    records["end_us"], records["valid"] = rows.known_us, ~np.isnan(rows.probability)
    records["probability"] = rows.probability
    add_flags(store, station, records, persistence_for(hub.config.monitor.persistence, station.bin_us))
    columns = [records[name].tolist() for name in ("start_us", "probability", "flag", "assessed")]
    waiting = zip(rows.known_us.tolist(), [code] * len(rows), rows.time_us.tolist(), *columns, strict=True)
    stored.replace_waiting_states(store, code, list(waiting))
    save_station(store, station)


def _still_to_issue(store: Store, station: Station, given: Claims) -> Claims:
    """The given rows, with those that were waiting, less those that the station has passed."""
    dated = set(given.time_us.tolist())
    kept = [row for row in stored.waiting_states(store, station.code) if row.time_us not in dated]
    rows = Claims(
        np.append(np.array([row.time_us for row in kept], np.int64), given.time_us),
        np.append(np.array([row.known_us for row in kept], np.int64), given.known_us),
        np.append(np.array([row.probability for row in kept], np.float64), given.probability),
    )
    newest_us = stored.date_in_force_us(store, station.code) or EARLIEST_US
    same = np.isclose(rows.probability, np.float64(station.probability), 0, 0, equal_nan=True)
    new = (rows.time_us > newest_us) | ((rows.time_us == newest_us) & ~same)
    return rows[np.flatnonzero(new & (rows.known_us > (station.next_window_us or EARLIEST_US)))].in_force()


def put_indexes(hub: "Hub", code: str, windows: Windows) -> None:
    """Give a station its whole table of indexes. The monitor sees each window only once it has ended."""
    if windows.length_us % BLOCK_US or windows.first_us % windows.length_us:
        raise InputError(
            f"the windows of {code} must be whole 0.01d blocks, counted from 1970, as `indexes` makes"
        )
    station = hub.station(code)
    station.first_block, station.bin_us = windows.first_us // BLOCK_US, windows.length_us
    stored.save_given_windows(hub.store, code, windows)
    save_station(hub.store, station)


def _due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    first_us = stored.first_waiting_us(store)
    if (first_us is not None and first_us <= now_us) or any(_new_windows(store, now_us)):
        yield Task("", now_us)


def _new_windows(store: Store, now_us: int) -> Iterator[tuple[Station, int]]:
    """Each station of given indexes that has windows to release, and the block at which they end."""
    for code, (first_us, end_us, length_us) in stored.given_stations(store).items():
        ready_us, station = min(now_us // length_us * length_us, end_us), find_station(store, code)
        if station and ready_us > max(first_us, station.history_us[1]):
            yield station, ready_us // BLOCK_US


def _release(hub: "Hub", task: Task, _: None) -> None:
    for code, rows in stored.take_waiting_states(hub.store, task.at_us).items():
        _issue(hub, hub.station(code), rows)
    for station, ready_block in _new_windows(hub.store, task.at_us):
        station.next_block, station.newest_us = ready_block, ready_block * BLOCK_US
        station.heard_us = task.at_us
        hub.tracker.issue(station, ready_block)
        save_station(hub.store, station)


def _issue(hub: "Hub", station: Station, rows: list[stored.WaitingState]) -> None:
    """Make rows the station's posteriors. Its chain is learned again whenever its history has doubled."""
    if station.model is None:
        station.flags_from_us = rows[0].start_us
    chain = (
        load_model(hub.store, station.code, station.model) if station.model else _learn_chain(hub, station)
    )
    records = [
        (row.start_us, row.known_us, row.probability, chain.number, row.probability is not None, *row[-2:])
        for row in rows
    ]
    append_posteriors(hub.store, station, np.array(records, POSTERIOR))
    last = rows[-1]
    station.newest_us = station.heard_us = last.known_us
    station.assessed = bool(last.assessed) and last.probability is not None
    if last.known_us - chain.cutoff_us > max(chain.cutoff_us - chain.from_us, _FIRST_CHAIN_US):
        _learn_chain(hub, station)
    save_station(hub.store, station)


def _learn_chain(hub: "Hub", station: Station) -> ModelRecord:
    """Learn how common and how lasting an outside method's states are, from those issued so far."""
    past, now_us = load_posteriors(hub.store, station.code), hub.now_us
    model = StationModel.outside(past["probability"][past["valid"]], station.bin_us)
    outcome = "first" if station.model is None else "continues"
    station.model = latest_number(hub.store, station.code) + 1
    record = ModelRecord(
        station.code, station.model, now_us, station.flags_from_us or now_us, now_us, now_us, outcome,
        f"The states come {model.describe()}.", True, model.length_us, VERSION, model.to_json(),
    )  # fmt: skip
    add_model(hub.store, record)
    return record


JOB = Job("outside states", _due, lambda *_: None, _release, heavy=False, poll_s=5)
