"""The maps in alerts and in the weekly bulletin, as PNG."""

import io
from functools import cache

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from telluria.alerts.areas import Area, sum_within
from telluria.alerts.bulletin import RADIUS_KM, Bulletin
from telluria.alerts.messages import Cause
from telluria.alerts.probability import Outlook
from telluria.ingest.towns import CREDIT, world_towns
from telluria.models.geography import Box
from telluria.models.towns import Town, reads_chinese
from telluria.monitor.reports.coastline import land
from telluria.monitor.reports.plots.canvas import draw_cells, draw_coast, panels

_LEAST_MARGIN_DEGREES = 0.5
_MOST_TOWNS = 14
_LETTER_WIDTH, _GAP = 0.024, 0.05  # of a town's label, and between labels, as shares of the map


@cache
def _chinese_font() -> str | None:
    """Without one, towns are named in English."""
    names = sorted({font.name for font in font_manager.fontManager.ttflist})
    wanted = ("Sans CJK TC", "Sans TC", "JhengHei", "PingFang", "Sans CJK")
    return next((name for part in wanted for name in names if part in name), None)


def _png(figure: Figure, simulated: bool) -> bytes:
    if simulated:
        figure.text(
            0.5, 0.5, "SIMULATED", size=36, color="#6b21a8", alpha=0.2, ha="center", va="center", rotation=25
        )
    picture = io.BytesIO()
    figure.savefig(picture, format="png", bbox_inches="tight")
    return picture.getvalue()


def _degrees(axes: Axes) -> None:
    axes.tick_params(labelsize=8, colors="0.35")
    axes.xaxis.set_major_formatter("{x:g}°")
    axes.yaxis.set_major_formatter("{x:g}°")
    axes.locator_params(nbins=5)


def _towns(axes: Axes, box: Box, first: list[Town], language: str) -> None:
    """The message's towns, then the largest. A label that would crowd another is left out."""
    font = _chinese_font() if reads_chinese(language) else None
    taken: list[tuple[float, float, float]] = []  # the labels' left, right and height, as shares of the map
    for town in (*first, *world_towns().inside(box).select(slice(200))):
        position, name = (
            (float(box.unwrap(town.longitude)), town.latitude),
            town.name_in(language if font else "en"),
        )
        x, y = (
            (position[0] - box.west) / (box.east - box.west),
            (position[1] - box.south) / (box.north - box.south),
        )
        width = _LETTER_WIDTH * (len(name) + 1) * (1.8 if font else 1)
        leftwards = x + width > 1
        left = x - width * leftwards
        crowded = any(
            left < b + _GAP and a < left + width + _GAP and abs(y - at) < _GAP for a, b, at in taken
        )
        if 0 < x < 1 and 0.04 < y < 0.96 and not crowded and len(taken) < _MOST_TOWNS:
            taken.append((left, left + width, y))
            axes.plot(*position, "o", color="0.15", markersize=2.5)
            axes.annotate(
                name, position, (-3 if leftwards else 3, 2),
                textcoords="offset points", ha="right" if leftwards else "left", size=8, family=font,
                path_effects=[withStroke(linewidth=2, foreground="white")], parse_math=False,
            ).set_in_layout(False)  # fmt: skip
    axes.annotate(
        CREDIT, (1, 0), (-2, 2), xycoords="axes fraction", textcoords="offset points", ha="right", size=5
    )


def area_map(area: Area, cause: Cause | None, colour: str, simulated: bool, language: str) -> bytes:
    """An alert's area among its towns. A star marks the epicentre that the message is about."""
    rings = [np.array(ring) for ring in area.rings()]
    towns = [cause.subject.town, *(at.town for at in cause.towns)] if cause else []
    places = (
        [(at.latitude, area.grid.box.unwrap(at.longitude)) for at in (cause.subject.shock, towns[0])]
        if cause
        else []
    )
    corners = np.vstack([*rings, np.array(places).reshape(-1, 2)])
    half = np.ptp(corners, axis=0).max() * 0.65 + _LEAST_MARGIN_DEGREES
    middle = (corners.min(0) + corners.max(0)) / 2
    (south, west), (north, east) = middle - half, middle + half
    box = Box(max(south, -90), min(north, 90), max(west, -360), min(east, 360, west + 360))
    figure, (axes,) = panels(size=(4.2, 4.2))
    axes.set_facecolor("#dbeafe")
    for ring in land(box):
        axes.fill(*ring.T, color="#f8f5ee", linewidth=0)
    for ring in rings:
        axes.fill(ring[:, 1], ring[:, 0], facecolor=(colour, 0.35), edgecolor=colour, linewidth=1.5)
    draw_coast(axes, box)
    if places:
        axes.plot(*places[0][::-1], "*", color="#fde047", markeredgecolor="black", markersize=13)
    _towns(axes, box, towns, language)
    _degrees(axes)
    return _png(figure, simulated)


def bulletin_maps(bulletin: Bulletin, outlook: Outlook) -> bytes:
    """The colour scales are fixed, so that one week can be compared with another."""
    grid, chance = outlook.forecast.grid, outlook.chance_within(RADIUS_KM)
    rate, usual = (sum_within(grid, values, RADIUS_KM) for values in (outlook.rate, outlook.usual))
    figure, axes = panels(1, 2, size=(4.0, 3.3))
    odds = {1e-3: "1/1000", 1e-2: "1/100", 0.1: "1/10", 0.5: "1/2"}
    gains = {0.1: "×0.1", 1 / 3: "×0.3", 1: "×1", 3: "×3", 10: "×10"}
    layers = ((chance, "YlOrRd", odds), (rate / usual, "RdBu_r", gains))
    for panel, (values, colours, ticks) in zip(axes, layers, strict=True):
        low, high = min(ticks), max(ticks)
        draw_cells(panel, grid, np.clip(values, low, high), "", cmap=colours, norm=LogNorm(low, high))
        bar = panel.collections[0].colorbar
        bar.set_ticks(list(ticks), labels=list(ticks.values()), size=9)
        bar.minorticks_off()
        for finding in bulletin.in_force:
            for ring in finding.area.rings() if finding.area else ():
                panel.plot(*np.array(ring).T[::-1], color="black", linewidth=1.6)
        _degrees(panel)
    if bulletin.earthquakes:
        latitude, longitude, magnitude = np.array(bulletin.earthquakes).T
        sizes = 6 * 2.5 ** (magnitude - bulletin.smallest_magnitude)
        axes[0].scatter(
            grid.box.unwrap(longitude), latitude, sizes, facecolor="none", edgecolor="#1e3a8a", linewidth=0.6
        )
    return _png(figure, bulletin.status == "Exercise")
