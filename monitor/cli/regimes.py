import re
from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, chosen_region, new_app
from telluria.monitor.library.catalogs import load_catalog

app = new_app()


def _years(text: str) -> range:
    match = re.fullmatch(r"(\d{1,4}) *[/-] *(\d{1,4})", text.strip())
    if not match or int(match[1]) > int(match[2]):
        raise InputError(f"{text!r} is not a span of years; write the first and the last, like 1970/2022")
    return range(int(match[1]), int(match[2]) + 1)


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
    import numpy as np

    from telluria.monitor.config.regions import parse_box

    area, span = chosen_region(region, box), _years(years) if years else None
    named = (text.rpartition("=") for text in segment or ())
    segments = {name.strip() or edges: parse_box(edges) for name, _, edges in named} or area.segments
    events = load_catalog(catalog, reading)

    from telluria.models.studies.regimes import study
    from telluria.monitor.cli.showing import show

    report = study.regimes(
        events, area.box, span or study.whole_years(events), segments, np.random.default_rng(seed), decluster
    )
    show("regimes", report, json, plot)
