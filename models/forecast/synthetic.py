"""A forecast model in the form that simulates one long catalogue, for tests and trials."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.model import EtasModel


@dataclass(frozen=True, eq=False, kw_only=True)
class _CellBackground(Background):
    """For simulation only: uniform within each cell, whose rates are `weight`."""

    grid: Grid

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        grid = self.grid
        row, column = np.divmod(rng.choice(grid.size, count, p=self.weight / self.weight.sum()), grid.columns)
        up, along = np.array([row, column]) + rng.random((2, count))
        return grid.south + up * grid.step_latitude, grid.west + along * grid.step_longitude


def as_etas(model: ForecastModel) -> EtasModel:
    """The model with fixed productivities, as `seismicity.etas.simulation` takes it."""
    background = _CellBackground(model.grid.box, weight=model.background, grid=model.grid)
    return EtasModel(model.etas, model.magnitudes, background)
