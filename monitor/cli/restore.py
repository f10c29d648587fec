"""`telluria restore`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.notes import note
from telluria.monitor.cli.options import Directory, new_app

app = new_app()


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file from `telluria backup`.")], directory: Directory
) -> None:
    """Bring a monitor back into a folder that holds no store. A config that is already there is kept."""
    from telluria.monitor import backup

    for name in backup.restore(file, directory):
        note(f"Kept the {name} that was already there.")
    note(f"Restored {directory}; `telluria run` carries on from where the backup was made.")
