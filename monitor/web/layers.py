"""The map's layers: a value for each cell, and a colour scale."""

from typing import Any, Literal

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import chance_of_any
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import Issue
from telluria.monitor.store.reliability import cell_counts
from telluria.monitor.web.geography import edges

Layer = Literal["probability", "gain", "shaking", "stations"]

_GAIN_SCALE = (-1.0, 2.0)  # from a tenth to a hundredfold


def span_name(days: float) -> str:
    return "1 day" if days == 1 else f"{days:g} days"


def _logarithms(values: Floats) -> Floats:
    """To base 10, and to the 0.1% that is worth sending."""
    return np.log10(np.maximum(values, 1e-12)).round(4)


def forecast_layer(issue: Issue, layer: Layer, horizon_days: float, magnitude: float) -> dict[str, Any]:
    """The colours follow the usual chance of the busiest cells, so that a dangerous day looks it."""
    forecast, span = issue.forecast, span_name(horizon_days)
    if layer == "shaking":
        title = f"Chance of shaking at MMI VI or more within {span}"
        chance, usual = forecast.shaking(horizon_days), forecast.usual_shaking(horizon_days)
    else:
        title = f"Chance of {issue.scale} {magnitude:g} or more in a cell within {span}"
        chance = forecast.probability(horizon_days, magnitude)
        usual = chance_of_any(forecast.usual_rate(horizon_days, magnitude))
    chance, usual = _logarithms(chance), _logarithms(usual)
    busy = float(np.quantile(usual, 0.99))
    values, scale = chance, (busy - 2.2, min(busy + 1.6, 0))
    if layer == "gain":
        title = f"Expected earthquakes within {span}, over the usual number"
        values, scale = _logarithms(forecast.gain(horizon_days)), _GAIN_SCALE
    return {
        "title": title,
        "grid": edges(forecast.grid),
        "values": values,
        "scale": scale,
        "chance": chance,
        "usual": usual,
    }


def stations_layer(store: Store, config: Config) -> dict[str, Any]:
    """Wen et al.'s count. A cell without a reliable station has no value."""
    grid = config.region.grid
    counts = cell_counts(store, grid, store.clock_us, config.monitor.silent_after)
    return {
        "title": "Reliable stations that are persistently in the state that is active there",
        "grid": edges(grid),
        "active": counts.active,
        "reliable": counts.reliable,
        "unknown": counts.unknown,
    }
