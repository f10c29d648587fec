"""Fits a forecast model to the catalogue up to a cut-off."""

from dataclasses import replace

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.gridding import cell_shares
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.forecast.issuing import background_probability
from telluria.models.forecast.model import REVISION, ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import usable_mc
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.fitting import FitOptions, FitResult, fit_etas
from telluria.models.seismicity.etas.pairs import points
from telluria.models.seismicity.resolution import with_times_of_day
from telluria.models.times import DAY_US, YEAR_US

TRAINING_US = 10 * YEAR_US
LEVEL_US = 2 * YEAR_US
SHARPENING = 0.08  # the smoothing kernels' tails put too much in quiet cells; this power takes it back
_PRIOR_EVENTS = 50
_LEVEL_TOLERANCE = 0.1
_FOCUS_EVENTS = 1.0
_DEPTH_LAYERS, _DEPTH_NEIGHBOURS = 5, 15


def train(
    catalog: Catalog,
    grid: Grid,
    mc: float,
    end_us: int,
    training_us: int = TRAINING_US,
    mw_offset: float = 0.0,
    previous: ForecastModel | None = None,
    first_us: int | None = None,
) -> ForecastModel:
    """The catalogue must run unbroken from `first_us`, or else from its first event, to `end_us`.

    Any number of events will do, even none: the fewer there are, the nearer the model is to the generic one.
    `mc` is raised if the catalogue is plainly not complete down to it. A refit starts from `previous`.
    """
    catalog = catalog.between(None, end_us)
    mc = usable_mc(catalog.between(end_us - training_us, None).within(grid.box).magnitude, mc)
    catalog = with_times_of_day(catalog.at_least(mc), end_us)
    inside = catalog.within(grid.box)
    if first_us is None:
        first_us = int(inside.time_us[0]) if len(inside) else end_us
    start_us = max(first_us, end_us - training_us)
    events = inside.between(start_us, None)
    fit_from_us = max(start_us, first_us + min(YEAR_US, (end_us - first_us) // 10))
    warm = previous.parameters if previous and previous.revision == REVISION and previous.etas.B else None
    fit = fit_etas(catalog, grid.box, mc, fit_from_us, end_us, FitOptions(forecasting=True), warm)
    etas, shares = fit.model, cell_shares(fit.model.background, grid)
    sharper = shares * (shares / grid.areas_km2()) ** SHARPENING
    background = etas.parameters.mu * sharper / sharper.sum()
    usual = _usual_rates(events, grid, end_us - start_us, background)
    depths_km = np.maximum(np.nan_to_num(events.depth_km, nan=USUAL_DEPTH_KM), 0)
    overall_km = (
        np.quantile(depths_km, (np.arange(10) + 0.5) / 10).tolist() if len(events) else [USUAL_DEPTH_KM]
    )
    fitted = etas.magnitudes, usual, etas.parameters, background
    by_cell_km = _cell_depths(events, depths_km, grid)
    model = ForecastModel(grid, start_us, end_us, *fitted, tuple(overall_km), mw_offset, by_cell_km)
    model = replace(model, focus=_focus(fit, shares, grid))
    return _at_recent_level(model, catalog, max(fit_from_us, end_us - LEVEL_US))


def _usual_rates(events: Catalog, grid: Grid, span_us: int, background: Floats) -> Floats:
    """The smoothed map: past events, aftershocks and all, as a rate a day in each cell.

    Less than a year may be mostly one sequence, so the rest of that year counts at twice the background.
    """
    seen = len(events) * cell_shares(Background.around(events, grid.box), grid)
    weight = min(span_us / YEAR_US, 1) if len(events) else 0
    return weight * seen / max(span_us / DAY_US, 30) + (1 - weight) * 2 * background


def _focus(fit: FitResult, shares: Floats, grid: Grid) -> Floats | None:
    """Where in each cell the background lies. An induced source may be a hundredth of its cell.

    Its area is the one at which the cell's density matches the fitted density at the cell's events.
    """
    events = fit.model.background
    if not len(events.weight):
        return None
    cells = grid.cell_of(events.latitude, events.longitude)
    weight, cells = events.weight * (cells >= 0), np.maximum(cells, 0)
    count = np.bincount(cells, weight, grid.size)
    denser = np.log(fit.density / (shares / grid.areas_km2())[cells])
    side = np.exp(
        -np.maximum(np.bincount(cells, weight * denser, grid.size), 0) / (count + _FOCUS_EVENTS) / 2
    )
    rows = []
    places = events.latitude, grid.box.unwrap(events.longitude)
    for centres, degrees, step in zip(
        grid.centres(), places, (grid.step_latitude, grid.step_longitude), strict=True
    ):
        shift = np.bincount(cells, weight * (degrees - centres[cells]), grid.size) / np.maximum(count, 1e-9)
        rows.append(centres + np.clip(shift, -step * (1 - side) / 2, step * (1 - side) / 2))
    return np.array([*rows, side])


def _cell_depths(events: Catalog, depths_km: Floats, grid: Grid) -> Floats | None:
    """Equally likely depths for each cell, from its nearest events. None if there are too few to differ."""
    from scipy.spatial import KDTree

    if len(events) <= _DEPTH_NEIGHBOURS or not np.ptp(depths_km):
        return None
    tree = KDTree(points(events.latitude, events.longitude, events.days)[:, :3])
    nearest = tree.query(points(*grid.centres(), np.zeros(grid.size))[:, :3], _DEPTH_NEIGHBOURS, eps=0.3)[1]
    step = _DEPTH_NEIGHBOURS // _DEPTH_LAYERS
    return np.sort(depths_km[nearest], axis=1)[:, step // 2 :: step].T.copy()


def _at_recent_level(model: ForecastModel, catalog: Catalog, start_us: int) -> ForecastModel:
    """Scale the background to the likeliest level since `start_us`, shrunk towards the long-term one.

    Rates drift over the years, as do a network's magnitudes.
    """
    chance = background_probability(model, catalog, start_us, model.end_us, _LEVEL_TOLERANCE)[1]
    expected, level = model.etas.mu * (model.end_us - start_us) / DAY_US, 1.0
    for _ in range(30):
        count = float((level * chance / (1 + (level - 1) * chance)).sum())
        level = (count + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
    parameters = replace(model.etas, mu=model.etas.mu * level)
    return replace(model, parameters=parameters, background=model.background * level)
