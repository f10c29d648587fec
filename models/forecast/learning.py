"""Learns from the recent earthquakes how productive each sequence is, and where it lies.

Three things are unknown, and expectation-maximisation finds them together, by sharing each recent event
among its possible causes:

- each large shock's productivity on its rupture, which is log-normal before any aftershock is seen;
- the ellipse that its aftershocks cover;
- a local factor on the productivity of all other events, which is gamma distributed around one.

Nothing is kept from one forecast to the next, so a revised or withdrawn event leaves no trace.
"""

import math
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.detection import Detection
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.ruptures import Ellipses
from telluria.models.forecast.zones import moved, offsets_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import pair_rates
from telluria.models.seismicity.etas.kernels import classes_of
from telluria.models.seismicity.etas.priors import GENERIC_B
from telluria.models.times import DAY_US

WINDOW_DAYS = 60.0  # only the events of this time are evidence
SHOCK_SIGMA = 1.0  # of the log of a shock's productivity
SHOCK_LEVEL = 2.0  # its mean, over that of the model
GENERIC_WEIGHT = 0.7
INHERIT = 0.0
FORGETTING = 0.15  # an aftershock counts as (its delay / the shock's age) to this power
LOCAL_EVENTS = 8.0  # the local factor's prior counts as this many events
LOCAL_DAYS = 3.0  # an event of this age counts half in the local factor
LOCAL_DEGREES = 0.3  # the spacing of the local factor's nodes
SECONDARY = 0.1  # how much a nearby small event disqualifies an event from outlining a rupture
LEAST_OFFSPRING = 0.5  # a shock is followed on its own if it has this many lately or soon
ROUNDS = 6
TILT = 0.3
LATE_DAYS = 0.01
AFTER_LEVEL = 1.0
SHAPE_ALL = 0.0
SHOCK_ALPHA = 1.0
_MOST_SHOCKS = 16
_MOST_TARGETS = 1500
_TOLERANCE = 0.1
_NORMAL = np.linspace(-4, 5, 181)


@dataclass(frozen=True, eq=False)
class Lesson:
    """What the recent events say. `shocks` are positions in the catalogue, and `targets` are the evidence."""

    shocks: Ints
    productivity: Floats  # of each shock's rupture: the posterior's mean
    variance: Floats  # of its logarithm
    ellipses: Ellipses
    targets: Catalog
    outline: Floats  # by shock and target: how many aftershocks of that shock the target stands for
    local: Floats  # the factor of each of the catalogue's last len(local) events


class _Lattice:
    """Sums weights onto regular nodes and reads them back, both bilinearly, so that a factor has no steps."""

    def __init__(self, latitude: Floats, longitude: Floats) -> None:
        (row, up), (column, along) = (
            np.divmod(degrees / LOCAL_DEGREES, 1) for degrees in (latitude, longitude)
        )
        corners = (row * 10_000 + column).astype(np.int64) + np.array([[0], [1], [10_000], [10_001]])
        self._nodes = np.unique(corners, return_inverse=True)[1].reshape(corners.shape)
        self._shares = np.array([(1 - up) * (1 - along), (1 - up) * along, up * (1 - along), up * along])

    def around(self, values: Floats) -> Floats:
        """The weighted sum of `values` around each point."""
        sums = np.bincount(self._nodes.ravel(), (self._shares * values).ravel())
        return (sums[self._nodes] * self._shares).sum(axis=0)


def learn(model: ForecastModel, past: Catalog, time_us: int, gaps: Gaps) -> Lesson:
    """`past` holds the triggers before `time_us`."""
    parameters, law, grid = model.etas, model.magnitudes, model.grid
    first = int(np.searchsorted(past.time_us, time_us - round(WINDOW_DAYS * DAY_US)))
    recent, now = past[first:], time_us / DAY_US
    shocks, prior, ellipses = _shocks(model, past, now)
    large = past[shocks]
    detection = Detection.after(recent, law, gaps)
    least = detection.threshold(recent.days)
    seen, cells = law.share_above(least), grid.cell_of(recent.latitude, recent.longitude)
    chosen = np.flatnonzero((recent.magnitude >= least - 1e-6) & (cells >= 0))
    stride = len(chosen) // _MOST_TARGETS + 1
    chosen = chosen[::-stride][::-1]
    targets, background = recent[chosen], (model.background / grid.areas_km2())[cells[chosen]]

    # The events other than the shocks' ruptures.
    is_shock = np.isin(np.arange(first, len(past)), shocks)
    source, target, unit_rate = _pairs(model, recent, targets, is_shock)
    classes, ages = classes_of(recent.magnitude, law.mc), now - recent.days
    own = np.where(is_shock, parameters.parts(classes)[0][0], parameters.productivity(classes))
    counts_as = seen * (cells >= 0) / (1 + ages / LOCAL_DAYS)
    lattice = _Lattice(recent.latitude, grid.box.unwrap(recent.longitude))
    due = own * parameters.depth_factor(recent.depth_km) * parameters.omori.share_within(ages)
    steep, width = (1 - TILT) * law.beta, law.bin_width or 1e-3
    sized = (
        stride
        * np.exp(TILT * law.beta * (targets.magnitude - least[chosen]))
        * math.expm1(-steep * width)
        / math.expm1(-law.beta * width)
    )
    local_due, stands_for = lattice.around(counts_as * due), sized / seen[chosen]

    # The shocks' ruptures.
    delays, shock_ages = targets.days - large.days[:, None], now - large.days
    in_time = np.where(delays > 0, np.exp(parameters.omori.log_density(np.abs(delays))), 0)
    evidence = sized * (np.abs(delays) / shock_ages[:, None]) ** FORGETTING
    epicentres = large.latitude[:, None], large.longitude[:, None]
    places_km = np.stack(offsets_km(*epicentres, targets.latitude, targets.longitude), axis=1)
    exposure = _exposure(model, detection, large.days, shock_ages)

    productivity, local = prior, np.ones(len(recent))
    for _ in range(ROUNDS):
        remoteness = ellipses.remoteness(places_km)
        on_ruptures = productivity[:, None] * in_time * ellipses.density(remoteness)
        by_pair = unit_rate * local[source]
        nearby, direct = np.bincount(target, by_pair, len(targets)), background + on_ruptures.sum(axis=0)
        credit = np.bincount(source, by_pair * (stands_for / (direct + nearby))[target], len(recent))
        local = (LOCAL_EVENTS + lattice.around(counts_as * credit)) / (LOCAL_EVENTS + local_due)
        outline = stride * on_ruptures / (direct + SECONDARY * nearby)
        pattern_km = ellipses.pattern_km()
        inside = grid.box.contains(*moved(*epicentres, pattern_km[:, 0], pattern_km[:, 1])).mean(axis=1)
        came = (evidence * on_ruptures / (direct + nearby)).sum(axis=1)
        level = prior.copy()
        level[shocks >= first] *= local[shocks[shocks >= first] - first] ** INHERIT
        productivity, variance = _posterior(level, came, exposure * inside)
        ellipses = ellipses.refitted(places_km, remoteness, outline)
    return Lesson(shocks, AFTER_LEVEL * productivity, variance, ellipses, targets, outline, local)


