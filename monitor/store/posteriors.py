"""What was issued: each window's posterior and flag, and the models behind them."""

from bisect import bisect_left, bisect_right
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from telluria.models.arrays import Array
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.times import DAY_US
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.stations import Station

POSTERIOR = np.dtype(
    [
        ("start_us", "<i8"),
        ("end_us", "<i8"),
        ("probability", "<f8"),  # of state 1; after an invalid window, from the transition step alone
        ("model", "<i4"),
        ("valid", "?"),
        ("flag", "i1"),
        ("assessed", "?"),
    ],
    align=True,
)
_parsed = lru_cache(maxsize=128)(StationModel.from_json)
# By monitor and station: a model's number and time of training, and the model.
_in_force: dict[tuple[Path, str], tuple[tuple[int, int], StationModel]] = {}


def load_posteriors(store: Store, code: str, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> Array:
    """The records of the windows that start at or after `start_us` and end by `end_us`."""
    pages = store.rows(
        "SELECT records FROM posteriors WHERE station = ? AND day BETWEEN ? AND ? ORDER BY day",
        code, start_us // DAY_US, end_us // DAY_US,
    )  # fmt: skip
    records = np.frombuffer(bytearray().join(page[0] for page in pages), POSTERIOR)
    return records[
        np.searchsorted(records["start_us"], start_us) : np.searchsorted(records["end_us"], end_us, "right")
    ]


def posteriors_reaching(store: Store, code: str, time_us: int) -> Array:
    """The latest records, from the one that holds `time_us` or from an earlier one."""
    pages = store.rows(
        "SELECT records FROM posteriors WHERE station = ?1 AND day >= coalesce("
        " (SELECT max(day) FROM posteriors WHERE station = ?1 AND day < ?2), ?2) ORDER BY day",
        code, time_us // DAY_US,
    )  # fmt: skip
    return np.frombuffer(bytearray().join([page[0] for page in pages]), POSTERIOR)


def append_posteriors(store: Store, station: Station, records: Array) -> None:
    """Add the records that follow a station's last. Updates `station`, which the caller saves."""
    issued, days = records.tolist(), (records["start_us"] // DAY_US).tolist()
    store.run_many(
        "INSERT INTO posteriors VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET records = CAST(records || excluded.records AS BLOB)",
        [
            (station.code, day, records[bisect_left(days, day) : bisect_right(days, day)].tobytes())
            for day in dict.fromkeys(days)
        ],
    )
    for _, end_us, _, _, _, flag, _ in issued:
        if flag != station.flag:
            set_flag(store, station, flag, end_us)
    _, station.next_window_us, station.probability, _, _, _, station.assessed = issued[-1]
    store.changed("posteriors", station.code, issued[0][0], issued[-1][1])


def set_flag(store: Store, station: Station, flag: int, time_us: int) -> None:
    """Record that a station's flag became a state, or NO_FLAG. The caller saves `station`."""
    station.flag, station.flag_since_us = flag, time_us
    store.run("INSERT INTO flag_changes VALUES (?, ?, ?)", station.code, time_us, flag)


@dataclass(frozen=True)
class ModelRecord:
    """A row of the table `models`."""

    station: str
    number: int
    trained_us: int
    from_us: int  # the training data runs from here
    cutoff_us: int  # to here
    applies_us: int | None  # None if it did not take over
    outcome: str  # first, continues, step, restarts or rejected
    detail: str
    persistent: bool
    length_us: int
    version: str
    body: str = field(repr=False)

    @property
    def model(self) -> StationModel:
        """The model itself."""
        return _parsed(self.body)


def load_models(store: Store, code: str) -> list[ModelRecord]:
    """All that a station has had, the oldest first."""
    return [
        ModelRecord(*row)
        for row in store.rows("SELECT * FROM models WHERE station = ? ORDER BY number", code)
    ]


def load_model(store: Store, code: str, number: int) -> ModelRecord:
    """One of a station's models."""
    return ModelRecord(*store.rows("SELECT * FROM models WHERE station = ? AND number = ?", code, number)[0])


def latest_number(store: Store, code: str) -> int:
    """That of a station's last model, even if it was rejected; 0 before any."""
    return store.value("SELECT max(number) FROM models WHERE station = ?", code) or 0


def model_in_force(store: Store, station: Station) -> StationModel | None:
    """The station's model, or None while it is learning. Each is parsed once in a process."""
    if station.model is None:
        return None
    query = "SELECT trained_us FROM models WHERE station = ? AND number = ?"
    key, stamp = (
        (store.directory, station.code),
        (station.model, store.value(query, station.code, station.model)),
    )
    kept = _in_force.get(key)
    if kept is None or kept[0] != stamp:
        kept = _in_force[key] = stamp, load_model(store, station.code, station.model).model
    return kept[1]


def state_caveat(store: Store, station: Station) -> str:
    """A sentence to show wherever the station's state is shown, or nothing."""
    return model.caveat if (model := model_in_force(store, station)) else ""


def reported_steps_us(store: Store, code: str) -> list[int]:
    """The times of the steps in gain that the operator has been told of."""
    return [time_us for (time_us,) in store.rows("SELECT time_us FROM steps WHERE station = ?", code)]


def add_step(store: Store, code: str, time_us: int, found_us: int) -> None:
    """Record a step in gain, and where the station's data ended when it was found."""
    store.run("INSERT INTO steps VALUES (?, ?, ?)", code, time_us, found_us)


def flags_start_us(store: Store, station: Station) -> int:
    """When the station's flags last started: with the meaning of its states, or at a later step in gain."""
    found_us = store.value("SELECT max(found_us) FROM steps WHERE station = ?", station.code)
    return max(station.flags_from_us or EARLIEST_US, found_us or EARLIEST_US)


def add_model(store: Store, record: ModelRecord) -> None:
    """Keep a model."""
    _in_force.pop((store.directory, record.station), None)  # the folder may have held another store before
    store.run("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(record))


def last_takeover_us(store: Store) -> int | None:
    """When the newest of the models in force was trained."""
    return store.value(
        "SELECT max(trained_us) FROM stations CROSS JOIN models ON station = code AND number = model"
    )
