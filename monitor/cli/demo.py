"""`telluria demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from telluria.monitor.cli.options import new_app

if TYPE_CHECKING:
    from telluria.monitor.config.file import Config

app = new_app()


def _with_port(config: "Config", port: int | None) -> "Config":
    """With no `port`, the config's own, or any if that is taken. One that was asked for must be free."""
    from telluria.monitor.web.listening import listen

    web = config.web if port is None else config.web.model_copy(update={"port": port})
    try:
        listen(web).close()
    except OSError:
        if port is not None:
            raise
        web = web.model_copy(update={"port": 0})
    return config.model_copy(update={"web": web})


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
    from telluria.ingest.notes import note
    from telluria.monitor.app import SERVICES
    from telluria.monitor.jobs.replay import require_no_failure
    from telluria.monitor.simulation import demo
    from telluria.monitor.simulation.blocks import SimulatedBlocks
    from telluria.monitor.store.database import Store
    from telluria.monitor.supervisor import start_log

    config = demo.prepare(directory)
    start_log()
    note(
        "Simulating 20 stations. Earthquakes near SHCH and YULI follow their states; the rest are unrelated."
    )
    blocks = SimulatedBlocks(demo.SCENARIO)
    demo.make_history(config, blocks)
    if once:
        with Store(directory) as store:
            require_no_failure(store)
        note(f"The history is in {directory}. `telluria demo {directory}` goes on live.")
        return
    if config.alerts.token:
        note(f"The token for acknowledging alerts is in {directory / 'telluria.toml'}. Stop with Ctrl-C.")
    demo.run_live(_with_port(config, port), blocks, speed, SERVICES)
