"""The daily look for steps in gain, and what the operator is told of one.

The look is cheap: it asks whether log V has left the levels of both states. If so the station is refitted at
once, and that refit decides whether there was a step.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from telluria.models.geoelectric.baseline import bin_for
from telluria.models.geoelectric.course import STEP_BINS
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US, format_day
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import is_due
from telluria.monitor.store.outside import station_windows
from telluria.monitor.store.posteriors import model_in_force
from telluria.monitor.store.stations import Station, all_stations

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_WATCHED_BINS = 25
_ASTRAY, _EXAMINED = "bins_astray", "bins_examined"  # facts, each with a number for some stations


def suspected(store: Store) -> set[str]:
    """The stations to refit now. A change that goes on is examined again each time it is 30% longer."""
    examined = store.get(_EXAMINED, {})
    return {code for code, bins in store.get(_ASTRAY, {}).items() if bins >= 1.3 * examined.get(code, 0)}


def mark_examined(store: Store, code: str) -> None:
    """Record that a refit has looked at a station's change so far."""
    if bins := store.get(_ASTRAY, {}).get(code):
        store.put(_EXAMINED, store.get(_EXAMINED, {}) | {code: bins})


def step_notice(code: str, model: StationModel, step_us: int) -> Phrase:
    """What happened, what the monitor did, and how to confirm it."""
    return Phrase(
        "The gain of {code} seems to have changed on {day}: the variance is multiplied by {factors}. The"
        " states allow for this, and the flag starts again. If the sensor or its gain was changed, you can"
        ' confirm it: add [[stations.{code}.epochs]] with start = "{day}" to the config. The station then'
        " learns again from that day.",
        code=code,
        day=format_day(step_us),
        factors=model.describe_step(step_us),
    )


def _bins_astray(store: Store, station: Station, model: StationModel) -> int:
    bin_us, end_us = bin_for(model.length_us), station.history_us[1]
    for bins in (STEP_BINS + 1, _WATCHED_BINS + 2):  # most days, the short look is enough
        start_us = max(end_us - bins * bin_us, station.history_us[0]) - model.memory_us
        astray = model.scaling.bins_astray(station_windows(store, station, model.length_us, start_us, end_us))
        if astray < STEP_BINS - 1:
            break
    return min(astray, _WATCHED_BINS) if astray >= STEP_BINS else 0


def _due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    if config.training.method == "default" and is_due(store, JOB.name, "", DAY_US, now_us):
        yield Task("", now_us)


def _compute(store: Store, config: Config, task: Task) -> dict[str, int]:
    found = {
        station.code: _bins_astray(store, station, model)
        for station in all_stations(store, "first_block IS NOT NULL")
        if (model := model_in_force(store, station))
    }
    return {code: bins for code, bins in found.items() if bins}


def _commit(hub: "Hub", task: Task, astray: dict[str, int]) -> None:
    examined = hub.store.get(_EXAMINED, {})
    hub.store.put(_ASTRAY, astray)
    hub.store.put(_EXAMINED, {code: n for code, n in examined.items() if astray.get(code, 0) >= n})


JOB = Job("steps in gain", _due, _compute, _commit, poll_s=60)
