"""Earthquakes as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geography import Box
from telluria.models.times import DAY_US


@dataclass(frozen=True, eq=False)
class Catalog:
    """Earthquakes in time order. An unknown depth is NaN; `id` and `magnitude_type` hold Python strings."""

    time_us: Ints
    latitude: Floats
    longitude: Floats
    depth_km: Floats
    magnitude: Floats
    magnitude_type: Array
    id: Array

    @classmethod
    def of(
        cls,
        time_us: ArrayLike,
        latitude: ArrayLike,
        longitude: ArrayLike,
        depth_km: ArrayLike,
        magnitude: ArrayLike,
        magnitude_type: ArrayLike = "",
        id: ArrayLike = "",
    ) -> "Catalog":
        """Sort columns by time. A single value stands for a whole column.

        >>> Catalog.of([2, 1], 23.0, 121.0, 10.0, [4.0, 5.0]).magnitude.tolist()
        [5.0, 4.0]
        """
        times = np.asarray(time_us, dtype=np.int64)
        order = np.argsort(times, kind="stable")
        numbers = [np.asarray(c, dtype=np.float64) for c in (latitude, longitude, depth_km, magnitude)]
        texts = [np.asarray(c, dtype=object) for c in (magnitude_type, id)]
        return cls(times[order], *(np.broadcast_to(c, times.shape)[order] for c in (*numbers, *texts)))

    @classmethod
    def joined(cls, parts: Sequence["Catalog"]) -> "Catalog":
        """The events of all parts, in time order."""
        if not parts:
            return cls.of([], [], [], [], [])
        return cls.of(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, which: Array | slice) -> "Catalog":
        """The events picked by a mask, a slice or rising positions."""
        if isinstance(which, np.ndarray) and which.dtype == bool and which.shape == self.time_us.shape:
            which = np.flatnonzero(which)  # once, and not for each column
        return Catalog(*(getattr(self, f.name)[which] for f in fields(self)))

    @property
    def days(self) -> Floats:
        """Times in days since 1970."""
        return self.time_us / DAY_US

    def between(self, start_us: int | None, end_us: int | None) -> "Catalog":
        """Events from `start_us` up to, but not at, `end_us`."""
        first = 0 if start_us is None else int(np.searchsorted(self.time_us, start_us))
        last = len(self) if end_us is None else int(np.searchsorted(self.time_us, end_us))
        return self if last - first == len(self) else self[first:last]

    def within(self, box: Box) -> "Catalog":
        """The events in `box`."""
        return self[box.contains(self.latitude, self.longitude)]

    def at_least(self, magnitude: float) -> "Catalog":
        """The events of `magnitude` or more."""
        return self[self.magnitude >= magnitude - 1e-6]
