"""R_F, D, R_D, R_EQS and GCL as published (Wen et al., equations 6 to 11).

The null of these figures draws Markov paths, and finds skill in many slow series that have none.
`shift_test` holds the calibrated test.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.geoelectric.states import States
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.nearest_neighbour import is_background

NULL_PATHS = 400
MIN_R_D = 0.95
MAP_COLUMNS = ("events", "events_in_1", "r_f", "d", "r_d", "active_state")


@dataclass(frozen=True, eq=False)
class Events:
    """The earthquakes inside a grid, in time order."""

    grid: Grid
    time_us: Ints
    cell: Ints
    magnitude: Floats
    background: Bools

    @classmethod
    def of(cls, catalog: Catalog, grid: Grid) -> "Events":
        """Give the catalogue above its completeness. Events outside the grid still count as parents."""
        cell = grid.cell_of(catalog.latitude, catalog.longitude)
        return cls(grid, catalog.time_us, cell, catalog.magnitude, is_background(catalog))[cell >= 0]

    def __getitem__(self, which: Array) -> "Events":
        return Events(
            self.grid, self.time_us[which], self.cell[which], self.magnitude[which], self.background[which]
        )


@dataclass(frozen=True, eq=False)
class Timeline:
    """The valid windows set end to end, and the events that fall in them."""

    state: Bools  # for each valid window: is it in state 1?
    position: Ints  # for each event, rising: its place in `state`
    cell: Ints

    @classmethod
    def of(cls, probability: Floats, first_us: int, length_us: int, events: Events) -> "Timeline":
        """From P(state 1) in consecutive windows, which is NaN in an invalid one."""
        valid = np.flatnonzero(~np.isnan(probability))
        window = (events.time_us - first_us) // length_us
        position = np.searchsorted(valid, window)
        counted = np.append(valid, -1)[position] == window
        counted &= position < len(valid)
        return cls(probability[valid] > 0.5, position[counted], events.cell[counted])

    @property
    def share(self) -> float:
        """f, the share of time in state 1."""
        return np.count_nonzero(self.state) / max(len(self.state), 1)

    def counts(self, cells: int) -> tuple[Ints, Ints]:
        """Each cell's events in all, and in state 1."""
        in_1 = self.cell[self.state[self.position]]
        return np.bincount(self.cell, minlength=cells), np.bincount(in_1, minlength=cells)


@dataclass(frozen=True, eq=False)
class Maps:
    """One value for each cell of the grid. A ratio is NaN where there is no event, or only one state."""

    events: Ints
    events_in_1: Ints
    share: float  # of the time, in state 1
    r_d: Floats

    def columns(self) -> dict[str, Array]:
        """The maps by name, as MAP_COLUMNS."""
        return {name: getattr(self, name) for name in MAP_COLUMNS}

    @property
    def r_f(self) -> Floats:
        """Equation 7: the frequency ratio."""
        return frequency_ratio(self.events_in_1, self.events, self.share)

    @property
    def d(self) -> Floats:
        """Equation 8: the discrimination power."""
        return np.abs(self.r_f - 0.5)

    @property
    def active_state(self) -> Ints:
        """The state with the higher rate in each cell, or -1."""
        r_f = self.r_f
        return np.select([r_f > 0.5, r_f < 0.5], [1, 0], -1)


@dataclass(frozen=True, eq=False)
class PaperTest:
    """The maps, with equations 10 and 11: the share of events in cells with R_D >= 0.95, and its rank."""

    maps: Maps
    r_eqs: float
    gcl: float


def frequency_ratio(events_in_1: ArrayLike, events: ArrayLike, share: ArrayLike) -> Floats:
    """Equations 6 and 7: R_F = F1 / (F1 + F0), where F is a state's events over its time.

    >>> float(frequency_ratio(6, 12, 0.25))
    0.75
    """
    weight_1: Floats = np.multiply(events_in_1, np.subtract(1, share))
    weight_0: Floats = np.multiply(np.subtract(events, events_in_1), share)
    with np.errstate(invalid="ignore"):
        return weight_1 / (weight_1 + weight_0)


def paper_test(states: States, events: Events, seed: int = 0, leave: Floats | None = None) -> PaperTest:
    """Smoothed states against all events, each in its own window.

    `leave` is the model's chance of leaving each state. Without it, the states' own switches are counted.
    """
    line = Timeline.of(states.smoothed, states.first_us, states.length_us, events)
    total, in_1 = line.counts(events.grid.size)
    maps = Maps(total, in_1, line.share, np.full(len(total), np.nan))
    if not (0 < maps.share < 1 and total.any()):
        return PaperTest(maps, 0.0, 0.0)
    cells, leave = np.flatnonzero(total), _switching(line.state) if leave is None else leave
    before = np.append(0, np.bincount(line.position, minlength=len(line.state)).cumsum())
    null_in_1, null_share = _markov_counts(
        before,
        np.searchsorted(cells, line.cell).astype(np.uint32),
        len(cells),
        -np.log1p(-np.minimum(leave, 1 - 1e-12)),
        leave[0] / leave.sum(),
        np.random.default_rng(seed),
    )
    # A path that never leaves one state tells nothing apart.
    null_d = np.nan_to_num(np.abs(frequency_ratio(null_in_1, total[cells], null_share[:, None]) - 0.5))
    d = maps.d[cells]
    maps.r_d[cells] = (null_d < d).mean(axis=0)  # equation 9
    bar = np.sort(null_d, axis=0)[round(MIN_R_D * NULL_PATHS) - 1]  # R_D >= MIN_R_D means D > bar
    satisfied, null_satisfied = (d > bar) @ total[cells], (null_d > bar) @ total[cells]
    r_eqs, gcl = satisfied / total.sum(), (null_satisfied < satisfied).mean()  # equations 10 and 11
    return PaperTest(maps, float(r_eqs), float(gcl))


def _switching(state: Bools) -> Floats:
    rises, falls = np.count_nonzero(state[1:] > state[:-1]), np.count_nonzero(state[1:] < state[:-1])
    return np.maximum([rises, falls], 1) / np.bincount(state, minlength=2)


@njit(cache=True, nogil=True)
def _markov_counts(
    before: Ints, cell: Array, cells: int, hazard: Floats, long_run: float, random: np.random.Generator
) -> tuple[Array, Floats]:
    """Each null path's events in state 1 by cell, and its share of time there.

    Paths are drawn as geometric stays. `before` is the number of events before each window,
    `hazard` the rate of leaving each state, and `long_run` the chance of starting in state 1.
    """
    length = len(before) - 1
    counts, share = np.zeros((NULL_PATHS, cells), np.int32), np.zeros(NULL_PATHS)
    for path in range(NULL_PATHS):
        state, start, time_in_1 = int(random.random() < long_run), 0, 0
        while start < length:
            end = min(length, start + 1 + int(random.standard_exponential() / hazard[state]))
            if state == 1:
                time_in_1 += end - start
                for event in range(np.uint64(before[start]), np.uint64(before[end])):
                    counts[path, cell[event]] += 1
            state, start = 1 - state, end
        share[path] = time_in_1 / length
    return counts, share
