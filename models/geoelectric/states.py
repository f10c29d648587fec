"""A station's state probabilities on consecutive windows."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.station_model import StationModel


@dataclass(frozen=True, eq=False)
class States:
    """P(state 1) for each window, and NaN for an invalid one."""

    first_us: int
    length_us: int
    filtered: Floats
    smoothed: Floats

    @classmethod
    def of(cls, model: StationModel, symbols: Ints, first_us: int) -> "States":
        """Those that a model finds in consecutive windows' symbols."""
        filtered = model.filter_symbols(symbols)
        smoothed, missing = model.smooth(filtered), symbols < 0
        filtered[missing] = smoothed[missing] = np.nan
        return cls(first_us, model.length_us, filtered, smoothed)

    def __len__(self) -> int:
        return len(self.filtered)

    @property
    def end_us(self) -> int:
        """When the last window ends."""
        return self.first_us + len(self) * self.length_us

    def between(self, start_us: int, end_us: int) -> "States":
        """The windows that lie wholly inside a period."""
        first = max(0, -((self.first_us - start_us) // self.length_us))
        kept = slice(first, max(first, (end_us - self.first_us) // self.length_us))
        first_us = self.first_us + first * self.length_us
        return States(first_us, self.length_us, self.filtered[kept], self.smoothed[kept])
