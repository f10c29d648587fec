"""An outside method's probabilities of state 1, and when each of them counts."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.states import States
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US

HELD_INTERVALS = 3  # a probability holds until the next, but no longer than this many usual intervals
_TESTED_WINDOW_US = 2 * HOUR_US


@dataclass(frozen=True, eq=False)
class Claims:
    """Rows of an outside method's table. A probability is NaN where the method gave none."""

    time_us: Ints  # what the row is dated
    known_us: Ints  # its date, or its arrival if that was later
    probability: Floats

    def __len__(self) -> int:
        return len(self.time_us)

    def __getitem__(self, which: Ints) -> "Claims":
        return Claims(self.time_us[which], self.known_us[which], self.probability[which])

    @property
    def interval_us(self) -> int:
        """The usual time between rows, or a day if there is only one."""
        intervals_us = np.diff(np.unique(self.time_us)).astype(np.float64)
        return max(int(np.median(intervals_us)), MINUTE_US) if len(intervals_us) else DAY_US

    def in_force(self) -> "Claims":
        """The rows that were ever the newest one known, in order. Of equal rows, the last counts."""
        ordered = self[np.lexsort((self.time_us, self.known_us))]
        newest = ordered.time_us == np.maximum.accumulate(ordered.time_us)
        last = np.diff(ordered.known_us, append=np.iinfo(np.int64).max // 2) > 0
        return ordered[np.flatnonzero(newest & last)]

    def states(self, interval_us: int | None = None) -> States:
        """What was known at the end of each window of two hours, or of each interval if that is shorter."""
        rows, interval_us = self.in_force(), interval_us or self.interval_us
        until_us = rows.known_us + HELD_INTERVALS * interval_us
        return States.known_at(rows.known_us, until_us, rows.probability, min(interval_us, _TESTED_WINDOW_US))
