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
from telluria.models.forecast.local_factor import LocalFactor
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.ruptures import Ellipses
from telluria.models.forecast.zones import moved, offsets_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import classes_of
from telluria.models.seismicity.etas.priors import GENERIC_B
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US

WINDOW_DAYS = 60.0  # only the events of this time are evidence
SHOCK_SIGMA = 1.2  # of the log of a shock's productivity, before any aftershock is seen
# Its mean. A fit's B is too low for it, since a round kernel leaves many of a rupture's aftershocks to be
# credited to each other; and it rests on few shocks, so the generic B keeps most of the weight.
SHOCK_LEVEL = 2.0
GENERIC_WEIGHT = 0.75
LEVEL_SPAN = (1.2, 2.4)  # between these magnitudes above mc, the mean goes from the fit's B to that
LEAST_OFFSPRING = 0.5  # a shock is followed on its own if it has this many, lately or soon
ONSET_DAYS = 0.02  # a rupture's recorded aftershocks take at least this long to start their decay
FORGETTING = 0.15  # an aftershock counts as (its delay / the shock's age) to this power
SIZE_POWER = 0.25  # and as its rarity to this power, since large ones are missed least and matter most
DRIFT_VARIANCE = 0.025  # of the log of the productivity, between a shock's first day and the days after
DRIFT_POWER = 0.3  # that variance falls as the shock's age to this power
SECONDARY = 0.1  # the weight of nearby small events as rival causes, in outlining a rupture
STRAY_REMOTENESS = 15.0  # 98% of an ellipse lies within this; an event beyond is no part of the rupture
_ROUNDS = 6
_MOST_SHOCKS = 16
_MOST_TARGETS = 1500  # of more, an even sample is the evidence
_NORMAL = np.linspace(-4, 5, 181)


@dataclass(frozen=True, eq=False)
class Estimates:
    """What the recent events say. `shocks` are positions in the catalogue, and `targets` are the evidence."""

    shocks: Ints
    productivity: Floats  # of each shock's rupture: the posterior's mean
    variance: Floats  # of its logarithm
    ellipses: Ellipses
    targets: Catalog
    outline: Floats  # by shock and target: how many aftershocks of that shock the target stands for
    local: Floats  # the factor of each of the catalogue's last len(local) events


def learn(model: ForecastModel, past: Catalog, time_us: int, gaps: Gaps) -> Estimates:
    """`past` holds the triggers before `time_us`."""
    law, grid, box, now = model.magnitudes, model.grid, model.grid.box, time_us / DAY_US
    first = int(np.searchsorted(past.time_us, time_us - round(WINDOW_DAYS * DAY_US)))
    recent = past[first:]
    detection = Detection.after(recent, law, gaps)
    least = detection.threshold(recent.days)
    seen, cells = law.share_above(least), grid.cell_of(recent.latitude, recent.longitude)
    reliable = (recent.magnitude >= least - 1e-6) & (seen > 0)  # the others tell of places, but not of counts
    sampled = _even_sample(reliable & (cells >= 0)) + _even_sample(~reliable & (cells >= 0))
    chosen = np.flatnonzero(sampled)
    targets, background, stride = recent[chosen], model.background_density[cells[chosen]], sampled[chosen]
    counts_as = stride * reliable[chosen] * _size_weights(law, targets.magnitude - least[chosen])

    shocks, prior, ellipses = _shocks(model, past, now)
    is_shock = np.bincount(shocks[shocks >= first] - first, minlength=len(recent)) > 0
    local = LocalFactor(model, recent, targets, is_shock, seen * (cells >= 0), now)
    large = past[shocks]
    delays, ages = targets.days - large.days[:, None], now - large.days
    in_time = np.where(delays > 0, np.exp(model.etas.omori.log_density(np.abs(delays))), 0)
    evidence = counts_as * (np.abs(delays) / ages[:, None]) ** FORGETTING
    epicentres = large.latitude[:, None], large.longitude[:, None]
    places_km = np.stack(offsets_km(*epicentres, targets.latitude, targets.longitude), axis=1)
    in_period, productivity = _exposure(model, detection, large.days, ages), prior
    for _ in range(_ROUNDS):
        remoteness, pattern_km = ellipses.remoteness(places_km), ellipses.pattern_km()
        on_ruptures = productivity[:, None] * in_time * ellipses.density(remoteness)
        direct = background + on_ruptures.sum(axis=0)
        nearby = local.update(direct, counts_as / np.maximum(seen[chosen], 1e-30))
        came = (evidence * on_ruptures / (direct + nearby)).sum(axis=1)
        in_box = box.contains(*moved(*epicentres, pattern_km[:, 0], pattern_km[:, 1])).mean(axis=1)
        exposure = in_period * in_box
        # However many have come, they tell the future's productivity only to within its drift.
        worth = 1 / (1 + DRIFT_VARIANCE * ages**-DRIFT_POWER * np.sqrt(came * productivity * exposure + 1))
        productivity, variance = _posterior(prior, worth * came, worth * exposure)
        outline = stride * on_ruptures / (direct + SECONDARY * nearby)
        ellipses = ellipses.refitted(places_km, remoteness, outline)
    outline /= 1 + (ellipses.remoteness(places_km) / STRAY_REMOTENESS) ** 3
    return Estimates(shocks, productivity, variance, ellipses, targets, outline, local.factor)


