"""Forecasts from catalogues: `fit` a model, ask it for a forecast, and read maps and counts from that."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.forecast import maps
from telluria.models.forecast.coverage import Coverage
from telluria.models.forecast.futures import Futures
from telluria.models.forecast.intensity import alves_background
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.training import TRAINING_US, train
from telluria.models.forecast.zones import Capsule
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import (
    DAY_US,
    describe_duration,
    format_day,
    format_time,
    parse_duration,
    parse_time,
)
from telluria.monitor.config.forecast import mw_offset
from telluria.monitor.config.regions import Region
from telluria.monitor.library.arguments import (
    BoxLike,
    DurationLike,
    TimeLike,
    as_point,
    as_region,
    public,
)
from telluria.monitor.library.catalog_sources import known_from_files
from telluria.monitor.library.catalogs import CatalogLike
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Result
from telluria.monitor.reports.etas import GROWING, parameter_lines
from telluria.monitor.reports.forecast_formats import (
    check_magnitude,
    futures_columns,
    horizon_in_days,
    map_columns,
    write_csep_catalogs,
)

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from telluria.monitor.library.tables import Table

MAGNITUDE = 5.0
MOST_RUNS = 1_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Forecast(Result):
    """A forecast for one horizon. `maps` holds its arrays."""

    maps: maps.ForecastMaps
    catalog: Catalog  # the events that it rests on
    coverage: Coverage
    scale: str

    @property
    def horizon_days(self) -> float:
        """How far ahead it looks."""
        return self.maps.horizons_days[0]

    @property
    def basis(self) -> str:
        """One sentence on what it rests on."""
        return str(self.coverage.basis(self.maps.model, self.scale))

    @public
    def map(self, magnitude: float = MAGNITUDE, alves: bool = False) -> "Table":
        """A row for each cell: latitude, longitude, rate, probability, gain, usual_rate, shaking_probability.

        `rate` is the expected number of `magnitude` or more, and `probability` the chance of at least one.
        `alves` adds Alves's daily background probability of MMI VI or more.
        """
        from telluria.monitor.library.tables import Table

        return Table.of(self.columns(magnitude, alves), lambda: self._draw(magnitude))

    def columns(self, magnitude: float = MAGNITUDE, alves: bool = False) -> dict[str, Floats]:
        """The columns of `map`, as arrays by name."""
        columns = map_columns(self.maps, self.horizon_days, magnitude)
        if alves:
            span_days = (self.maps.time_us - self.catalog.time_us[0]) / DAY_US
            columns["alves_daily"] = alves_background(self.catalog, self.maps.grid, span_days)
        return columns

    @public
    def counts(
        self,
        magnitude: float = MAGNITUDE,
        centre: tuple[float, float] | None = None,
        radius_km: float | None = None,
        runs: int = 10_000,
        seed: int = 0,
    ) -> Ints:
        """The number of earthquakes of `magnitude` or more in each simulated future.

        They are counted in the whole region, or in its part within `radius_km` of `centre`, a latitude and a
        longitude. A very busy sequence gets fewer futures than `runs`.
        """
        futures = self._simulate(magnitude, runs, seed, _circle(centre, radius_km))
        inside = self.maps.grid.box.contains(futures.latitude, futures.longitude)
        return futures.only(inside).counts(magnitude)

    @public
    def futures(self, magnitude: float = MAGNITUDE, runs: int = 1000, seed: int = 0) -> "pd.DataFrame":
        """Simulated catalogues, as the columns run, time, latitude, longitude, depth_km and magnitude."""
        import pandas as pd

        from telluria.monitor.library.tables import utc_times

        columns = futures_columns(self._whole_futures(magnitude, runs, seed))
        return pd.DataFrame(columns | {"time": utc_times(columns["time"])})

    @public
    def to_csep(
        self,
        file: str | PathLike[str] | BinaryIO,
        magnitude: float = MAGNITUDE,
        runs: int = 1000,
        seed: int = 0,
    ) -> None:
        """Write simulated catalogues in CSEP's catalogue format, for `csep.load_catalog_forecast`."""
        futures = self._whole_futures(magnitude, runs, seed)
        if not isinstance(file, str | PathLike):
            return write_csep_catalogs(futures, file)
        with Path(file).open("wb") as out:
            write_csep_catalogs(futures, out)

    def _simulate(self, magnitude: float, runs: int, seed: int, zone: Capsule | None = None) -> Futures:
        from telluria.models.forecast.simulating import simulate

        check_magnitude(magnitude, self.maps.model.magnitudes.maximum)
        if not 1 <= runs <= MOST_RUNS:
            raise InputError(f"runs must be from 1 to {MOST_RUNS:,}")
        past = self.maps.model, self.catalog, self.maps.time_us
        return simulate(*past, self.horizon_days, magnitude, seed, runs, zone, self.coverage.gaps)

    def _whole_futures(self, magnitude: float, runs: int, seed: int) -> Futures:
        futures = self._simulate(magnitude, runs, seed)
        if futures.runs < runs or futures.whole_from > magnitude + 1e-6:
            raise InputError(
                f"{runs:,} futures from magnitude {magnitude:g} hold too many earthquakes to list; "
                "ask for fewer runs, a higher magnitude or a shorter horizon"
            )
        return futures

    def summary(self, magnitude: float = MAGNITUDE) -> str:
        """The forecast for the whole region, in a few sentences."""
        days, maps = self.horizon_days, self.maps
        total, usual = (rate(days, magnitude).sum() for rate in (maps.rate, maps.usual_rate))
        chance = maps.area_probability(days, magnitude, slice(None))
        span = describe_duration(round(days * DAY_US))
        sentences = [
            f"{_rounded(total)} earthquakes of {self.scale} {magnitude:g} or more are expected in the "
            f"{span} from {format_time(maps.time_us)}; {_rounded(usual)} is usual.",
            f"The chance of at least one is {'over 99' if chance > 0.99 else f'{100 * chance:.2g}'}%.",
            self.basis,
        ]
        return " ".join(sentences + [GROWING] * (maps.model.branching_ratio > 1))

    def __str__(self) -> str:
        return self.summary()

    def _draw(self, magnitude: float = MAGNITUDE) -> "Figure":
        from telluria.monitor.reports.plots.forecasts import draw_forecast

        return draw_forecast(self.maps, self.horizon_days, magnitude, self.scale)


