"""What was issued: each window's posterior and flag, and the models behind them."""

from dataclasses import astuple, dataclass, field
from itertools import pairwise

import numpy as np

from telluria.models.arrays import Array
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.times import DAY_US
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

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
    for start, stop in pairwise(cuts):
        day = int(days[start])
        earlier = (
            store.value("SELECT records FROM posteriors WHERE station = ? AND day = ?", code, day) or b""
        )
        store.run(
            "INSERT INTO posteriors VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET records = excluded.records",
            code, day, earlier + records[start:stop].tobytes(),
        )  # fmt: skip
    store.changed("posteriors", code, records["start_us"][0], records["end_us"][-1])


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
    outcome: str  # first, continues, restarts or rejected
    detail: str
    persistent: bool
    length_us: int
    version: str
    body: str = field(repr=False)

    @property
    def model(self) -> StationModel:
        """The model itself."""
        return StationModel.from_json(self.body)


def load_models(store: Store, code: str) -> list[ModelRecord]:
    """All that a station has had, the oldest first."""
    return [
        ModelRecord(*row)
        for row in store.rows("SELECT * FROM models WHERE station = ? ORDER BY number", code)
    ]


def load_model(store: Store, code: str, number: int) -> ModelRecord:
    """One of a station's models."""
    return ModelRecord(*store.rows("SELECT * FROM models WHERE station = ? AND number = ?", code, number)[0])


def latest_model(store: Store, code: str) -> tuple[int, int]:
    """The number and the cut-off of a station's last model, even if it was rejected; zeros before any."""
    found = store.rows("SELECT number, cutoff_us FROM models WHERE station = ? ORDER BY 1 DESC LIMIT 1", code)
    return tuple(found[0]) if found else (0, 0)


def add_model(store: Store, record: ModelRecord) -> None:
    """Keep a model."""
    store.run("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *astuple(record))


def last_takeover_us(store: Store) -> int | None:
    """When the newest of the models in force was trained."""
    return store.value(
        "SELECT max(trained_us) FROM stations CROSS JOIN models ON station = code AND number = model"
    )
