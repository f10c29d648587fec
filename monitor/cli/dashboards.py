"""`telluria dashboards`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.notes import note
from telluria.monitor.cli.options import new_app

app = new_app()


@app.command()
def dashboards(folder: Annotated[Path, typer.Argument(help="Grafana's provisioning folder.")]) -> None:
    """Write Grafana's data source and dashboards. They hold no secret."""
    from telluria.monitor.publishing.dashboards import provision

    note(f"Wrote {len(provision(folder))} files under {folder}.")
    note("Give Grafana TELLURIA_INFLUXDB_URL, TELLURIA_INFLUXDB_BUCKET and TELLURIA_INFLUXDB_TOKEN.")
