"""`telluria catalog`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.notes import note
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, RegionName, new_app

app = new_app()


@app.command()
@reads_tables
def catalog(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Catalogues: files, folders or archives.")
    ],
    region: RegionName = None,
    box: BoxText = None,
    min_magnitude: Annotated[
        float | None, typer.Option(metavar="M", help="Leave out smaller events.")
    ] = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Read earthquake catalogues into one clean table: earthquakes only, each once, in UTC and by time."""
    from telluria.monitor.library.catalogs import load_part
    from telluria.monitor.reports.catalog_table import write_catalog

    events = load_part(files, reading, region, box, min_magnitude)
    if not len(events):
        note("No earthquake is left in the table.")
    write_catalog(events)
