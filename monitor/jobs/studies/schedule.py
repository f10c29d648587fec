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

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def _due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """Each day, when the settings change or the catalogue doubles, and for NCEL after each new event."""
    day, reports = now_us // DAY_US, store.value("SELECT coalesce(max(rowid), 0) FROM events")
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
        if basis != store.value("SELECT basis FROM studies WHERE name = ? ORDER BY id DESC LIMIT 1", name):
            yield Task(name, now_us, basis)


def _compute(store: Store, config: Config, task: Task) -> tuple[str, str | None]:
    from telluria.monitor.jobs.studies.runs import run_study

    return run_study(task.key, store, config, task.at_us)


def _commit(hub: "Hub", task: Task, result: tuple[str, str | None]) -> None:
    from telluria.monitor.version import VERSION

    hub.store.run(
        "UPDATE studies SET report = NULL WHERE id = (SELECT max(id) FROM studies WHERE name = ?)", task.key
    )
    hub.store.run(
        "INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        task.key,
        task.at_us,
        VERSION,
        task.detail,
        *result,
    )


JOB = Job("studies", _due, _compute, _commit, only_at_end=True, poll_s=60)
