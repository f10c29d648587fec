"""The job that issues forecasts, and the same computation again for an archived one."""

import json
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from telluria.models.errors import InputError
from telluria.models.forecast.maps import Forecast
from telluria.models.forecast.model import ForecastModel
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import MINUTE_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts.refitting import fit, latest_model
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest, latest_entry
from telluria.monitor.store.forecasts import LOG_STEP, SCHEDULED, Issue, append, decode, encode, load_model
from telluria.monitor.store.known_events import coverage_at, events_before, fingerprint, significant_times

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_REFIT_TOLERANCE = 0.01  # another machine's rounding moves where the optimiser stops


def wakes(store: Store, config: Config, after_us: int, until_us: int) -> list[int]:
    """A replay stops for each scheduled forecast, and a minute after each significant event."""
    every_us = config.forecast.issue_every
    prompts = significant_times(store, config, after_us - MINUTE_US + 1, until_us)
    return [(after_us // every_us + 1) * every_us, *(time_us + MINUTE_US for time_us in prompts)]


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    model, last, every_us = latest_model(store), latest_entry(store), config.forecast.issue_every
    if model is None or (last and last.time_us >= now_us):
        return
    if last is None or now_us // every_us > last.time_us // every_us:
        yield Task("", now_us, SCHEDULED)
    elif significant_times(store, config, last.time_us, now_us):
        yield Task("", now_us, "earthquake")
    elif last.model != model[0]:
        yield Task("", now_us, "new model")
    else:
        stale = store.value(
            "SELECT json_extract(header, '$.stale') FROM forecasts WHERE number = ?", last.number
        )
        if stale != coverage_at(store, config, now_us).stale:
            yield Task("", now_us, "catalogue")


def forecast_from(model: ForecastModel, catalog: Catalog, at_us: int, header: dict[str, Any]) -> Forecast:
    from telluria.models.forecast.issuing import issue
    from telluria.monitor.jobs.forecasts.shadows import influence

    gaps = [(time_us, math.inf if level is None else level) for time_us, level in header["gaps"]]
    return influence(model.grid, header["trusted"]).applied_to(issue(model, catalog, at_us, gaps=gaps))


def compute(store: Store, config: Config, task: Task) -> tuple[Forecast, int, dict[str, Any]]:
    from telluria.monitor.jobs.forecasts.shadows import shadow_forecasts
    from telluria.monitor.version import VERSION

    number = store.value("SELECT max(number) FROM forecast_models")
    model, catalog = load_model(store, number), events_before(store, task.at_us)
    coverage = coverage_at(store, config, task.at_us)
    shadows, trusted = (
        shadow_forecasts(store, config, task.at_us, latest(store)) if model.parameters else ({}, {})
    )
    header = {
        "version": VERSION,
        "simulated": store.simulated,
        "scale": config.region.scale,
        "basis": coverage.basis(model, config.region.scale, list(trusted)),
        "stale": coverage.stale,
        "events": len(catalog),
        "fingerprint": fingerprint(catalog),
        "gaps": [(time_us, level if math.isfinite(level) else None) for time_us, level in coverage.gaps],
        "shadows_until_us": task.at_us + config.forecast.issue_every,
        "shadows": shadows,
        "trusted": trusted,
    }
    return forecast_from(model, catalog, task.at_us, header), number, header


def commit(hub: "Hub", task: Task, result: tuple[Forecast, int, dict[str, Any]]) -> None:
    forecast, number, header = result
    # Events stamped as known by then may have been stored meanwhile. The forecast is then made again.
    if hub.replaying or fingerprint(events_before(hub.store, task.at_us)) == header["fingerprint"]:
        append(hub.store, forecast, task.detail, number, header)
        hub.store.changed("forecast", "", task.at_us, task.at_us + 1)


def recompute(store: Store, issue: Issue, refit: bool) -> float:
    """The largest relative difference of a rate from the archived one. More than rounding is an error."""
    model, catalog = issue.forecast.model, events_before(store, issue.time_us)
    if refit:
        trained_us, header = store.rows(
            "SELECT trained_us, header FROM forecast_models WHERE number = ?", issue.model_number
        )[0]
        model = fit(store, trained_us, json.loads(header)["about"])
    again = forecast_from(model, catalog, issue.time_us, issue.header)
    difference = float(np.abs(decode(encode(again.rates)) / issue.forecast.rates - 1).max())
    if difference > (_REFIT_TOLERANCE if refit else 1.5 * LOG_STEP):
        same_events = fingerprint(catalog) == issue.header["fingerprint"]
        cause = (
            f"the events are the same, and it was issued by version {issue.header['version']}"
            if same_events
            else "the stored events, or a source's offset or completeness, are not what it was made from"
        )
        raise InputError(
            f"forecast {issue.number} differs from its recomputation by up to {difference:.1%}: {cause}"
        )
    return difference
