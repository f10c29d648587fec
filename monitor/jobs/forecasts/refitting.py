"""The job that fits the forecast model."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from telluria.models.errors import InputError
from telluria.models.forecast.model import REVISION, ForecastModel
from telluria.models.geography import Grid
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.config.forecast import mw_offset
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import fit_at, load_model, save_model
from telluria.monitor.store.known_events import coverage_at, events_before

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

TOO_THIN = "forecast_too_thin"
_GROWTH = 1.25  # a catalogue that has grown by this factor, as a new monitor's does, is fitted again at once


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    coverage, settings, region = coverage_at(store, config, now_us), config.forecast, config.region
    if (period := coverage.training_period(settings.training)) is None:
        return
    setup = {
        "grid": asdict(region.forecast_grid),
        "mc": coverage.mc,
        "training_us": settings.training,
        "mw_offset": mw_offset(region) if settings.mw_offset is None else settings.mw_offset,
    }

    def outgrown(before: dict[str, Any]) -> bool:
        old, new = (
            min(end_us - start_us, settings.training) for start_us, end_us in (before["period"], period)
        )
        return before["setup"] != setup or new > _GROWTH * old

    fit = fit_at(store)
    current = fit if fit and fit.model.revision == REVISION else None
    if current and not outgrown(current.about):
        moved = period[1] != current.about["period"][1]
        if not moved or now_us - current.trained_us < settings.refit_every:
            return
    failed = store.get(TOO_THIN)
    if not failed or outgrown(failed) or now_us - failed["at_us"] >= DAY_US:
        yield Task("", now_us, {"period": period, "setup": setup, "warm_from": current and current.number})


def fit_model(store: Store, at_us: int, about: dict[str, Any]) -> ForecastModel:
    from telluria.models.forecast.training import train

    (start_us, end_us), setup = about["period"], about["setup"]
    previous = load_model(store, about["warm_from"]) if about["warm_from"] else None
    catalog = events_before(store, at_us).between(start_us, None)
    return train(
        catalog,
        Grid(**setup["grid"]),
        setup["mc"],
        end_us,
        setup["training_us"],
        setup["mw_offset"],
        previous,
    )


def compute(store: Store, config: Config, task: Task) -> ForecastModel | str:
    try:
        return fit_model(store, task.at_us, task.detail)
    except InputError as error:
        return str(error)


def commit(hub: "Hub", task: Task, result: ForecastModel | str) -> None:
    if isinstance(result, str):
        hub.store.put(TOO_THIN, {**task.detail, "at_us": task.at_us, "cause": result})
    else:
        hub.store.put(TOO_THIN, None)
        save_model(hub.store, result, task.at_us, task.detail)
