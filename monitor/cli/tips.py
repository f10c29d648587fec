from pathlib import Path
from typing import Annotated

import typer

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, parse_duration
from telluria.monitor.cli.inputs import reads_waveforms
from telluria.monitor.cli.options import BoxText, Json, Plot, RegionName, Seed, chosen_region, new_app
from telluria.monitor.cli.station_options import Positions
from telluria.monitor.config.folder import CONFIG_FILE
from telluria.monitor.library.catalogs import load_catalog

app = new_app()


def _days(text: str, option: str, least: int, most: int) -> int:
    days = round(parse_duration(text) / DAY_US)
    if not least <= days <= most:
        raise InputError(f"{option} is {least} to {most} days, not {text}")
    return days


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
    import numpy as np

    from telluria.models.studies.tips import study
    from telluria.monitor.cli.showing import show
    from telluria.monitor.library.station_inputs import common_period, positions_of, without_storms

    alarm_days, step_days = _days(alarm, "--alarm", 1, 365), _days(step, "--step", 30, 3650)
    if (source[0] / CONFIG_FILE).is_file():
        from telluria.monitor.config.file import load_config
        from telluria.monitor.jobs.studies.stored import complete_catalog, stored_stations
        from telluria.monitor.store.database import Store

        if len(source) > 1 or position:
            raise InputError("a monitor's folder stands alone, and its config gives the positions")
        config = load_config(source[0])
        area = chosen_region(region, box) if region or box else config.region
        with Store(source[0]) as store, store.snapshot():
            stations, simulated = stored_stations(store, store.clock_us), store.simulated or config.simulated
            if not catalog:
                events, known_us = complete_catalog(store, store.clock_us, magnitude)
    else:
        from telluria.monitor.library.daily_files import read_days

        if not catalog:
            raise InputError(f"give --catalog PATH, since {source[0]} is not a monitor's folder")
        area, days, simulated = chosen_region(region, box), read_days(source, reading), False
        places, calm = (
            positions_of(days, area, position or ()),
            without_storms(list(days.values()), "default"),
        )
        stations = [study.Station(code, *places[code], own) for code, own in zip(days, calm, strict=True)]
    if catalog:
        events = load_catalog(catalog, reading)
        known_us = common_period(events, study.span_us(stations))
    rng = np.random.default_rng(seed)
    report = study.tips(stations, events, known_us, area.forecast_grid, rng, magnitude, alarm_days, step_days)
    show("tips", report | {"simulated": simulated}, json, plot)
