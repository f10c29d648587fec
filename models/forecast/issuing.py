"""A forecast from a model and the catalogue as it stands."""

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.cascade import cascade, later_steps, missing_at
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.gridding import spread
from telluria.models.forecast.maps import HORIZONS_DAYS, Forecast, background_rates
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.shaking import depth_of_strength, strength_at_depth
from telluria.models.forecast.sources import kernel_table
from telluria.models.forecast.triggering import sources_at
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import TOLERANCE, triggered_rate
from telluria.models.seismicity.etas.plane import with_margin


def issue(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    horizons_days: tuple[float, ...] = HORIZONS_DAYS,
    gaps: Gaps = (),
) -> Forecast:
    """The catalogue's forecast from `time_us` on. Events at or after that time are not looked at."""
    parameters, law, missing = model.etas, model.magnitudes, missing_at(gaps, time_us)
    sources, kernels = sources_at(model, catalog, time_us, gaps), kernel_table(parameters)
    onward = parameters.depth_factor(sources.depth_km)
    places = model.grid, sources.latitude, sources.longitude, sources.kernel
    rates = np.empty((len(horizons_days), model.grid.size))
    for row, horizon_days in enumerate(horizons_days):
        expected = cascade(parameters, law, horizon_days, missing)
        amounts = expected.by_ages(sources.age_days) * sources.productivity
        amounts[1] *= onward
        ladders = np.stack([kernels, kernels @ later_steps(parameters, law, horizon_days)])
        triggered = spread(*places, amounts, ladders)
        rates[row] = (
            triggered + background_rates(model, horizon_days) + model.background * expected.missed_days
        )
        if row == len(horizons_days) // 2:  # depths and variance differ little between horizons
            strength = spread(*places, amounts * strength_at_depth(sources.depth_km), ladders)
            usual = 1e-3 * rates[row]  # where next to nothing is triggered, the cell's own depths hold
            strength += usual * strength_at_depth(model.depth_layers()).mean(axis=0)
            depth_km = depth_of_strength(strength / (triggered + usual))
            by_sequence = (
                np.bincount(sources.sequence, amounts.sum(axis=0), len(sources.sequence_variance)) + 1e-9
            )
            variance = float(np.average(sources.variance_at(horizon_days / 4), weights=by_sequence))
    return Forecast(time_us, model, horizons_days, rates, rates, depth_km=depth_km, variance=variance)


def background_probability(
    model: ForecastModel, catalog: Catalog, start_us: int, end_us: int, tolerance: float = TOLERANCE
) -> tuple[Catalog, Floats]:
    """The grid's events in a period, and the background's share of the model's rate at each."""
    grid, mc = model.grid, model.magnitudes.mc
    sources = catalog.between(None, end_us).at_least(mc).within(with_margin(grid.box))
    events = sources.between(start_us, None)
    events = events[grid.cell_of(events.latitude, events.longitude) >= 0]
    if model.parameters is None or not len(events):
        return events, np.ones(len(events))
    usual = model.background_density[grid.cell_of(events.latitude, events.longitude)]
    return events, usual / (usual + triggered_rate(model.parameters, mc, sources, events, tolerance))
