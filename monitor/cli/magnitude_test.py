import math
from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.monitor.cli.inputs import reads_tables
from telluria.monitor.cli.options import (
    BoxText,
    Json,
    Plot,
    RegionName,
    Seed,
    chosen_region,
    new_app,
    parse_period,
)
from telluria.monitor.library.catalogs import load_catalog

app = new_app()


def _thresholds(text: str) -> list[float]:
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        values = [math.nan]
    if not all(-5 <= value <= 10 for value in values):
        raise InputError(f"{text!r} is not a list of magnitudes; write it like 1.5,2,2.5,3")
    return values


@app.command()
@reads_tables
def magnitude_test(
    catalog: Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")],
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
    import numpy as np

    from telluria.models.studies.magnitudes import study
    from telluria.monitor.cli.showing import show

    area, levels = chosen_region(region, box), _thresholds(thresholds) if thresholds else []
    start_us, end_us = parse_period(period) if period else (None, None)
    events = load_catalog(catalog, reading).between(start_us, end_us)
    show(
        "magnitude_test",
        study.magnitude_test(events, area.box, levels, np.random.default_rng(seed)),
        json,
        plot,
    )
