"""`telluria export`."""

from pathlib import Path
from typing import Annotated

import typer

from telluria.models.errors import InputError
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.cli.options import Directory, Plot, Stations, new_app

app = new_app()
_SERIES = ("indexes", "states", "waveform", "spectrum", "health")
_APPLIES_TO = {
    "--station": (*_SERIES, "reliability"),
    "--start": (*_SERIES, "events", "aftershocks", "alerts"),
    "--end": (*_SERIES, "events", "aftershocks", "alerts"),
    "--at": ("events", "reliability", "forecast", "aftershocks", "aftershock-scores"),
    "--horizon": ("forecast",),
    "--magnitude": ("events", "forecast", "aftershocks"),
    "--plot": ("waveform", "spectrum"),
}


@app.command()
def export(
    directory: Directory,
    what: Annotated[
        str,
        typer.Argument(
            metavar="WHAT",
            help="indexes, states, waveform, spectrum, health, events, reliability, cells, forecast, "
            "aftershocks, aftershock-scores or alerts.",
        ),
    ],
    station: Stations = None,
    start: Annotated[str | None, typer.Option(help="Only from this time.")] = None,
    end: Annotated[str | None, typer.Option(help="Only up to this time.")] = None,
    window: Annotated[
        str | None,
        typer.Option(help="For indexes: the window's length. Default: 0.02d, or a slow station's own."),
    ] = None,
    at: Annotated[
        str | None, typer.Option(help="What was in force at this time, instead of the latest.")
    ] = None,
    horizon: Annotated[str | None, typer.Option(help="For a forecast: 1d, 7d or 30d.")] = None,
    magnitude: Annotated[
        float | None, typer.Option(help="For a forecast or events: the least magnitude.")
    ] = None,
    format: Annotated[
        str, typer.Option(help="For a forecast: csv, geojson or csep. For aftershocks: csv or json.")
    ] = "csv",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For alerts: where the CAP files go.")
    ] = None,
    plot: Plot = None,
) -> None:
    """Write what the monitor has stored. It may be running meanwhile."""
    from telluria.ingest.notes import note
    from telluria.models.geoelectric.blocks import blocks_in
    from telluria.monitor.config.file import load_config
    from telluria.monitor.reports.exports.kinds import EXPORTS
    from telluria.monitor.reports.exports.options import ExportOptions
    from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

    config = load_config(directory)
    if what not in EXPORTS:
        raise InputError(f"there is no export called {what!r}; choose {', '.join(EXPORTS)}")
    if out is not None and what != "alerts":
        raise InputError(f"--out is for alerts; {what} goes to standard output, so write `> {out}`")
    if format != "csv" and what not in ("forecast", "aftershocks"):
        raise InputError(f"--format is for forecast and aftershocks; {what} has one format")
    given = station, start, end, at, horizon, magnitude, plot
    for (option, kinds), value in zip(_APPLIES_TO.items(), given, strict=True):
        if value is not None and what not in kinds:
            raise InputError(f"{option} is not for {what}, but for {', '.join(kinds)}")
    options = ExportOptions(
        start_us=parse_time(start) if start else EARLIEST_US,
        end_us=parse_time(end) if end else LATEST_US,
        stations=station or (),
        out=out,
        format=format,
        at_us=parse_time(at) if at else None,
        horizon_us=parse_duration(horizon) if horizon else None,
        magnitude=magnitude,
        window_us=parse_duration(window) if window else None,
        plot=plot,
    )
    if options.start_us >= options.end_us:
        raise InputError("--end must come after --start")
    if options.window_us is not None:
        blocks_in(options.window_us)
    with Store(config.directory) as store, store.snapshot():
        if store.simulated:
            note("SIMULATED data.")
        if not store.clock_us and what != "forecast":
            note("The monitor has never run, so it holds nothing. Use `run` or `replay` to start it.")
        EXPORTS[what](store, config, options)
