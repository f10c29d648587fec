"""`telluria reliability`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Completeness,
    Json,
    Plot,
    Positions,
    RegionName,
    Seed,
    new_app,
    show,
)

app = new_app()


@app.command()
@reads_tables
def reliability(
    states: Annotated[
        Path, typer.Argument(metavar="STATES", help="As `states` writes, or time,probability.")
    ],
    catalog: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
    region: RegionName = None,
    box: BoxText = None,
    position: Positions = None,
    mc: Completeness = None,
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Test whether each station's states tell times of more earthquakes from times of fewer.

    The maps come with --json and --plot.
    """
    from telluria.monitor.library.reliability import reliability

    report = reliability(
        states, catalog, region=region, box=box, positions=position, mc=mc, seed=seed, reading=reading
    )
    show(report, json, plot)
