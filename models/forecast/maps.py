"""A forecast: maps of rate, probability, gain and shaking, for any magnitude."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.errors import InputError
from telluria.models.forecast.cascade import cascade
from telluria.models.forecast.clustering import USUAL_VARIANCE, chance_of_shaking, chance_of_some
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.shaking import in_layers, shaking_rate, shaking_rate_at
from telluria.models.geography import Grid

HORIZONS_DAYS = (1.0, 7.0, 30.0)
MAGNITUDES = (4.0, 5.0, 6.0)


def background_rates(model: ForecastModel, horizon_days: float) -> Floats:
    """By cell, the events at mc or more that the horizon's own background brings, with their aftershocks."""
    if model.parameters is None:
        return model.background * horizon_days
    later_days = cascade(model.parameters, model.magnitudes, horizon_days).fresh_days - horizon_days
    return model.background * (horizon_days + later_days * model.depth_factors)


def cell_probability(
    model: ForecastModel,
    horizon_days: float,
    magnitude: float,
    rates: Floats,
    cell: int | slice = slice(None),
) -> Floats:
    """The chance of at least one event of `magnitude` or more, from `rates` at the model's mc or more.

    `rates` has a value for each cell or, if `cell` is given, any number of values for that one cell.
    """
    share, steady = model.magnitudes.share_above(magnitude), background_rates(model, horizon_days)[cell]
    area_km2 = model.grid.areas_km2()[cell]
    return chance_of_some(model, horizon_days, magnitude, share * rates, share * steady, area_km2)


@dataclass(frozen=True, eq=False)
class ForecastMaps:
    """`rates` has a row for each horizon: the events at the model's mc or more expected in each cell."""

    time_us: int
    model: ForecastModel
    horizons_days: tuple[float, ...]
    rates: Floats
    catalog_rates: Floats  # the same without any station
    prompted: bool = False  # issued for a significant event, not by the schedule
    depth_km: Floats | None = None  # of the earthquakes expected in each cell; without it, the model's
    variance: float = USUAL_VARIANCE  # of the triggered rate in a large area, over its squared mean

    @property
    def grid(self) -> Grid:
        """The cells of every map."""
        return self.model.grid

    def row_of(self, horizon_days: float) -> int:
        """The row of `rates` that holds a horizon."""
        if horizon_days not in self.horizons_days:
            known = ", ".join(f"{days:g}d" for days in self.horizons_days)
            raise InputError(f"no forecast has the horizon {horizon_days:g}d; choose from {known}")
        return self.horizons_days.index(horizon_days)

    def rate(self, horizon_days: float, magnitude: float) -> Floats:
        """The number of events of `magnitude` or more expected in each cell."""
        return self.rates[self.row_of(horizon_days)] * self.model.magnitudes.share_above(magnitude)

    def catalog_rate(self, horizon_days: float, magnitude: float) -> Floats:
        """`rate` without any station."""
        return self.catalog_rates[self.row_of(horizon_days)] * self.model.magnitudes.share_above(magnitude)

    def usual_rate(self, horizon_days: float, magnitude: float) -> Floats:
        """The same from the smoothed map of past events."""
        return self.model.usual * horizon_days * self.model.magnitudes.share_above(magnitude)

    def probability(self, horizon_days: float, magnitude: float) -> Floats:
        """Each cell's chance of at least one event of `magnitude` or more."""
        rates = self.rates[self.row_of(horizon_days)]
        return cell_probability(self.model, horizon_days, magnitude, rates)

    def catalog_probability(self, horizon_days: float, magnitude: float) -> Floats:
        """`probability` without any station."""
        rates = self.catalog_rates[self.row_of(horizon_days)]
        return cell_probability(self.model, horizon_days, magnitude, rates)

    def usual_probability(self, horizon_days: float, magnitude: float) -> Floats:
        """`probability` at the usual rate."""
        return self._usual.probability(horizon_days, magnitude)

    def area_probability(self, horizon_days: float, magnitude: float, cells: Array | slice) -> float:
        """The chance of at least one event anywhere in `cells`: a mask, cell numbers or a slice.

        For clustering, an area counts as only as large as the part of it that holds the rate.
        """
        rates, model = self.rates[self.row_of(horizon_days)][cells], self.model
        if not rates.sum():
            return 0.0
        area_km2 = rates.sum() ** 2 / (rates**2 / self.grid.areas_km2()[cells]).sum()
        share = model.magnitudes.share_above(magnitude)
        rate, steady = share * rates.sum(), share * background_rates(model, horizon_days)[cells].sum()
        return float(chance_of_some(model, horizon_days, magnitude, rate, steady, area_km2, self.variance))

    def usual_area_probability(self, horizon_days: float, magnitude: float, cells: Array | slice) -> float:
        """`area_probability` at the usual rate."""
        return self._usual.area_probability(horizon_days, magnitude, cells)

    def with_gains(self, gains: Floats) -> "ForecastMaps":
        """The forecast with its background multiplied by `gains`, which has a row for each horizon."""
        steady = np.array([background_rates(self.model, days) for days in self.horizons_days])
        return replace(self, rates=self.catalog_rates + (gains - 1) * steady)

    def gain(self, horizon_days: float) -> Floats:
        """The rate over the usual rate. It is the same at every magnitude."""
        return self.rates[self.row_of(horizon_days)] / (self.model.usual * horizon_days)

    def shaking(self, horizon_days: float) -> Floats:
        """The chance of MMI VI or more at each cell's centre."""
        return self._shaking(horizon_days, shaking_rate)

    def usual_shaking(self, horizon_days: float) -> Floats:
        """`shaking` at the usual rate."""
        return self._usual.shaking(horizon_days)

    def shaking_at(self, latitude: float, longitude: float, horizon_days: float) -> float:
        """The chance of MMI VI or more at one site."""
        return float(self._shaking(horizon_days, partial(shaking_rate_at, (latitude, longitude))))

    def usual_shaking_at(self, latitude: float, longitude: float, horizon_days: float) -> float:
        """`shaking_at` at the usual rate."""
        return self._usual.shaking_at(latitude, longitude, horizon_days)

    @cached_property
    def _usual(self) -> "ForecastMaps":
        rates = np.outer(self.horizons_days, self.model.usual)
        return ForecastMaps(self.time_us, self.model, self.horizons_days, rates, rates)

    def _shaking(self, horizon_days: float, reached: Callable[..., Floats | float]) -> Floats:
        """The background's events lie at each cell's usual depths, and the others at `depth_km`."""
        model, rates = self.model, self.rates[self.row_of(horizon_days)]
        steady = np.minimum(background_rates(model, horizon_days), rates)
        layers = model.layers if self.depth_km is None else in_layers(self.depth_km)
        setting = model.grid, model.magnitudes, model.mw_offset
        certain, triggered = (
            reached(steady, model.layers, *setting),
            reached(rates - steady, layers, *setting),
        )
        return chance_of_shaking(model, horizon_days, certain + triggered, certain, self.variance)
