"""A view: one measurement, and how its points are read from the store."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from telluria.monitor.config.file import Config
from telluria.monitor.publishing.lines import Measurement
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

Points = Iterator[tuple[Any, Mapping[str, Any]]]
"""Times in nanoseconds, each with its tags and fields. Arrays give many points at once."""


@dataclass(frozen=True)
class Scope:
    """The part of the store to publish. `station` is empty for what belongs to no station."""

    store: Store
    config: Config
    station: str
    start_us: int
    end_us: int


@dataclass(frozen=True)
class MeasurementView:
    """How one measurement is read from the store. `widen` turns a changed span into that of its points."""

    kind: str  # of the outbox rows that bear on it
    measurement: Measurement
    points: Callable[[Scope], Points]
    widen: Callable[[int, int], tuple[int, int]] = lambda start_us, end_us: (start_us, end_us)
    revised: bool = False  # whether a point may change or go
    by_station: bool = False

    def lines(self, scope: Scope) -> Iterator[str]:
        """The points of `scope`, in the line protocol."""
        simulated = scope.store.simulated
        for time_ns, values in self.points(scope):
            yield from self.measurement.lines(time_ns, simulated, **values)


def view(
    kind: str, measurement: Measurement, **options: Any
) -> Callable[[Callable[[Scope], Points]], MeasurementView]:
    """Make a `MeasurementView` of the function that reads its points."""
    return lambda points: MeasurementView(kind, measurement, points, **options)


def all_time(start_us: int, end_us: int) -> tuple[int, int]:
    """The `widen` of a view that is written whole at each change."""
    return EARLIEST_US, LATEST_US