def _rounded(count: float) -> str:
    return f"{count:,.0f}" if count >= 100 else f"{count:.3g}"


def _circle(centre: tuple[float, float] | None, radius_km: float | None) -> Capsule | None:
    if centre is None and radius_km is None:
        return None
    if centre is None or radius_km is None:
        raise InputError("a circle needs both centre=(latitude, longitude) and radius_km")
    if not radius_km > 0:
        raise InputError("radius_km must be above zero")
    return Capsule(*as_point(centre), float(radius_km))


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A region's fitted model. `fitted` holds its parameters and arrays."""

    fitted: ForecastModel
    region: Region

    @public
    def forecast(
        self, catalog: CatalogLike, at: TimeLike | None = None, horizon: DurationLike = "7d", **reading: Any
    ) -> Forecast:
        """The forecast from `at`, or from the catalogue's last event. Only earlier events are read."""
        horizon_days, at_us = horizon_in_days(parse_duration(horizon)), _optional_us(at)
        region = self.region
        events, coverage, _ = known_from_files(catalog, as_reading(**reading), region, region.mc, at_us)
        if coverage.at_us < self.fitted.end_us:
            raise InputError(
                f"the model has seen the events up to {format_time(self.fitted.end_us)}, so it cannot "
                f"forecast from {format_time(coverage.at_us)}; fit it with an earlier `until`"
            )
        return self._issue(events, coverage, horizon_days)

    def _issue(self, catalog: Catalog, coverage: Coverage, horizon_days: float) -> Forecast:
        issued = issue(self.fitted, catalog, coverage.at_us, (horizon_days,), coverage.gaps)
        return Forecast(issued, catalog, coverage, self.region.scale)

    def __str__(self) -> str:
        model, law = self.fitted, self.fitted.magnitudes
        lines = [
            f"ETAS on {law.events:,} events of {self.region.scale} {law.mc:g} or more, "
            f"{format_day(model.start_us)} to {format_day(model.end_us)}",
            *parameter_lines(vars(model.etas), {}),
            f"Branching ratio {model.branching_ratio:.3f}; b-value {law.b_value:.3f} ± {law.b_error:.3f}",
        ]
        return "\n".join(lines + [GROWING] * (model.branching_ratio > 1))

    def _draw(self) -> "Figure":
        from telluria.monitor.reports.plots.forecasts import draw_model

        return draw_model(self.fitted, self.region.scale)


def _optional_us(time: TimeLike | None) -> int | None:
    return None if time is None else parse_time(time)


def fit_known(catalog: Catalog, coverage: Coverage, region: Region, until_us: int | None = None) -> Model:
    """The model from the period in which the catalogue is complete, or from its part before `until_us`."""
    start_us, end_us = coverage.training_period(TRAINING_US) or (coverage.at_us, coverage.at_us)
    events, end_us = catalog.between(start_us, None), end_us if until_us is None else min(end_us, until_us)
    grid, first_us = region.forecast_grid, min(start_us, end_us)
    fitted = train(events, grid, coverage.mc, end_us, mw_offset=mw_offset(region), first_us=first_us)
    return Model(fitted, region)


@public
def fit(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    mc: float | None = None,
    until: TimeLike | None = None,
    **reading: Any,
) -> Model:
    """Fit a forecast model to the ten years before `until`, or before the catalogue's end.

    Give a preset `region`, or a `box` of south, north, west and east. `mc` is the magnitude from which the
    catalogue is complete; without it, that is the preset's or an estimate. A short catalogue gives a model
    close to the generic one.
    """
    area = as_region(region, box)
    return fit_known(*known_from_files(catalog, as_reading(**reading), area, mc, _optional_us(until)))


@public
def forecast(
    catalog: CatalogLike,
    *,
    region: str | None = None,
    box: BoxLike | None = None,
    mc: float | None = None,
    at: TimeLike | None = None,
    horizon: DurationLike = "7d",
    **reading: Any,
) -> Forecast:
    """`fit` to the events before `at`, and forecast from then, as `telluria forecast` does."""
    area, horizon_days = as_region(region, box), horizon_in_days(parse_duration(horizon))
    events, coverage, area = known_from_files(catalog, as_reading(**reading), area, mc, _optional_us(at))
    return fit_known(events, coverage, area)._issue(events, coverage, horizon_days)
