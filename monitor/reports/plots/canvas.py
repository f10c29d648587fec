"""What all figures share: panels, maps and saving."""

import io
import math
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from telluria.models.arrays import Array
from telluria.models.geography import Box, Grid
from telluria.monitor.reports.coastline import land
from telluria.monitor.reports.plots import require_drawable


class _Figure(Figure):
    """A figure that a notebook shows by itself, without pyplot and its global state."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def panels(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (5, 4), **shared: Any
) -> tuple[Figure, Any]:
    """A figure and its flat array of axes, each `size` inches."""
    figure = _Figure(figsize=(size[0] * columns, size[1] * rows), dpi=110, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared).ravel()


def literal(text: str) -> str:
    """Users' text for a label, where dollar signs would otherwise start a formula."""
    return text.replace("$", r"\$")


def draw_coast(axes: Axes, box: Box) -> None:
    """Make `axes` a map of `box`."""
    for ring in land(Box(max(box.south - 1, -90), min(box.north + 1, 90), box.west, box.east)):
        axes.plot(ring[:, 0], ring[:, 1], color="0.25", linewidth=0.6)
    axes.set(xlim=(box.west, box.east), ylim=(box.south, box.north))
    axes.set_aspect(1 / math.cos(math.radians((box.south + box.north) / 2)))


def draw_cells(axes: Axes, grid: Grid, values: Array, label: str, **style: Any) -> None:
    """A map with one value for each cell, and its colour bar."""
    latitudes, longitudes = grid.edges()
    mesh = axes.pcolormesh(longitudes, latitudes, values.reshape(grid.rows, grid.columns), **style)
    axes.figure.colorbar(mesh, ax=axes, label=label, shrink=0.85)
    draw_coast(axes, grid.box)


def save(figure: Figure, path: Path) -> None:
    """Write a figure, in the format that the path's suffix names."""
    require_drawable(path)
    if path.suffix.lower() == ".html":
        picture = io.StringIO()
        figure.savefig(picture, format="svg")
        svg = picture.getvalue()
        page = f'<!doctype html><meta charset="utf-8"><title>Telluria</title>{svg[svg.index("<svg") :]}'
        path.write_text(page, encoding="utf-8")
    else:
        figure.savefig(path)
