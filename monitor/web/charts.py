"""Charts as plain values, which `static/charts.js` draws."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from fastapi import Request, Response
from numpy.typing import ArrayLike

from telluria.monitor.web.rendering import data
from telluria.monitor.web.words import Words


@dataclass(frozen=True)
class Axis:
    """A time is in milliseconds. Without a `range` or `ticks`, they follow from the data."""

    kind: Literal["linear", "log", "percent", "time"] = "linear"
    title: str = ""
    range: tuple[float, float] | None = None
    ticks: list[tuple[float, str]] | None = None


@dataclass(frozen=True)
class Series:
    """`tone` is a class of the style sheet. NaN in `y` breaks a line. A series with no name is a guide.

    Bands, envelopes and ranges run from `y` up to `high`. Spans run from `x` to `high`.
    """

    name: str
    tone: str
    x: ArrayLike
    y: ArrayLike = ()
    kind: Literal["line", "steps", "dots", "ranges", "band", "envelope", "spans"] = "line"
    high: ArrayLike | None = None
    texts: list[str] | None = None  # how each value is read out, if not as a number
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    """One with no series shows only its `note`."""

    title: str
    series: list[Series] = field(default_factory=list)
    x: Axis = Axis("time")
    y: Axis = Axis()
    note: str = ""


def chance_axis(chances: ArrayLike, say: Words) -> Axis:
    """A logarithmic axis of whole decades, which are written as the pages write chances."""
    logs = np.log10(np.maximum(chances, 1e-6))
    low = min(int(np.floor(logs.min())), -1)
    decades = 10.0 ** np.arange(low, max(int(np.ceil(logs.max())), low + 1) + 1)
    ticks = [(chance, "100%" if chance == 1 else say.chance(chance)) for chance in decades.tolist()]
    return Axis("log", range=(ticks[0][0], ticks[-1][0]), ticks=ticks)


def _document(chart: Chart) -> dict[str, Any]:
    return vars(chart) | {"x": vars(chart.x), "y": vars(chart.y), "series": list(map(vars, chart.series))}


def chart_data(request: Request, charts: list[Chart]) -> Response:
    """The answer that a `<chart-set>` asks for."""
    return data(request, list(map(_document, charts)))
