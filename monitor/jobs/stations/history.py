"""A station's whole history as symbols, without reading its years of blocks again every month."""

import json
import zlib
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Ints
from telluria.models.geoelectric.blocks import BLOCKS_A_DAY
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.times import DAY_US
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station


@dataclass(frozen=True, eq=False)
class History:
    first_us: int
    symbols: Ints

    def states(self, model: StationModel) -> States:
        return States.of(model, self.symbols, self.first_us)


def _source(store: Store, station: Station, model: StationModel, until_day: int) -> str:
    """What the symbols before a day depend on. Late data, reprocessing and maintenance all change it."""
    days, storms, maintenance = (
        [tuple(row) for row in store.rows(query, station.code, limit)]
        for query, limit in (
            ("SELECT total(usable), total(measured), total(power) FROM days"
             " WHERE station = ? AND day < ?", until_day),
            ("SELECT total(block) FROM disturbances WHERE station = ? AND block < ? AND storm",
             until_day * BLOCKS_A_DAY),
            ("SELECT start_us, end_us FROM maintenance WHERE station = ? AND start_us < ? ORDER BY 1, 2",
             until_day * DAY_US),
        )
    )  # fmt: skip
    alphabet = zlib.crc32(model.centres.tobytes() + model.scaling.offset.tobytes())
    return json.dumps([station.history_us[0], model.length_us, alphabet, days, storms, maintenance])


def load_history(store: Store, station: Station, model: StationModel) -> History:
    start_us, end_us = station.history_us
    first_us, known = -(-start_us // model.length_us) * model.length_us, np.empty(0, np.int8)
    for day, source, symbols in store.rows(
        "SELECT until_day, source, symbols FROM station_symbols WHERE station = ?", station.code
    ):
        if source == _source(store, station, model, day):
            known = np.frombuffer(symbols, np.int8)
    rest = load_windows(store, station.code, model.length_us, first_us + len(known) * model.length_us, end_us)
    return History(first_us, np.concatenate([known, model.symbols(rest)]))


def cache_row(store: Store, station: Station, model: StationModel, history: History) -> tuple:
    """The row of `station_symbols`, whole days only. Make it in the snapshot that gave `history`."""
    day = station.history_us[1] // DAY_US
    settled = history.symbols[: max(day * DAY_US - history.first_us, 0) // model.length_us]
    return station.code, day, _source(store, station, model, day), settled.astype(np.int8).tobytes()
