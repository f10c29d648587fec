"""The forecast of one earthquake sequence, from a user's catalogues."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from telluria.ingest.towns import CREDIT, world_towns
from telluria.models.aftershocks.forecast import OUR_MODEL, SequenceForecast
from telluria.models.aftershocks.issuing import MODELS, Level, case_of, forecast_sequence
from telluria.models.aftershocks.sequences import Sequence, Shock, find_sequences, opening_magnitude
from telluria.models.aftershocks.zones import Zone
from telluria.models.errors import InputError
from telluria.models.geography import KM_PER_DEGREE, Box, wrap_longitude
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import working_mc
from telluria.models.times import DAY_US, format_minute, format_second, parse_duration, parse_time
from telluria.monitor.config.regions import PRESETS, Region, region_of
from telluria.monitor.library.arguments import (
    BoxLike,
    DurationLike,
    TimeLike,
    as_point,
    as_region,
    public,
)
from telluria.monitor.library.catalog_sources import known_from_files
from telluria.monitor.library.catalogs import CatalogLike, catalog_items, load_catalog
from telluria.monitor.library.forecasts import Model, fit_known
from telluria.monitor.library.reading import as_reading
from telluria.monitor.library.results import Report
from telluria.monitor.reports.aftershocks import describe, describe_shock
from telluria.monitor.reports.usgs_forecast import usgs_document
from telluria.monitor.version import VERSION

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

LEAST_RUNS, MOST_RUNS = 100, 100_000
_NEAR_KM = 200.0  # how far outside its zone `near` may lie
_OTHERS_NAMED = 3
_HIGHEST_MC = 4.5  # that of the worldwide catalogues

Point = tuple[float, float]


class Aftershocks(Report):
    """A sequence forecast. It prints as the command does, and is a mapping in the shape of USGS's JSON.

    `forecasts` holds every model's `SequenceForecast` by name, and `forecast` the chosen model's.
    """

    def __init__(
        self,
        forecasts: list[SequenceForecast],
        catalog: Catalog,
        scale: str,
        basis: str,
        others: list[Sequence],
    ) -> None:
        self.forecast, self.forecasts = forecasts[0], {forecast.model: forecast for forecast in forecasts}

        def draw() -> "Figure":
            from telluria.monitor.reports.plots.aftershocks import draw_aftershocks

            return draw_aftershocks(forecasts, catalog, scale)

        lines = describe(self.forecast, forecasts[1:], scale, world_towns())
        lines += ["", f"It rests on: {basis}", f"Seed {self.forecast.seed}. {CREDIT}."]
        if others:
            lines += ["", "Other sequences under way, which --near LAT,LON chooses:"]
            lines += [
                f"  {describe_shock(other.main, scale, world_towns())}" for other in others[:_OTHERS_NAMED]
            ]
        about = {"scale": scale, "basis": basis, "version": VERSION, "credit": CREDIT}
        super().__init__(usgs_document(self.forecast, about), "\n".join(lines), draw)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each model, window and magnitude. `larger` marks the main shock's own magnitude."""
        import pandas as pd

        rows = [
            (
                *(name, window.name, window.days, count.magnitude, count is window.larger),
                *(count.probability, count.mean, count.median, count.low, count.high),
            )
            for name, forecast in self.forecasts.items()
            for window in forecast.windows
            for count in (*window.counts, window.larger)
        ]
        columns = "model window days magnitude larger probability mean median low high"
        return pd.DataFrame(rows, columns=columns.split())

    def towns(self) -> "pd.DataFrame":
        """The towns by risk, with the chance of MMI VI or more in `shaking_day` to `shaking_year`."""
        import pandas as pd

        rows = [asdict(town) for town in self.forecasts[OUR_MODEL].towns]
        for row in rows:
            row |= {f"shaking_{window}": chance for window, chance in row.pop("chances").items()}
        return pd.DataFrame(rows)


def _level(level: str | tuple[float, DurationLike]) -> Level:
    try:
        size, every = level.split("/") if isinstance(level, str) else level
        magnitude = float(size)
    except (TypeError, ValueError):
        magnitude = math.nan
    if not -3 <= magnitude <= 9 or not (every_us := parse_duration(every)):
        raise InputError(f"{level!r} is not a level; for one M4 or more in a week, write 4/7d")
    return magnitude, every_us / DAY_US


def _activity(sequence: Sequence, at_us: int) -> float:
    """Roughly its present rate, by Omori's law. A deep shock counts as two units smaller."""
    return sum(
        10 ** (shock.magnitude - 2 * shock.deep) / ((at_us - shock.time_us) / DAY_US + 0.05)
        for shock in sequence.shocks
    )


def _none_under_way(catalog: Catalog, at_us: int, least: float) -> InputError:
    cause = f"no sequence with a shock of {least:g} or more is under way at {format_minute(at_us)}"
    if not len(recent := catalog.between(at_us - 10 * DAY_US, at_us)):
        return InputError(f"{cause}, and the catalogue has no earthquake in the ten days before")
    largest = Shock.at(recent, int(recent.magnitude.argmax()))
    size, time = f"{largest.magnitude:g}", format_second(largest.time_us)
    return InputError(f"{cause}; for the {size} of {time}, give --min-magnitude {size}")


