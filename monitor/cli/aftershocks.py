"""`telluria aftershocks`."""

from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Catalogs,
    Completeness,
    Json,
    Plot,
    RegionName,
    new_app,
    show,
)

app = new_app()


@app.command()
@reads_tables
def aftershocks(
    files: Catalogs,
    at: Annotated[
        str | None,
        typer.Option(help="Forecast from this time, by earlier events only. Default: the last event's."),
    ] = None,
    near: Annotated[
        str | None,
        typer.Option(metavar="LAT,LON", help="The sequence nearest to this. Default: the most active."),
    ] = None,
    region: RegionName = None,
    box: BoxText = None,
    mc: Completeness = None,
    min_magnitude: Annotated[
        float | None,
        typer.Option(help="A shock of this size opens a sequence. Default: 5, or mc + 2 if that is less."),
    ] = None,
    model: Annotated[str, typer.Option(help="etas or reasenberg-jones.")] = "etas",
    level: Annotated[
        list[str] | None,
        typer.Option(
            metavar="M/TIME", help="When will the rate be under one M in TIME, as 4/7d? Repeatable."
        ),
    ] = None,
    runs: Annotated[int, typer.Option(help="How many futures to simulate.")] = 10_000,
    seed: Annotated[
        int | None,
        typer.Option(min=0, help="Seed of the random numbers. Default: from the sequence and time."),
    ] = None,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Forecast a sequence: how many aftershocks, how large, for how long, and where they may do damage.

    --json prints the forecast in the shape of USGS's forecast.json.
    """
    from telluria.monitor.library import aftershocks as library

    result = library.aftershocks(
        files,
        at=at,
        near=near,
        region=region,
        box=box,
        mc=mc,
        min_magnitude=min_magnitude,
        model=model,
        levels=level or (),
        runs=runs,
        seed=seed,
        reading=reading,
    )
    show(result, json, plot)
