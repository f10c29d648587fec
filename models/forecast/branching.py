"""The compiled loop that simulates futures, one run after another.

Everything that needs a logarithm or a sine is drawn from a table, so an event costs some tens of nanoseconds.
Each run has its own random stream, so the result does not depend on how the runs are shared among threads.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geography import KM_PER_DEGREE

QUANTILES = 4096  # the length of the tables of equally likely values
RUNG_QUANTILES = 1024
MOST_EVENTS_IN_A_RUN = 200_000  # a run that explodes is cut off here
BACKGROUND = -1  # in place of a kernel: anywhere in the cell, at any time
COLUMNS = 7
# The columns of a source, and of an event in the queue.
LATITUDE, LONGITUDE, DEPTH, BY_DEPTH, EAST_PER_KM, DAYS, KERNEL = range(COLUMNS)
_ONE = np.uint64(1)


class Tables(NamedTuple):
    """All that a run needs. A batch is the direct offspring of one sequence in one stretch of time."""

    sources: Floats  # DAYS is the age plus Omori's c; for the background, its share of a cell's side
    running: Floats  # the expected direct offspring, summed over stretches and sources
    guide: Ints  # where to start the search of `running`
    batches: Floats  # first and last of `running`, start and end in days, and sigma of the log of the rate
    magnitude_running: Floats
    magnitude_guide: Ints
    bins: Floats  # of magnitude: lower edge, weight, near and rupture's offspring, and their kernels
    bin_width: float
    delays: Floats  # equally likely, within the horizon
    normals: Floats
    lognormals: Floats  # a future shock's productivity, over its mean
    steps_km: Array  # by kernel, equally likely widths of a Gaussian step
    cell: tuple[float, float]  # degrees of latitude and longitude
    reach: tuple[float, float, float, float]  # S, N, W, E: events outside are dropped
    shown: tuple[float, float, float, float]  # events outside are not listed
    least: float  # nor are those of a smaller magnitude
    horizon_days: float
    growth_days: float  # after which the productivity is multiplied by `damping`
    damping: float


def guide_of(running: Floats) -> Ints:
    """For equal steps of a running sum, the first position that can hold a value in that step."""
    steps = np.linspace(0, running[-1], min(4 * len(running), 1 << 16), endpoint=False)
    return np.searchsorted(running, steps * (1 - 1e-12))


@njit(inline="always")
def _bits(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The next state and 64 random bits, by SplitMix64."""
    state += np.uint64(0x9E3779B97F4A7C15)
    mixed = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, mixed ^ (mixed >> np.uint64(31))


@njit(inline="always")
def _uniform(bits: np.uint64) -> float:
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@njit(inline="always")
def _field(bits: np.uint64, shift: int, size: int) -> np.uint64:
    return (bits >> np.uint64(shift)) & np.uint64(size - 1)


@njit(inline="always", fastmath=True, error_model="numpy")
def _poisson(mean: float, bits: np.uint64, normals: Floats) -> int:
    """By inversion; for a large mean, by the normal law with a term for the skew."""
    left = _uniform(bits)
    if left < 1 - mean:
        return 0
    if mean > 30:
        normal = normals[_field(bits, 0, QUANTILES)]
        return int(min(mean + np.sqrt(mean) * normal + (normal * normal + 2) / 6, MOST_EVENTS_IN_A_RUN))
    count, chance = 0, np.exp(-mean)
    while left > chance and count < 100:
        left -= chance
        count += 1
        chance *= mean / count
    return count


