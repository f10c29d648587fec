"""`telluria magnitude-test`."""

from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Catalogs,
    Json,
    Plot,
    RegionName,
    Seed,
    new_app,
    show,
)

app = new_app()


@app.command()
@reads_tables
def magnitude_test(
    catalog: Catalogs,
    region: RegionName = None,
    box: BoxText = None,
    period: Annotated[str | None, typer.Option(metavar="A/B", help="Use events from A up to B.")] = None,
    thresholds: Annotated[
        str | None, typer.Option(metavar="M,M,...", help="Default: steps of 0.5 around the completeness.")
    ] = None,
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Test whether magnitudes depend on their triggers', with pairs weighted by stochastic declustering."""
    from telluria.monitor.library import studies

    report = studies.magnitude_test(
        catalog,
        region=region,
        box=box,
        period=period,
        thresholds=thresholds or (),
        seed=seed,
        reading=reading,
    )
    show(report, json, plot)
