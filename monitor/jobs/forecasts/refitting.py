"""The job that fits the forecast model."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from telluria.models.forecast.model import REVISION, ForecastModel
from telluria.models.geography import Grid
from telluria.models.times import DAY_US, YEAR_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import sources
from telluria.monitor.store.forecasts import StoredFit, fit_at, load_model, save_model
from telluria.monitor.store.known_events import coverage_at, events_before

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_GROWTH = 1.25  # a catalogue that has grown by this factor, as a new monitor's does, is fitted again at once


def _wanted(store: Store, config: Config, grid: Grid, now_us: int) -> dict[str, Any]:
    """The period and the settings of a fit made now. With no complete period, the fit is the prior alone."""
    coverage, settings = coverage_at(store, config, now_us, grid.box), config.forecast
    setup = {
        "grid": asdict(grid),
        "mc": coverage.mc,
        "training_us": settings.training,
        "mw_offset": settings.mw_offset_in(config.region),
    }
    return {"period": coverage.training_period(settings.training) or (now_us, now_us), "setup": setup}


def _length_us(about: dict[str, Any]) -> int:
    return min(about["period"][1] - about["period"][0], about["setup"]["training_us"])


def awaits_history(store: Store, config: Config, fit: StoredFit, now_us: int) -> bool:
    """Whether the config has a new area whose history is not in yet.

    A fit made now would take that area for quiet, and its ordinary earthquakes would then raise alerts.
    """
    if (grid := config.region.forecast_grid) == fit.model.grid:
        return False
    new, old = _wanted(store, config, grid, now_us), fit.about
    return _length_us(new) < min(_length_us(old) // 2, YEAR_US) or new["period"][1] < old["period"][1]


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """As soon as there is a catalogue, after each `refit_every`, and when settings or history change."""
    if not sources(store):
        return
    fit = fit_at(store)
    waiting = fit and awaits_history(store, config, fit, now_us)
    new = _wanted(store, config, fit.model.grid if fit and waiting else config.region.forecast_grid, now_us)
    if fit is None or fit.model.revision != REVISION:
        yield Task("", now_us, new | {"warm_from": None})
        return
    changed = new["setup"] != fit.about["setup"] or _length_us(new) > _GROWTH * max(
        _length_us(fit.about), DAY_US
    )
    aged = (
        now_us - fit.trained_us >= config.forecast.refit_every and new["period"][1] != fit.about["period"][1]
    )
    if changed or aged:
        yield Task("", now_us, new | {"warm_from": fit.number})


def fit_model(store: Store, at_us: int, about: dict[str, Any]) -> ForecastModel:
    """The model that `about` describes, from the events known at `at_us`."""
    from telluria.models.forecast.training import train

    (start_us, end_us), setup = about["period"], about["setup"]
    previous = load_model(store, about["warm_from"]) if about["warm_from"] else None
    catalog, grid = events_before(store, at_us).between(start_us, None), Grid(**setup["grid"])
    return train(
        catalog, grid, setup["mc"], end_us, setup["training_us"], setup["mw_offset"], previous, start_us
    )


def compute(store: Store, config: Config, task: Task) -> ForecastModel:
    """Fit the model."""
    return fit_model(store, task.at_us, task.detail)


def commit(hub: "Hub", task: Task, model: ForecastModel) -> None:
    """Archive the fit. The next forecast uses it."""
    save_model(hub.store, model, task.at_us, task.detail)
