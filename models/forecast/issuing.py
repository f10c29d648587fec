"""A forecast from a model and the catalogue as it stands."""

from functools import lru_cache

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.cascade import cascade, descendants, later_steps, missing_at
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.gridding import spread
from telluria.models.forecast.maps import HORIZONS_DAYS, ForecastMaps, background_rates
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.shaking import depth_of_strength, strength_at_depth
from telluria.models.forecast.sources import kernel_table
from telluria.models.forecast.triggering import sources_at
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.declustering import TOLERANCE, triggered_rate
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter


def issue(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    horizons_days: tuple[float, ...] = HORIZONS_DAYS,
    gaps: Gaps = (),
) -> ForecastMaps:
    """The catalogue's forecast from `time_us` on. Events at or after that time are not looked at."""
    parameters, law, missing = model.etas, model.magnitudes, missing_at(gaps, time_us)
    sources, middle = sources_at(model, catalog, time_us, gaps), len(horizons_days) // 2
    cascades = [cascade(parameters, law, days, missing) for days in horizons_days]
    # The direct offspring and the later descendants for each horizon. A last row weighs those of the middle
    # horizon by how strongly they shake, which gives the depths. Depths differ little between horizons.
    amounts = descendants([*cascades, cascades[middle]], sources.age_days)
    amounts *= [sources.productivity, sources.productivity * sources.by_depth]
    by_sequence = np.bincount(sources.sequence, amounts[-1].sum(axis=0), len(sources.sequence_variance))
    variance = float(np.average(sources.variance_at(horizons_days[middle] / 4), weights=by_sequence + 1e-9))
    amounts[-1] *= strength_at_depth(sources.depth_km)
    ladders = _ladders(parameters, law, (*horizons_days, horizons_days[middle]))
    *triggered, strength = spread(
        model.grid, sources.latitude, sources.longitude, sources.kernel, amounts, ladders
    )
    rates = np.array(triggered) + [
        background_rates(model, days) + model.background * expected.missed_days
        for days, expected in zip(horizons_days, cascades, strict=True)
    ]
    usual = 1e-3 * rates[middle]  # where next to nothing is triggered, the cell's own depths hold
    strength += usual * strength_at_depth(model.depth_layers()).mean(axis=0)
    depth_km = depth_of_strength(strength / (triggered[middle] + usual))
    return ForecastMaps(time_us, model, horizons_days, rates, rates, depth_km=depth_km, variance=variance)


@lru_cache(maxsize=4)
def _ladders(parameters: Parameters, law: GutenbergRichter, horizons_days: tuple[float, ...]) -> Floats:
    """For each horizon, the kernels of the direct offspring and those of the later descendants."""
    kernels = kernel_table(parameters)
    return np.array([[kernels, kernels @ later_steps(parameters, law, days)] for days in horizons_days])


def background_probability(
    model: ForecastModel, catalog: Catalog, start_us: int, end_us: int, tolerance: float = TOLERANCE
) -> tuple[Catalog, Floats]:
    """The grid's events in a period, and the background's share of the model's rate at each."""
    grid, mc = model.grid, model.magnitudes.mc
    sources = catalog.between(None, end_us).at_least(mc).within(grid.box.widened())
    events = sources.between(start_us, None)
    events = events[grid.cell_of(events.latitude, events.longitude) >= 0]
    if model.parameters is None or not len(events):
        return events, np.ones(len(events))
    usual = model.background_density[grid.cell_of(events.latitude, events.longitude)]
    return events, usual / (usual + triggered_rate(model.parameters, mc, sources, events, tolerance))
