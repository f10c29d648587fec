"""Arguments and options that several commands share. Importing this loads nothing heavy."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from telluria.monitor.reports.plots import require_drawable

if TYPE_CHECKING:
    from telluria.monitor.library.results import Report


def _drawable(path: Path | None) -> Path | None:
    """Refuse a bad path before the work starts, since the work may take minutes."""
    if path:
        require_drawable(path)
    return path


Directory = Annotated[Path, typer.Argument(metavar="DIR", help="The monitor's folder.")]
Catalogs = Annotated[list[Path], typer.Argument(metavar="CATALOG...", help="Earthquake catalogues.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Plot = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_drawable, help="Draw the result: .png, .svg, .pdf or .html."),
]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Stations = Annotated[
    list[str] | None, typer.Option(metavar="CODE", help="Only this station. Repeat it for more.")
]
RegionName = Annotated[str | None, typer.Option("--region", help="A preset: taiwan, sumatra or iberia.")]
BoxText = Annotated[str | None, typer.Option("--box", metavar="S,N,W,E", help="A box in degrees.")]
MethodName = Annotated[
    Literal["default", "paper"],
    typer.Option(help="`paper` is the recipe as published, which learns the daily cycle and the seasons."),
]
Positions = Annotated[
    list[str] | None,
    typer.Option(
        "--position", metavar="STATION=LAT,LON", help="A station that the region lacks. Repeatable."
    ),
]
Completeness = Annotated[
    float | None,
    typer.Option("--mc", help="Use events from this magnitude. Default: the preset's, or an estimate."),
]


class ListCommand(TyperCommand):
    """A command whose list options also take several values in a row, as in `--waveforms *.mseed`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Repeat a list option's name before each of its values."""
        lists = {name for parameter in self.params if parameter.multiple for name in parameter.opts}
        spread: list[str] = []
        option = None
        for argument in args:
            if argument.startswith("-"):
                option = argument.split("=")[0]
            elif option in lists and spread[-1] != option:
                spread.append(option)
            spread.append(argument)
        return super().parse_args(ctx, spread)


def new_app() -> typer.Typer:
    """Each command's module has one of these, named `app`."""
    return typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def show(report: "Report", as_json: bool, plot: Path | None) -> None:
    """Print a report as text or JSON, and draw it if `--plot` names a file."""
    if plot:
        report.plot(plot)
    print(report.to_json() if as_json else report)
