"""`telluria view`."""

from typing import Annotated

import typer

from telluria.monitor.cli.options import Directory, new_app

app = new_app()


@app.command()
def view(
    directory: Directory,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of the config's; 0 takes any.")
    ] = None,
) -> None:
    """Show a monitor's pages as of its last moment, such as the end of a replay. No job runs."""
    from telluria.monitor.config.file import load_config
    from telluria.monitor.supervisor import Supervisor, start_log
    from telluria.monitor.web.listening import listen
    from telluria.monitor.web.server import serve

    config = load_config(directory)
    start_log()
    serve(
        config,
        listen(config.web if port is None else config.web.model_copy(update={"port": port})),
        Supervisor().stop,
    )
