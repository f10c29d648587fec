"""`telluria forecast`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.notes import note
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Completeness, Plot, RegionName, Seed, new_app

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
    format: Annotated[
        str, typer.Option(help="csv, geojson or csep for the map; csep-catalogs for simulated catalogues.")
    ] = "csv",
    runs: Annotated[int, typer.Option(min=1, help="The number of simulated catalogues.")] = 1000,
    seed: Seed = 0,
    alves: Annotated[
        bool, typer.Option("--alves", help="Add Alves's daily background probability of MMI VI or more.")
    ] = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Map the rate and probability of earthquakes, and of shaking, on a 0.1-degree grid."""
    from telluria.monitor.library import forecasts
    from telluria.monitor.reports.forecast_formats import FORMATS, check_request, write_forecast

    check_request(format, magnitude, (*FORMATS, "csep-catalogs"))
    issued = forecasts.forecast(files, region=region, box=box, mc=mc, at=at, horizon=horizon, reading=reading)
    if plot:
        issued.map(magnitude).plot(plot)
    if format == "csep-catalogs":
        issued.to_csep(sys.stdout.buffer, magnitude, runs, seed)
    else:
        about = {"scale": issued.scale, "basis": issued.basis}
        columns = issued.columns(magnitude, alves)
        write_forecast(issued.maps, issued.horizon_days, magnitude, format, about, columns)
    note(issued.summary(magnitude))
