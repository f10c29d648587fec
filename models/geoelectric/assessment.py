"""One series of states under both tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Bools, Floats
from telluria.models.geoelectric.reliability import Events, PaperTest, paper_test
from telluria.models.geoelectric.shift_test import ShiftTest, shift_test
from telluria.models.geoelectric.states import States


@dataclass(frozen=True, eq=False)
class NearbyEvents:
    """The earthquakes that a station's states are tested against, and the time that they cover."""

    events: Events
    start_us: int  # the catalogue is complete from here
    end_us: int  # up to here
    near: Bools  # the cells around the station
    seed: int = 0  # of the paper's null
    holes: Sequence[tuple[int, int]] = ()  # but for these periods

    def assess(self, states: States, leave: Floats | None = None) -> "Assessment":
        """Both tests. `leave` is the model's chance of leaving each state, if the states have a model."""
        covered, scored = self._covered(states, 0), self._covered(states, states.length_us)
        return Assessment(
            covered.first_us,
            covered.end_us,
            shift_test(scored, self.events, self.near),
            paper_test(covered, self.events, self.seed, leave),
        )

    def _covered(self, states: States, lag_us: int) -> States:
        """The states whose windows, moved `lag_us` later, the catalogue covers."""
        states = states.between(self.start_us - lag_us, self.end_us - lag_us)
        if not self.holes:
            return states
        starts_us = states.first_us + lag_us + states.length_us * np.arange(len(states))
        lost = np.any([(a < starts_us + states.length_us) & (starts_us < b) for a, b in self.holes], axis=0)
        filtered, smoothed = (np.where(lost, np.nan, values) for values in (states.filtered, states.smoothed))
        return States(states.first_us, states.length_us, filtered, smoothed)


@dataclass(frozen=True, eq=False)
class Assessment:
    """The results of both tests, and the period that they cover."""

    start_us: int
    end_us: int
    shift: ShiftTest
    paper: PaperTest
