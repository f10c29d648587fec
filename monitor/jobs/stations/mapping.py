"""The reliability job: every station's states against the catalogue, with false discoveries controlled.

The whole history is filtered again by the model in force, which never saw the catalogue. Only a grid
search's choice of setting did, and the p-value pays for it until the station's next epoch.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from telluria.models.geoelectric.shift_test import discoveries
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.jobs.stations.history import past_states
from telluria.monitor.jobs.stations.nearby import catalog_until_us, nearby_events
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import last_takeover_us, load_model
from telluria.monitor.store.reliability import add_run, last_run, search_correction, stored_row
from telluria.monitor.store.stations import all_stations

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """When the catalogue has reached a new month, or a model has taken over."""
    adopted_us, every_us = last_takeover_us(store), config.training.refit_every
    if adopted_us is None or (until_us := catalog_until_us(store, now_us)) is None:
        return
    last = last_run(store, config.region.grid)
    if last is None or last[0] < adopted_us or until_us // every_us > last[1] // every_us:
        yield Task("", now_us, until_us)


def compute(store: Store, config: Config, task: Task) -> list[dict[str, Any]]:
    """A row for each station that has a model and a position."""
    stations = all_stations(store)
    nearby, rows = nearby_events(store, config, task.at_us, stations), []
    for station in stations:
        if station.model is None or station.code not in nearby:
            continue
        model = load_model(store, station.code, station.model).model
        leave = None if model.method == "outside" else model.leave
        found = nearby[station.code].assess(past_states(store, station, model), leave)
        correction, p_value = search_correction(store, station, model), found.shift.p_value
        rows.append(
            stored_row(station.code, station.model, found, correction(p_value) if correction else p_value)
        )
    validated = discoveries([row["p_value"] for row in rows]).tolist()
    return [row | {"validated": passed} for row, passed in zip(rows, validated, strict=True)]


def commit(hub: "Hub", task: Task, rows: list[dict[str, Any]]) -> None:
    """Issue the maps."""
    add_run(hub.store, task.at_us, task.detail, hub.config.region.grid, rows)


JOB = Job("reliability", due, compute, commit, poll_s=60)
