"""`telluria dashboards`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.notes import note
from telluria.monitor.cli.options import new_app

app = new_app()


@app.command()
def dashboards(
    folder: Annotated[Path, typer.Argument(help="Grafana's provisioning folder.")],
    config: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Give Grafana a token that can only read this monitor's bucket."),
    ] = None,
) -> None:
    """Write Grafana's data source and dashboards. Without --config, they hold no secret."""
    from telluria.monitor.config.file import load_config
    from telluria.monitor.publishing.provisioning import provision
    from telluria.monitor.publishing.publisher import open_bucket

    with open_bucket(load_config(config)) if config else nullcontext() as bucket:
        note(f"Wrote {len(provision(folder, bucket))} files under {folder}.")
    if config:
        note("datasources/telluria.yaml holds the token. Grafana's user must be in that file's group.")
    else:
        note("Give Grafana TELLURIA_INFLUXDB_URL, TELLURIA_INFLUXDB_BUCKET and TELLURIA_INFLUXDB_TOKEN.")