def _candidates(
    catalog: Catalog, at_us: int, least: float, near: Point | None, box: Box | None = None
) -> list[Sequence]:
    """The open sequences, with the one that the user wants first."""
    if not (found := find_sequences(catalog, at_us - 1, least, box=box)):
        raise _none_under_way(catalog.within(box) if box else catalog, at_us, least)
    found.sort(key=lambda sequence: -_activity(sequence, at_us))
    if near:

        def outside_km(sequence: Sequence) -> float:
            return max(float(sequence.zone.distance_km(*near)) - sequence.zone.radius_km, 0)

        found.sort(key=outside_km)
        if (away_km := outside_km(found[0])) > _NEAR_KM:
            raise InputError(f"no sequence is under way there; the nearest is {away_km:,.0f} km away")
    return found


def _region_around(zone: Zone) -> Region:
    """Two degrees each way, and at least one beyond the zone, out to whole degrees."""
    up = max(2.0, zone.reach_km / KM_PER_DEGREE + 1)
    along = min(up / max(math.cos(math.radians(zone.latitude)), 0.1), 45.0)
    longitude = wrap_longitude(zone.longitude)
    south, west = max(math.floor(zone.latitude - up), -90), math.floor(longitude - along)
    return region_of(Box(south, min(math.ceil(zone.latitude + up), 90), west, math.ceil(longitude + along)))


def _scale(region: Region, sequence: Sequence) -> str:
    """Plain M, unless all is on the local scale: a catalogue's commonest is seldom a large shock's."""
    same = region.name in PRESETS or sequence.main.magnitude_type == region.scale == "ML"
    return region.scale if same else "M"


@public
def aftershocks(
    *catalogs: CatalogLike,
    at: TimeLike | None = None,
    near: str | Point | None = None,
    region: str | None = None,
    box: BoxLike | None = None,
    mc: float | None = None,
    fit: Model | None = None,
    min_magnitude: float | None = None,
    model: str = OUR_MODEL,
    levels: Iterable[str | tuple[float, DurationLike]] = (),
    runs: int = 10_000,
    seed: int | None = None,
    **reading: Any,
) -> Aftershocks:
    """Forecast a sequence for a day, a week, a month and a year from `at`, by earlier events only.

    The sequence is the one `near` a latitude and longitude, or else the most active. A shock of
    `min_magnitude` opens one. The model is fitted to `region` or `box`, by default to two degrees around the
    sequence, from magnitude `mc`; or give a `fit` from `telluria.fit`, which saves most of the time.
    `model` is "etas" or "reasenberg-jones". Each of `levels`, such as
    `(4, "7d")`, asks when the rate will be under one such earthquake in that time.
    """
    if model not in MODELS:
        raise InputError(f"no model is called {model!r}; choose {' or '.join(MODELS)}")
    if not LEAST_RUNS <= runs <= MOST_RUNS:
        raise InputError(f"--runs must be from {LEAST_RUNS} to {MOST_RUNS:,}")
    point = None if near is None else as_point(near)
    rates = [_level(level) for level in ([levels] if isinstance(levels, str) else levels)]
    at_us, options = None if at is None else parse_time(at), as_reading(**reading)
    area = None if region is None and box is None else as_region(region, box)
    if fit is not None:
        if area is not None or mc is not None:
            raise InputError("a fit has its own region and mc; leave out `region`, `box` and `mc`")
        area, mc = fit.region, fit.region.mc
    files = [load_catalog(item, options) for item in catalog_items(catalogs)]
    if area is None:
        whole = Catalog.joined(files).between(None, at_us)
        if not len(whole):
            raise InputError("the catalogue has no earthquake" + ("" if at is None else f" before {at}"))
        at_us = int(whole.time_us[-1]) + 1 if at_us is None else at_us
        if min_magnitude is None:
            min_magnitude = opening_magnitude(working_mc(whole.magnitude, _HIGHEST_MC) if mc is None else mc)
        area = _region_around(_candidates(whole, at_us, min_magnitude, point)[0].zone)
    catalog, coverage, area = known_from_files(files, options, area, mc, at_us)
    least = opening_magnitude(area.mc) if min_magnitude is None else min_magnitude
    sequence, *others = _candidates(catalog, coverage.at_us, least, point, area.box)
    # The forecast learns from the sequence by itself, so the fit must not count it too.
    fitted = (fit or fit_known(catalog, coverage, area, sequence.first.time_us)).fitted
    if fitted.end_us > coverage.at_us:
        raise InputError(f"the fit has seen events up to {format_minute(fitted.end_us)}, which is after `at`")
    case = case_of(sequence, catalog, coverage.at_us, fitted, coverage.gaps, seed, int(runs))
    names = sorted(MODELS, key=lambda name: name != model)
    forecasts = [forecast_sequence(case, name, world_towns(), rates) for name in names]
    scale = _scale(area, sequence)
    return Aftershocks(forecasts, catalog, scale, coverage.basis(fitted, scale), others)
