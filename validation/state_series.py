"""Slow series that know nothing of the earthquakes, and stations whose variance follows them.

A series is a level for each block of 0.01 day. Its state is 1 where the level is above zero.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from telluria.models.geoelectric.assessment import NearbyEvents
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.shift_test import cells_near
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.windows import Windows
from telluria.models.geography import distance_km
from telluria.models.times import YEAR_US, parse_time
from telluria.monitor.config.regions import preset

SHARED = Path(__file__).parents[2] / "shared" / "data"
TAIWAN = preset("taiwan")
START_US = parse_time("2012-01-01") // (300 * BLOCK_US) * 300 * BLOCK_US  # an edge of all seven windows
BLOCKS = 2556 * BLOCKS_A_DAY
END_US = START_US + BLOCKS * BLOCK_US


@cache
def _whole_catalog(shared):
    from telluria.ingest.catalogs.files import read_catalogs

    path = shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"
    return read_catalogs([path]).catalog


def real_catalog(shared=SHARED, year=2012):
    """CWA's events of ML >= 3 in 2012-2018, or those of the seven years from another, moved to these."""
    catalog, moved_us = _whole_catalog(shared), (2012 - year) * YEAR_US
    return replace(catalog, time_us=catalog.time_us + moved_us).between(START_US, END_US)


def nearby_events(station, events, end_us=END_US):
    return NearbyEvents(events, START_US, end_us, cells_near(TAIWAN.grid, *TAIWAN.stations[station]))


def markov(random, dwell_days=61.0, blocks=BLOCKS):
    switches = random.random(blocks) < 1 / (dwell_days * BLOCKS_A_DAY)
    return (random.integers(2) + np.cumsum(switches)) % 2 - 0.5


def flickering(random):
    """Regimes of half a year. Every week or so the other state shows for half a day."""
    flickers = np.repeat(random.random(BLOCKS // 50) < 0.07, 50)
    return markov(random, 180) * np.where(flickers, -1, 1)


def _red_noise(random, days):
    memory = np.exp(-0.1 / days)
    kicks = random.normal(size=BLOCKS // 10)
    level = lfilter([np.sqrt(1 - memory**2)], [1, -memory], kicks, zi=[random.normal()])[0]
    return np.repeat(level, 10)


def annual(random):
    phase = np.arange(BLOCKS) / (365.25 * BLOCKS_A_DAY) + random.random()
    return 0.7 * np.sin(2 * np.pi * phase) + 0.3 * _red_noise(random, 1)


def drifting(random):
    level = 0.6 * _red_noise(random, 365) + 0.1 * _red_noise(random, 1)
    return level - np.median(level)


KINDS = {
    "Markov chain": markov,
    "regimes with flickers": flickering,
    "annual cycle": annual,
    "drift": drifting,
}


def reacting(catalog, station, blocks, random, magnitude=4, radius_km=100):
    """V is 256 times higher for so many blocks from a nearby shock. One in ten is missed."""
    near = distance_km(*TAIWAN.stations[station], catalog.latitude, catalog.longitude) <= radius_km
    shocks = catalog[near & (catalog.magnitude >= magnitude) & (random.random(len(catalog)) < 0.9)]
    level = np.full(BLOCKS, -0.5)
    for block in (shocks.time_us - START_US) // BLOCK_US:
        level[block : block + blocks] = 3.5
    return level


def states_of(level, size=10):
    """In windows of `size` blocks, each in state 1 if any of its blocks is."""
    state = (level > 0).reshape(-1, size).any(axis=1) * 1.0
    return States(START_US, size * BLOCK_US, state, state)


def coupled(catalog, station, level, random, factor=3.0):
    """The events, thinned within 50 km of a station until their rate is `factor` times higher in state 1."""
    near = distance_km(*TAIWAN.stations[station], catalog.latitude, catalog.longitude) <= 50
    quiet = level[(catalog.time_us - START_US) // BLOCK_US] <= 0
    return Events.of(catalog[~(near & quiet & (random.random(len(catalog)) > 1 / factor))], TAIWAN.grid)


def indexes_of(level, random, daily_cycle=3.6):
    """A function from window length to windows, whose V is 4 ** level times a daily cycle and noise."""
    hours = 2 * np.pi * np.arange(len(level)) / BLOCKS_A_DAY
    values = random.standard_normal((len(level), 8))
    log_variance = np.log(4) * level + daily_cycle / 2 * np.sin(hours)
    values[:, [1, 5]] = np.exp(0.7 * values[:, [1, 5]] + log_variance[:, None])
    values = values * [0.01, 1, 0.5, 0.3, 0.01, 1, 0.5, 0.3] + [0.96, 0, 0, 3, 0.96, 0, 0, 3]

    def windows(length_us):
        size = length_us // BLOCK_US
        indexes = np.einsum("wbi->wi", values[: len(values) // size * size].reshape(-1, size, 8)) / size
        return Windows(START_US, length_us, np.ones(len(indexes)), indexes)

    return windows
