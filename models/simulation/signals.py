"""A station's two channels, sample by sample, in mV/km."""

import numpy as np
from numba import njit

from telluria.models.arrays import Floats
from telluria.models.simulation import conditions
from telluria.models.simulation.scenario import SLOTS_PER_DAY, Scenario

FULL_SCALE = 50_000.0
_DAY_S = 86_400
_MEMORY_S = 600.0  # gives the f^-2 spectrum that ST62 has across the pass band
_KNOTS = 48
_LOUDEST = 0.5  # the share of the local day at which V peaks


@njit(cache=True)
def _redden(values: Floats, keep: float, first: float, last: float) -> None:
    """Turn white noise, in place, into x[i] = keep x[i-1] + sqrt(1 - keep²) white[i].

    The series leaves from `first` and is bent to arrive at `last`, so that days made apart join up.
    """
    value, fresh = first, np.sqrt(1 - keep * keep)
    for i in range(len(values)):
        value = keep * value + fresh * values[i]
        values[i] = value
    bend = last - value
    for i in range(len(values) - 1, -1, -1):
        values[i] += bend
        bend *= keep
        if abs(bend) < 1e-9:
            break


def _smooth(knots: Floats, count: int) -> Floats:
    """Straight lines through evenly spaced knots, the last of which belongs to the next day."""
    return np.interp(np.arange(count), np.linspace(0, count, len(knots)), knots)


def _spans(
    random: np.random.Generator, per_day: float, seconds: tuple[float, float], count: int
) -> list[slice]:
    """Runs of samples within one day, with lengths even in their logarithm. A whole rate is met exactly."""
    number = int(per_day + random.random())
    shortest, longest = np.log(seconds)
    lengths = np.ceil(np.exp(random.uniform(shortest, longest, number)) * count / _DAY_S).astype(int)
    starts = random.integers(0, count - lengths)
    return [slice(start, start + length) for start, length in zip(starts, lengths, strict=True)]


def texture(scenario: Scenario, station: str, day: int, count: int) -> Floats:
    """`count` samples of a day, (2, count), at level 1: red noise, its daily cycle, spikes and steps.

    Dropouts are NaN, and clipped bursts are infinite.
    """
    faults = scenario.faults
    random = scenario.random("texture", station, day)
    opening, closing = (scenario.random("midnight", station, d).normal(size=(2, 2)) for d in (day, day + 1))
    local = np.linspace(0, 1, _KNOTS + 1) + (scenario.box.west + scenario.box.east) / 720
    cycle = faults.daily_cycle / 2 * np.cos(2 * np.pi * (local - _LOUDEST))
    samples = random.standard_normal((2, count))
    for channel, values in enumerate(samples):
        _redden(values, np.exp(-_DAY_S / count / _MEMORY_S), opening[channel, 0], closing[channel, 0])
        scatter = np.r_[opening[channel, 1], random.normal(size=_KNOTS - 1), closing[channel, 1]]
        values *= _smooth(np.exp((cycle + faults.scatter * scatter) / 2), count)
    for span in _spans(random, faults.spikes_per_day, (1, 4), count):
        samples[:, span] += random.normal(0, 40, (2, 1))
    for span in _spans(random, faults.steps_per_day, (600, 20_000), count):
        samples[random.integers(2), span] += random.normal(0, 15)
    for span in _spans(random, faults.bursts_per_day, (500, 700), count):
        samples[:, span] = random.choice([-np.inf, np.inf], (2, span.stop - span.start))
    for span in _spans(random, faults.dropouts_per_day, (10, 1500), count):
        samples[:, span] = np.nan
    return samples


def _baseline(scenario: Scenario, station: str, day: int, count: int) -> Floats:
    """Each electrode pair's offset, its wander over weeks and months, and its daily wave."""
    random = scenario.random("baseline", station)
    periods_days, weights = np.array([1.0, 23.0, 171.0]), np.array([1.0, 2.0, 6.0])
    days = day + np.linspace(0, 1, 1441)
    lines = []
    for offset, phases in zip(random.uniform(-5000, 5000, 2), random.random((2, 3)), strict=True):
        waves = np.sin(2 * np.pi * (days[:, None] / periods_days + phases)) @ weights
        lines.append(_smooth(offset + scenario.faults.drift * waves, count))
    return np.array(lines)


def day_samples(scenario: Scenario, station: str, day: int, rate_hz: float = 1.0) -> Floats:
    """Both channels of one day, numbered from 1970, as (2, samples). A missing sample is NaN.

    A slot, 864 s, must hold a whole number of samples.
    """
    count = round(_DAY_S * rate_hz)
    samples = texture(scenario, station, day, count)
    slots = (scenario, station, day * SLOTS_PER_DAY, SLOTS_PER_DAY)
    by_slot = samples.reshape(2, SLOTS_PER_DAY, -1)
    by_slot *= np.where(conditions.outages(*slots), np.nan, conditions.levels(*slots))[:, None]
    samples += _baseline(scenario, station, day, count)
    return np.clip(samples, -FULL_SCALE, FULL_SCALE, out=samples)
