"""Checking the store: its pages, and the hash chains of what was issued."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem
from telluria.monitor.store.integrity import find_damage
from telluria.monitor.store.job_runs import is_due

_NAME, _DAMAGE = "check the store", "store_damage"


def store_damage(store: Store) -> str | None:
    """The first fault that a reading of the whole store finds, or None."""
    from telluria.monitor.store.forecasts import verify

    if damage := find_damage(store):
        return damage
    try:
        verify(store)
    except InputError as error:
        return str(error)
    return None


def _due(store: Store, config: Config, now_us: int) -> list[Task]:
    """Each week, and each day while it is damaged."""
    every_us = DAY_US if store.get(_DAMAGE) else 7 * DAY_US
    return [Task("", now_us)] if is_due(store, _NAME, "", every_us, now_us) else []


def _compute(store: Store, config: Config, task: Task) -> str | None:
    return store_damage(store)


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """What the last check found."""
    if damage := store.get(_DAMAGE):
        text = Phrase("The store is damaged ({damage}). Check the disk, and restore a backup.", damage=damage)
        yield Problem("store", "error", text)


JOB = Job(_NAME, _due, _compute, lambda hub, task, damage: hub.store.put(_DAMAGE, damage), poll_s=600)
