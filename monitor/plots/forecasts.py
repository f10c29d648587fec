"""Figures of ETAS fits, forecasts and their scores."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import Forecast
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.times import format_time
from telluria.monitor.plots.canvas import draw_cells, literal, panels, save


def _top_decades(values: Floats, decades: int) -> LogNorm:
    top = max(float(values.max()), 1e-12)
    return LogNorm(top / 10**decades, top, clip=True)


def draw_forecast(forecast: Forecast, horizon_days: float, magnitude: float, scale: str, path: Path) -> None:
    figure, axes = panels(1, 3, (4.4, 4.1))
    chance, shaking = forecast.probability(horizon_days, magnitude), forecast.shaking(horizon_days)
    layers = [
        (
            f"{literal(scale)} {magnitude:g} or more in the cell",
            chance,
            "probability",
            "YlOrRd",
            _top_decades(chance, 4),
        ),
        ("Rate over the usual rate", forecast.gain(horizon_days), "gain", "RdBu_r", LogNorm(0.01, 100)),
        (
            "Shaking of MMI VI or more",
            np.maximum(shaking, 1e-12),
            "probability",
            "YlOrRd",
            _top_decades(shaking, 3),
        ),
    ]
    for panel, (title, values, label, colours, norm) in zip(axes, layers, strict=True):
        draw_cells(panel, forecast.grid, values, label, cmap=colours, norm=norm)
        panel.set_title(title)
    figure.suptitle(f"{forecast.model.name}: {horizon_days:g}d from {format_time(forecast.time_us)}")
    save(figure, path)


def draw_etas(model: EtasModel, events: Catalog, background: Floats, path: Path) -> None:
    """`background` is each event's probability of being background."""
    figure, (place, count) = panels(1, 2, (5.5, 4.4))
    box = model.background.box
    grid = Grid(box.south, box.west, (box.north - box.south) / 150, (box.east - box.west) / 150, 150, 150)
    rates = 365.25 * model.parameters.mu * model.background.density(*grid.centres(), tolerance=0.05)
    draw_cells(place, grid, rates, "events a year and km²", cmap="YlOrRd", norm=_top_decades(rates, 4))
    place.set_title("Background rate")
    times = events.time_us.astype("datetime64[us]")
    count.plot(times, np.arange(1, len(events) + 1), label="all")
    count.plot(times, np.cumsum(background), label="background (straight if ETAS is right)")
    count.set(title="Events so far")
    count.tick_params(axis="x", labelrotation=30)
    count.legend()
    save(figure, path)


def _draw_quantiles(axes: Axes, test: dict[str, Any], title: str) -> None:
    even = test["forecasts"] / 10
    axes.bar(np.arange(10) / 10, test["histogram"], 0.1, align="edge", edgecolor="white")
    axes.axhspan(
        *(even + np.array([-1.96, 1.96]) * np.sqrt(0.9 * even)), color="0.5", alpha=0.25, label="95% if right"
    )
    axes.set(title=title, xlabel="quantile among simulated weeks", ylabel="weeks", xlim=(0, 1))
    axes.legend(loc="upper left")


def draw_skill(report: dict[str, Any], path: Path) -> None:
    figure, (gain, number, spatial, stations, reliability, molchan) = panels(2, 3, (4.2, 3.3))
    running = report["running"]
    times = np.array([time.rstrip("Z") for time in running["time"]], dtype="datetime64[us]")
    for axes, key, name in (
        (gain, "over_smoothed", "the smoothed map"),
        (stations, "over_etas", "ETAS alone"),
    ):
        axes.plot(times, running[key])
        axes.set(title=f"Gain over {name}", ylabel="nats so far")
        axes.tick_params(axis="x", labelrotation=30)
    if not any(running["over_etas"]):
        stations.text(0.5, 0.7, "no station has moved the map", ha="center", transform=stations.transAxes)
    _draw_quantiles(number, report["number_test"], "Observed 7-day counts")
    _draw_quantiles(spatial, report["spatial_test"], "Observed places")
    points = report["reliability"]
    reliability.loglog([1e-6, 1], [1e-6, 1], color="0.6")
    reliability.plot(points["forecast"], np.where(points["observed"], points["observed"], np.nan), "o")
    reliability.set(title="Reliability", xlabel="forecast probability", ylabel="observed frequency")
    molchan.semilogx(guess := np.geomspace(1e-5, 1), 1 - guess, color="0.6", label="guessing")
    for name, curve in report["molchan"].items():
        if curve:
            molchan.plot(curve["alarmed"][1:], curve["missed"][1:], label=name)
    molchan.set(title="Molchan", xlabel="share of space-time alarmed", ylabel="share missed", xlim=(1e-5, 1))
    molchan.legend()
    save(figure, path)
