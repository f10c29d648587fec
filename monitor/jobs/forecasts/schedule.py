"""Forecasts in the monitor: keep the catalogue in order, refit, score and issue."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from telluria.models.phrase import Phrase
from telluria.models.times import DAY_US, HOUR_US, format_minute
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts import issuing, refitting, scoring
from telluria.monitor.jobs.job import Job, Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import sources, warnings_since
from telluria.monitor.store.forecast_readers import latest_entry
from telluria.monitor.store.forecasts import fit_at
from telluria.monitor.store.handover import hand_over, handover_due
from telluria.monitor.store.health import Problem

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_WARNING_US = 7 * DAY_US  # how long a row that was set aside is shown


def why_none(store: Store) -> Phrase:
    """Why a store has no forecast, as a clause."""
    return Phrase("the first fit is not finished") if sources(store) else Phrase("no catalogue has been read")


def problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """A forecast that is missing or late, a new area that has none yet, and rows that were set aside."""
    last, fit = latest_entry(store), fit_at(store)
    if last is None and sources(store):
        text = Phrase("There is no forecast yet. If this lasts more than a few minutes, read the log.")
        yield Problem("forecast", "warning", text)
    elif last and now_us - last.time_us > config.forecast.issue_every + HOUR_US:
        text = Phrase(
            "No forecast has been issued since {time}. Read the log, and restart the monitor.",
            time=format_minute(last.time_us),
        )
        yield Problem("forecast", "error", text)
    if fit and refitting.awaits_history(store, config, fit, now_us):
        text = Phrase(
            "The forecast still covers the old region, because the new one's history is not in yet. "
            "If no catalogue is reading it, replay a catalogue file that covers it up to now."
        )
        yield Problem("forecast:region", "warning", text)
    for name, warning in dict(warnings_since(store, now_us - _WARNING_US)).items():
        text = Phrase("Catalogue {name}: {warning} Check it at its source.", name=name, warning=warning)
        yield Problem(f"rows:{name}", "warning", text)


def _catalog_names(config: Config) -> list[str]:
    return [catalog.name for catalog in config.catalogs]


def _handover_due(store: Store, config: Config, now_us: int) -> list[Task]:
    return [Task("", now_us)] if handover_due(store, _catalog_names(config)) else []


def _hand_over(hub: "Hub", task: Task, _: None) -> None:
    hand_over(hub.store, _catalog_names(hub.config), hub.now_us)


JOBS = (
    Job("hand over catalogues", _handover_due, lambda *_: None, _hand_over, heavy=False, poll_s=2),
    Job("fit forecast model", refitting.due, refitting.compute, refitting.commit),
    Job(scoring.NAME, scoring.due, scoring.compute, scoring.commit, poll_s=60),
    Job(
        "issue forecast",
        issuing.due,
        issuing.compute,
        issuing.commit,
        heavy=False,
        poll_s=2,
        wakes=issuing.wakes,
    ),
)
