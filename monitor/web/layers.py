"""The map's layers: for each cell a class of the legend, and what to say of it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.geography import Grid
from telluria.monitor.store.forecasts import IssuedForecast
from telluria.monitor.store.reliability import CellCounts
from telluria.monitor.web.view import PageView
from telluria.monitor.web.words import Words, two_digits

Legend = Sequence[tuple[str, str]]  # each class's colour and text
Line = tuple[list[str], Ints]  # different texts, and for each cell the position of its own

# From 1% up, a colour always means the same chance. The dim classes adapt to how quiet the region is.
_BRIGHT = {
    0.01: "#a8388cdd",
    0.03: "#d44870e6",
    0.1: "#f2704aee",
    0.25: "#fca438",
    0.5: "#f9dd55",
    0.75: "#fffde0",
}
_DIM = ("#33296e66", "#3f2c8488", "#502e94a0", "#66319bb4", "#833598c8")
_SMALL_CHANCES = 1 / np.array([1e6, 3e5, 1e5, 3e4, 1e4, 3e3, 1e3, 300])
_GAINS = {0: "#3c82e6aa", 0.5: "#0000", 2: "#66319bb4", 5: "#a8388cdd", 10: "#d44870e6", 30: "#f2704aee"}
_GAINS |= {100: "#fca438", 1000: "#fffde0"}


def cell_layer(grid: Grid, classes: Ints, legend: Legend, lines: Sequence[Line]) -> dict[str, Any]:
    """A layer as `static/map.js` takes it. A cell of class -1 is left clear."""
    starts = np.cumsum([0, *(len(texts) for texts, _ in lines)])
    return {
        "grid": asdict(grid),
        "classes": classes,
        "legend": [{"colour": colour, "text": text} for colour, text in legend],
        "texts": [text for texts, _ in lines for text in texts],
        "text_of": [positions + start for (_, positions), start in zip(lines, starts, strict=False)],
    }


def _to_two_digits(values: Floats) -> Floats:
    unit = 10 ** (np.floor(np.log10(values)) - 1)
    return np.rint(values / unit) * unit


def _line(values: Floats, rounded: Floats, write: Callable[[float], str]) -> Line:
    """Cells whose values are the same when `rounded` share one text."""
    _, first, positions = np.unique(rounded, return_index=True, return_inverse=True)
    return [write(value) for value in values[first].tolist()], positions


def _chance_line(chances: Floats, write: Callable[[float], str]) -> Line:
    """The chances are grouped at least as finely as `Words.chance` rounds them."""
    odds = _to_two_digits(1 / np.maximum(chances, 1e-7))
    return _line(chances, odds + np.floor(chances * 2000) * 1e8, write)


@lru_cache(maxsize=16)
def _shaking(forecast: ForecastMaps, days: float) -> tuple[Floats, Floats]:
    return forecast.shaking(days), forecast.usual_shaking(days)


def cell_chances(issue: IssuedForecast, view: PageView) -> tuple[Floats, Floats]:
    """Each cell's chance, and its usual chance, of strong shaking or of an earthquake, as the layer says."""
    forecast, days = issue.forecast, view.horizon_days
    if view.layer == "shaking":
        return _shaking(forecast, days)
    return forecast.probability(days, view.magnitude), forecast.usual_probability(days, view.magnitude)


def _chance_classes(usual: Floats) -> dict[float, str]:
    """Each class's lower edge and colour."""
    least = min(float(np.quantile(usual, 0.99)) / 100, 1e-3)
    edges = _SMALL_CHANCES[least <= _SMALL_CHANCES]
    if len(edges) > len(_DIM):
        edges = _SMALL_CHANCES[::2][least / 3 <= _SMALL_CHANCES[::2]]
    return dict(zip(edges.tolist(), _DIM[-len(edges) :], strict=True)) | _BRIGHT


def forecast_layer(issue: IssuedForecast, view: PageView, say: Words) -> dict[str, Any]:
    """The layer of probability, gain or shaking."""
    _ = say._
    chance, usual = cell_chances(issue, view)
    lines = [
        _chance_line(chance, say.chance),
        _chance_line(usual, lambda p: _("usually {chance}", chance=say.chance(p))),
    ]
    if view.layer == "gain":
        values, colours = issue.forecast.gain(view.horizon_days), _GAINS
        legend = [(colour, f"× {edge:,g}+" if edge else "< × 0.5") for edge, colour in colours.items()]
        lines.insert(
            0, _line(values, _to_two_digits(np.maximum(values, 1e-7)), lambda gain: f"× {two_digits(gain)}")
        )
    else:
        values, colours = chance, _chance_classes(usual)
        legend = [(colour, say.chance(edge)) for edge, colour in colours.items()]
    return cell_layer(issue.forecast.grid, np.digitize(values, list(colours)) - 1, legend, lines)


def count_text(counts: CellCounts, cell: int, say: Words) -> str:
    """What a cell's reliable stations say."""
    _ = say._
    active, reliable, unknown = (int(n[cell]) for n in (counts.active, counts.reliable, counts.unknown))
    if not reliable:
        return _("No station is reliable for this cell")
    if not unknown:
        return _("{active} of {reliable} reliable stations active", active=active, reliable=reliable)
    return _(
        "{active} of {reliable} reliable stations active; {unknown} cannot be assessed",
        active=active, reliable=reliable, unknown=unknown,
    )  # fmt: skip


def stations_layer(grid: Grid, counts: CellCounts, say: Words) -> dict[str, Any]:
    """The count of Wen et al. (2022). A cell with a station that is not assessed never looks quiet."""
    _ = say._
    active, reliable, unknown = counts.active, counts.reliable, counts.unknown
    classes = np.select([reliable == 0, active == reliable, active > 0, unknown > 0], [-1, 2, 1, 3], 0)
    legend = [
        ("#2f7f9e80", _("none active")),
        ("#be3a6ec0", _("some active")),
        ("#ee6a4cd8", _("all active")),
        ("#96a0af99", _("cannot be assessed")),
    ]
    if not (counted := np.flatnonzero(reliable).tolist()):
        legend = [("#0000", _("No station is reliable for any cell, so the stations say nothing."))]
    texts = [_("No station is reliable for this cell"), *(count_text(counts, cell, say) for cell in counted)]
    latitudes, longitudes = grid.centres()
    notes = [
        (latitudes[cell], longitudes[cell], f"{active[cell]}/{reliable[cell]}{' ?' if unknown[cell] else ''}")
        for cell in counted
    ]
    positions = np.where(reliable, np.cumsum(reliable > 0), 0)
    return cell_layer(grid, classes, legend, [(texts, positions)]) | {"notes": notes}
