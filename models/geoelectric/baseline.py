"""What a station's indexes would be without regimes: its seasons, tides, drift, steps in gain and covariates.

A baseline is learned in training. After the end of the training data its level stays where it was, so the
live filter uses the past alone.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numba import njit

from telluria.models.arrays import Floats, Ints
from telluria.models.geoelectric.course import SMALLEST_STEP, Course
from telluria.models.geoelectric.covariate_terms import covariate_terms, standardised, term_moments
from telluria.models.geoelectric.levels import (
    CYCLE_COLUMNS,
    SEASON_KNOTS,
    Levels,
    cycles_at,
    harmonics,
    regress,
    robust_noise,
    season_at,
)
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

_DRIFT_US = 150 * DAY_US  # the level follows changes that are slower than this
_KNOT_US = 30 * DAY_US
_BINS_AROUND = 32
_FEWEST_BINS, _LEAST_SPAN_US = 20, 60 * DAY_US


def bin_for(length_us: int) -> int:
    """The time over which windows are averaged: a day, or one window if that is longer."""
    return max(length_us, DAY_US)


@dataclass(frozen=True, eq=False)
class Baseline:
    """Arrays have a last axis of the eight indexes, with log V for V, unless they are of times."""

    knows_seasons: bool
    season: Floats  # at SEASON_KNOTS times of the year
    knots_us: Floats
    level: Floats  # at `knots_us`, in state 0
    shift: Floats  # from state 0 to state 1
    noise: Floats  # of a bin's mean
    steps_us: Floats = field(default_factory=lambda: np.empty(0))
    cycles: Floats = field(default_factory=lambda: np.zeros((CYCLE_COLUMNS, 8)))  # the weights of `cycles_at`
    # Each covariate has a row for each of its terms: its mean, its spread, and its effect on each index.
    covariates: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def flat(cls) -> "Baseline":
        """For a record that is too short to have one."""
        return cls(False, np.zeros((SEASON_KNOTS, 8)), np.empty(0), np.empty(0), np.zeros(8), np.zeros(8))

    def remove(self, windows: Windows, values: Floats) -> None:
        """Subtract it from `values` (8, windows). A covariate also acts on the windows that follow."""
        if not len(self.knots_us) or not len(windows):
            return
        bin_us = bin_for(windows.length_us)
        bins = windows.start_us // bin_us
        first, last = int(bins[0]), int(bins[-1])
        kept_us, kept_first, slow = self._kept[0]
        if kept_us != bin_us or not kept_first <= first <= last < kept_first + len(slow):
            kept_first = first - _BINS_AROUND // 4
            slow = self._slow_part(np.arange(kept_first, last + _BINS_AROUND) * bin_us, bin_us)
            if last - first < _BINS_AROUND:
                self._kept[0] = bin_us, kept_first, slow
        _subtract(values, slow, bins - kept_first)
        for name, terms in self.covariates.items():
            if name in windows.covariates:
                columns = standardised(covariate_terms(windows, name), terms[:, 0], terms[:, 1])
                for column, effect in zip(columns.T, terms[:, 2:], strict=True):
                    values -= np.outer(effect, column)

    @cached_property
    def _kept(self) -> list[tuple[int, int, Floats]]:
        """A bin's length, a bin's number, and the slow part from there on, kept for the live filter."""
        return [(0, 0, np.empty((0, 8)))]

    def _slow_part(self, time_us: Ints, bin_us: int) -> Floats:
        """The level, season and cycles of the bins that start at these times."""
        level = np.column_stack([np.interp(time_us, self.knots_us, column) for column in self.level.T])
        cycles = np.einsum("tc,ci->ti", cycles_at(time_us + bin_us // 2), self.cycles)
        return season_at(self.season, time_us + bin_us // 2) + level + cycles

    def variance_ratios(self, step_us: int) -> Floats:
        """The factor by which a step changed each channel's V."""
        after = np.searchsorted(self.knots_us, step_us)
        return np.exp(self.level[after, 1::4] - self.level[after - 1, 1::4])

    def bins_astray(self, windows: Windows, rest: Floats) -> int:
        """For how many of the last bins log V has been far from both states' levels.

        `rest` (8, windows) is what is left without the baseline and the daily cycle.
        """
        if not len(self.knots_us):
            return 0
        _, means = _binned(windows, rest, np.zeros((1, 8)), np.zeros(len(windows), np.int64))
        margin = np.maximum(SMALLEST_STEP / 1.5, 2 * self.noise[1::4])
        log_v = means[:, 1::4]
        far = np.all(
            [(np.abs(log_v - level) > margin).any(axis=1) for level in (0, self.shift[1::4])], axis=0
        )
        return int(np.append(far[::-1], False).argmin())


