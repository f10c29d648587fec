"""A forecast from a model and the catalogue as it stands."""

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.cascade import LOG_AGES, cascade
from telluria.models.forecast.coverage import Gaps, above_completeness
from telluria.models.forecast.gridding import spread
from telluria.models.forecast.maps import HORIZONS_DAYS, Forecast
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import triggered_rate
from telluria.models.seismicity.etas.kernels import classes_of
from telluria.models.seismicity.etas.plane import with_margin
from telluria.models.times import DAY_US


def issue(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    horizons_days: tuple[float, ...] = HORIZONS_DAYS,
    gaps: Gaps = (),
) -> Forecast:
    """The catalogue's forecast from `time_us` on. Events at or after that time are not looked at."""
    law, grid = model.magnitudes, model.grid
    if model.parameters is None:
        rates = np.outer(horizons_days, model.usual)
        return Forecast(time_us, model, horizons_days, rates, rates)
    past = above_completeness(catalog.between(None, time_us), gaps)
    known = past.magnitude >= law.mc - 1e-6
    latitude, longitude = past.latitude[known], past.longitude[known]
    classes = classes_of(np.minimum(past.magnitude[known], law.maximum), law.mc)
    log_ages = np.log((time_us - past.time_us[known]) / DAY_US)
    missing = tuple(((time_us - since_us) / DAY_US, least) for since_us, least in gaps if since_us < time_us)
    rates = np.empty((len(horizons_days), grid.size))
    for row, horizon_days in enumerate(horizons_days):
        expected = cascade(model.parameters, law, horizon_days, missing)
        amounts = np.array([np.interp(log_ages, LOG_AGES, table) for table in expected.by_age])
        rates[row] = spread(grid, latitude, longitude, classes, amounts, expected.ladders)
        rates[row] += model.background * (expected.fresh_days + expected.missed_days)
    return Forecast(time_us, model, horizons_days, rates, rates)


def background_probability(
    model: ForecastModel, catalog: Catalog, start_us: int, end_us: int
) -> tuple[Catalog, Floats]:
    """The grid's events in a period, and the background's share of the model's rate at each."""
    grid, mc = model.grid, model.magnitudes.mc
    sources = catalog.between(None, end_us).at_least(mc).within(with_margin(grid.box))
    events = sources.between(start_us, None)
    events = events[grid.cell_of(events.latitude, events.longitude) >= 0]
    if model.parameters is None or not len(events):
        return events, np.ones(len(events))
    usual = (model.background / grid.areas_km2())[grid.cell_of(events.latitude, events.longitude)]
    return events, usual / (usual + triggered_rate(model.parameters, mc, sources, events))
