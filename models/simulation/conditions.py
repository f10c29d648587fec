"""What lasts longer than a block: the signal's level, magnetic storms and outages.

The path through samples and the path straight to blocks share these, slot for slot. Slots and days are
numbered from 1970, and draws are made a term at a time.
"""

from collections.abc import Callable

import numpy as np

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.simulation.scenario import SLOT_US, SLOTS_PER_DAY, Scenario

_TERM_DAYS = 73
_TERM_SLOTS = _TERM_DAYS * SLOTS_PER_DAY
_DAY_TO_DAY = 0.2  # the scatter of a whole day's ln V, as a share of a half hour's


def _by_terms(draw: Callable[[int], Array], length: int, first: int, count: int) -> Array:
    """Part of the endless series of which `draw(term)` gives `length` values."""
    terms = range(first // length, (first + count - 1) // length + 1)
    return np.concatenate([draw(term) for term in terms])[first % length :][:count]


def _spells(random: np.random.Generator, per_year: float, hours: tuple[float, float]) -> list[slice]:
    """Random runs of slots that end inside one term."""
    count = random.poisson(per_year * _TERM_DAYS / 365)
    lengths = np.ceil(random.uniform(*hours, count) * SLOTS_PER_DAY / 24).astype(int)
    starts = random.integers(0, _TERM_SLOTS - lengths)
    return [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]


def storms(scenario: Scenario, first_slot: int, count: int) -> Floats:
    """What storms add to ln V at every station: a sudden rise of 100 to 1,000 times, and a slow decline."""

    def draw(term: int) -> Floats:
        random, added = scenario.random("storms", term), np.zeros(_TERM_SLOTS)
        for spell in _spells(random, scenario.faults.storms_per_year, (6, 24)):
            added[spell] = np.log(10) * random.uniform(2, 3) * np.linspace(1, 0.6, spell.stop - spell.start)
        return added

    return _by_terms(draw, _TERM_SLOTS, first_slot, count)


def outages(scenario: Scenario, station: str, first_slot: int, count: int) -> Bools:
    """The slots in which a station records nothing."""

    def draw(term: int) -> Bools:
        out = np.zeros(_TERM_SLOTS, dtype=bool)
        for spell in _spells(
            scenario.random("outages", station, term), scenario.faults.outages_per_year, (1, 24)
        ):
            out[spell] = True
        return out

    return _by_terms(draw, _TERM_SLOTS, first_slot, count)


def levels(scenario: Scenario, station: str, first_slot: int, count: int) -> Floats:
    """The signal's amplitude in mV/km, apart from its daily cycle and its scatter within a day."""

    def wobble(term: int) -> Floats:
        spread = _DAY_TO_DAY * scenario.faults.scatter
        return scenario.random("wobble", station, term).normal(0, spread, _TERM_DAYS).repeat(SLOTS_PER_DAY)

    state = scenario.state(station, (first_slot + np.arange(count)) * SLOT_US)
    log_v = np.log(scenario.variance_ratio) * state + storms(scenario, first_slot, count)
    log_v += _by_terms(wobble, _TERM_SLOTS, first_slot, count)
    return scenario.random("level", station).uniform(1, 3) * np.exp(log_v / 2)


def lots(scenario: Scenario, station: str, first_day: int, count: int, choices: int) -> Ints:
    """A random whole number below `choices` for each of a station's days."""

    def draw(term: int) -> Ints:
        return scenario.random("lots", station, term).integers(choices, size=_TERM_DAYS)

    return _by_terms(draw, _TERM_DAYS, first_day, count)
