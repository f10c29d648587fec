"""`telluria forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, format_time, parse_time
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Plot, RegionName, chosen_region, new_app
from telluria.monitor.cli.station_options import Completeness
from telluria.monitor.notes import note

app = new_app()


@app.command()
@reads_tables
def forecast(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="CATALOG...", help="Catalogues. A thinner one carries on where a fuller one ends."
        ),
    ],
    region: RegionName = None,
    box: BoxText = None,
    at: Annotated[
        str | None,
        typer.Option(help="Forecast from this time, by earlier events only. Default: the last event's."),
    ] = None,
    horizon: Annotated[str, typer.Option(help="How far ahead.")] = "7d",
    magnitude: Annotated[float, typer.Option(help="The least magnitude to count.")] = 5.0,
    mc: Completeness = None,
    format: Annotated[str, typer.Option(help="csv, geojson or csep.")] = "csv",
    alves: Annotated[
        bool, typer.Option("--alves", help="Add Alves's daily background probability of MMI VI or more.")
    ] = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Map the rate and probability of earthquakes, and of shaking, on a 0.1-degree grid."""
    from telluria.models.forecast.intensity import alves_background
    from telluria.models.forecast.issuing import issue
    from telluria.models.forecast.training import TRAINING_US, train
    from telluria.monitor.config.forecast import mw_offset
    from telluria.monitor.library.catalog_sources import known_from_files
    from telluria.monitor.reports.forecast_formats import check_request, parse_horizon, write_forecast

    area, horizon_days = chosen_region(region, box), parse_horizon(horizon)
    check_request(format, magnitude)
    catalog, coverage, area = known_from_files(files, reading, area, mc, parse_time(at) if at else None)
    grid, at_us = area.forecast_grid, coverage.at_us
    if (period := coverage.training_period(TRAINING_US)) is None:
        raise InputError(f"a forecast needs 30 days of catalogue in the region before {format_time(at_us)}")
    model = train(catalog.between(period[0], None), grid, coverage.mc, period[1], mw_offset=mw_offset(area))
    issued = issue(model, catalog, at_us, (horizon_days,), coverage.gaps)
    basis = coverage.basis(model, area.scale)
    more = (
        {"alves_daily": alves_background(catalog, grid, (at_us - catalog.time_us[0]) / DAY_US)}
        if alves
        else {}
    )
    if plot:
        from telluria.monitor.reports.plots.forecasts import draw_forecast

        draw_forecast(issued, horizon_days, magnitude, area.scale, plot)
    write_forecast(issued, horizon_days, magnitude, format, {"scale": area.scale, "basis": basis}, more)
    total, usual = (rate(horizon_days, magnitude).sum() for rate in (issued.rate, issued.usual_rate))
    note(
        f"{total:.3g} earthquakes of {area.scale} {magnitude:g} or more are expected in the {horizon} from "
        f"{format_time(at_us)}; {usual:.3g} is usual. {basis}"
    )
