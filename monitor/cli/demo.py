"""`telluria demo`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.monitor.cli.options import new_app

app = new_app()


@app.command()
def demo(
    directory: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or an earlier demo's.")
    ] = Path("telluria-demo"),
    once: Annotated[bool, typer.Option("--once", help="Exit after the history.")] = False,
    speed: Annotated[float, typer.Option(min=1, max=100_000, help="Times real time, once it is live.")] = 600,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Of the pages. By default 8050, or any if that is taken."),
    ] = None,
) -> None:
    """Watch a simulated Taiwan network: its history, then live at speed. It can be stopped and run again."""
    from telluria.monitor.hub.running import start_log
    from telluria.monitor.output import note
    from telluria.monitor.simulation import demo
    from telluria.monitor.simulation.blocks import SimulatedBlocks
    from telluria.monitor.simulation.history import require_no_failed_job

    config = demo.prepare(directory)
    start_log()
    note(
        "Simulating 20 stations. Earthquakes near SHCH and YULI follow their states; the rest are unrelated."
    )
    blocks = SimulatedBlocks(demo.SCENARIO)
    demo.make_history(config, blocks)
    if once:
        require_no_failed_job(directory)
        note(f"The history is in {directory}. `telluria demo {directory}` goes on live.")
        return
    if config.alerts.token:
        note(f"The token for acknowledging alerts is in {directory / 'telluria.toml'}. Stop with Ctrl-C.")
    demo.run_live(demo.with_port(config, port), blocks, speed)
