"""Models and forecasts as a JSON header and bytes, for the archive. Every earlier layout stays readable."""

from dataclasses import asdict
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.clustering import USUAL_VARIANCE
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter

LOG_STEP = 40 / 65_535  # rates are kept as 16-bit logarithms, to within 0.03%
_LOG_FLOOR = -28.0
_DEPTH_STEP = 0.03  # depths are kept as 8-bit logarithms, to within 1.5%


def encode(rates: Floats) -> Array:
    """Rates as 16-bit codes."""
    codes = (np.log(np.maximum(rates, 1e-300)) - _LOG_FLOOR) / LOG_STEP
    return np.clip(np.rint(codes), 0, 65_535).astype("<u2")


def decode(codes: Array) -> Floats:
    """The inverse of `encode`."""
    return np.exp(_LOG_FLOOR + LOG_STEP * codes)


def pack_model(model: ForecastModel) -> tuple[dict[str, Any], bytes]:
    """The model's header and maps."""
    header = asdict(model)
    maps = [header.pop(name) for name in ("usual", "background", "focus", "cell_depth_km")]
    header["focused"] = model.focus is not None
    return header, np.vstack([values for values in maps if values is not None], dtype="<f8").tobytes()


def unpack_model(header: dict[str, Any], maps: bytes) -> ForecastModel:
    """The inverse of `pack_model`. Other keys in the header are ignored."""
    grid = Grid(**header["grid"])
    rows = np.frombuffer(maps, "<f8").reshape(-1, grid.size)
    (usual, background), focus, depths = np.split(rows, [2, 5 if header.get("focused") else 2])
    return ForecastModel(
        grid,
        header["start_us"],
        header["end_us"],
        GutenbergRichter(**header["magnitudes"]),
        usual,
        header["parameters"] and Parameters(**header["parameters"]),
        background,
        tuple(header["depths_km"]),
        header["mw_offset"],
        depths if len(depths) else None,
        header.get("revision", 1),
        focus if len(focus) else None,
    )


def pack_forecast(forecast: ForecastMaps) -> tuple[dict[str, Any], bytes]:
    """The forecast's header and maps.

    The maps start with the codes of the published rates, by horizon and cell. The catalogue's own rates
    follow only if a station moved them, and then the depths.
    """
    header: dict[str, Any] = {
        "horizons_days": forecast.horizons_days,
        "variance": round(forecast.variance, 4),
    }
    maps = encode(forecast.rates).tobytes()
    if not np.array_equal(forecast.rates, forecast.catalog_rates):
        maps += encode(forecast.catalog_rates).tobytes()
    if forecast.depth_km is not None:
        header["depths"] = True
        maps += np.rint(np.log1p(np.clip(forecast.depth_km, 0, 1000)) / _DEPTH_STEP).astype("u1").tobytes()
    return header, maps


def unpack_forecast(
    model: ForecastModel, time_us: int, header: dict[str, Any], maps: bytes, prompted: bool = False
) -> ForecastMaps:
    """The inverse of `pack_forecast`. Other keys in the header are ignored."""
    horizons_days, size, depth_km = tuple(header["horizons_days"]), model.grid.size, None
    if header.get("depths"):
        maps, depth_km = maps[:-size], np.expm1(_DEPTH_STEP * np.frombuffer(maps[-size:], "u1"))
    rates = decode(np.frombuffer(maps, "<u2")).reshape(-1, len(horizons_days), size)
    return ForecastMaps(
        time_us,
        model,
        horizons_days,
        rates[0],
        rates[-1],
        prompted,
        depth_km,
        header.get("variance", USUAL_VARIANCE),
    )
