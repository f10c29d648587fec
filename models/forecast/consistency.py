"""Number and spatial tests against simulated futures, which cluster as real earthquakes do."""

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import REVISION
from telluria.models.forecast.simulating import simulate
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US

RUNS = 199


def quantiles(
    forecast: ForecastMaps, catalog: Catalog, horizon_days: float, magnitude: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Where the observed count, and the observed events' mean log rate, fall among RUNS simulated futures.

    Ties are broken at random, so both are uniform from 0 to 1 if the model is right. The second is NaN
    without events. Both are NaN for a model of an earlier revision, which cannot be simulated.
    """
    grid, start_us = forecast.grid, forecast.time_us
    if forecast.model.revision != REVISION:
        return np.nan, np.nan
    futures = simulate(
        forecast.model, catalog, start_us, horizon_days, magnitude, int(rng.integers(2**31)), RUNS
    )
    observed = catalog.between(start_us, start_us + round(horizon_days * DAY_US)).at_least(magnitude)
    runs = np.concatenate([futures.run, np.full(len(observed), futures.runs)])
    weights = np.concatenate([futures.weight, np.ones(len(observed))])
    cells = np.concatenate(
        [grid.cell_of(events.latitude, events.longitude) for events in (futures, observed)]
    )
    runs, weights, cells = runs[cells >= 0], weights[cells >= 0], cells[cells >= 0]
    counts = np.bincount(runs, weights, futures.runs + 1)
    log_rates = np.log(forecast.catalog_rate(horizon_days, magnitude)[cells])
    sums = np.bincount(runs, weights * log_rates, futures.runs + 1)
    spatial = _rank_of_last(sums[counts > 0] / counts[counts > 0], rng) if counts[-1] else np.nan
    return _rank_of_last(np.rint(counts), rng), spatial


def _rank_of_last(values: Floats, rng: np.random.Generator) -> float:
    return float(((values < values[-1]).sum() + rng.random() * (values == values[-1]).sum()) / len(values))
