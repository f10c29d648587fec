"""A station's indexes averaged by day, and their regression on all that is not a regime."""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.times import DAY_US, YEAR_US

SEASON_KNOTS = 73  # one every five days
_MONTHS_TO_KNOW = 11  # that were each seen in two years or more
# The periods, in days, over which the tides wax and wane (spring to neap, declination, perigee, and their
# overtones and beats), and the working week with its overtones.
_CYCLE_DAYS = np.array(
    [14.765294, 13.660791, 27.554550, 7.382647, 6.830396, 7.095792, 9.613718, 9.132933, 7, 3.5, 7 / 3]
)
_CYCLE_HEIGHT = 0.2
CYCLE_COLUMNS = 2 * len(_CYCLE_DAYS)
_CYCLES_NEED_US = 300 * DAY_US
_RIDGES = np.geomspace(1e-2, 1e6, 17)


def season_at(table: Floats, time_us: Ints) -> Floats:
    """The rows of `table`, one for each of SEASON_KNOTS, interpolated to these times of the year."""
    knot, within = np.divmod(time_us % YEAR_US * SEASON_KNOTS, YEAR_US)
    share = (within / YEAR_US)[:, None]
    return table[knot] * (1 - share) + table[(knot + 1) % SEASON_KNOTS] * share


