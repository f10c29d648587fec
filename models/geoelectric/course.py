"""Which changes in a station's daily levels are switches of regime, and which are steps in gain.

Each index is taken to be: season + cycles + covariates + a wandering level + a shift in state 1 + noise.
A switch moves every index by the same shift each time, up and down in turn. A step moves log V once, by any
amount, for good. The search alternates between the best path of switches and steps, and a regression given
that path.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geoelectric.levels import SEASON_KNOTS, Levels, Regression, regress, season_at
from telluria.models.geoelectric.path_search import best_path, wander_costs
from telluria.models.times import DAY_US, YEAR_US

SMALLEST_STEP = math.log(1.5)  # in log V; a smaller change is left to the drift
_EXCURSION_US = 60 * DAY_US  # a change that is undone within this time was no step
_SEASON_SLACK_US = 16 * DAY_US  # a season may come this much early or late
STEP_BINS = 4  # a step must have lasted this long
_EXTRA_STEP_COST = 30.0  # nats between rival paths, or yearly steps would be cheaper than a sharp season
_USUAL_STAY_US = 60 * DAY_US
# The level's variance from bin to bin, over that of the noise:
_STIFF, _LOOSE, _WANDERS = 1e-3, 0.02, np.array([1e-4, 2e-3, 0.02, 0.15, 1.0])
_JUMP_BINS = 3
_FEWEST_SWITCHES = 3


@dataclass(frozen=True, eq=False)
class Course:
    """A station's state from each of a series of times, and the times of its steps in gain."""

    time_us: Ints
    state: Bools
    steps_us: Ints

    def on(self, levels: Levels) -> tuple[Bools, Bools]:
        """For each of these bins, the state at its middle, and whether a step comes just before it."""
        latest = np.searchsorted(self.time_us, levels.time_us + levels.bin_us // 2, "right") - 1
        stepped = np.zeros(len(levels) + 1, np.bool_)
        stepped[np.searchsorted(levels.time_us, self.steps_us - levels.bin_us // 2)] = True
        stepped[0] = False
        return self.state[np.maximum(latest, 0)], stepped[:-1]


def recurs(switches_us: Ints, span_us: int, knows_seasons: bool) -> bool:
    """Whether states that switch at these times, in a record of length `span_us`, are regimes.

    Regimes come and go. A state that begins once is a step in gain. One that switches near the same two dates
    every year, and hardly ever at other times, is a season that came early or late.
    """
    if not knows_seasons:
        return len(switches_us) >= 2
    others_us = switches_us = switches_us[-1000:]  # enough to tell, and the work grows as their square
    for _ in range(2):
        together = (others_us - others_us[:, None]) % YEAR_US <= 2 * _SEASON_SLACK_US
        others_us = others_us[~max(together, key=np.sum, default=np.zeros(0, np.bool_))]
    if span_us < 3 * YEAR_US and len(switches_us) - len(others_us) < 4:  # too few to be yearly ones
        return len(switches_us) >= _FEWEST_SWITCHES
    return len(others_us) >= _FEWEST_SWITCHES + span_us // (4 * YEAR_US)


@dataclass(frozen=True, eq=False)
class _Path:
    cost: float  # minus the log-likelihood, with charges for the switches, steps and parameters
    state: Bools
    stepped: Bools
    rest: Floats  # what is left of the levels without the states and `explained`
    explained: Floats  # by the season, the cycles and the covariates
    wander: float = _STIFF  # of the level of log V


def find_course(levels: Levels, earlier: Course | None = None) -> Course:
    """The best course from several first guesses. One has no regimes, and one is the `earlier` model's."""
    still = np.zeros(len(levels), np.bool_)
    rough = regress(levels, still, still, _STIFF, sharp=True)
    unseasoned = levels.values - rough.explained + rough.season
    yearly = _yearly_jumps(levels, unseasoned) ** 2 / 5

    def by_jumps(shift: Floats) -> _Path:
        """Without the season, and with a level that is set free wherever it jumps every year."""
        return _search(levels, unseasoned, shift, _LOOSE + yearly, np.ones_like(yearly))

    def by_level(shift: Floats, blur: float = 0.25) -> _Path:
        """With the mean year as the season."""
        return _blurred(levels, rough, shift, blur)

    @cache
    def refined_from(state: bytes, stepped: bytes, wander: float) -> _Path:
        return _refined(levels, np.frombuffer(state, np.bool_), np.frombuffer(stepped, np.bool_), wander)

    def refined(path: _Path) -> _Path:
        """Most guesses soon meet on one path, which is then refined only once."""
        return refined_from(path.state.tobytes(), path.stepped.tobytes(), min(path.wander, _LOOSE))

    def best_of(paths: list[_Path]) -> _Path:
        """The best after two rounds, with up to three more rounds until it no longer changes."""
        path = min((refined(refined(path)) for path in paths), key=lambda path: path.cost)
        for _ in range(3):
            before, path = path, refined(path)
            if (before.state == path.state).all() and (before.stepped == path.stepped).all():
                break
        return path

    jump = _typical_jump(unseasoned)
    paths, plains = [by_jumps(jump), by_level(_typical_spread(levels, rough.explained))], [by_jumps(0 * jump)]
    if levels.knows_seasons:  # a jump that comes every year may have been taken for steps
        unstepped = replace(paths[0], stepped=still)
        paths += [_cooled(levels, unstepped), _cooled(levels, by_level(jump))]
        plains.append(replace(plains[0], stepped=still))
        if levels.span_us < 4 * YEAR_US:  # few years have many near-best paths
            paths += [unstepped, _cooled(levels, unstepped, (0.1, 0.05)), by_level(jump, 0.1)]
    if earlier:
        state, stepped = earlier.on(levels)
        paths.append(replace(paths[0], state=state, stepped=stepped))
    best, plain = best_of(paths), best_of(plains)
    if levels.knows_seasons and best.stepped.sum() > 2:
        best = best_of([best, _cooled(levels, replace(best, stepped=still), (0.1, 0.05))])
    switches_us = levels.time_us[1:][best.state[1:] != best.state[:-1]]
    if plain.cost < best.cost or (levels.knows_seasons and not recurs(switches_us, levels.span_us, True)):
        best = plain
    return Course(levels.time_us, best.state, _lasting_steps(levels, best))


def _yearly_jumps(levels: Levels, values: Floats) -> Floats:
    """At each bin, the size of the change over three weeks that most years show at that time of year."""
    if not levels.knows_seasons:
        return np.zeros_like(values)
    total = np.cumsum(values, axis=0)

    def mean_over(time_us: Floats, first_days: int, last_days: int) -> Floats:
        first, last = (
            np.searchsorted(levels.time_us[:-1], time_us + d * DAY_US) for d in (first_days, last_days)
        )
        return (total[last] - total[first]) / np.where(last > first, last - first, np.nan)[..., None]

    years = np.arange(levels.time_us[0] // YEAR_US, levels.time_us[-1] // YEAR_US + 1)
    time_us = (years[:, None] + np.arange(SEASON_KNOTS) / SEASON_KNOTS) * YEAR_US
    rising = np.sort(mean_over(time_us, 8, 13) - mean_over(time_us, -13, -8), axis=0)  # NaN sorts last
    known = (~np.isnan(rising)).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(rising, rank, 0)[0] for rank in (known // 4, known - 1 - known // 4))
    return season_at(np.nan_to_num(np.maximum(low, 0) - np.minimum(high, 0)), levels.time_us)


def _typical_jump(values: Floats) -> Floats:
    """The median of the largest sudden changes, each turned so that it points the same way."""
    total = np.vstack([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    width = _JUMP_BINS
    jumps = (total[2 * width :] - 2 * total[width:-width] + total[: -2 * width]) / width
    size = (jumps**2).sum(axis=1)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(size, width), 2 * width + 1).max(axis=1)
    peaks = np.flatnonzero(size == around)
    peaks = peaks[np.argsort(-size[peaks])][: max(3, len(values) // 80)]
    largest = jumps[peaks[size[peaks] >= np.median(size[peaks[:5]]) / 9]]
    direction = np.linalg.svd(np.sign(largest) * np.sqrt(np.abs(largest)), full_matrices=False)[2][0]
    return np.median(largest * np.sign(largest @ direction)[:, None], axis=0)


def _typical_spread(levels: Levels, explained: Floats) -> Floats:
    """The shift of two equally common states that would account for the slow changes."""
    still = np.zeros(len(levels), np.bool_)
    rest = levels.values - explained
    rest = rest - levels.smoothed(rest, still, (levels.bin_us / (100 * DAY_US)) ** 2)
    lasting = rest[2:].T @ rest[:-2] / len(rest)
    powers, directions = np.linalg.eigh(lasting + lasting.T)
    return directions[:, -1] * math.sqrt(2 * max(powers[-1], 0))


def _search(levels: Levels, rest: Floats, shift: Floats, wander: Floats, noise: Floats) -> _Path:
    """The best path through `rest`. `wander` and `noise` are variances, for each bin and index."""
    switch_cost = math.log(max(_USUAL_STAY_US / levels.bin_us, 8))
    wander = wander * levels.gaps[:, None]
    cost, state, stepped = best_path(rest, shift, wander, noise, levels.is_variance, switch_cost)
    return _Path(cost, state, stepped, rest - np.outer(state, shift), levels.values - rest)


def _timing_noise(levels: Levels, season: Floats) -> Floats:
    """The noise's variance, which is larger where the season changes fast, since it may be early or late."""
    later, earlier = (
        season[np.searchsorted(levels.time_us[:-1], levels.time_us + side * _SEASON_SLACK_US // 2)]
        for side in (1, -1)
    )
    return 1 + (later - earlier) ** 2 / 4


def _blurred(levels: Levels, fit: Regression, shift: Floats, blur: float) -> _Path:
    """A path that forgives errors in the season: the noise gains `blur` times the square of the shift."""
    wander, noise = (1 + blur * shift**2) * _STIFF / 2, _timing_noise(levels, fit.season) + blur * shift**2
    return _search(levels, levels.values - fit.explained, shift, wander, noise)


def _cooled(levels: Levels, path: _Path, blurs: tuple[float, ...] = (0.25, 0.1)) -> _Path:
    for blur in blurs:
        fit = regress(levels, path.state, path.stepped, _STIFF, sharp=True)
        path = _blurred(levels, fit, fit.shift, blur)
    return path


def _refined(levels: Levels, state: Bools, stepped: Bools, first_wander: float) -> _Path:
    """One round: the regression given a path, the likeliest wander of each index, and a new path."""
    fit = regress(levels, state, stepped, first_wander)
    rest, noise = levels.values - fit.explained, _timing_noise(levels, fit.season)
    costs = wander_costs(rest - np.outer(state, fit.shift), noise, levels.gaps, stepped, _WANDERS)
    wander = _WANDERS[costs.argmin(axis=0)]
    path = _search(levels, rest, fit.shift, wander, noise)
    # Paths are compared as if the noise were the same for all: a sharp season is no worse than a smooth one.
    cost = path.cost + (1 - 1 / noise - np.log(noise)).sum() / 2 + fit.charge / 2
    cost += _EXTRA_STEP_COST * path.stepped.sum() + fit.shift.any() * len(wander) / 2 * math.log(len(levels))
    return replace(path, cost=cost, wander=float(wander[levels.is_variance].max()))


def _lasting_steps(levels: Levels, path: _Path) -> Ints:
    """The steps that change log V clearly, and are neither the start nor the end of an excursion."""
    rest, explained = path.rest * levels.noise, path.explained * levels.noise
    reach, kept = max(_EXCURSION_US // levels.bin_us, 2 * STEP_BINS), []
    for at in np.flatnonzero(path.stepped[: 1 - STEP_BINS]):
        before, after = rest[max(at - reach, 0) : at], rest[at : at + reach]
        earlier, just_before, just_after, later = (
            np.median(part, axis=0)
            for side in (before, after)
            for part in (side[: STEP_BINS + 1], side[-STEP_BINS - 1 :])
        )
        index = np.abs((just_after - just_before) * levels.is_variance).argmax()
        size, *lasting = np.array([just_after - just_before, later - just_before, just_after - earlier])[
            :, index
        ]
        now = np.abs(levels.time_us + YEAR_US - levels.time_us[-1]) <= _SEASON_SLACK_US + levels.bin_us
        young = levels.time_us[-1] - levels.time_us[at] < _SEASON_SLACK_US and now.any()
        clear = abs(size) >= max(SMALLEST_STEP, 1.25 * np.ptp(explained[now, index]) if young else 0)
        if clear and len(before) >= STEP_BINS and min(lasting / size) >= 0.5:
            kept.append(at)
    return levels.time_us[np.array(kept, np.int64)]
