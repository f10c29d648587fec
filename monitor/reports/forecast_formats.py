"""A forecast on standard output: as CSV, as GeoJSON, or in CSEP's gridded format."""

import json
import sys
from typing import Any

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.forecast.maps import Forecast
from telluria.models.times import DAY_US, MINUTE_US, YEAR_US, format_time, parse_duration
from telluria.monitor.reports.output import write_csv

FORMATS = ("csv", "geojson", "csep")
_CSEP_DEPTHS_KM = (0, 700)


def parse_horizon(text: str) -> float:
    """In days."""
    horizon_us = parse_duration(text)
    if not MINUTE_US <= horizon_us <= 10 * YEAR_US:
        raise InputError(f"a horizon is from 1min to 10y, not {text}")
    return horizon_us / DAY_US


def check_request(format: str, magnitude: float) -> None:
    if format not in FORMATS:
        raise InputError(f"there is no format called {format!r}; choose {', '.join(FORMATS)}")
    if not -2 <= magnitude <= 10:
        raise InputError(f"{magnitude:g} is not a magnitude; give one from -2 to 10")


def write_forecast(
    forecast: Forecast,
    horizon_days: float,
    magnitude: float,
    format: str,
    about: dict[str, Any],
    more: dict[str, Floats] | None = None,
) -> None:
    """`about` goes into GeoJSON's header. `more` holds further columns."""
    if magnitude >= (maximum := forecast.model.magnitudes.maximum):
        raise InputError(f"the model's magnitudes end at {maximum:g}, so it says nothing of {magnitude:g}")
    if format == "csep":
        return _write_csep(forecast, horizon_days, magnitude)
    columns = {
        "rate": forecast.rate(horizon_days, magnitude),
        "probability": forecast.probability(horizon_days, magnitude),
        "gain": forecast.gain(horizon_days),
        "usual_rate": forecast.usual_rate(horizon_days, magnitude),
        "shaking_probability": forecast.shaking(horizon_days),
        **(more or {}),
    }
    if format == "csv":
        latitude, longitude = forecast.grid.centres()
        table = {"latitude": latitude, "longitude": _within_180(longitude), **columns}
        return write_csv(table, [table])
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Polygon", "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]]},
            "properties": dict(zip(columns, values, strict=True)),
        }
        for (w, e, s, n), values in zip(
            _bounds(forecast).tolist(), np.array([*columns.values()]).T.tolist(), strict=True
        )
    ]
    header = {"time": format_time(forecast.time_us), "horizon_days": horizon_days, "magnitude": magnitude}
    print(json.dumps({"type": "FeatureCollection", "forecast": header | about, "features": features}))


def _within_180(longitude: Floats) -> Floats:
    return np.round((longitude + 180) % 360 - 180, 6)


def _bounds(forecast: Forecast) -> Floats:
    """Each cell's west, east, south and north."""
    grid = forecast.grid
    latitude, longitude = grid.centres()
    along, up = grid.step_longitude / 2, grid.step_latitude / 2
    longitude = _within_180(longitude)
    edges: Floats = np.column_stack([longitude - along, longitude + along, latitude - up, latitude + up])
    return edges.round(6)


def _write_csep(forecast: Forecast, horizon_days: float, magnitude: float) -> None:
    """A row for each cell and 0.1 of magnitude: magnitude runs fastest, then latitude, then longitude."""
    law, grid = forecast.model.magnitudes, forecast.grid
    lows = np.round(np.arange(magnitude, law.maximum - 1e-6, 0.1), 6)
    shares = -np.diff(law.share_above(lows), append=0) / law.share_above(magnitude)
    bins = [f"{low:g}\t{low + 0.1:g}" for low in lows]
    order = np.arange(grid.size).reshape(grid.rows, grid.columns).T.ravel()
    for bounds, rate in zip(
        _bounds(forecast)[order], forecast.rate(horizon_days, magnitude)[order], strict=True
    ):
        cell = "\t".join(f"{value:g}" for value in (*bounds, *_CSEP_DEPTHS_KM))
        rates = (rate * shares).tolist()
        sys.stdout.write("".join(f"{cell}\t{b}\t{r:.8e}\t1\n" for b, r in zip(bins, rates, strict=True)))
