"""The sources of a forecast: the past events, with what their sequences have taught."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.coverage import Gaps, above_completeness
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.forecast.learning import WINDOW_DAYS, Lesson, learn
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.ruptures import PATTERN_SPREADS, rupture_line
from telluria.models.forecast.sources import CLASSES, NEAR_ROWS, Sources, patch_rows
from telluria.models.forecast.zones import Zone, moved, offsets_km, rupture_length_km
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import classes_of
from telluria.models.seismicity.etas.plane import with_margin
from telluria.models.seismicity.resolution import with_times_of_day
from telluria.models.times import DAY_US

ELLIPSE_EVENTS = 8.0  # the ellipse counts as this many aftershocks in placing the next ones
FAULT_POWER = 0.6  # within the ellipse, a place's weight is its usual rate to this power
PATCH_SIZE = 0.15  # a patch's spread over the ellipse's, with one aftershock
RECENCY = 0.4  # an aftershock's patch weighs as its delay to this power


@lru_cache(maxsize=2)
def _studied(model: ForecastModel, catalog: Catalog, time_us: int, gaps: Gaps) -> tuple[Catalog, Lesson]:
    """The triggers before `time_us`, and what they teach. A map and its futures share one computation."""
    past = above_completeness(catalog.between(None, time_us), gaps).at_least(model.magnitudes.mc)
    past = replace(past, magnitude=np.minimum(past.magnitude, model.magnitudes.maximum))
    box = with_margin(model.grid.box)
    reaches = box.contains(past.latitude, past.longitude)
    far = np.flatnonzero(~reaches)  # a great shock's rupture may reach the region from there
    north, east = past.latitude[far], box.unwrap(past.longitude[far])
    away_km = distance_km(north, east, north.clip(box.south, box.north), east.clip(box.west, box.east))
    reaches[far] = away_km < rupture_length_km(past.magnitude[far] + model.mw_offset) - 50
    past = with_times_of_day(past[reaches], time_us)
    return past, learn(model, past, time_us, gaps)


def sources_at(model: ForecastModel, catalog: Catalog, time_us: int, gaps: Gaps = ()) -> Sources:
    """What the events before `time_us` will trigger."""
    past, lesson = _studied(model, catalog, time_us, tuple(map(tuple, gaps)))
    parameters, shocks = model.etas, lesson.shocks
    kernel = np.minimum(classes_of(past.magnitude, model.magnitudes.mc), CLASSES - 1)
    depth_km, ages = np.nan_to_num(past.depth_km, nan=USUAL_DEPTH_KM), (time_us - past.time_us) / DAY_US
    productivity = parameters.productivity(np.arange(CLASSES))[kernel]
    productivity[shocks] = parameters.parts(kernel[shocks])[0][0]
    kernel[shocks] += NEAR_ROWS
    first = len(past) - len(lesson.local)
    local, sequence = np.ones(len(past)), np.zeros(len(past), dtype=np.int64)
    local[first:], sequence[first:] = lesson.local, _sequence_of(model, past, lesson, time_us)
    productivity *= local * parameters.depth_factor(depth_km)
    parts = [(past.latitude, past.longitude, depth_km, ages, productivity, kernel, sequence)]
    for number, (shock, patches) in enumerate(
        zip(shocks, _patches(model, past, lesson, time_us), strict=True)
    ):
        latitude, longitude, patch_depth_km, shares, spread_km2 = patches
        same = np.ones(len(shares), dtype=np.int64)
        amounts = lesson.productivity[number] * shares
        patch_depth_km = np.where(np.isnan(patch_depth_km), depth_km[shock], patch_depth_km)
        parts.append(
            (latitude, longitude, patch_depth_km, ages[shock] * same, amounts,
             patch_rows(spread_km2), (number + 1) * same)
        )  # fmt: skip
    by_sequence = [np.append(WINDOW_DAYS, ages[shocks]), np.append(0.0, lesson.variance)]
    return Sources(*[*map(np.concatenate, zip(*parts, strict=True)), *by_sequence])


def _sequence_of(model: ForecastModel, past: Catalog, lesson: Lesson, time_us: int) -> Array:
    """For each recent event, the shock whose aftershocks now outnumber all others there, counted from one."""
    recent, large, grid = past[len(past) - len(lesson.local) :], past[lesson.shocks], model.grid
    places_km = offsets_km(
        large.latitude[:, None], large.longitude[:, None], recent.latitude, recent.longitude
    )
    now = lesson.productivity * np.exp(model.etas.omori.log_density((time_us - large.time_us) / DAY_US))
    rates = now[:, None] * lesson.ellipses.density(lesson.ellipses.remoteness(np.stack(places_km, axis=1)))
    background = model.background_density[grid.cell_of(recent.latitude, recent.longitude)]
    return np.vstack([background, rates]).argmax(axis=0)


def _patches(model: ForecastModel, past: Catalog, lesson: Lesson, time_us: int) -> list[tuple[Floats, ...]]:
    """For each shock, where its next aftershocks will be: latitudes, longitudes, depths, shares and spreads.

    They come near the earlier ones, the more so the more there are. The rest cover the ellipse, and keep to
    the places in it that usually have earthquakes.
    """
    large, targets, grid = past[lesson.shocks], lesson.targets, model.grid
    pattern_km, sizes_km2 = lesson.ellipses.pattern_km(), lesson.ellipses.size_km2
    norths, easts = moved(
        large.latitude[:, None], large.longitude[:, None], pattern_km[:, 0], pattern_km[:, 1]
    )
    cells = grid.cell_of(norths, easts)
    usual = np.where(cells >= 0, model.usual[cells], 0) ** FAULT_POWER
    inside = (cells >= 0).sum(axis=1, keepdims=True)
    faults = np.where(cells >= 0, usual * inside / np.maximum(usual.sum(axis=1, keepdims=True), 1e-300), 1)
    found: list[tuple[Floats, ...]] = []
    for shock, outline in enumerate(lesson.outline):
        own = np.flatnonzero(outline > 0.02)
        count, delays_us = outline[own].sum(), targets.time_us[own] - large.time_us[shock]
        weights = outline[own] * (delays_us / (time_us - large.time_us[shock])) ** RECENCY
        shares = np.append(
            weights * count / (weights.sum() or 1), faults[shock] * ELLIPSE_EVENTS / len(faults[shock])
        )
        near_km2 = PATCH_SIZE * sizes_km2[shock] / (1 + count) ** (1 / 3) + model.etas.D
        spread_km2 = np.append(np.full(len(own), near_km2), PATTERN_SPREADS * sizes_km2[shock])
        found.append(
            (
                np.append(targets.latitude[own], norths[shock]),
                np.append(targets.longitude[own], easts[shock]),
                np.append(targets.depth_km[own], np.full(len(norths[shock]), np.nan)),
                shares / shares.sum(),
                spread_km2,
            )
        )
    return found


def rupture_of(model: ForecastModel, catalog: Catalog, time_us: int, shock: Catalog, gaps: Gaps = ()) -> Zone:
    """The rupture of `shock`, a catalogue of one event, as its aftershocks before `time_us` outline it.

    Only recent events teach, so an older shock's rupture is that of its first weeks.
    """
    latitude, longitude, shock_us = float(shock.latitude[0]), float(shock.longitude[0]), int(shock.time_us[0])
    length_km = float(rupture_length_km(shock.magnitude[0] + model.mw_offset))
    time_us = min(time_us, shock_us + round(WINDOW_DAYS * DAY_US))
    past, lesson = _studied(model, catalog, time_us, tuple(map(tuple, gaps)))
    large, targets = past[lesson.shocks], lesson.targets
    same = (np.abs(large.time_us - shock_us) < DAY_US) & (large.magnitude == shock.magnitude[0])
    weights = lesson.outline[same & (large.latitude == latitude)].sum(axis=0)
    places_km = np.array(offsets_km(latitude, longitude, targets.latitude, targets.longitude))
    return rupture_line(latitude, longitude, length_km, places_km, weights)
