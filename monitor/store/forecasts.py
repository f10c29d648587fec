"""The append-only, hash-chained record of forecasts and their models."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.errors import InputError
from telluria.models.forecast.maps import Forecast
from telluria.models.forecast.model import ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.etas.kernels import Parameters
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.monitor.store.database import Store

SCHEDULED = "scheduled"
LOG_STEP = 40 / 65_535  # rates are kept as 16-bit logarithms, to within 0.03%
_LOG_FLOOR = -28.0
_HEAD = "forecast_head"


@dataclass(frozen=True, eq=False)
class Issue:
    """An archived forecast. `header` says what it rests on, and holds the stations' shadow forecasts."""

    number: int
    reason: str
    model_number: int
    hash: str
    header: dict[str, Any]
    forecast: Forecast

    @property
    def time_us(self) -> int:
        return self.forecast.time_us

    @property
    def scale(self) -> str:
        return self.header["scale"]

    @property
    def basis(self) -> str:
        return self.header["basis"]

    @property
    def stale(self) -> bool:
        return self.header["stale"]

    @property
    def trusted(self) -> tuple[str, ...]:
        return tuple(self.header["trusted"])


def _digest(*parts: object) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part if isinstance(part, bytes) else str(part).encode()).digest())
    return whole.hexdigest()


def _json(header: dict[str, Any]) -> str:
    return json.dumps(header, separators=(",", ":"), allow_nan=False)


def encode(rates: Floats) -> Array:
    return np.clip(np.rint((np.log(rates) - _LOG_FLOOR) / LOG_STEP), 0, 65_535).astype("<u2")


def decode(codes: Array) -> Floats:
    return np.exp(_LOG_FLOOR + LOG_STEP * codes)


def save_model(store: Store, model: ForecastModel, trained_us: int, about: dict[str, Any]) -> None:
    header = asdict(model)
    maps = np.array([header.pop("usual"), header.pop("background")], dtype="<f8").tobytes()
    text = _json({**header, "about": about})
    store.run(
        "INSERT INTO forecast_models VALUES (NULL, ?, ?, ?, ?)",
        trained_us, _digest(trained_us, text, maps), text, maps,
    )  # fmt: skip


def load_model(store: Store, number: int) -> ForecastModel:
    return _model_from(*store.rows("SELECT header, maps FROM forecast_models WHERE number = ?", number)[0])


@lru_cache(maxsize=8)
def _model_from(text: str, maps: bytes) -> ForecastModel:
    header = json.loads(text)
    usual, background = np.frombuffer(maps, "<f8").reshape(2, -1)
    return ForecastModel(
        Grid(**header["grid"]),
        header["start_us"],
        header["end_us"],
        GutenbergRichter(**header["magnitudes"]),
        usual,
        header["parameters"] and Parameters(**header["parameters"]),
        background,
        tuple(header["depths_km"]),
        header["mw_offset"],
    )


def append(store: Store, forecast: Forecast, reason: str, model_number: int, header: dict[str, Any]) -> None:
    """The maps are the published rates and then, only if a station moved them, the catalogue's own."""
    maps = encode(forecast.rates).tobytes() + (
        encode(forecast.catalog_rates).tobytes() if header["trusted"] else b""
    )
    last, previous = store.get(_HEAD, (0, ""))
    row = (last + 1, forecast.time_us, reason, model_number)
    text = _json({**header, "horizons_days": forecast.horizons_days})
    model_digest = store.value("SELECT digest FROM forecast_models WHERE number = ?", model_number)
    hash = _digest(previous, *row, model_digest, text, maps)
    store.run("INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?)", *row, hash, text, maps)
    store.put(_HEAD, (last + 1, hash))


def load_issue(store: Store, number: int) -> Issue:
    found = store.rows("SELECT * FROM forecasts WHERE number = ?", number) if 0 < number < 2**62 else []
    if not found:
        raise InputError(f"the archive has no forecast number {number}")
    row = found[0]
    header, model = json.loads(row["header"]), load_model(store, row["model"])
    horizons_days = tuple(header["horizons_days"])
    maps = decode(np.frombuffer(row["maps"], "<u2")).reshape(-1, len(horizons_days), model.grid.size)
    forecast = Forecast(row["time_us"], model, horizons_days, maps[0], maps[-1], row["reason"] != SCHEDULED)
    return Issue(number, row["reason"], row["model"], row["hash"], header, forecast)


def verify(store: Store, known_hash: str | None = None) -> tuple[int, str]:
    """The number of forecasts and the last hash. A `known_hash`, noted elsewhere, must be in the chain.

    Whoever can write the file can forge a whole chain, but not one that holds a hash published before.
    """
    models = {
        row["number"]: _digest(row["trained_us"], row["header"], row["maps"])
        for row in store.db.execute("SELECT * FROM forecast_models")
    }
    count, previous, seen = 0, "", known_hash is None
    for row in store.db.execute("SELECT * FROM forecasts ORDER BY number"):
        count += 1
        if row["number"] != count:
            raise InputError(f"the archive is broken: forecast {count} is missing")
        previous = _digest(previous, *row[:4], models.get(row["model"]), row["header"], row["maps"])
        if previous != row["hash"]:
            raise InputError(
                f"the archive is broken: forecast {count}, or its model, is not as it was issued"
            )
        seen = seen or previous == known_hash
    if [count, previous] != store.get(_HEAD, [0, ""]):
        raise InputError(f"the archive is broken: forecasts after number {count} are missing")
    if not seen:
        raise InputError(f"no forecast has the hash {known_hash}: the archive was rewritten, or is another's")
    return count, previous
