"""`telluria search`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import (
    BoxText,
    Completeness,
    Json,
    MethodName,
    Plot,
    Positions,
    RegionName,
    Seed,
    new_app,
    show,
)

app = new_app()


@app.command()
@reads_waveforms
def search(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Waveform files or folders.")],
    catalog: Annotated[list[Path], typer.Option(metavar="PATH", help="An earthquake catalogue. Repeatable.")],
    region: RegionName = None,
    box: BoxText = None,
    position: Positions = None,
    mc: Completeness = None,
    method: MethodName = "default",
    seed: Seed = 0,
    states: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Write each winner's states to this CSV file.")
    ] = None,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Train and test 7 window lengths x 4 cluster counts at each station, and choose one.

    The station's p-value allows for that choice, and so does `reliability` on the file of --states.
    """
    from telluria.monitor.library.reliability import search
    from telluria.monitor.reports.output import write_frame

    report = search(
        files,
        catalog,
        region=region,
        box=box,
        positions=position,
        mc=mc,
        seed=seed,
        method=method,
        reading=reading,
    )
    if states:
        with states.open("wb") as out:
            write_frame(report.states, out)
    show(report, json, plot)
