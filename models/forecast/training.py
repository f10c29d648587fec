"""Fits a forecast model to the catalogue up to a cut-off."""

from dataclasses import replace

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.forecast.coverage import LEAST_SPAN_US
from telluria.models.forecast.gridding import cell_shares
from telluria.models.forecast.intensity import USUAL_DEPTH_KM
from telluria.models.forecast.issuing import background_probability
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import usable_mc
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.fitting import Options, TooFewEvents, fit_etas
from telluria.models.seismicity.gutenberg_richter import fit_gutenberg_richter
from telluria.models.times import DAY_US, YEAR_US, format_time

TRAINING_US = 10 * YEAR_US
LEVEL_US = 2 * YEAR_US
_PRIOR_EVENTS = 50
# Left free, alpha comes out low: a round kernel misfits a long rupture, so its aftershocks get credited to
# each other. Forecasts just after a large shock, which matter most, would then be several times too low.
FIT_OPTIONS = Options(least_alpha=0.9)


def smoothed_map(events: Catalog, grid: Grid, span_days: float) -> Floats:
    """Past events, aftershocks and all, as a rate a day in each cell."""
    return len(events) / span_days * cell_shares(Background.around(events, grid.box), grid)


def train(
    catalog: Catalog,
    grid: Grid,
    mc: float,
    end_us: int,
    training_us: int = TRAINING_US,
    mw_offset: float = 0.0,
    previous: ForecastModel | None = None,
) -> ForecastModel:
    """The catalogue must run unbroken from its first event to `end_us`. A refit starts from `previous`.

    `mc` is raised if the magnitudes belie it: a b-value from an incomplete range would spoil every rate.
    """
    catalog = catalog.between(None, end_us)
    mc = usable_mc(catalog.between(end_us - training_us, None).within(grid.box).magnitude, mc)
    catalog = catalog.at_least(mc)
    inside = catalog.within(grid.box)
    first_us = int(inside.time_us[0]) if len(inside) else end_us
    start_us = max(first_us, end_us - training_us)
    events = inside.between(start_us, None)
    law = fit_gutenberg_richter(events.magnitude, mc)
    if end_us - start_us < LEAST_SPAN_US:
        raise InputError(f"a forecast needs 30 days of catalogue, and this starts at {format_time(start_us)}")
    usual = smoothed_map(events, grid, (end_us - start_us) / DAY_US)
    depths = np.maximum(np.nan_to_num(events.depth_km, nan=USUAL_DEPTH_KM), 0)
    depths_km = tuple(np.quantile(depths, (np.arange(10) + 0.5) / 10).tolist())
    model = ForecastModel(grid, start_us, end_us, law, usual, None, usual, depths_km, mw_offset)
    fit_from_us = max(start_us, first_us + min(YEAR_US, (end_us - first_us) // 10))
    warm = previous.parameters if previous else None
    try:
        fit = fit_etas(catalog, grid.box, mc, fit_from_us, end_us, FIT_OPTIONS, warm)
    except TooFewEvents:
        return model
    etas = fit.model
    background = etas.parameters.mu * cell_shares(etas.background, grid)
    model = replace(model, magnitudes=etas.magnitudes, parameters=etas.parameters, background=background)
    return _at_recent_level(model, catalog, max(fit_from_us, end_us - LEVEL_US))


def _at_recent_level(model: ForecastModel, catalog: Catalog, start_us: int) -> ForecastModel:
    """Scale the background to the likeliest level since `start_us`, shrunk towards the long-term one.

    Rates drift over the years, as do a network's magnitudes.
    """
    assert model.parameters
    chance = background_probability(model, catalog, start_us, model.end_us)[1]
    expected, level = model.parameters.mu * (model.end_us - start_us) / DAY_US, 1.0
    for _ in range(30):
        count = float((level * chance / (1 + (level - 1) * chance)).sum())
        level = (count + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS)
    parameters = replace(model.parameters, mu=model.parameters.mu * level)
    return replace(model, parameters=parameters, background=model.background * level)
