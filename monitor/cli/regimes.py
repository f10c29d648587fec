"""`telluria regimes`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, new_app, show

app = new_app()


@app.command()
@reads_tables
def regimes(
    catalog: Annotated[
        list[Path], typer.Argument(metavar="CATALOG...", help="Catalogues; they may overlap.")
    ],
    region: RegionName = None,
    box: BoxText = None,
    years: Annotated[
        str | None,
        typer.Option(metavar="FIRST/LAST", help="Both included. Default: the catalogue's whole years."),
    ] = None,
    segment: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=S,N,W,E", help="A part to fit as well. Repeatable. Default: the region's."
        ),
    ] = None,
    decluster: Annotated[
        bool, typer.Option("--decluster", help="Take each year's largest mainshock, not its largest event.")
    ] = False,
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Fit Gaussians, mixtures and hidden Markov models to annual maximum magnitudes, and choose by BIC."""
    from telluria.monitor.library import studies

    named = (text.rpartition("=") for text in segment or ())
    segments = {name.strip() or edges: edges for name, _, edges in named}
    report = studies.regimes(
        catalog,
        region=region,
        box=box,
        years=years,
        segments=segments,
        decluster=decluster,
        seed=seed,
        reading=reading,
    )
    show(report, json, plot)
