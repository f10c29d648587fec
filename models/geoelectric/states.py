"""A station's state probabilities on consecutive windows."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.markov import backward
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows


@dataclass(frozen=True, eq=False)
class States:
    """P(state 1) for each window, and NaN for an invalid one."""

    first_us: int
    length_us: int
    filtered: Floats
    smoothed: Floats
    tries: float = 1.0  # if a search chose these states: the independent tries that its settings were worth

    @classmethod
    def of(cls, model: StationModel, symbols: Ints, first_us: int) -> "States":
        """Those that a model finds in consecutive windows' symbols."""
        filtered = model.filter_symbols(symbols)
        smoothed, missing = backward(filtered, model.leave), symbols < 0
        filtered[missing] = smoothed[missing] = np.nan
        return cls(first_us, model.length_us, filtered, smoothed)

    @classmethod
    def on(cls, model: StationModel, windows: Windows) -> "States":
        """Those that a model finds in consecutive windows."""
        return cls.of(model, model.symbols(windows), windows.first_us)

    @classmethod
    def known_at(cls, known_us: Ints, until_us: Ints, probability: Floats, length_us: int) -> "States":
        """From values that each hold from `known_us` (rising) to `until_us`, or until the next is known.

        A window has the value that holds at its end, so none is used before it was known.
        """
        if not len(known_us):
            return cls(0, length_us, np.empty(0), np.empty(0))
        ends_us = np.arange(known_us[0], until_us[-1], length_us)
        latest = np.searchsorted(known_us, ends_us, "right") - 1
        held = np.where(ends_us < until_us[latest], probability[latest], np.nan)
        return cls(int(known_us[0]) - length_us, length_us, held, held)

    def __len__(self) -> int:
        return len(self.filtered)

    @property
    def end_us(self) -> int:
        """When the last window ends."""
        return self.first_us + len(self) * self.length_us

    def switches_us(self, least_stay_us: int) -> Ints:
        """When the smoothed state changes. Stays shorter than `least_stay_us` are passed over."""
        valid = np.flatnonzero(~np.isnan(self.smoothed))
        state = self.smoothed[valid] > 0.5
        starts = np.flatnonzero(np.diff(state, prepend=~state[:1]))
        starts = starts[np.diff(starts, append=len(state)) * self.length_us >= least_stay_us]
        return self.first_us + self.length_us * valid[starts[1:][np.diff(state[starts])]]

    def between(self, start_us: int, end_us: int) -> "States":
        """The windows that lie wholly inside a period."""
        first = max(0, -((self.first_us - start_us) // self.length_us))
        kept = slice(first, max(first, (end_us - self.first_us) // self.length_us))
        first_us = self.first_us + first * self.length_us
        return States(first_us, self.length_us, self.filtered[kept], self.smoothed[kept])
