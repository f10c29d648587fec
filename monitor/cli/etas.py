"""`telluria etas`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Catalogs, Json, Plot, RegionName, new_app, show

app = new_app()


@app.command()
@reads_tables
def etas(
    files: Catalogs,
    train: Annotated[
        str, typer.Option(metavar="A/B", help="The period to fit. Earlier events count as triggers.")
    ],
    test: Annotated[str | None, typer.Option(metavar="B/C", help="A later period to score.")] = None,
    region: RegionName = None,
    box: BoxText = None,
    mc: Annotated[
        float | None,
        typer.Option(
            min=-3, max=9, help="Use events from this magnitude. Default: the preset's, or an estimate."
        ),
    ] = None,
    background: Annotated[
        Literal["smoothed", "uniform"], typer.Option(help="Where untriggered events happen.")
    ] = "smoothed",
    omori: Annotated[
        Literal["tapered", "plain"], typer.Option(help="The decay in time. The plain law needs p > 1.")
    ] = "tapered",
    blind: Annotated[
        bool | None,
        typer.Option(
            "--blind/--no-blind",
            help="Leave out of the fit the time after large shocks in which small events are missed. "
            "Default: yes, with the smoothed background.",
        ),
    ] = None,
    declustered: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the events, each with its probability of being background."),
    ] = None,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Fit the space-time ETAS model, and score it on a test period. Units are days and km²."""
    from telluria.monitor.library import etas_fits
    from telluria.monitor.reports.output import write_frame

    fit = etas_fits.etas(
        files, train=train, test=test, region=region, box=box, mc=mc, background=background, omori=omori,
        blind=blind, reading=reading,
    )  # fmt: skip
    if declustered:
        with declustered.open("wb") as out:
            write_frame(fit.declustered(), out)
    show(fit, json, plot)
