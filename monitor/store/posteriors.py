"""What was issued: each window's posterior and flag, and the models behind them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from itertools import pairwise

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


def append_posteriors(store: Store, code: str, records: Array) -> None:
    """Add the records that follow a station's last."""
    days = records["start_us"] // DAY_US
    cuts = [0, *(np.flatnonzero(days[1:] != days[:-1]) + 1).tolist(), len(days)]
    append_pages(store, [(code, int(days[a]), records[a:b].tobytes()) for a, b in pairwise(cuts)])
    store.changed("posteriors", code, records["start_us"][0], records["end_us"][-1])


def append_pages(store: Store, pages: Sequence[tuple[str, int, bytes]]) -> None:
    """Add records to the posteriors, each given as its station, its day and its bytes."""
    store.run_many(
        "INSERT INTO posteriors VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET records = CAST(records || excluded.records AS BLOB)",
        pages,
    )


def add_flag_change(store: Store, code: str, time_us: int, flag: int) -> None:
    """Record that a station's flag became a state, or NO_FLAG."""
    store.run("INSERT INTO flag_changes VALUES (?, ?, ?)", code, time_us, flag)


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


def latest_cutoffs_us(store: Store) -> dict[str, int]:
    """For each station with a model in force, where the data of its last model ends."""
    last = "SELECT cutoff_us FROM models WHERE station = code ORDER BY number DESC LIMIT 1"
    return dict(map(tuple, store.rows(f"SELECT code, ({last}) FROM stations WHERE model IS NOT NULL")))


def state_caveat(store: Store, station: Station) -> str:
    """A sentence to show wherever the station's state is shown, or nothing."""
    return "" if station.model is None else load_model(store, station.code, station.model).model.caveat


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
    store.run("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(record))


def last_takeover_us(store: Store) -> int | None:
    """When the newest of the models in force was trained."""
    return store.value(
        "SELECT max(trained_us) FROM stations CROSS JOIN models ON station = code AND number = model"
    )
