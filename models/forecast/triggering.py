"""The sources of a forecast: the past events, with what has been learned of their sequences."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.coverage import Gaps, above_completeness
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.forecast.learning import WINDOW_DAYS, Estimates, learn
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.ruptures import PATTERN_POINTS, PATTERN_SPREADS, rupture_line
from telluria.models.forecast.sources import CLASSES, NEAR_ROWS, Sources, patch_rows
from telluria.models.forecast.zones import Capsule, moved, offsets_km, rupture_length_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import classes_of
from telluria.models.seismicity.resolution import with_times_of_day
from telluria.models.times import DAY_US

ELLIPSE_EVENTS = 8.0  # the ellipse counts as this many aftershocks in placing the next ones
FAULT_POWER = 0.6  # within the ellipse, a place's weight is its usual rate to this power
PATCH_SIZE = 0.15  # a patch's spread over the ellipse's, with one aftershock
RECENCY = 0.4  # an aftershock's patch weighs as its delay to this power
_RUPTURE_REACH_KM = 50.0  # a shock beyond the margin counts if its rupture could run this far past it


@lru_cache(maxsize=2)
def _triggers_and_estimates(
    model: ForecastModel, catalog: Catalog, time_us: int, gaps: Gaps
) -> tuple[Catalog, Estimates]:
    """The triggers before `time_us`, and what is learned from them. A map and its futures share this."""
    past, law = above_completeness(catalog.between(None, time_us), gaps), model.magnitudes
    unused = np.zeros(len(past), dtype=bool)  # in place of the columns of text, which are slow to copy
    past = replace(past, magnitude=np.minimum(past.magnitude, law.maximum), magnitude_type=unused, id=unused)
    box = model.grid.box.widened()
    reaches = box.contains(past.latitude, past.longitude)
    far = np.flatnonzero(~reaches)
    away_km = box.distance_km(past.latitude[far], past.longitude[far])
    reaches[far] = away_km < rupture_length_km(past.magnitude[far] + model.mw_offset) - _RUPTURE_REACH_KM
    past = with_times_of_day(past[reaches & (past.magnitude >= law.mc - 1e-6)], time_us)
    return past, learn(model, past, time_us, gaps)


def sources_at(model: ForecastModel, catalog: Catalog, time_us: int, gaps: Gaps = ()) -> Sources:
    """What the events before `time_us` will trigger."""
    return _sources(
        model, *_triggers_and_estimates(model, catalog, time_us, tuple(map(tuple, gaps))), time_us
    )


@lru_cache(maxsize=1)
def _sources(model: ForecastModel, past: Catalog, estimates: Estimates, time_us: int) -> Sources:
    parameters, shocks = model.etas, estimates.shocks
    kernel = np.minimum(classes_of(past.magnitude, model.magnitudes.mc), CLASSES - 1)
    depth_km = np.where(np.isnan(past.depth_km), USUAL_DEPTH_KM, past.depth_km)
    ages, by_depth = (time_us - past.time_us) / DAY_US, parameters.depth_factor(depth_km)
    productivity = parameters.productivity(np.arange(CLASSES))[kernel]
    productivity[shocks] = parameters.parts(kernel[shocks])[0][0]  # the patches stand for their ruptures
    kernel[shocks] += NEAR_ROWS
    productivity *= by_depth
    first, sequence = len(past) - len(estimates.local), np.zeros(len(past), dtype=np.int64)
    productivity[first:] *= estimates.local
    sequence[first:] = _sequence_of(model, past, estimates, time_us)
    of, latitude, longitude, patch_km, shares, spread_km2 = _patches(model, past, estimates, time_us)
    patch_km = np.where(np.isnan(patch_km), depth_km[shocks[of]], patch_km)
    return Sources(
        latitude=np.append(past.latitude, latitude),
        longitude=np.append(past.longitude, longitude),
        depth_km=np.append(depth_km, patch_km),
        by_depth=np.append(by_depth, parameters.depth_factor(patch_km)),
        age_days=np.append(ages, ages[shocks[of]]),
        productivity=np.append(productivity, estimates.productivity[of] * shares),
        kernel=np.append(kernel, patch_rows(spread_km2)),
        sequence=np.append(sequence, of + 1),
        sequence_age_days=np.append(WINDOW_DAYS, ages[shocks]),
        sequence_variance=np.append(0.0, estimates.variance),
    )


def _sequence_of(model: ForecastModel, past: Catalog, estimates: Estimates, time_us: int) -> Array:
    """For each recent event, the shock whose aftershocks now outnumber all others there, counted from one."""
    recent, large, grid = past[len(past) - len(estimates.local) :], past[estimates.shocks], model.grid
    places_km = offsets_km(
        large.latitude[:, None], large.longitude[:, None], recent.latitude, recent.longitude
    )
    now = estimates.productivity * np.exp(model.etas.omori.log_density((time_us - large.time_us) / DAY_US))
    rates = now[:, None] * estimates.ellipses.density(
        estimates.ellipses.remoteness(np.stack(places_km, axis=1))
    )
    background = model.background_density[grid.cell_of(recent.latitude, recent.longitude)]
    return np.vstack([background, rates]).argmax(axis=0)


def _patches(model: ForecastModel, past: Catalog, estimates: Estimates, time_us: int) -> tuple[Array, ...]:
    """Where the shocks' next aftershocks will be: each patch's shock, place, depth, share and spread.

    They come near the earlier ones, the more so the more there are. The rest cover the ellipse, and keep to
    the places in it that usually have earthquakes.
    """
    large, targets, grid = past[estimates.shocks], estimates.targets, model.grid
    pattern_km, sizes_km2 = estimates.ellipses.pattern_km(), estimates.ellipses.size_km2[:, None]
    norths, easts = moved(
        large.latitude[:, None], large.longitude[:, None], pattern_km[:, 0], pattern_km[:, 1]
    )
    cells = grid.cell_of(norths, easts)
    usual = np.where(cells >= 0, model.usual[cells], 0) ** FAULT_POWER
    inside = (cells >= 0).sum(axis=1, keepdims=True)
    faults = np.where(cells >= 0, usual * inside / np.maximum(usual.sum(axis=1, keepdims=True), 1e-300), 1)
    outline = estimates.outline * (estimates.outline > 0.02)
    count, ages_us = outline.sum(axis=1, keepdims=True), time_us - large.time_us[:, None]
    near = outline * (np.abs(targets.time_us - large.time_us[:, None]) / ages_us) ** RECENCY
    near *= count / np.maximum(near.sum(axis=1, keepdims=True), 1e-300)
    near_km2 = PATCH_SIZE * sizes_km2 / (1 + count) ** (1 / 3) + model.etas.D
    shares = np.hstack([near, faults * ELLIPSE_EVENTS / PATTERN_POINTS])
    shares /= shares.sum(axis=1, keepdims=True)
    used = shares > 0

    def column(at_aftershocks: Floats, on_ellipses: Floats) -> Floats:
        return np.hstack([np.broadcast_to(at_aftershocks, near.shape), on_ellipses])[used]

    return (
        np.nonzero(used)[0],
        column(targets.latitude, norths),
        column(targets.longitude, easts),
        column(targets.depth_km, np.full(norths.shape, np.nan)),
        shares[used],
        column(near_km2, PATTERN_SPREADS * sizes_km2),
    )


def rupture_of(
    model: ForecastModel, catalog: Catalog, time_us: int, shock: Catalog, gaps: Gaps = ()
) -> Capsule:
    """The rupture of `shock`, a catalogue of one event, as its aftershocks before `time_us` outline it.

    Only recent events are used, so an older shock's rupture is that of its first weeks.
    """
    latitude, longitude, shock_us = float(shock.latitude[0]), float(shock.longitude[0]), int(shock.time_us[0])
    length_km = float(rupture_length_km(shock.magnitude[0] + model.mw_offset))
    time_us = min(time_us, shock_us + round(WINDOW_DAYS * DAY_US))
    past, estimates = _triggers_and_estimates(model, catalog, time_us, tuple(map(tuple, gaps)))
    large, targets = past[estimates.shocks], estimates.targets
    same = (np.abs(large.time_us - shock_us) < DAY_US) & (large.magnitude == shock.magnitude[0])
    weights = estimates.outline[same & (large.latitude == latitude)].sum(axis=0)
    places_km = np.array(offsets_km(latitude, longitude, targets.latitude, targets.longitude))
    return rupture_line(latitude, longitude, length_km, places_km, weights)
