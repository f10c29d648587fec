"""`telluria next-event`."""

from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Catalogs,
    Json,
    Plot,
    RegionName,
    Seed,
    new_app,
    show,
)

app = new_app()


@app.command()
@reads_tables
def next_event(
    catalog: Catalogs,
    region: RegionName = None,
    box: BoxText = None,
    magnitude: Annotated[float, typer.Option(help="Use and forecast events from this magnitude.")] = 5.0,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="Leave out earlier events.")] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Forecast at this time. Default: the catalogue's end.")
    ] = None,
    hidden: Annotated[
        int | None, typer.Option(min=1, max=200, help="Hidden neurons. Default: by the number of examples.")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Forecast the next event's time, magnitude and epicentre with NCEL, scored beside naive baselines.

    The maps of intensity VI come with --json and --plot.
    """
    from telluria.monitor.library import studies

    report = studies.next_event(
        catalog,
        region=region,
        box=box,
        magnitude=magnitude,
        since=since,
        at=at,
        hidden=hidden,
        seed=seed,
        reading=reading,
    )
    show(report, json, plot)
