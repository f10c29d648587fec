"""A forecast as CSV, as GeoJSON, and in CSEP's gridded and catalogue formats."""

import json
import sys
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.errors import InputError
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.geography import wrap_longitude
from telluria.models.seismicity.gutenberg_richter import MAXIMUM
from telluria.models.times import DAY_US, MINUTE_US, YEAR_US, describe_duration, format_time
from telluria.monitor.reports.output import write_csv

if TYPE_CHECKING:
    from telluria.models.forecast.futures import Futures

FORMATS = ("csv", "geojson", "csep")
_CSEP_DEPTHS_KM = (0, 700)


def horizon_in_days(horizon_us: int) -> float:
    """A horizon that a forecast can have, in days."""
    if not MINUTE_US <= horizon_us <= 10 * YEAR_US:
        raise InputError(f"a horizon is from 1min to 10y, not {describe_duration(horizon_us)}")
    return horizon_us / DAY_US


def check_magnitude(magnitude: float, maximum: float = MAXIMUM) -> None:
    """Refuse a magnitude that a model with this `maximum` says nothing of."""
    if not -2 <= magnitude <= MAXIMUM:
        raise InputError(f"{magnitude:g} is not a magnitude; give one from -2 to {MAXIMUM:g}")
    if magnitude >= maximum:
        raise InputError(f"the model's magnitudes end at {maximum:g}, so it says nothing of {magnitude:g}")


def check_request(format: str, magnitude: float, formats: tuple[str, ...] = FORMATS) -> None:
    """Refuse a wrong format or magnitude, before the work starts."""
    if format not in formats:
        raise InputError(f"there is no format called {format!r}; choose {', '.join(formats)}")
    check_magnitude(magnitude)


def map_columns(forecast: ForecastMaps, horizon_days: float, magnitude: float) -> dict[str, Floats]:
    """The columns of a forecast's table, with a value for each cell."""
    check_magnitude(magnitude, forecast.model.magnitudes.maximum)
    latitude, longitude = forecast.grid.centres()
    return {
        "latitude": latitude,
        "longitude": _within_180(longitude),
        "rate": forecast.rate(horizon_days, magnitude),
        "probability": forecast.probability(horizon_days, magnitude),
        "gain": forecast.gain(horizon_days),
        "usual_rate": forecast.usual_rate(horizon_days, magnitude),
        "shaking_probability": forecast.shaking(horizon_days),
    }


def write_forecast(
    forecast: ForecastMaps,
    horizon_days: float,
    magnitude: float,
    format: str,
    about: dict[str, Any],
    table: dict[str, Floats] | None = None,
) -> None:
    """Print a forecast. `about` goes into GeoJSON's header, and `table` replaces the usual columns."""
    table = table or map_columns(forecast, horizon_days, magnitude)
    if format == "csep":
        return _write_csep(forecast, horizon_days, magnitude)
    if format == "csv":
        return write_csv(table, [table])
    columns = {name: values for name, values in table.items() if name not in ("latitude", "longitude")}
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
    return wrap_longitude(longitude).round(6)


def _bounds(forecast: ForecastMaps) -> Floats:
    """Each cell's west, east, south and north."""
    grid = forecast.grid
    latitude, longitude = grid.centres()
    along, up = grid.step_longitude / 2, grid.step_latitude / 2
    longitude = _within_180(longitude)
    edges: Floats = np.column_stack([longitude - along, longitude + along, latitude - up, latitude + up])
    return edges.round(6)


def _write_csep(forecast: ForecastMaps, horizon_days: float, magnitude: float) -> None:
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


def futures_columns(futures: "Futures") -> dict[str, Array]:
    """Simulated events in order of run and time, with times in microseconds."""
    order = np.lexsort((futures.days, futures.run))
    names = ("days", "latitude", "longitude", "depth_km", "magnitude")
    days, latitude, longitude, depth_km, magnitude = (getattr(futures, n)[order].astype(float) for n in names)
    delay_us = np.clip(days * DAY_US, 0, futures.horizon_days * DAY_US - 1000).astype(np.int64)
    return {
        "run": futures.run[order],
        "time": futures.start_us + delay_us,
        "latitude": latitude.round(5),
        "longitude": _within_180(longitude).round(5),
        "depth_km": depth_km.round(1),
        "magnitude": magnitude.round(4),
    }


def write_csep_catalogs(futures: "Futures", out: BinaryIO) -> None:
    """Write CSEP's catalogue format. An empty future gets a row that holds only its number."""
    import pandas as pd

    events = pd.DataFrame(futures_columns(futures))
    events["time"] = np.datetime_as_string(events["time"].to_numpy().astype("datetime64[us]"))
    events["event_id"] = np.arange(len(events)).astype(str)
    rows = pd.DataFrame({"run": np.arange(futures.runs)}).merge(events, how="left")
    columns = ["longitude", "latitude", "magnitude", "time", "depth_km", "run", "event_id"]
    header = ["lon", "lat", "mag", "time_string", "depth", "catalog_id", "event_id"]
    rows.to_csv(out, columns=columns, header=header, index=False, lineterminator="\n")
