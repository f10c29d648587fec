"""The job that issues every model's forecast for a sequence, and the same computation for an archived one."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from telluria.models.aftershocks.forecast import SequenceForecast
from telluria.models.aftershocks.sequences import Sequence
from telluria.models.aftershocks.timing import next_issue
from telluria.models.errors import InputError
from telluria.models.forecast.model import REVISION, ForecastModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts.inputs import Header, gaps_in, header_of, still_current, why_different
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import fit_number_at, load_model
from telluria.monitor.store.known_events import coverage_at, events_before
from telluria.monitor.store.sequences import (
    ArchivedForecast,
    append_forecast,
    latest_archived,
    sequences_at,
)

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

Issued = tuple[list[SequenceForecast], int | None, Header]
"""Each model's forecast, the number of the regional fit, and the archive's header."""


def waiting(store: Store, now_us: int) -> list[tuple[int, str, Sequence]]:
    """When and why each open sequence needs its next forecast. That of a new one has been due all along."""
    found = []
    for sequence in sequences_at(store, now_us):
        if (last := latest_archived(store, sequence.id, now_us)) is None:
            found.append((sequence.first.time_us, "earthquake", sequence))
        elif last.fit is None and last.header["generic"]["unusable_fit"] != fit_number_at(store, now_us):
            found.append((now_us, "new model", sequence))
        elif coming := next_issue(sequence, last.forecast.sequence, last.forecast.time_us):
            found.append((*coming, sequence))
    return found


def wakes(store: Store, config: Config, after_us: int, until_us: int) -> list[int]:
    """A replay stops whenever a forecast falls due."""
    return [due_us for due_us, _, _ in waiting(store, after_us)]


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """Forecasts for a new shock come before the others."""
    for due_us, reason, sequence in sorted(waiting(store, now_us), key=lambda item: item[1] != "earthquake"):
        if due_us <= now_us:
            yield Task(sequence.id, now_us, (sequence, reason))


def _region_model(store: Store, fit: int | None, header: Header, at_us: int) -> ForecastModel:
    from telluria.models.forecast.training import train

    if fit is not None:
        return load_model(store, fit)
    generic = header["generic"]
    return train(
        Catalog.joined([]), Grid(**generic["grid"]), generic["mc"], at_us, mw_offset=generic["mw_offset"]
    )


def _usable_fit(store: Store, config: Config, at_us: int) -> int | None:
    """The newest regional fit, unless it is of another area or an older kind of model."""
    if (number := fit_number_at(store, at_us)) is None:
        return None
    model = load_model(store, number)
    return number if model.revision == REVISION and model.grid == config.region.forecast_grid else None


def _forecasts(
    models: Iterable[str],
    sequence: Sequence,
    catalog: Catalog,
    at_us: int,
    region: ForecastModel,
    header: Header,
    seed: int | None = None,
) -> list[SequenceForecast]:
    from telluria.ingest.towns import world_towns
    from telluria.models.aftershocks.issuing import case_of, forecast_sequence

    case = case_of(sequence, catalog, at_us, region, gaps_in(header), seed)
    return [forecast_sequence(case, model, world_towns()) for model in models]


def compute(store: Store, config: Config, task: Task) -> Issued:
    """Without a regional fit, generic parameters serve, so that no forecast waits for one."""
    from telluria.models.aftershocks.issuing import MODELS

    catalog, coverage = events_before(store, task.at_us), coverage_at(store, config, task.at_us)
    region, fit = config.region, _usable_fit(store, config, task.at_us)
    header = header_of(store, config, catalog, coverage)
    if fit is None:
        offset = config.forecast.mw_offset_in(region)
        header["generic"] = {"grid": asdict(region.forecast_grid), "mc": coverage.mc, "mw_offset": offset}
        header["generic"]["unusable_fit"] = fit_number_at(store, task.at_us)
    model = _region_model(store, fit, header, task.at_us)
    header["basis"] = coverage.basis(model, region.scale)
    return _forecasts(MODELS, task.detail[0], catalog, task.at_us, model, header), fit, header


def commit(hub: "Hub", task: Task, result: Issued) -> None:
    """Events stamped as known by then may have been stored meanwhile. The forecast is then made again."""
    forecasts, fit, header = result
    if still_current(hub, task.at_us, header):
        for forecast in forecasts:
            append_forecast(hub.store, forecast, task.detail[1], fit, header)


def recompute(store: Store, entry: ArchivedForecast) -> None:
    """Make an archived forecast again from the stored events and its seed. Any other count is an error."""
    issued, header = entry.forecast, entry.header
    catalog = events_before(store, issued.time_us)
    region = _region_model(store, entry.fit, header, issued.time_us)
    (again,) = _forecasts(
        [issued.model], issued.sequence, catalog, issued.time_us, region, header, issued.seed
    )
    if again.windows != issued.windows:
        cause = why_different(catalog, header)
        raise InputError(f"sequence forecast {entry.number} differs from its recomputation: {cause}")