def _even_sample(among: Bools) -> Floats:
    """For each event, how many it stands for in an even sample of those marked, or zero if it is left out."""
    marked, stands_for = np.flatnonzero(among), np.zeros(len(among))
    stride = len(marked) // _MOST_TARGETS + 1
    stands_for[marked[::-stride]] = stride
    return stands_for


def _size_weights(law: GutenbergRichter, excess: Floats) -> Floats:
    """Weights that grow with the magnitude above the threshold, and average one under the law."""
    step = law.beta * (law.bin_width or 1e-3)
    return np.exp(SIZE_POWER * law.beta * excess) * math.expm1((SIZE_POWER - 1) * step) / math.expm1(-step)


def _shocks(model: ForecastModel, past: Catalog, now: float) -> tuple[Ints, Floats, Ellipses]:
    """The events whose ruptures matter now: their positions, mean productivities and round kernels."""
    parameters, mc = model.etas, model.magnitudes.mc
    level = SHOCK_LEVEL * parameters.B ** (1 - GENERIC_WEIGHT) * GENERIC_B**GENERIC_WEIGHT
    shocks = np.flatnonzero(past.magnitude >= mc + math.log10(LEAST_OFFSPRING / (level or 1e-30)))
    above = past.magnitude[shocks] - mc
    prior = np.interp(above, LEVEL_SPAN, [parameters.B, level]) * 10**above
    prior *= parameters.depth_factor(past.depth_km[shocks])
    ages, within = now - past.time_us[shocks] / DAY_US, parameters.omori.share_within
    offspring = prior * (within(ages + WINDOW_DAYS) - within(ages - WINDOW_DAYS))
    soon = prior * (within(ages + 7) - within(ages))
    ranked = np.argsort(-soon * (offspring >= LEAST_OFFSPRING), kind="stable")[:_MOST_SHOCKS]
    kept = np.sort(ranked[offspring[ranked] >= LEAST_OFFSPRING])
    spread_km2 = parameters.parts(classes_of(past.magnitude[shocks[kept]], mc))[-1][1]
    return shocks[kept], prior[kept], Ellipses.round(spread_km2)


def _exposure(model: ForecastModel, detection: Detection, days: Floats, ages: Floats) -> Floats:
    """The share of each shock's aftershocks that would have been seen, weighted as the evidence is."""
    earliest = np.clip(ages - WINDOW_DAYS, np.minimum(1e-5, ages / 2), None)
    edges = np.geomspace(earliest, ages, 80, axis=1)
    delays = np.sqrt(edges[:, 1:] * edges[:, :-1])
    onset = (delays + model.etas.c) / (delays + max(ONSET_DAYS, model.etas.c))
    weights = detection.share(days[:, None] + delays) * onset * (delays / ages[:, None]) ** FORGETTING
    return (np.diff(model.etas.omori.share_within(edges), axis=1) * weights).sum(axis=1)


def _posterior(prior: Floats, came: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """The mean of a log-normal productivity, and its log's variance, once `came` in a Poisson `exposure`."""
    logs = SHOCK_SIGMA * (_NORMAL - SHOCK_SIGMA / 2)
    log_weights = came[:, None] * logs - (prior * exposure)[:, None] * np.exp(logs) - _NORMAL**2 / 2
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True, initial=-math.inf))
    weights /= weights.sum(axis=1, keepdims=True)
    return prior * (weights @ np.exp(logs)), weights @ logs**2 - (weights @ logs) ** 2
