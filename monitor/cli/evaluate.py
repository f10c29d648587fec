"""`telluria evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Catalogs,
    Completeness,
    Json,
    Plot,
    Positions,
    RegionName,
    new_app,
    show,
)
from telluria.monitor.cli.replay import CatalogName, Indexes, States

app = new_app()


@app.command()
@reads_tables
def evaluate(
    files: Catalogs,
    region: RegionName = None,
    box: BoxText = None,
    config: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Try this monitor's region, settings and alert policy.")
    ] = None,
    catalog_source: CatalogName = None,
    test: Annotated[
        str | None,
        typer.Option(
            "--test",
            "--period",
            metavar="A/B",
            help="The period to score. Default: the catalogue's later half, up to ten years.",
        ),
    ] = None,
    magnitude: Annotated[
        float | None, typer.Option(help="The least magnitude to score. Default: 4, or the completeness.")
    ] = None,
    horizon: Annotated[
        str | None, typer.Option(help="The length of each scored forecast, in whole days. Default: 1d.")
    ] = None,
    refit: Annotated[
        str | None, typer.Option(help="How often the model is fitted again. Default: 1y, or the config's.")
    ] = None,
    mc: Completeness = None,
    states: States = None,
    indexes: Indexes = None,
    position: Positions = None,
    forecast: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Your own CSEP forecasts to score: a dated file, or a folder."),
    ] = None,
    aftershocks: Annotated[
        bool, typer.Option("--aftershocks", help="Forecast and score each sequence too. This is slow.")
    ] = False,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Run a monitor through a past period, and score its forecasts, its stations and its alerts."""
    from telluria.monitor.library.evaluation import evaluate

    report = evaluate(
        files, region=region, box=box, config=config, catalog_source=catalog_source, test=test,
        magnitude=magnitude, horizon=horizon, refit=refit, mc=mc, states=states, indexes=indexes,
        positions=position, forecasts=forecast or (), aftershocks=aftershocks, reading=reading,
    )  # fmt: skip
    show(report, json, plot)