@cache
def harmonics() -> Floats:
    """Every shape that a season can take, as sines and cosines at the knots. The faster are the smaller."""
    order = np.arange(1, SEASON_KNOTS // 2 + 1)
    angle = 2 * np.pi * np.outer(np.arange(SEASON_KNOTS) / SEASON_KNOTS, order)
    return np.hstack([np.sin(angle) / order, np.cos(angle) / order])


def cycles_at(time_us: Ints) -> Floats:
    """The sine and the cosine of each tidal and weekly cycle, as CYCLE_COLUMNS columns."""
    angle = 2 * np.pi * np.outer(time_us / DAY_US, 1 / _CYCLE_DAYS)
    return _CYCLE_HEIGHT * np.hstack([np.sin(angle), np.cos(angle)])


def seen_twice(time_us: Ints) -> bool:
    """Whether data at these times can tell seasons from regimes: two years, and nearly every month twice."""
    if not len(time_us) or time_us[-1] - time_us[0] < 2 * YEAR_US - 20 * DAY_US:
        return False
    months = np.unique(time_us * 12 // YEAR_US) % 12
    return int(np.count_nonzero(np.bincount(months) >= 2)) >= _MONTHS_TO_KNOW


@dataclass(frozen=True, eq=False)
class Levels:
    """The bins that have data. A bin is a day, or one window if that is longer."""

    time_us: Ints  # of each bin's start
    bin_us: int
    values: Floats  # (bins, indexes), in units of `noise`
    noise: Floats  # each index's standard deviation from one bin to the next
    covariates: Floats  # (bins, columns), standardised

    def __len__(self) -> int:
        return len(self.time_us)

    @property
    def span_us(self) -> int:
        """The time from the first bin to the last."""
        return int(self.time_us[-1] - self.time_us[0])

    @cached_property
    def knows_seasons(self) -> bool:
        """Whether the bins suffice to learn the seasons."""
        return seen_twice(self.time_us)

    @cached_property
    def is_variance(self) -> Bools:
        """Which indexes are log V."""
        return np.arange(self.values.shape[1]) % 4 == 1

    @cached_property
    def gaps(self) -> Floats:
        """The time from the bin before, in bins."""
        return np.diff(self.time_us, prepend=self.time_us[0]) / self.bin_us

    @cached_property
    def design(self) -> Floats:
        """The columns of the covariates, of the cycles, and of the season if it can be known."""
        middle_us = self.time_us + self.bin_us // 2
        columns = [self.covariates, cycles_at(middle_us) * (self.span_us >= _CYCLES_NEED_US)]
        return np.hstack([*columns, season_at(harmonics(), middle_us)] if self.knows_seasons else columns)

    def smoothed(self, columns: Floats, stepped: Bools, wander: float) -> Floats:
        """The best estimate of a level that starts afresh at each step.

        Between steps it is a random walk, whose variance for each bin is `wander` times that of the noise.
        """
        return _smoothed(columns, np.where(stepped, 0, 1 / (wander * np.maximum(self.gaps, 1))))

    @cached_property
    def _roughened(self) -> dict[tuple[bytes, float], tuple[Floats, Floats]]:
        return {}

    def roughened(self, stepped: Bools, wander: float) -> tuple[Floats, Floats]:
        """The columns of time, design and values less their smoothed level, and their products with those.

        This is the costly part of a regression, and it is the same for all states.
        """
        if (key := (stepped.tobytes(), wander)) not in self._roughened:
            years = (self.time_us - self.time_us[0]) / YEAR_US
            columns = np.column_stack([years, self.design, self.values])
            rough = columns - self.smoothed(columns, stepped, wander)
            self._roughened[key] = rough, columns.T @ rough
        return self._roughened[key]


@dataclass(frozen=True, eq=False)
class Regression:
    """In the units of `Levels.values`, with a column for each index."""

    weights: Floats  # of the columns of `Levels.design`
    explained: Floats  # by those columns, in each bin
    season: Floats  # the season's part of that
    shift: Floats  # from state 0 to state 1
    level: Floats  # in each bin: the drift and the steps
    charge: float  # minus the log prior of the weights, in nats


def regress(levels: Levels, state: Bools, stepped: Bools, wander: float, sharp: bool = False) -> Regression:
    """Generalised least squares, given the states and the steps.

    Each index's season and covariates are shrunk by the ridge that makes it likeliest, so an index that has
    no season gets none. Errors in the states count as noise and blunt the season, unless it is to be `sharp`.
    """
    count, size = levels.values.shape[1], levels.design.shape[1]
    rough, others_products = levels.roughened(stepped, wander)
    rough_state = state - levels.smoothed(state[:, None].astype(np.float64), stepped, wander)[:, 0]
    products = np.empty((len(others_products) + 1,) * 2)
    products[1:, 1:], products[0, 0] = others_products, rough_state @ state
    products[0, 1:] = products[1:, 0] = (state * 1.0) @ rough
    free, shrunk, targets = slice(2), slice(2, 2 + size), slice(2 + size, None)
    by_free = np.linalg.solve(products[free, free] + 1e-6 * np.eye(2), products[free])
    products -= products[:, free] @ by_free
    powers, directions = np.linalg.eigh(products[shrunk, shrunk])
    powers, seen = np.maximum(powers, 0), directions.T @ products[shrunk, targets]

    def weights_for(noise: Floats) -> tuple[Floats, Floats]:
        gains = (1 / (powers + _RIDGES[:, None])) @ seen**2 / noise
        ridge = _RIDGES[(gains - np.log1p(powers / _RIDGES[:, None]).sum(axis=1)[:, None]).argmax(axis=0)]
        return directions @ (seen / (powers[:, None] + ridge)), ridge

    def residuals(weights: Floats) -> tuple[Floats, Floats]:
        unshrunk = by_free[:, targets] - by_free[:, shrunk] @ weights
        rest = rough @ np.vstack([-unshrunk[1:], -weights, np.eye(count)])
        return unshrunk, rest - rough_state[:, None] * unshrunk[0]

    noise = np.ones(count)
    if not sharp:
        noise = _long_run_variance(residuals(weights_for(noise)[0])[1])
    weights, ridge = weights_for(noise)
    (shift, _), rest = residuals(weights)
    explained = levels.design @ weights
    others = levels.covariates.shape[1] + CYCLE_COLUMNS
    season = levels.design[:, others:] @ weights[others:]
    level = levels.values - explained - np.outer(state, shift) - rest
    charge = ((weights**2).sum(axis=0) * ridge / noise).sum() + np.log1p(powers[:, None] / ridge).sum()
    return Regression(weights, explained, season, shift, level, float(charge) / 2)


def _long_run_variance(rest: Floats) -> Floats:
    """The variance of white noise whose long means would scatter as much, by a lag-one autoregression."""
    variance = (rest**2).mean(axis=0) + 1e-12
    memory = ((rest[1:] * rest[:-1]).mean(axis=0) / variance).clip(0, 0.9)
    return np.maximum(variance * (1 + memory) / (1 - memory), 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _smoothed(columns: Floats, ties: Floats) -> Floats:
    """Minimise sum (x - level)² + sum ties[t] (level[t] - level[t-1])², a tridiagonal system."""
    level, weight = columns.copy(), np.ones(len(columns))
    for t in range(1, len(level)):
        carried = weight[t - 1] * ties[t] / (weight[t - 1] + ties[t])
        weight[t] += carried
        share = carried / weight[t]
        for i in range(level.shape[1]):
            level[t, i] += share * (level[t - 1, i] - level[t, i])
    for t in range(len(level) - 2, -1, -1):
        share = ties[t + 1] / (weight[t] + ties[t + 1])
        for i in range(level.shape[1]):
            level[t, i] += share * (level[t + 1, i] - level[t, i])
    return level


def robust_noise(values: Floats) -> Floats:
    """Each column's standard deviation from row to row, from its median difference. Never zero."""
    steps = np.abs(np.diff(values, axis=0))
    noise = np.median(steps, axis=0) / (0.6745 * math.sqrt(2))
    return np.maximum(noise, np.maximum(steps.mean(axis=0) / 10, 1e-9))