def levels_of(windows: Windows, values: Floats, daily: Floats, slots: Ints) -> Levels | None:
    """The bins of `values` (8, windows), less the `daily` cycle at their `slots`. None if too few."""
    bin_us = bin_for(windows.length_us)
    bins, means = _binned(windows, values, daily, slots)
    if len(bins) < max(_FEWEST_BINS, _LEAST_SPAN_US // bin_us):
        return None
    means = means[:, :4] if np.isnan(windows.indexes[:, 4]).all() else means
    noise, columns = robust_noise(means), [np.empty((len(bins), 0))]
    edges = np.searchsorted(windows.start_us // bin_us, [bins, bins + 1])
    for name in windows.covariates:
        terms = covariate_terms(windows, name)
        totals = np.cumsum(np.pad(standardised(terms, *term_moments(terms)), ((1, 0), (0, 0))), axis=0)
        columns.append((totals[edges[1]] - totals[edges[0]]) / (edges[1] - edges[0])[:, None])
    return Levels(bins * bin_us, bin_us, means / noise, noise, np.hstack(columns))


def fit_baseline(windows: Windows, levels: Levels, course: Course) -> Baseline:
    """The regression on the states and steps of `course`, with a level that can only drift slowly."""

    def in_indexes(array: Floats) -> Floats:
        """In the indexes' own units. A lone channel's stand twice."""
        return np.tile(array * levels.noise, 8 // len(levels.noise))

    state, stepped = course.on(levels)
    fit = regress(levels, state, stepped, (levels.bin_us / _DRIFT_US) ** 2)
    jumps = np.abs(np.diff(fit.level, axis=0, prepend=0) * levels.noise)[:, levels.is_variance].max(axis=1)
    if (slight := stepped & (jumps < SMALLEST_STEP)).any():  # beside months of data, they were no steps
        stepped &= ~slight
        fit = regress(levels, state, stepped, (levels.bin_us / _DRIFT_US) ** 2)
    knots = stepped | np.roll(stepped, -1) | (np.diff(levels.time_us // _KNOT_US, prepend=-np.inf) > 0)
    knots[-1] = True
    weights, covariates = in_indexes(fit.weights), {}
    for name in windows.covariates:
        mean, spread = term_moments(covariate_terms(windows, name))
        covariates[name], weights = (
            np.column_stack([mean, spread, weights[: len(mean)]]),
            weights[len(mean) :],
        )
    return Baseline(
        levels.knows_seasons,
        (harmonics() @ weights[CYCLE_COLUMNS:]).round(7)
        if levels.knows_seasons
        else np.zeros((SEASON_KNOTS, 8)),
        levels.time_us[knots].astype(np.float64),
        in_indexes(fit.level[knots]).round(7),
        in_indexes(fit.shift),
        in_indexes(np.ones(len(fit.shift))),
        levels.time_us[stepped].astype(np.float64),
        weights[:CYCLE_COLUMNS].round(7),
        covariates,
    )


def _binned(windows: Windows, values: Floats, daily: Floats, slots: Ints) -> tuple[Ints, Floats]:
    """The bins that are at least half valid, and their means with outliers pulled in."""
    bin_us = bin_for(windows.length_us)
    bins = windows.start_us // bin_us
    numbers = np.arange(bins[0], bins[-1] + 2) if len(bins) else np.zeros(1, np.int64)
    counts, means = _robust_means(values, daily, slots, bins.searchsorted(numbers))
    full = counts * 2 * windows.length_us >= bin_us
    return numbers[:-1][full], means[full]


@njit(cache=True, nogil=True, error_model="numpy")
def _robust_means(values: Floats, daily: Floats, slots: Ints, edges: Ints) -> tuple[Ints, Floats]:
    """Between `edges`, the mean after values are held within two mean deviations of the mean, twice over."""
    counts, means = np.zeros(len(edges) - 1, np.int64), np.zeros((len(edges) - 1, 8))
    longest = 0
    for b in range(len(counts)):
        longest = max(longest, edges[b + 1] - edges[b])
    room = np.empty((longest, 8))
    for b in range(len(counts)):
        n, mean = 0, means[b]
        for t in range(edges[b], edges[b + 1]):
            if not np.isnan(values[0, t]):
                for i in range(8):
                    room[n, i] = values[i, t] - daily[slots[t], i]
                    mean[i] += room[n, i]
                n += 1
        counts[b] = n
        for i in range(8):
            mean[i] /= n
        for _ in range(2 if n else 0):
            for i in range(8):
                reach = total = 0.0
                for t in range(n):
                    reach += abs(room[t, i] - mean[i]) * (2 / n)
                for t in range(n):
                    room[t, i] = min(max(room[t, i], mean[i] - reach), mean[i] + reach)
                    total += room[t, i]
                mean[i] = total / n
    return counts, means


@njit(cache=True, nogil=True)
def _subtract(values: Floats, rows: Floats, row_of: Ints) -> None:
    for i in range(8):
        for t, row in enumerate(row_of):
            values[i, t] -= rows[row, i]
