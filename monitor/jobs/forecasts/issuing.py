"""The job that issues forecasts, and the same computation again for an archived one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.errors import InputError
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import REVISION, ForecastModel
from telluria.models.forecast.packing import LOG_STEP, decode, encode
from telluria.models.phrase import stored
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import SECOND_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts.inputs import Header, gaps_in, header_of, still_current, why_different
from telluria.monitor.jobs.forecasts.refitting import fit_model
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest
from telluria.monitor.store.forecasts import SCHEDULED, IssuedForecast, append, fit_at, load_fit
from telluria.monitor.store.known_events import coverage_at, events_before, significant_times
from telluria.monitor.store.stations import find_station

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

REACTION_US = 30 * SECOND_US
_REFIT_TOLERANCE = 0.01  # another machine's rounding moves where the optimiser stops


def stops_after_shocks(store: Store, magnitude: float, after_us: int, until_us: int) -> list[int]:
    """Where a replay should stop to answer each event of `magnitude` or more: REACTION_US after it."""
    known_us = significant_times(store, magnitude, after_us - REACTION_US + 1, until_us)
    return [time_us + REACTION_US for time_us in known_us]


def wakes(store: Store, config: Config, after_us: int, until_us: int) -> list[int]:
    """A replay stops for each scheduled forecast, and after each significant event."""
    every_us, magnitude = config.forecast.issue_every, config.forecast.significant_magnitude
    return [(after_us // every_us + 1) * every_us, *stops_after_shocks(store, magnitude, after_us, until_us)]


def _lost_a_station(store: Store, config: Config, last: IssuedForecast, now_us: int) -> bool:
    """Whether a station that moved the last map can no longer be assessed, or has started again."""
    return any(
        (station := find_station(store, code)) is None
        or station.persistent_state(now_us, config.monitor.silent_after) is None
        or station.flags_from_us != last.header["shadows"][code]["meaning_us"]
        for code in last.trusted
    )


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """On schedule, and as soon as the last forecast no longer holds. The task's detail is the reason."""
    fit, last, every_us = fit_at(store), latest(store), config.forecast.issue_every
    if fit is None or fit.model.revision < REVISION or (last and last.time_us >= now_us):
        return
    if last is None or now_us // every_us > last.time_us // every_us:
        yield Task("", now_us, SCHEDULED)
    elif significant_times(store, config.forecast.significant_magnitude, last.time_us, now_us):
        yield Task("", now_us, "earthquake")
    elif last.model_number != fit.number:
        yield Task("", now_us, "new model")
    elif _lost_a_station(store, config, last, now_us):
        yield Task("", now_us, "station")
    elif last.stale != coverage_at(store, config, now_us).stale:
        yield Task("", now_us, "catalogue")


def _forecast_from(model: ForecastModel, catalog: Catalog, at_us: int, header: Header) -> ForecastMaps:
    from telluria.models.forecast.issuing import issue
    from telluria.monitor.jobs.forecasts.shadows import with_stations

    forecast = issue(model, catalog, at_us, tuple(header["horizons_days"]), gaps_in(header))
    return with_stations(forecast, header["trusted"])


def compute(store: Store, config: Config, task: Task) -> tuple[ForecastMaps, int, Header]:
    """The forecast, the number of its fit, and the header from which it can be made again."""
    from telluria.monitor.jobs.forecasts.shadows import shadow_forecasts

    fit, catalog = fit_at(store), events_before(store, task.at_us)
    assert fit
    model, coverage = fit.model, coverage_at(store, config, task.at_us)
    shadows, trusted = shadow_forecasts(store, config, task.at_us, latest(store))
    basis = coverage.basis(model, config.region.scale, list(trusted))
    header = header_of(store, config, catalog, coverage) | {
        "basis": basis,
        "basis_phrase": stored(basis),
        "horizons_days": config.forecast.horizons_days,
        "shadows_until_us": task.at_us + config.forecast.issue_every,
        "shadows": shadows,
        "trusted": trusted,
    }
    return _forecast_from(model, catalog, task.at_us, header), fit.number, header


def commit(hub: "Hub", task: Task, result: tuple[ForecastMaps, int, Header]) -> None:
    """Archive the forecast, unless events that count for it were stored meanwhile; it is then still due."""
    forecast, number, header = result
    if still_current(hub, task.at_us, header):
        append(hub.store, forecast, task.detail, number, header)


def recompute(store: Store, issued: IssuedForecast, refit: bool) -> float:
    """The largest relative difference of a rate from the archived one. More than rounding is an error."""
    fit, version = load_fit(store, issued.model_number), issued.header["version"]
    if fit.model.revision != REVISION:
        raise InputError(
            f"forecast {issued.number} comes from an earlier forecast model, which this version does not "
            f"hold. Telluria {version} issued it, and can recompute it from a backup made before the upgrade"
        )
    model = fit_model(store, fit.trained_us, fit.about) if refit else fit.model
    catalog = events_before(store, issued.time_us)
    again = _forecast_from(model, catalog, issued.time_us, issued.header)
    difference = float(np.abs(decode(encode(again.rates)) / issued.forecast.rates - 1).max())
    if difference > (_REFIT_TOLERANCE if refit else 1.5 * LOG_STEP):
        cause = why_different(catalog, issued.header)
        raise InputError(
            f"forecast {issued.number} differs from its recomputation by up to {difference:.1%}: {cause}"
        )
    return difference
