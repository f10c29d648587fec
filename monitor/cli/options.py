"""Arguments and options that several commands share. Importing this loads nothing heavy."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from telluria.models.errors import InputError
from telluria.models.times import parse_time

if TYPE_CHECKING:
    from telluria.monitor.config.regions import Region


def _drawable(path: Path | None) -> Path | None:
    """Checked before the work, which may take minutes."""
    if path and path.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".html"):
        raise InputError(f"cannot draw {path.name}; name it .png, .svg, .pdf or .html")
    if path and not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    return path


Directory = Annotated[Path, typer.Argument(metavar="DIR", help="The monitor's folder.")]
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


class ListCommand(TyperCommand):
    """A command whose list options also take several values in a row, as in `--waveforms *.mseed`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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


def chosen_region(name: str | None, box: str | None) -> "Region":
    """The region of `--region` or `--box`. With both, the box has the preset's magnitudes and stations."""
    from dataclasses import replace

    from telluria.monitor.config.regions import parse_box, preset, region_of

    if box is None:
        if name is None:
            raise InputError("give --region NAME or --box=S,N,W,E")
        return preset(name)
    custom = region_of(parse_box(box))
    return custom if name is None else replace(preset(name), box=custom.box, grid=custom.grid)


def parse_period(text: str) -> tuple[int, int]:
    """`A/B`, from A up to B."""
    if text.count("/") != 1:
        raise InputError(f"{text!r} is not a period; write it like 2009-01-01/2016-01-01")
    start_us, end_us = (parse_time(part) for part in text.split("/"))
    if start_us >= end_us:
        raise InputError(f"the period {text} must end after it starts")
    return start_us, end_us
