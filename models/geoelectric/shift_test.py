"""The calibrated test: forward-filter states, shifted in a circle against the background events.

A shift keeps all the memory of the states and of the catalogue, and breaks only their alignment.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geoelectric.reliability import MIN_R_D, Events, Maps, Timeline
from telluria.models.geoelectric.states import States
from telluria.models.geography import Grid, distance_km
from telluria.models.times import DAY_US

SHIFTS = 4096  # equally spaced around the circle; the first is no shift
RADIUS_KM = 100.0
MIN_CELL_EVENTS = 10
FALSE_DISCOVERY_RATE = 0.05
SHOCK_MAGNITUDE = 4.0
AFTERMATH_US = 2 * DAY_US
SHOCK_MEMORY_US = 64 * DAY_US  # an event that comes longer than this before the states changes no result
# For each magnitude, the days since the last such shock at which a window passes into another class.
_AGE_CLASSES = ((SHOCK_MAGNITUDE, np.array([4, 8, 16])), (5.0, np.array([4, 8, 16, 32])))


@dataclass(frozen=True, eq=False)
class ShiftTest:
    """The maps of the background events, and the statistic under every shift."""

    maps: Maps
    near: Bools  # the cells that the statistic sums over
    statistics: Floats  # (SHIFTS,): the sum over cells of (n1 - its expected value)² / N, under each shift

    @property
    def statistic(self) -> float:
        """That of the true alignment."""
        return float(self.statistics[0])

    @property
    def p_value(self) -> float:
        """The share of shifts that do as well as the true alignment."""
        return float((self.statistics >= self.statistics[0]).mean())

    def p_values(self) -> Floats:
        """The p-value that each shift would have had, were it the true alignment."""
        return 1 - np.searchsorted(np.sort(self.statistics), self.statistics) / SHIFTS

    @property
    def passing(self) -> Bools:
        """The cells that the station is reliable for, if it is validated."""
        return self.near & (self.maps.events >= MIN_CELL_EVENTS) & (self.maps.r_d >= MIN_R_D)


def cells_near(grid: Grid, latitude: float, longitude: float) -> Bools:
    """The cells whose centres lie within RADIUS_KM of a station."""
    return distance_km(latitude, longitude, *grid.centres()) <= RADIUS_KM


def aftermath(states: States, events: Events, near: Bools) -> Bools:
    """The windows of the two days after each nearby shock, which count for neither state.

    Declustering takes true background events for aftershocks then, and a station that merely reacts to
    shocks would seem to forecast that lull. The largest shocks go first, up to half of the time. A window of
    over two days is never left out, since `shock_classes` sets those with a shock apart.
    """
    if states.length_us > AFTERMATH_US:
        return np.zeros(len(states), np.bool_)
    during = (states.first_us <= events.time_us) & (events.time_us < states.end_us)
    shocks = events[during & near[events.cell] & (events.magnitude >= SHOCK_MAGNITUDE)]
    length = -(-AFTERMATH_US // states.length_us)
    largest = np.argsort(-shocks.magnitude, kind="stable")[: len(states) // (2 * length)]
    marked = np.zeros(len(states), np.bool_)
    for window in ((shocks.time_us[largest] - states.first_us) // states.length_us).tolist():
        marked[window : window + length] = True
    return marked


def shock_classes(states: States, events: Events, near: Bools) -> Ints:
    """Each window's class by the time from the last nearby shocks, of magnitude 4 and of 5, to its end.

    For weeks after a shock the background events are not at their usual rate. A state counts only in so far
    as it differs from the usual state of its class, so what the catalogue itself foretells earns nothing.
    """
    classes = np.zeros(len(states), np.int64)
    for magnitude, edges_days in _AGE_CLASSES:
        shocks_us = events.time_us[near[events.cell] & (events.magnitude >= magnitude)]
        edges_us = np.unique(np.append(edges_days * DAY_US, states.length_us).clip(states.length_us))
        _refine(classes, shocks_us - states.first_us, states.length_us, edges_us)
    return classes


@njit(cache=True, nogil=True)
def _refine(classes: Ints, shocks_us: Ints, length_us: int, edges_us: Ints) -> None:
    passed, age = 0, len(edges_us)
    for window in range(len(classes)):
        end_us = (window + 1) * length_us
        while passed < len(shocks_us) and shocks_us[passed] < end_us:
            passed, age = passed + 1, 0
        while age < len(edges_us) and end_us - shocks_us[passed - 1] >= edges_us[age]:
            age += 1
        classes[window] = classes[window] * (len(edges_us) + 1) + age


def shift_test(states: States, events: Events, near: Bools) -> ShiftTest:
    """Each background event is scored against the last window that closed before it."""
    background = events[events.background]
    filtered = np.where(aftermath(states, events, near), np.nan, states.filtered)
    line = Timeline.of(filtered, states.first_us + states.length_us, states.length_us, background)
    total, in_1 = line.counts(events.grid.size)
    share = line.share
    if not 0 < share < 1:
        return ShiftTest(Maps(total, in_1, share, np.full(len(total), np.nan)), near, np.zeros(SHIFTS))
    positions = line.position[np.argsort(line.cell, kind="stable")]
    classes = shock_classes(states, events, near)[~np.isnan(filtered)]
    usual = np.bincount(classes, line.state) / np.maximum(np.bincount(classes), 1)
    r_d, statistics = _shifted(line.state, line.state - usual[classes], positions, total, near, share)
    return ShiftTest(Maps(total, in_1, share, r_d), near, statistics)


def discoveries(p_values: ArrayLike) -> Bools:
    """The stations that are validated: Benjamini and Hochberg's rule.

    >>> discoveries([0.03, 0.9, 0.02]).tolist(), discoveries([0.04, 0.9, 0.02]).tolist()
    ([True, False, True], [False, False, False])
    """
    given = np.asarray(p_values, dtype=np.float64)
    rising = np.sort(given)
    passed = rising[rising * len(given) <= FALSE_DISCOVERY_RATE * np.arange(1, len(given) + 1)]
    return given <= passed.max(initial=-1.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _discrimination(in_1: int, count: int, share: float) -> float:
    """D of a cell that has `in_1` of its `count` events in state 1."""
    weight_1 = in_1 * (1 - share)
    return abs(weight_1 / (weight_1 + (count - in_1) * share) - 0.5)


@njit(cache=True, nogil=True, error_model="numpy")
def _shifted(
    state: Bools, excess: Floats, positions: Ints, total: Ints, near: Bools, share: float
) -> tuple[Floats, Floats]:
    """R_D for each cell and the statistic for each shift. `positions` are the events', grouped by cell.

    `excess` is the state less the usual state of its window's class.

    The circle is redrawn on SHIFTS x `step` ticks, at least one for each window, and stored by the tick's
    remainder. The states that one event meets under all the shifts are then one contiguous row.
    """
    step = -(-len(state) // SHIFTS)
    ticks = step * SHIFTS
    rows, excess_rows = np.empty((step, 2 * SHIFTS), np.uint8), np.empty((step, 2 * SHIFTS), np.float32)
    for phase in range(step):
        for shift in range(SHIFTS):
            window = int((shift * step + phase) * len(state) / ticks)
            rows[phase, shift] = rows[phase, SHIFTS + shift] = state[window]
            excess_rows[phase, shift] = excess_rows[phase, SHIFTS + shift] = excess[window]
    r_d, statistics, in_1 = np.full(len(total), np.nan), np.zeros(SHIFTS), np.empty(SHIFTS, np.int32)
    done, surplus = 0, np.empty(SHIFTS, np.float32)
    for cell in range(len(total)):
        count = total[cell]
        if not count:
            continue
        for shift in range(SHIFTS):
            in_1[shift] = surplus[shift] = 0
        for position in positions[done : done + count]:
            tick = -(-position * ticks // len(state))
            row = rows[tick % step, tick // step :]
            for shift in range(SHIFTS):
                in_1[shift] += row[shift]
            if near[cell]:
                excess_row = excess_rows[tick % step, tick // step :]
                for shift in range(SHIFTS):
                    surplus[shift] += excess_row[shift]
        done += count
        low, high, own = count + 1, -1, _discrimination(int(in_1[0]), count, share)
        for other in range(count + 1):  # the counts with a smaller D are one run, since D falls and rises
            if _discrimination(other, count, share) < own:
                low, high = min(low, other), other
        beaten = 0
        for shift in range(SHIFTS):
            beaten += (low <= in_1[shift]) & (in_1[shift] <= high)
        r_d[cell] = beaten / (SHIFTS - 1)
        if near[cell]:
            for shift in range(SHIFTS):
                statistics[shift] += surplus[shift] ** 2 / count
    return r_d, statistics
