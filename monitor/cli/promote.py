"""`telluria promote`."""

from typing import Annotated, Literal

import typer

from telluria.ingest.notes import note
from telluria.monitor.cli.options import Directory, new_app

app = new_app()


@app.command()
def promote(
    directory: Directory,
    role: Annotated[Literal["all", "hub"], typer.Option(help="What to run afterwards.")] = "all",
    run: Annotated[bool, typer.Option(help="With --no-run, a service manager starts the monitor.")] = True,
    keep_store: Annotated[
        bool, typer.Option("--keep-store", help="Take over with the store in DIR, such as a restored backup.")
    ] = False,
) -> None:
    """Turn a standby into the monitor: restore the replica, end the old primary's term, and run."""
    from telluria.monitor.running import run_monitor, usable_config
    from telluria.monitor.standby import terms
    from telluria.monitor.supervisor import start_log

    term = terms.promote(usable_config(directory, role), keep_store)
    note(f"{directory} is now the primary, in term {term}. The old one stops as soon as it sees this.")
    if run:
        start_log()
        run_monitor(directory, role)
