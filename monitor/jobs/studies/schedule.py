"""The studies' job, daily when live and at the end of a replay."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.config.studies import LEAST_EVENTS
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.known_events import events_version
from telluria.monitor.store.studies import add_run, runs

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def _due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """Each day, when the settings change or the catalogue doubles, and for NCEL after each new event."""
    day, reports = now_us // DAY_US, events_version(store)[0] or 0
    for name in dict.fromkeys(config.studies.run if reports >= LEAST_EVENTS else ()):
        inputs = [day, reports.bit_length(), config.studies.magnitude]
        if name == "next_event":
            recent = (
                earthquakes(store, now_us, (day - 2) * DAY_US)
                .within(config.region.box)
                .at_least(config.studies.magnitude)
            )
            inputs += [len(recent), recent.time_us[-1:].tolist(), round(recent.magnitude.sum(), 2)]
        basis = json.dumps(inputs)
        if [basis] != [run.basis for run in runs(store, name, 1)]:
            yield Task(name, now_us, basis)


def _compute(store: Store, config: Config, task: Task) -> tuple[str, str | None]:
    from telluria.monitor.jobs.studies.runs import run_study

    return run_study(task.key, store, config, task.at_us)


def _commit(hub: "Hub", task: Task, result: tuple[str, str | None]) -> None:
    add_run(hub.store, task.key, task.at_us, task.detail, *result)


JOB = Job("studies", _due, _compute, _commit, only_at_end=True, poll_s=60)
