"""What lasts longer than a block: the signal's level, magnetic storms and outages.

The path through samples and the path straight to blocks share these, slot for slot.
"""

from functools import lru_cache

import numpy as np

from models.arrays import Bools, Floats, Ints
from models.simulation.scenario import SLOT_US, SLOTS_PER_DAY, Scenario

_TERM_DAYS = 365  # draws are made a term at a time
_TERM_SLOTS = _TERM_DAYS * SLOTS_PER_DAY
_DAY_TO_DAY = 0.4  # the scatter of a whole day's ln V, as a share of a half hour's


def _spells(random: np.random.Generator, per_year: float, hours: tuple[float, float]) -> list[slice]:
    """Random runs of slots that end inside one term."""
    count = random.poisson(per_year)
    lengths = np.ceil(random.uniform(*hours, count) * SLOTS_PER_DAY / 24).astype(int)
    starts = random.integers(0, _TERM_SLOTS - lengths)
    return [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]


@lru_cache(maxsize=8)
def _storms(scenario: Scenario, term: int) -> Floats:
    """What storms add to ln V: a sudden start at 100 to 1,000 times the usual V, and a slow decline."""
    random = scenario.random("storms", term)
    added = np.zeros(_TERM_SLOTS)
    for spell in _spells(random, scenario.faults.storms_per_year, (6, 24)):
        added[spell] = np.log(10) * random.uniform(2, 3) * np.linspace(1, 0.6, spell.stop - spell.start)
    return added


@lru_cache(maxsize=64)
def _own(scenario: Scenario, station: str, term: int) -> tuple[Floats, Bools]:
    random = scenario.random("conditions", station, term)
    wobble = np.repeat(random.normal(0, _DAY_TO_DAY * scenario.faults.scatter, _TERM_DAYS), SLOTS_PER_DAY)
    out = np.zeros(_TERM_SLOTS, dtype=bool)
    for spell in _spells(random, scenario.faults.outages_per_year, (1, 24)):
        out[spell] = True
    return wobble, out


def _terms(first_slot: int, count: int) -> tuple[range, slice]:
    first, offset = divmod(first_slot, _TERM_SLOTS)
    return range(first, (first_slot + count - 1) // _TERM_SLOTS + 1), slice(offset, offset + count)


def storms(scenario: Scenario, first_slot: int, count: int) -> Floats:
    """What storms add to ln V at every station, in `count` slots numbered from 1970."""
    terms, wanted = _terms(first_slot, count)
    return np.concatenate([_storms(scenario, term) for term in terms])[wanted]


def outages(scenario: Scenario, station: str, first_slot: int, count: int) -> Bools:
    """The slots in which a station records nothing."""
    terms, wanted = _terms(first_slot, count)
    return np.concatenate([_own(scenario, station, term)[1] for term in terms])[wanted]


def levels(scenario: Scenario, station: str, first_slot: int, count: int) -> Floats:
    """The signal's amplitude in mV/km, apart from its daily cycle and scatter."""
    terms, wanted = _terms(first_slot, count)
    wobble = np.concatenate([_own(scenario, station, term)[0] for term in terms])[wanted]
    times_us: Ints = (first_slot + np.arange(count)) * SLOT_US
    regime = np.log(scenario.variance_ratio) * scenario.state(station, times_us)
    usual = scenario.random("level", station).uniform(1, 3)
    return usual * np.exp((regime + wobble + storms(scenario, first_slot, count)) / 2)
