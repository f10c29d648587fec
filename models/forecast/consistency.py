"""Number and spatial tests against simulated futures, which cluster as real earthquakes do."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import Forecast
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.simulation import simulate_futures
from telluria.models.times import DAY_US

RUNS = 199


@dataclass(frozen=True, eq=False, kw_only=True)
class _CellBackground(Background):
    """For simulation only: uniform within each cell, whose rates are `weight`."""

    grid: Grid

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        grid = self.grid
        row, column = np.divmod(rng.choice(grid.size, count, p=self.weight / self.weight.sum()), grid.columns)
        up, along = rng.random((2, count))
        return grid.south + (row + up) * grid.step_latitude, grid.west + (
            column + along
        ) * grid.step_longitude


def as_etas(model: ForecastModel) -> EtasModel:
    """The model in the form that simulation takes."""
    assert model.parameters
    background = _CellBackground(model.grid.box, weight=model.background, grid=model.grid)
    return EtasModel(model.parameters, model.magnitudes, background)


def quantiles(
    forecast: Forecast, catalog: Catalog, horizon_days: float, magnitude: float, rng: np.random.Generator
) -> tuple[float, float]:
    """Where the observed count, and the observed events' mean log rate, fall among RUNS simulated futures.

    Ties are broken at random, so both are uniform from 0 to 1 if ETAS is right. The second is NaN without
    events, and both are for the smoothed map.
    """
    model, grid = forecast.model, forecast.grid
    if model.parameters is None:
        return np.nan, np.nan
    start_us, end_us = forecast.time_us, forecast.time_us + round(horizon_days * DAY_US)
    futures = simulate_futures(as_etas(model), start_us, end_us, rng, catalog, RUNS)
    large = futures.magnitude >= magnitude - 1e-6
    observed = catalog.between(start_us, end_us).at_least(magnitude)
    runs = np.concatenate([futures.run[large], np.full(len(observed), RUNS)])
    cells = np.concatenate(
        [
            grid.cell_of(futures.latitude[large], futures.longitude[large]),
            grid.cell_of(observed.latitude, observed.longitude),
        ]
    )
    runs, cells = runs[cells >= 0], cells[cells >= 0]
    counts = np.bincount(runs, minlength=RUNS + 1)
    sums = np.bincount(runs, np.log(forecast.catalog_rate(horizon_days, magnitude)[cells]), RUNS + 1)
    spatial = _rank_of_last(sums[counts > 0] / counts[counts > 0], rng) if counts[-1] else np.nan
    return _rank_of_last(counts.astype(np.float64), rng), spatial


def _rank_of_last(values: Floats, rng: np.random.Generator) -> float:
    return float(((values < values[-1]).sum() + rng.random() * (values == values[-1]).sum()) / len(values))
