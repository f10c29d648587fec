"""`telluria run`."""

from enum import StrEnum
from typing import Annotated

import typer

from telluria.models.errors import InputError
from telluria.monitor.cli.options import Directory, new_app

app = new_app()


class Role(StrEnum):
    all = "all"
    ingest = "ingest"
    worker = "worker"
    hub = "hub"


@app.command()
def run(
    directory: Directory, role: Annotated[Role, typer.Option(help="One part of a cluster.")] = Role.all
) -> None:
    """Run the monitor until it is stopped with Ctrl-C or SIGTERM."""
    from telluria.monitor.app import SERVICES
    from telluria.monitor.clock import wall_clock_us
    from telluria.monitor.config.file import load_config
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.jobs.live import run_hub
    from telluria.monitor.supervisor import start_log

    config = load_config(directory)
    start_log()
    if config.kafka is not None:
        from telluria.monitor.cluster.roles import run_role
        from telluria.monitor.feeds.running import source_tasks

        run_role(config, role.value, SERVICES, source_tasks)
    elif role is not Role.all:
        raise InputError(f"--role {role} is for a cluster, and the config has no [kafka] section")
    else:
        with Hub(config, wall_clock_us) as hub:
            run_hub(hub, SERVICES)
