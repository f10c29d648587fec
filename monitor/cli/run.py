"""`telluria run`."""

from typing import Annotated, Literal

import typer

from telluria.monitor.cli.options import Directory, new_app

app = new_app()


@app.command()
def run(
    directory: Directory,
    role: Annotated[
        Literal["all", "ingest", "worker", "hub"], typer.Option(help="One part of a cluster.")
    ] = "all",
    trust_clock: Annotated[
        bool,
        typer.Option("--trust-clock", help="Start even if the system clock is far from the store's time."),
    ] = False,
) -> None:
    """Run the monitor until it is stopped with Ctrl-C or SIGTERM. It takes up edits of its config."""
    from telluria.monitor.running import run_monitor
    from telluria.monitor.supervisor import start_log

    start_log()
    run_monitor(directory, role, trust_clock)