def _shocks(model: ForecastModel, past: Catalog, now: float) -> tuple[Ints, Floats, Ellipses]:
    """The events whose ruptures matter now: their positions, mean productivities and round kernels."""
    parameters, mc = model.etas, model.magnitudes.mc
    level = SHOCK_LEVEL * parameters.B ** (1 - GENERIC_WEIGHT) * GENERIC_B**GENERIC_WEIGHT
    shocks = np.flatnonzero(level * 10 ** (past.magnitude - mc) >= LEAST_OFFSPRING)
    prior = (
        level
        * 10 ** (3 + SHOCK_ALPHA * (past.magnitude[shocks] - mc - 3))
        * parameters.depth_factor(past.depth_km[shocks])
    )
    ages, within = now - past.time_us[shocks] / DAY_US, parameters.omori.share_within
    offspring = prior * (within(ages + WINDOW_DAYS) - within(ages - WINDOW_DAYS))
    soon = prior * (within(ages + 7) - within(ages))
    ranked = np.argsort(-soon * (offspring >= LEAST_OFFSPRING), kind="stable")[:_MOST_SHOCKS]
    kept = np.sort(ranked[offspring[ranked] >= LEAST_OFFSPRING])
    spread_km2 = parameters.parts(classes_of(past.magnitude[shocks[kept]], mc))[-1][1]
    return shocks[kept], prior[kept], Ellipses.round(spread_km2)


def _pairs(
    model: ForecastModel, recent: Catalog, targets: Catalog, is_shock: Bools
) -> tuple[Ints, Ints, Floats]:
    """Sources, targets, and what each source adds to its target's rate, the shocks' ruptures apart."""
    found = [(np.zeros(0, dtype=np.int64), np.zeros(0, dtype=np.int64), np.zeros(0))]
    for pairs, (near, *wide) in pair_rates(model.etas, model.magnitudes.mc, recent, targets, _TOLERANCE):
        found.append((pairs.source, pairs.target, near + sum(wide) * ~is_shock[pairs.source]))
    source, target, rate = map(np.concatenate, zip(*found, strict=True))
    return source, target, rate


def _exposure(model: ForecastModel, detection: Detection, days: Floats, ages: Floats) -> Floats:
    """The share of each shock's aftershocks that would have been seen, weighted as the evidence is."""
    earliest = np.clip(ages - WINDOW_DAYS, np.minimum(1e-5, ages / 2), None)
    edges = np.geomspace(earliest, ages, 80, axis=1)
    delays = np.sqrt(edges[:, 1:] * edges[:, :-1])
    weights = (
        detection.share(days[:, None] + delays)
        * (delays / ages[:, None]) ** FORGETTING
        * delays
        / (delays + LATE_DAYS)
    )
    return (np.diff(model.etas.omori.share_within(edges), axis=1) * weights).sum(axis=1)


def _posterior(prior: Floats, came: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """The mean of a log-normal productivity, and its log's variance, once `came` in a Poisson `exposure`."""
    logs = SHOCK_SIGMA * (_NORMAL - SHOCK_SIGMA / 2)
    log_weights = came[:, None] * logs - (prior * exposure)[:, None] * np.exp(logs) - _NORMAL**2 / 2
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True, initial=-math.inf))
    weights /= weights.sum(axis=1, keepdims=True)
    return prior * (weights @ np.exp(logs)), weights @ logs**2 - (weights @ logs) ** 2
