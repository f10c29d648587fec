"""The training job: a first model, monthly warm refits, and a yearly search or training from scratch.

Its calendar is each station's own data time, so a silent station is left alone and a backlog is caught up.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.geoelectric.grid_search import Correction, Search, grid_search
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.takeover import judge
from telluria.models.geoelectric.training import refit, train
from telluria.models.geoelectric.windows import Windows
from telluria.models.plain import plain
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations.history import History, cache_row, load_history
from telluria.monitor.jobs.stations.reports import describe_model, settings_report
from telluria.monitor.jobs.stations.trials import station_trials
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_model
from telluria.monitor.store.stations import Station, all_stations, history_needed_us

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


@dataclass(frozen=True, eq=False)
class Trained:
    model: StationModel
    outcome: str
    detail: str
    from_scratch: bool
    search: tuple[str, bytes] | tuple[None, None]  # as in the table `retrainings`
    symbols: tuple  # the row of `station_symbols`, for the model that will be in force


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    settings = config.training
    stale = {code for (code,) in store.rows("SELECT station FROM stale_spans")}
    for station in all_stations(store):
        start_us, end_us = station.history_us
        if station.model is None:
            ready = end_us - start_us >= settings.minimum_history
            ready = ready and not history_needed_us(store, station, settings.minimum_history)
        else:
            query = "SELECT cutoff_us FROM models WHERE station = ? ORDER BY number DESC LIMIT 1"
            ready = end_us // settings.refit_every > store.value(query, station.code) // settings.refit_every
        if ready and station.code not in stale:
            yield Task(station.code, now_us, station)


def search_correction(store: Store, station: Station, model: StationModel) -> Correction | None:
    """That of the last search of this epoch to choose the model's setting, if any did."""
    stored = store.value(
        "SELECT correction FROM retrainings WHERE station = ? AND cutoff_us > ? AND length_us = ?"
        " AND clusters = ? AND correction IS NOT NULL ORDER BY model DESC LIMIT 1",
        station.code, station.history_us[0], model.length_us, model.clusters,
    )  # fmt: skip
    return stored and Correction(np.frombuffer(stored, "<f4").astype(np.float64))


def _windows(store: Store, station: Station, length_us: int) -> Windows:
    return load_windows(store, station.code, length_us, *station.history_us)


def _year_is_up(store: Store, config: Config, station: Station) -> bool:
    """Counted from the last search or, before any, from the first model."""
    since_us = store.value(
        "SELECT coalesce(max(cutoff_us) FILTER (WHERE search IS NOT NULL OR ?), min(cutoff_us))"
        " FROM retrainings WHERE station = ? AND cutoff_us > ?",
        not config.training.search, station.code, station.history_us[0],
    )  # fmt: skip
    elapsed_us = station.history_us[1] - (since_us or 0)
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
        and (trial := station_trials(store, config, task.at_us, [station]).get(station.code))
    ):
        return grid_search(lambda length_us: _windows(store, station, length_us), trial, settings.method)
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
        return Trained(model, "first", f"First model: {describe_model(model)}.", True, (None, None), row)

    current = load_model(store, station.code, station.model).model
    past = load_history(store, station, current)
    fresh = _from_scratch(store, config, task, current)
    search: tuple[str, bytes] | tuple[None, None] = None, None
    if fresh is None:
        kind, model, history = "Warm refit", refit(current, past.symbols), past
    else:
        kind, model = (
            ("Grid search", fresh.chosen.model) if isinstance(fresh, Search) else ("Retraining", fresh)
        )
        history = load_history(store, station, model)
    if isinstance(fresh, Search):
        search = json.dumps(plain(settings_report(fresh))), fresh.correction.least_p.astype("<f4").tobytes()
    verdict = judge(model, history.states(model), current, past.states(current), settings.max_ead)
    in_force = (current, past) if verdict.outcome == "rejected" else (model, history)
    return Trained(
        model.swapped() if verdict.swap else model,
        verdict.outcome,
        f"{kind}: {verdict.reason}.",
        fresh is not None,
        search,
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
    if trained.from_scratch:
        store.run(
            "INSERT INTO retrainings VALUES (?, ?, ?, ?, ?, ?, ?)",
            station.code, number, station.history_us[1], model.length_us, model.clusters, *trained.search,
        )  # fmt: skip
    if trained.outcome == "rejected" and now.model and load_model(store, now.code, now.model).persistent:
        hub.notice(now.code, f"Model {number} does not take over from model {now.model}. {trained.detail}")


JOB = Job("training", due, compute, commit, poll_s=30)
