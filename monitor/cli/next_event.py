from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import format_time, parse_time
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, chosen_region, new_app
from telluria.monitor.library.catalogs import load_catalog

app = new_app()


@app.command()
@reads_tables
def next_event(
    catalog: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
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
    import numpy as np

    from telluria.models.forecast.coverage import plausible_silence_us
    from telluria.models.studies.next_event import study
    from telluria.monitor.cli.showing import show

    area = chosen_region(region, box)
    events = load_catalog(catalog, reading).between(parse_time(since) if since else None, None)
    if not len(events):
        raise InputError("the catalogue has no events" + (f" since {since}" if since else ""))
    last_us = int(events.time_us[-1])
    at_us = parse_time(at) if at else last_us + 1
    if at_us > last_us + plausible_silence_us(events.time_us):
        raise InputError(f"the catalogue ends on {format_time(last_us)[:10]}, too long before {at}")
    rng = np.random.default_rng(seed)
    show(
        "next_event",
        study.next_event(events.within(area.box), area.forecast_grid, magnitude, at_us, rng, hidden),
        json,
        plot,
    )
