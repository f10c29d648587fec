"""The append-only, hash-chained archive of gridded forecasts and of the fits behind them."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from telluria.models.errors import InputError
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.packing import pack_forecast, pack_model, unpack_forecast, unpack_model
from telluria.monitor.store.chain import Chain, digest, header_text
from telluria.monitor.store.database import LATEST_US, Store

SCHEDULED = "scheduled"
_CHAIN = Chain("forecasts", "forecast_head", "forecast")


@dataclass(frozen=True, eq=False)
class IssuedForecast:
    """An archived forecast. `header` says what it rests on, and holds the stations' shadow forecasts."""

    number: int
    reason: str
    model_number: int
    hash: str
    header: dict[str, Any]
    forecast: ForecastMaps

    @property
    def time_us(self) -> int:
        """When it was issued."""
        return self.forecast.time_us

    @property
    def scale(self) -> str:
        """The scale of its magnitudes."""
        return self.header["scale"]

    @property
    def basis(self) -> str:
        """One sentence on the model and the catalogue that it rests on."""
        return self.header["basis"]

    @property
    def basis_phrase(self) -> Any:
        """That sentence in a form that can be translated. Version 0.1.0 archived only its English."""
        return self.header.get("basis_phrase", self.basis)

    @property
    def stale(self) -> bool:
        """Whether no catalogue had been complete for hours. It still counts every event that was known."""
        return self.header["stale"]

    @property
    def trusted(self) -> tuple[str, ...]:
        """The stations that moved its map, the best first."""
        return tuple(self.header["trusted"])


@dataclass(frozen=True, eq=False)
class StoredFit:
    """A fitted forecast model. `about` holds the period and the settings of the fit, to repeat it."""

    number: int
    trained_us: int
    about: dict[str, Any]
    model: ForecastModel


def save_model(store: Store, model: ForecastModel, trained_us: int, about: dict[str, Any]) -> None:
    """Add a fit to the archive."""
    header, maps = pack_model(model)
    text = header_text({**header, "about": about})
    store.run(
        "INSERT INTO forecast_models VALUES (NULL, ?, ?, ?, ?)",
        trained_us, digest(trained_us, text, maps), text, maps,
    )  # fmt: skip


def fit_digest(store: Store, number: int | None) -> str | None:
    """The hash of the fit with this number, which the hash of each forecast from it covers."""
    return store.value("SELECT digest FROM forecast_models WHERE number = ?", number)


def load_fit(store: Store, number: int) -> StoredFit:
    """The fit with this number."""
    held = _held_fit(number, fit_digest(store, number))
    if not held:
        query = "SELECT trained_us, header, maps FROM forecast_models WHERE number = ?"
        ((trained_us, text, maps),) = store.rows(query, number)
        header = json.loads(text)
        held.append(StoredFit(number, trained_us, header["about"], unpack_model(header, maps)))
    return held[0]


@lru_cache(maxsize=8)
def _held_fit(number: int, digest: str) -> list[StoredFit]:
    """Room for one fit. It is found by its digest, so that its megabytes of maps are read only once."""
    return []


def load_model(store: Store, number: int) -> ForecastModel:
    """The model of the fit with this number."""
    return load_fit(store, number).model


def fit_number_at(store: Store, at_us: int = LATEST_US) -> int | None:
    """The number of the fit in force at a time, or None before the first."""
    return store.value(
        "SELECT number FROM forecast_models WHERE trained_us <= ? ORDER BY number DESC LIMIT 1", at_us
    )


def fit_at(store: Store, at_us: int = LATEST_US) -> StoredFit | None:
    """The fit in force at a time, or None before the first."""
    number = fit_number_at(store, at_us)
    return None if number is None else load_fit(store, number)


def append(
    store: Store, forecast: ForecastMaps, reason: str, model_number: int, header: dict[str, Any]
) -> None:
    """Add a forecast to the archive."""
    layout, maps = pack_forecast(forecast)
    row, text = (forecast.time_us, reason, model_number), header_text(header | layout)
    number, hash = _CHAIN.extend(store, (*row, fit_digest(store, model_number), text, maps))
    store.run("INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, ?)", number, *row, hash, text, maps)
    store.changed("forecast", "", forecast.time_us, forecast.time_us + 1)


def load_issue(store: Store, number: int) -> IssuedForecast:
    """The archived forecast with this number. Callers share it, and must not change its header."""
    found = store.rows("SELECT * FROM forecasts WHERE number = ?", number) if 0 < number < 2**62 else []
    if not found:
        raise InputError(f"the archive has no forecast number {number}")
    return _issued_from(load_model(store, found[0]["model"]), *found[0])


@lru_cache(maxsize=16)
def _issued_from(
    model: ForecastModel, number: int, time_us: int, reason: str, fit: int, hash: str, text: str, maps: bytes
) -> IssuedForecast:
    header = json.loads(text)
    forecast = unpack_forecast(model, time_us, header, maps, reason != SCHEDULED)
    return IssuedForecast(number, reason, fit, hash, header, forecast)


def remove_after(store: Store, time_us: int) -> None:
    """Remove the fits and forecasts dated after a time. The archive's triggers must have been lifted."""
    if first := store.value("SELECT min(number) FROM forecasts WHERE time_us > ?", time_us):
        _CHAIN.remove_from(store, first)
    store.run("DELETE FROM forecast_models WHERE trained_us > ?", time_us)


def has_hash(store: Store, hash: str) -> bool:
    """Whether a map or a sequence forecast has this hash. That proves something only together with `verify`.

    Whoever can write the file can forge a whole chain, but not one that holds a hash published before.
    """
    query = (
        "SELECT 1 FROM forecasts WHERE hash = ?1 UNION ALL SELECT 1 FROM sequence_forecasts WHERE hash = ?1"
    )
    return bool(store.value(query, hash))


def verify(store: Store) -> tuple[int, str]:
    """Check the archive's chain. Returns the number of forecasts and the last hash."""
    models = {
        row["number"]: digest(row["trained_us"], row["header"], row["maps"])
        for row in store.db.execute("SELECT * FROM forecast_models")
    }
    entries = (
        (row["number"], row["hash"], (*row[1:4], models.get(row["model"]), row["header"], row["maps"]))
        for row in store.db.execute("SELECT * FROM forecasts ORDER BY number")
    )
    return _CHAIN.verify(store, entries)
