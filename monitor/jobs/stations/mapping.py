"""The reliability job: every station's states against the catalogue, with false discoveries controlled.

The whole history is filtered again by the model in force, which never saw the catalogue. Only a grid
search's choice of setting did, and the p-value pays for it until the station's next epoch.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from telluria.models.geoelectric.shift_test import discoveries
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations.history import load_history
from telluria.monitor.jobs.stations.training import search_correction
from telluria.monitor.jobs.stations.trials import catalog_until_us, station_trials
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_model
from telluria.monitor.store.reliability import grid_key, stored_row
from telluria.monitor.store.stations import all_stations

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """When the catalogue has reached a new month, or a model has taken over."""
    adopted_us = store.value(
        "SELECT max(trained_us) FROM stations CROSS JOIN models ON station = code AND number = model"
    )
    if adopted_us is None or (until_us := catalog_until_us(store, now_us)) is None:
        return
    every_us = config.training.refit_every
    for issued_us, before_us, grid in store.rows(
        "SELECT issued_us, catalog_until_us, grid FROM reliability_runs ORDER BY run DESC LIMIT 1"
    ):
        same_month = until_us // every_us <= before_us // every_us
        if same_month and adopted_us <= issued_us and grid == grid_key(config.region.grid):
            return
    yield Task("", now_us, until_us)


def compute(store: Store, config: Config, task: Task) -> list[dict[str, Any]]:
    stations = all_stations(store)
    trials, rows = station_trials(store, config, task.at_us, stations), []
    for station in stations:
        if station.model is None or station.code not in trials:
            continue
        model = load_model(store, station.code, station.model).model
        found = trials[station.code].assess(load_history(store, station, model).states(model), model.leave)
        correction, p_value = search_correction(store, station, model), found.shift.p_value
        rows.append(
            stored_row(station.code, station.model, found, correction(p_value) if correction else p_value)
        )
    validated = discoveries([row["p_value"] for row in rows]).tolist()
    return [row | {"validated": passed} for row, passed in zip(rows, validated, strict=True)]


def commit(hub: "Hub", task: Task, rows: list[dict[str, Any]]) -> None:
    store = hub.store
    run = store.value(
        "INSERT INTO reliability_runs VALUES (NULL, ?, ?, ?) RETURNING run",
        task.at_us, task.detail, grid_key(hub.config.region.grid),
    )  # fmt: skip
    for row in rows:
        store.run(
            f"INSERT INTO reliability (run, {', '.join(row)}) VALUES (?{', ?' * len(row)})",
            run,
            *row.values(),
        )
        store.changed("reliability", row["station"], task.at_us, task.at_us + 1)


JOB = Job("reliability", due, compute, commit, poll_s=60)
