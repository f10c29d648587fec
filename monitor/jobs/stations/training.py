"""The training job: a first model, monthly warm refits, and a yearly search or training from scratch.

Its calendar is each station's own data time, so a silent station is left alone and a backlog is caught up.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from telluria.models.geoelectric.grid_search import Correction, Search, grid_search
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.takeover import judge
from telluria.models.geoelectric.training import refit, train
from telluria.models.geoelectric.windows import Windows
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations.history import History, cache_row, load_history
from telluria.monitor.jobs.stations.nearby import nearby_events
from telluria.monitor.store.archive import stale_stations
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import latest_model, load_model
from telluria.monitor.store.reliability import add_retraining, last_retraining_us, search_correction
from telluria.monitor.store.stations import Station, all_stations, history_needed_us

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


@dataclass(frozen=True, eq=False)
class Trained:
    model: StationModel
    outcome: str
    detail: str
    from_scratch: bool
    search: tuple[dict, Correction] | None  # its summary and its correction
    symbols: tuple  # the row of `station_symbols`, for the model that will be in force


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    settings = config.training
    stale = stale_stations(store)
    for station in all_stations(store):
        start_us, end_us = station.history_us
        if station.model is None:
            ready = end_us - start_us >= settings.minimum_history
            ready = ready and not history_needed_us(store, station, settings.minimum_history)
        else:
            ready = (
                end_us // settings.refit_every > latest_model(store, station.code)[1] // settings.refit_every
            )
        if ready and station.code not in stale:
            yield Task(station.code, now_us, station)


def _windows(store: Store, station: Station, length_us: int) -> Windows:
    return load_windows(store, station.code, length_us, *station.history_us)


def _year_is_up(store: Store, config: Config, station: Station) -> bool:
    """Counted from the last search or, before any, from the first model."""
    elapsed_us = station.history_us[1] - last_retraining_us(store, station, config.training.search)
    return elapsed_us >= config.training.retrain_every - config.training.refit_every // 2


def _from_scratch(
    store: Store, config: Config, task: Task, current: StationModel
) -> Search | StationModel | None:
    """None if a warm refit will do."""
    station, settings = task.detail, config.training
    yearly = _year_is_up(store, config, station)
    if (
        yearly
        and settings.search
        and (nearby := nearby_events(store, config, task.at_us, [station]).get(station.code))
    ):
        return grid_search(lambda length_us: _windows(store, station, length_us), nearby, settings.method)
    own = current.length_us, current.clusters
    wanted = (
        own
        if settings.search and search_correction(store, station, current)
        else (settings.window, settings.clusters)
    )
    if yearly or not current.persistent or (wanted, settings.method) != (own, current.method):
        return train(_windows(store, station, wanted[0]), wanted[1], settings.method, settings.seed)
    return None


def compute(store: Store, config: Config, task: Task) -> Trained:
    station, settings = task.detail, config.training
    if station.model is None:
        windows = _windows(store, station, settings.window)
        model = train(windows, settings.clusters, settings.method, settings.seed)
        row = cache_row(store, station, model, History(windows.first_us, model.symbols(windows)))
        return Trained(model, "first", f"First model: {model.describe()}.", True, None, row)

    current = load_model(store, station.code, station.model).model
    past = load_history(store, station, current)
    fresh = _from_scratch(store, config, task, current)
    if fresh is None:
        kind, model, history = "Warm refit", refit(current, past.symbols), past
    else:
        kind, model = (
            ("Grid search", fresh.chosen.model) if isinstance(fresh, Search) else ("Retraining", fresh)
        )
        history = load_history(store, station, model)
    verdict = judge(model, history.states(model), current, past.states(current), settings.max_ead)
    in_force = (current, past) if verdict.outcome == "rejected" else (model, history)
    return Trained(
        model.swapped() if verdict.swap else model,
        verdict.outcome,
        f"{kind}: {verdict.reason}.",
        fresh is not None,
        (fresh.summary(), fresh.correction) if isinstance(fresh, Search) else None,
        cache_row(store, station, *in_force),
    )


def commit(hub: "Hub", task: Task, trained: Trained) -> None:
    station: Station = task.detail
    model, store = trained.model, hub.store
    now = hub.station(station.code)
    if (now.model, now.epoch_block) != (station.model, station.epoch_block):
        return  # it was sent back to learning meanwhile
    number = hub.adopt(station.code, model, *station.history_us, trained.outcome, trained.detail)
    store.run("INSERT OR REPLACE INTO station_symbols VALUES (?, ?, ?, ?)", *trained.symbols)
    if trained.from_scratch and number:
        add_retraining(store, station, number, model, trained.search)
    if trained.outcome == "rejected" and now.model and load_model(store, now.code, now.model).persistent:
        hub.notice(now.code, f"Model {number} does not take over from model {now.model}. {trained.detail}")


JOB = Job("training", due, compute, commit, poll_s=30)
