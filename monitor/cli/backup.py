"""`telluria backup`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.notes import note
from telluria.monitor.cli.options import Directory, new_app

app = new_app()


@app.command()
def backup(
    directory: Directory, file: Annotated[Path, typer.Argument(help="The zip file to write.")]
) -> None:
    """Save a monitor to one file. It may be running; a cluster's state in Kafka is included."""
    from telluria.monitor.backup import back_up
    from telluria.monitor.config.file import load_config

    back_up(load_config(directory), file)
    note(f"Saved {directory} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
