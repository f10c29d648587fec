"""A forecast: maps of rate, probability, gain and shaking, for any magnitude."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.forecast.intensity import shaking_rate
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid

HORIZONS_DAYS = (1.0, 7.0, 30.0)
MAGNITUDES = (4.0, 5.0, 6.0)


def chance_of_any(rate: Floats) -> Floats:
    """1 - exp(-rate). Earthquakes come in clusters, so this overstates the chance of at least one."""
    return -np.expm1(-rate)


@dataclass(frozen=True, eq=False)
class Forecast:
    """`rates` has a row for each horizon: the events at the model's mc or more expected in each cell."""

    time_us: int
    model: ForecastModel
    horizons_days: tuple[float, ...]
    rates: Floats
    catalog_rates: Floats  # the same without any station
    prompted: bool = False  # issued for a significant event, not by the schedule

    @property
    def grid(self) -> Grid:
        return self.model.grid

    def row_of(self, horizon_days: float) -> int:
        if horizon_days not in self.horizons_days:
            known = ", ".join(f"{days:g}d" for days in self.horizons_days)
            raise InputError(f"no forecast has the horizon {horizon_days:g}d; choose from {known}")
        return self.horizons_days.index(horizon_days)

    def rate(self, horizon_days: float, magnitude: float) -> Floats:
        return self.rates[self.row_of(horizon_days)] * self.model.magnitudes.share_above(magnitude)

    def catalog_rate(self, horizon_days: float, magnitude: float) -> Floats:
        return self.catalog_rates[self.row_of(horizon_days)] * self.model.magnitudes.share_above(magnitude)

    def usual_rate(self, horizon_days: float, magnitude: float) -> Floats:
        return self.model.usual * horizon_days * self.model.magnitudes.share_above(magnitude)

    def probability(self, horizon_days: float, magnitude: float) -> Floats:
        return chance_of_any(self.rate(horizon_days, magnitude))

    def gain(self, horizon_days: float) -> Floats:
        """The rate over the usual rate. It is the same at every magnitude."""
        return self.rates[self.row_of(horizon_days)] / (self.model.usual * horizon_days)

    def shaking(self, horizon_days: float) -> Floats:
        """The probability of MMI VI or more at each cell's centre."""
        return self._shaking(self.rates[self.row_of(horizon_days)])

    def usual_shaking(self, horizon_days: float) -> Floats:
        return self._shaking(self.model.usual * horizon_days)

    def _shaking(self, rates: Floats) -> Floats:
        model = self.model
        return chance_of_any(
            shaking_rate(rates, model.grid, model.magnitudes, model.depths_km, model.mw_offset)
        )
