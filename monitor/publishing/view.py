"""A view: one measurement, and how its points are read from the store."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from telluria.monitor.config.file import Config
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

PLACE: dict[str, type] = {"latitude": float, "longitude": float}

Points = Iterator[tuple[int, Mapping[str, Any]]]  # the time in nanoseconds, and the tags and fields


@dataclass(frozen=True)
class View:
    """How one measurement is read from the store. `widen` turns a changed span into that of its points."""

    kind: str  # of the outbox rows that bear on it
    measurement: Measurement
    points: Callable[[Store, Config, str, int, int], Points]  # of a key, from a time up to another
    widen: Callable[[int, int], tuple[int, int]] = lambda start_us, end_us: (start_us, end_us)
    revised: bool = False  # whether a point may change or go
    by_station: bool = False


def all_time(start_us: int, end_us: int) -> tuple[int, int]:
    """The `widen` of a view that is written whole at each change."""
    return EARLIEST_US, LATEST_US
