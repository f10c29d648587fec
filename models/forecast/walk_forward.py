"""The forecasts that a monitor would have issued over a past period, had its catalogue come at once."""

from collections.abc import Iterator
from dataclasses import replace

from telluria.models.forecast.issuing import issue
from telluria.models.forecast.maps import HORIZONS_DAYS, Forecast
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.training import TRAINING_US, train
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, MINUTE_US, YEAR_US


def walk_forward(
    catalog: Catalog,
    grid: Grid,
    mc: float,
    start_us: int,
    end_us: int,
    horizons_days: tuple[float, ...] = HORIZONS_DAYS,
    significant: float | None = None,
    refit_us: int = YEAR_US,
    training_us: int = TRAINING_US,
) -> Iterator[Forecast]:
    """A forecast each day, and one a minute after each event of `significant` magnitude or more."""
    daily = range(start_us, end_us, DAY_US)
    times = set(daily)
    if significant is not None:
        large = catalog.at_least(significant).within(grid.box).between(start_us, end_us - MINUTE_US)
        times.update((large.time_us + MINUTE_US).tolist())
    model: ForecastModel | None = None
    for time_us in sorted(times):
        if model is None or (time_us in daily and time_us - model.end_us > refit_us - DAY_US):
            model = train(catalog, grid, mc, time_us, training_us, previous=model)
        yield replace(issue(model, catalog, time_us, horizons_days), prompted=time_us not in daily)
