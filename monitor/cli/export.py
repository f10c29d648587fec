"""`telluria export`."""

import importlib
import inspect
import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.cli.options import Directory, Plot, Stations, new_app
from telluria.monitor.reports import exports

app = new_app()
_IN_MICROSECONDS: dict[str, Callable[[str], int]] = {
    **dict.fromkeys(("start", "end", "at"), parse_time),
    **dict.fromkeys(("horizon", "window"), parse_duration),
}


def _arguments(what: str, write: Callable[..., None], options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, parsed, under the names that the export's function has for them."""
    names = {name.removesuffix("_us"): name for name in list(inspect.signature(write).parameters)[2:]}
    arguments = {}
    for option, value in options.items():
        if value is None or (option, value) == ("format", "csv"):
            continue
        if option == "out" and option not in names:
            raise InputError(f"--out is for alerts; {what} goes to standard output, so write `> {value}`")
        if option not in names:
            taken = ", ".join(f"--{name}" for name in names) or "no option"
            raise InputError(f"--{option} is not for {what}, which takes {taken}")
        arguments[names[option]] = _IN_MICROSECONDS[option](value) if option in _IN_MICROSECONDS else value
    if arguments.get("start_us", -math.inf) >= arguments.get("end_us", math.inf):
        raise InputError("--end must come after --start")
    return arguments


@app.command()
def export(
    directory: Directory,
    what: Annotated[str, typer.Argument(metavar="WHAT", help=f"One of {', '.join(exports.MODULES)}.")],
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
        float | None, typer.Option(help="For a forecast, aftershocks or events: the least magnitude.")
    ] = None,
    format: Annotated[
        str, typer.Option(help="For a forecast: csv, geojson or csep. For aftershocks: csv or json.")
    ] = "csv",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For alerts: where the CAP files go.")
    ] = None,
    unreleased: Annotated[
        bool | None,
        typer.Option("--unreleased", help="For alerts: write unreleased messages too, to FOLDER/unreleased."),
    ] = None,
    plot: Plot = None,
) -> None:
    """Write what the monitor has stored. It may be running meanwhile."""
    from telluria.monitor.config.file import load_config
    from telluria.monitor.store.database import Store

    config = load_config(directory)
    if what not in exports.MODULES:
        raise InputError(f"there is no export called {what!r}; choose {', '.join(exports.MODULES)}")
    module = importlib.import_module(f"{exports.__name__}.{exports.MODULES[what]}")
    write = getattr(module, f"export_{what.replace('-', '_')}")
    options: dict[str, Any]
    options = {"station": station, "start": start, "end": end, "window": window, "at": at, "horizon": horizon}
    options |= {"magnitude": magnitude, "format": format, "out": out, "unreleased": unreleased, "plot": plot}
    arguments = _arguments(what, write, options)
    with Store(config.directory) as store, store.snapshot():
        if store.simulated:
            note("SIMULATED data.")
        if not store.clock_us and what != "forecast":
            note("The monitor has never run, so it holds nothing. Use `run` or `replay` to start it.")
        write(store, config, **arguments)
