"""`telluria tips`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import BoxText, Json, Plot, Positions, RegionName, Seed, new_app, show

app = new_app()


@app.command()
@reads_waveforms
def tips(
    source: Annotated[
        list[Path],
        typer.Argument(metavar="SOURCE...", help="A monitor's folder, waveforms, or daily indexes."),
    ],
    catalog: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A catalogue. Repeatable. Default: the monitor's."),
    ] = None,
    region: RegionName = None,
    box: BoxText = None,
    position: Positions = None,
    magnitude: Annotated[float, typer.Option(help="The targets are events from this magnitude.")] = 5.0,
    alarm: Annotated[str, typer.Option(metavar="DURATION", help="How long an alarm lasts (Tpred).")] = "1d",
    step: Annotated[str, typer.Option(metavar="DURATION", help="The time between searches.")] = "1y",
    seed: Seed = 0,
    json: Json = False,
    plot: Plot = None,
    reading: ReadOptions = DEFAULT,
) -> None:
    """Search 756,000 alarm rules on each station's daily skewness and kurtosis, and score them out of sample.

    The joint map comes with --json and --plot.
    """
    from telluria.monitor.library import studies

    report = studies.tips(
        source,
        catalog or None,
        region=region,
        box=box,
        positions=position or (),
        magnitude=magnitude,
        alarm=alarm,
        step=step,
        seed=seed,
        reading=reading,
    )
    show(report, json, plot)
