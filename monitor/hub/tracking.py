"""Each station's forward filter and flag, stepped as its windows close."""

import numpy as np

from telluria.models.arrays import Array, Ints
from telluria.models.geoelectric.flags import NO_FLAG, persistence_for, persistent_flags
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US
from telluria.monitor.store.database import Store
from telluria.monitor.store.outside import station_windows
from telluria.monitor.store.posteriors import (
    POSTERIOR,
    append_posteriors,
    flags_start_us,
    model_in_force,
    posteriors_reaching,
    set_flag,
)
from telluria.monitor.store.stations import Station

_RUN_IN_US, _RUN_IN_WINDOWS = 60 * DAY_US, 20  # of history, from which a new model takes its first posterior


def add_flags(store: Store, station: Station, records: Array, persistence_us: int) -> None:
    """Fill in the flag of each of `records`, which follow those issued, and whether it could be assessed."""
    history = posteriors_reaching(store, station.code, int(records["start_us"][0]) - persistence_us)
    history = history[history["start_us"].searchsorted(flags_start_us(store, station)) :]
    start_us, end_us, probability, valid = (
        np.concatenate([history[name], records[name]])
        for name in ("start_us", "end_us", "probability", "valid")
    )
    records["flag"], records["assessed"] = persistent_flags(
        start_us, end_us, probability, valid, len(history), station.flag, persistence_us
    )


class Tracker:
    """Its methods change the `station` that they are given; the caller saves it."""

    def __init__(self, store: Store, persistence_us: int) -> None:
        self._store, self._persistence_us = store, persistence_us

    def issue(self, station: Station, ready_block: int) -> None:
        """Issue a posterior for each window that ends by `ready_block`."""
        station.screened_block = ready_block
        model = model_in_force(self._store, station)
        if model is None or station.next_window_us is None:
            return
        if ready_block * BLOCK_US - station.next_window_us < model.length_us:
            return
        windows, symbols = self._symbols(station, model, station.next_window_us, ready_block * BLOCK_US)
        records = np.zeros(len(symbols), POSTERIOR)
        records["start_us"] = windows.start_us[-len(symbols) :]
        records["end_us"], records["valid"] = records["start_us"] + model.length_us, symbols >= 0
        records["probability"] = model.filter_symbols(symbols, station.probability)
        records["model"], records["flag"] = station.model, NO_FLAG
        if model.persistent:
            add_flags(self._store, station, records, persistence_for(self._persistence_us, model.length_us))
        append_posteriors(self._store, station, records)

    def take_over(self, station: Station, number: int, model: StationModel, outcome: str) -> int:
        """Put a model in force from the first of its windows that overlaps none issued. Returns that time.

        If the outcome is "continues", the flag carries on. After a "step" in gain it is lowered, but the
        states keep their meaning. After any other, their meaning starts afresh.
        """
        start_us, end_us = station.history_us
        applies_us = end_us // model.length_us * model.length_us
        if applies_us < (station.next_window_us or 0):
            applies_us += model.length_us
        run_in_us = max(_RUN_IN_US // model.length_us, _RUN_IN_WINDOWS) * model.length_us
        _, past = self._symbols(station, model, max(start_us, applies_us - run_in_us), applies_us)
        if station.model is None or outcome not in ("continues", "step"):
            station.flags_from_us = applies_us
        if outcome != "continues" or not model.persistent:
            self.retire(station)
        station.model, station.next_window_us = number, applies_us
        station.probability = float(model.filter_symbols(past)[-1]) if len(past) else None
        return applies_us

    def _symbols(
        self, station: Station, model: StationModel, start_us: int, end_us: int
    ) -> tuple[Windows, Ints]:
        """The symbols of a span, and its windows with those before it whose covariates still act."""
        windows = station_windows(self._store, station, model.length_us, start_us - model.memory_us, end_us)
        return windows, model.symbols(windows)[windows.start_us.searchsorted(start_us) :]

    def retire(self, station: Station) -> None:
        """Take the model out of force, and lower the flag."""
        if station.flag != NO_FLAG and station.next_window_us is not None:
            set_flag(self._store, station, NO_FLAG, station.next_window_us)
        station.model, station.probability, station.assessed = None, None, False
