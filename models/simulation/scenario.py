"""What is simulated, and its truth: the state of each station at any time."""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from telluria.models.arrays import Ints
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.times import DAY_US, YEAR_US

SLOTS_PER_DAY = 100  # states, storms and outages change on whole blocks
SLOT_US = DAY_US // SLOTS_PER_DAY
MAX_YEARS = 200


@dataclass(frozen=True)
class SimulatedStation:
    """A simulated station. Its position is in degrees."""

    name: str
    latitude: float
    longitude: float
    coupled: bool = False  # whether the earthquakes nearby follow this station's state


@dataclass(frozen=True)
class Faults:
    """What spoils the records. The defaults are those of a real station; `CLEAN` has none."""

    daily_cycle: float = 3.6  # peak to peak in ln V, as in the stronger channel of Stuart Shelf's ST62
    scatter: float = 1.0  # spread of ln V from one half hour to the next, on top of the noise's own
    drift: float = 100.0  # size of the slow wander and of the daily wave, in units of the signal
    spikes_per_day: float = 2.0
    steps_per_day: float = 0.05  # an electrode's offset jumps, and later jumps back
    dropouts_per_day: float = 1.0  # 10 s to 25 minutes
    bursts_per_day: float = 1 / 30  # ten minutes at full scale
    outages_per_year: float = 2.0  # 1 to 24 hours
    storms_per_year: float = 6.0  # 6 to 24 hours, at every station at once


CLEAN = Faults(0, 0, 0, 0, 0, 0, 0, 0, 0)


@dataclass(frozen=True)
class Belt:
    """A line along which background earthquakes fall, with a normal spread across it."""

    start: tuple[float, float]  # latitude, longitude
    end: tuple[float, float]
    width_km: float
    per_day: float


@dataclass(frozen=True)
class Scenario:
    """Stations switch between state 0 and state 1, in which V is `variance_ratio` times larger.

    Within `radius_km` of a coupled station, the background rate is `factor` times higher in state 1.
    """

    box: Box
    sites: tuple[SimulatedStation, ...]
    belts: tuple[Belt, ...]
    start_us: int
    seed: int = 0
    mc: float = 3.0
    scale: str = "ML"
    dwell_days: float = 61.0
    variance_ratio: float = 4.0
    factor: float = 3.0
    radius_km: float = 50.0
    faults: Faults = Faults()

    def __post_init__(self) -> None:
        if not 0.1 <= self.dwell_days <= 10_000:
            raise InputError("a state's mean duration must lie between 0.1 and 10,000 days")
        if not (0.001 <= self.factor <= 1000 and 0.001 <= self.variance_ratio <= 1000):
            raise InputError("the coupling factor and the variance ratio must lie between 0.001 and 1000")

    def random(self, *purpose: str | int) -> np.random.Generator:
        """A generator of its own for each purpose, so that no draw depends on what else was asked for."""
        keys = (zlib.crc32(key.encode()) if isinstance(key, str) else key % 2**32 for key in purpose)
        return np.random.default_rng([self.seed, *keys])

    def state(self, station: str, time_us: ArrayLike) -> Ints:
        """The true state, 0 or 1. Each holds from its switch up to, but not at, the next."""
        first, switches_us = _regimes(self, station)
        return (first + np.searchsorted(switches_us, np.asarray(time_us), side="right")) % 2

    def switches_us(self, station: str, end_us: int) -> Ints:
        """When the state changes, from the start up to `end_us`."""
        switches_us = _regimes(self, station)[1]
        return switches_us[switches_us < end_us]


@lru_cache(maxsize=4096)
def _regimes(scenario: Scenario, station: str) -> tuple[int, Ints]:
    """A two-state Markov chain on slots: its first state, and the times of its switches."""
    random = scenario.random("regimes", station)
    first = int(random.integers(2))
    count = 20 + int(1.5 * MAX_YEARS * YEAR_US / DAY_US / scenario.dwell_days)
    slots = np.cumsum(random.geometric(1 / (scenario.dwell_days * SLOTS_PER_DAY), count))
    return first, (scenario.start_us // SLOT_US + slots) * SLOT_US