@njit(inline="always", fastmath=True, error_model="numpy")
def _search(running: Floats, guide: Ints, value: float) -> np.uint64:
    at = np.uint64(guide[np.uint64(min(int(value / running[-1] * len(guide)), len(guide) - 1))])
    while running[at] <= value and at + _ONE < len(running):
        at += _ONE
    return at


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def run_futures(tables: Tables, seeds: Array, listed: Array, counts: Ints) -> int:
    """Simulate a run for each seed, until `listed` may overflow. Returns the number of runs done.

    `listed` gets rows of days, latitude, longitude, depth, magnitude and weight. `counts` says how many.
    """
    sources, running, guide, batches = tables.sources, tables.running, tables.guide, tables.batches
    magnitude_running, magnitude_guide, bins = tables.magnitude_running, tables.magnitude_guide, tables.bins
    delays, normals, lognormals, steps_km = tables.delays, tables.normals, tables.lognormals, tables.steps_km
    (south, north, west, east), shown = tables.reach, tables.shown
    queue, total = np.empty((MOST_EVENTS_IN_A_RUN, DAYS + 1)), 0
    for run in range(len(seeds)):
        if total + MOST_EVENTS_IN_A_RUN > listed.shape[1]:
            return run
        state, bits = _bits(seeds[run])
        luck, end, before = normals[_field(bits, 0, QUANTILES)], 0, total
        for batch in range(len(batches)):
            low, high, sigma = batches[batch, 0], batches[batch, 1], batches[batch, 4]
            start, stop = batches[batch, 2], batches[batch, 3]
            state, bits = _bits(state)
            count = _poisson((high - low) * np.exp(sigma * (luck - sigma / 2)), bits, normals)
            for _ in range(min(count, MOST_EVENTS_IN_A_RUN - end)):
                state, bits = _bits(state)
                source = np.uint32(_search(running, guide, low + (high - low) * _uniform(bits))) % np.uint32(
                    len(sources)
                )
                state, bits = _bits(state)
                part, kernel = (_field(bits, 34, 1 << 30) + 0.5) * 2.0**-30, int(sources[source, KERNEL])
                for column in range(DAYS):
                    queue[end, column] = sources[source, column]
                if kernel == BACKGROUND:
                    queue[end, DAYS] = start + part * (stop - start)
                    for axis in (LATITUDE, LONGITUDE):
                        across = (_field(bits, 12 * axis, QUANTILES) + 0.5) / QUANTILES - 0.5
                        queue[end, axis] += tables.cell[axis] * sources[source, DAYS] * across
                else:  # within one stretch, the rate falls as one over the age
                    age = sources[source, DAYS]
                    queue[end, DAYS] = (age + start) * np.exp(
                        part * np.log((age + stop) / (age + start))
                    ) - age
                    step_km = steps_km[kernel, _field(bits, 24, RUNG_QUANTILES)]
                    queue[end, LATITUDE] += (
                        step_km * normals[_field(bits, 0, QUANTILES)] * (1 / KM_PER_DEGREE)
                    )
                    queue[end, LONGITUDE] += (
                        step_km * normals[_field(bits, 12, QUANTILES)] * queue[end, EAST_PER_KM]
                    )
                end += 1
        event = -1
        while event + 1 < end:
            event += 1
            days, latitude, longitude = queue[event, DAYS], queue[event, LATITUDE], queue[event, LONGITUDE]
            if not (south <= latitude <= north and west <= longitude <= east):
                continue
            state, bits = _bits(state)
            size = _search(magnitude_running, magnitude_guide, _uniform(bits))
            magnitude = bins[size, 0] + tables.bin_width * (_field(bits, 0, 64) + 0.5) / 64
            listed[0, total], listed[1, total], listed[2, total] = days, latitude, longitude
            listed[3, total], listed[4, total], listed[5, total] = (
                queue[event, DEPTH],
                magnitude,
                bins[size, 1],
            )
            inside = (shown[0] <= latitude <= shown[1]) & (shown[2] <= longitude <= shown[3])
            total += inside & (magnitude >= tables.least)
            state, bits = _bits(state)
            near = bins[size, 2]
            both = near + bins[size, 3] * lognormals[_field(bits, 0, QUANTILES)]
            factor = queue[event, BY_DEPTH] * (1 if days < tables.growth_days else tables.damping)
            state, bits = _bits(state)
            for _ in range(min(_poisson(both * factor, bits, normals), MOST_EVENTS_IN_A_RUN - end)):
                state, bits = _bits(state)
                node, part = _field(bits, 0, QUANTILES), _field(bits, 12, 1 << 20) * 2.0**-20
                when = days + delays[node] + part * (delays[node + _ONE] - delays[node])
                if when >= tables.horizon_days:
                    continue
                kernel = int(bins[size, 4 + (_field(bits, 32, 1 << 30) * 2.0**-30 * both >= near)])
                state, bits = _bits(state)
                step_km = steps_km[kernel, _field(bits, 24, RUNG_QUANTILES)]
                for column in range(DEPTH, DAYS):
                    queue[end, column] = queue[event, column]
                queue[end, LATITUDE] = latitude + step_km * normals[_field(bits, 0, QUANTILES)] * (
                    1 / KM_PER_DEGREE
                )
                queue[end, LONGITUDE] = (
                    longitude + step_km * normals[_field(bits, 12, QUANTILES)] * queue[event, EAST_PER_KM]
                )
                queue[end, DAYS] = when
                end += 1
        counts[run] = total - before
    return len(seeds)
