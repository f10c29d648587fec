"""What was issued: each window's posterior and flag, and the models behind them."""

from dataclasses import dataclass, field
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


@dataclass(frozen=True)
class ModelRecord:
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
        return StationModel.from_json(self.body)


def load_models(store: Store, code: str) -> list[ModelRecord]:
    return [
        ModelRecord(*row)
        for row in store.rows("SELECT * FROM models WHERE station = ? ORDER BY number", code)
    ]


def load_model(store: Store, code: str, number: int) -> ModelRecord:
    return ModelRecord(*store.rows("SELECT * FROM models WHERE station = ? AND number = ?", code, number)[0])
