"""Options that `states`, `reliability` and `search` share."""

from typing import Annotated, Literal

import typer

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
