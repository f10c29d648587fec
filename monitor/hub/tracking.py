"""Each station's forward filter and flag, stepped as its windows close."""

import numpy as np

from telluria.models.geoelectric.blocks import BLOCK_US
from telluria.models.geoelectric.flags import NO_FLAG, persistent_flags
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.times import DAY_US
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import (
    POSTERIOR,
    add_flag_change,
    append_posteriors,
    load_model,
    load_posteriors,
)
from telluria.monitor.store.stations import Station

_RUN_IN_US = 60 * DAY_US  # of history, from which a new model takes its first posterior


class Tracker:
    """Its methods change the `station` that they are given; the caller saves it."""

    def __init__(self, store: Store, persistence_us: int) -> None:
        self._store, self._persistence_us = store, persistence_us
        self._models: dict[str, tuple[int, StationModel]] = {}

    def _model(self, code: str, number: int) -> StationModel:
        if code not in self._models or self._models[code][0] != number:
            self._models[code] = number, load_model(self._store, code, number).model
        return self._models[code][1]

    def issue(self, station: Station, ready_block: int) -> None:
        """Issue a posterior for each window that ends by `ready_block`."""
        station.screened_block = ready_block
        if station.model is None or station.next_window_us is None or station.flags_from_us is None:
            return
        model = self._model(station.code, station.model)
        if ready_block * BLOCK_US - station.next_window_us < model.length_us:
            return
        windows = load_windows(
            self._store, station.code, model.length_us, station.next_window_us, ready_block * BLOCK_US
        )
        records = np.zeros(len(windows), POSTERIOR)
        records["start_us"], records["end_us"], records["valid"] = (
            windows.start_us,
            windows.end_us,
            windows.valid,
        )
        records["probability"], records["model"] = model.filter(windows, station.probability), station.model
        records["flag"] = NO_FLAG
        if model.persistent:
            since_us = max(station.flags_from_us, windows.first_us - self._persistence_us - DAY_US)
            history = load_posteriors(self._store, station.code, since_us)
            start_us, end_us, probability, valid = (
                np.concatenate([history[name], records[name]])
                for name in ("start_us", "end_us", "probability", "valid")
            )
            records["flag"], records["assessed"] = persistent_flags(
                start_us, end_us, probability, valid, len(history), station.flag, self._persistence_us
            )
        append_posteriors(self._store, station.code, records)
        for i in np.flatnonzero(records["flag"] != [station.flag, *records["flag"][:-1].tolist()]):
            self._set_flag(station, int(records["flag"][i]), int(records["end_us"][i]))
        last = records[-1]
        station.next_window_us, station.probability = int(last["end_us"]), float(last["probability"])
        station.assessed = bool(last["assessed"])

    def take_over(self, station: Station, number: int, model: StationModel, keep_flags: bool) -> int:
        """Put a model in force from the first of its windows that overlaps none issued. Returns that time."""
        start_us, end_us = station.history_us
        applies_us = end_us // model.length_us * model.length_us
        if applies_us < (station.next_window_us or 0):
            applies_us += model.length_us
        past = load_windows(
            self._store, station.code, model.length_us, max(start_us, applies_us - _RUN_IN_US), applies_us
        )
        if not (keep_flags and model.persistent and station.model is not None):
            self.retire(station)
            station.flags_from_us = applies_us
        station.model, station.next_window_us = number, applies_us
        station.probability = float(model.filter(past, None)[-1]) if len(past) else None
        return applies_us

    def retire(self, station: Station) -> None:
        """Take the model out of force, and lower the flag."""
        if station.flag != NO_FLAG and station.next_window_us is not None:
            self._set_flag(station, NO_FLAG, station.next_window_us)
        station.model, station.probability, station.assessed = None, None, False

    def _set_flag(self, station: Station, flag: int, time_us: int) -> None:
        station.flag, station.flag_since_us = flag, time_us
        add_flag_change(self._store, station.code, time_us, flag)
