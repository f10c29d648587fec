"""The readings of the stations' covariates, a day to a row."""

import numpy as np

from telluria.models.arrays import Array
from telluria.models.geoelectric.covariates import READING, merged
from telluria.models.times import DAY_US, MINUTE_US
from telluria.monitor.store.database import Store


def load_readings(store: Store, code: str, name: str, first_day: int, last_day: int) -> Array:
    """A covariate's readings over whole days, in time order."""
    query = (
        "SELECT readings FROM covariates WHERE station = ? AND name = ? AND day BETWEEN ? AND ? ORDER BY day"
    )
    pages = store.rows(query, code, name, first_day, last_day)
    return np.frombuffer(b"".join(page[0] for page in pages), READING)


def merge_readings(store: Store, code: str, name: str, readings: Array) -> None:
    """Add the readings, in time order, that the store lacks. A repeat changes nothing."""
    days = readings["minute"] // (DAY_US // MINUTE_US)
    starts = np.flatnonzero(np.diff(days, prepend=-1))
    for day, part in zip(days[starts].tolist(), np.split(readings, starts[1:]), strict=True):
        page = merged(load_readings(store, code, name, day, day), part)
        store.run("INSERT OR REPLACE INTO covariates VALUES (?, ?, ?, ?)", code, name, day, page.tobytes())
