"""Figures of stations' states, their reliability maps and the grid search."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, LogNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from telluria.ingest.notes import note
from telluria.models.geoelectric.shift_test import MIN_CELL_EVENTS
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.windows import Windows
from telluria.models.geography import Grid
from telluria.monitor.reports.plots.canvas import draw_cells, literal, panels
from telluria.monitor.reports.reliability import Document

MAX_STATIONS = 24
_R_D_STEPS = BoundaryNorm([0, 0.5, 0.8, 0.9, 0.95, 1], 256)


def _first(stations: Sequence[Any]) -> Sequence[Any]:
    if len(stations) > MAX_STATIONS:
        note(f"the figure shows the first {MAX_STATIONS} stations")
    return stations[:MAX_STATIONS]


def draw_states(stations: Sequence[tuple[str, Windows, States]]) -> Figure:
    """Each station's variances beside its states."""
    stations = _first(stations)
    figure, axes = panels(len(stations), 2, size=(6.5, 2.1), sharex=True)
    for (name, windows, states), left, right in zip(stations, axes[::2], axes[1::2], strict=True):
        times = windows.end_us.astype("datetime64[us]")
        left.semilogy(times, windows.indexes[:, [1, 5]], linewidth=0.4, alpha=0.7, label=["V1", "V2"])
        for values, label, colour in (
            (states.filtered, "filtered", "0.7"),
            (states.smoothed, "smoothed", "tab:red"),
        ):
            right.plot(times, values, colour, linewidth=0.9, label=label)
        left.set(ylabel=f"{literal(name)}\nvariance")
        right.set(ylabel="P(state 1)", ylim=(-0.05, 1.05))
    for top in axes[:2]:
        top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)
    axes[0].xaxis.set_major_formatter(ConciseDateFormatter(locator := AutoDateLocator()))
    axes[0].xaxis.set_major_locator(locator)
    return figure


def _verdict(station: Document) -> str:
    passed = "validated" if station["validated"] else "not validated"
    return f"{literal(station['station'])}: p = {station['p_value']:.2g}, {passed}"


def draw_reliability(
    stations: Sequence[Document], positions: Mapping[str, tuple[float, float]], grid: Grid
) -> Figure:
    """Each station's R_F, and its R_D under both nulls."""
    stations = _first(stations)
    figure, axes = panels(len(stations), 3, size=(4.3, 3.8))
    latitudes, longitudes = grid.centres()
    for station, (ratio, shift, markov) in zip(stations, axes.reshape(-1, 3), strict=True):
        maps, paper = station["maps"], station["paper"]
        r_f = np.where(maps["events"] >= MIN_CELL_EVENTS, maps["r_f"], np.nan)
        draw_cells(
            ratio,
            grid,
            r_f,
            f"$R_F$, given {MIN_CELL_EVENTS} background events",
            cmap="PuOr_r",
            vmin=0,
            vmax=1,
        )
        draw_cells(shift, grid, maps["r_d"], "$R_D$", cmap="Reds", norm=_R_D_STEPS)
        draw_cells(markov, grid, paper["maps"]["r_d"], "$R_D$", cmap="Reds", norm=_R_D_STEPS)
        reliable = maps["reliable"].ravel()
        shift.plot(longitudes[reliable], latitudes[reliable], "o", color="white", markersize=3)
        ratio.set_title(_verdict(station), fontsize=10)
        shift.set_title("Shift null (dots: reliable cells)", fontsize=10)
        markov.set_title(
            f"Paper's null: GCL {paper['gcl']:.2f}, $R_{{EQS}}$ {paper['r_eqs']:.2f}", fontsize=10
        )
        latitude, longitude = positions[station["station"]]
        for one in (ratio, shift, markov):
            one.plot(grid.box.unwrap(longitude), latitude, "^", color="tab:cyan", markeredgecolor="black")
    return figure


def _heatmap(axes: Axes, settings: Sequence[Document], key: str, chosen: Document, **style: Any) -> None:
    days, counts = (sorted({setting[name] for setting in settings}) for name in ("window_days", "clusters"))
    values = np.full((len(counts), len(days)), np.nan)
    for setting in settings:
        row, column = counts.index(setting["clusters"]), days.index(setting["window_days"])
        values[row, column] = setting[key]
        frame = {"facecolor": "white", "edgecolor": "black" if setting == chosen else "none", "pad": 1.5}
        colour = "black" if setting["persistent"] else "0.55"
        axes.text(column, row, f"{setting[key]:.3f}", ha="center", va="center", size=7, c=colour, bbox=frame)
    axes.imshow(values, origin="lower", aspect="auto", **style)
    axes.set_xticks(range(len(days)), [f"{day:g}" for day in days])
    axes.set_yticks(range(len(counts)), [str(count) for count in counts])
    axes.set(xlabel="window, days", ylabel="clusters")


def draw_search(stations: Sequence[Document]) -> Figure:
    """Each station's p-values, GCL and R_EQS by setting."""
    stations = _first(stations)
    figure, axes = panels(len(stations), 3, size=(4.3, 2.9))
    for station, (shift, gcl, r_eqs) in zip(stations, axes.reshape(-1, 3), strict=True):
        settings, paper = station["settings"], station["paper"]["chosen"]
        _heatmap(
            shift, settings, "uncorrected_p_value", station["chosen"], cmap="Reds_r", norm=LogNorm(1e-4, 1)
        )
        _heatmap(gcl, settings, "gcl", paper, cmap="Reds", vmin=0, vmax=1)
        _heatmap(r_eqs, settings, "r_eqs", paper, cmap="Reds", vmin=0, vmax=1)
        shift.set_title(f"{_verdict(station)}\nEach setting's uncorrected p", fontsize=10)
        gcl.set_title("GCL, as published", fontsize=10)
        r_eqs.set_title("$R_{EQS}$, as published", fontsize=10)
    figure.supxlabel("Framed: the choice. Grey figures: no regimes found.", fontsize=9)
    return figure
