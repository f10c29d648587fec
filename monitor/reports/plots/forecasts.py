"""Figures of ETAS fits and forecasts."""

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.times import format_time
from telluria.monitor.reports.plots.canvas import draw_cells, literal, panels


def _top_decades(values: Floats, decades: int) -> LogNorm:
    top = max(float(values.max()), 1e-12)
    return LogNorm(top / 10**decades, top, clip=True)


def draw_forecast(forecast: ForecastMaps, horizon_days: float, magnitude: float, scale: str) -> Figure:
    """Maps of the probability, the gain and the shaking."""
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
    return figure


def draw_model(model: ForecastModel, scale: str) -> Figure:
    """Maps of the background's rate and of the usual rate."""
    figure, axes = panels(1, 2, (4.8, 4.1))
    for panel, title, daily in zip(
        axes, ("Background", "Usual rate"), (model.background, model.usual), strict=True
    ):
        norm = _top_decades(365.25 * model.usual, 4)
        draw_cells(panel, model.grid, 365.25 * daily, "events a year in the cell", cmap="YlOrRd", norm=norm)
        panel.set_title(f"{title}, {literal(scale)} {model.magnitudes.mc:g} or more")
    return figure


def draw_etas(model: EtasModel, events: Catalog, background: Floats) -> Figure:
    """The background's map, and the count through time.

    `background` is each event's probability of being background.
    """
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
    return figure
