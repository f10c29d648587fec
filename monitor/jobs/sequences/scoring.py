"""The job that scores each window of a sequence forecast, once the catalogue is complete for it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from telluria.models.aftershocks.scoring import WindowOutcome, outcomes
from telluria.models.times import DAY_US, YEAR_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import is_due
from telluria.monitor.store.known_events import coverage_at, events_before
from telluria.monitor.store.sequence_scores import ended_windows, save_scores
from telluria.monitor.store.sequences import load_archived

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

NAME = "score sequence forecasts"
_SETTLING_US = DAY_US  # for the agency to list and revise the window's last events
_GIVE_UP_US = YEAR_US  # on a window for which the catalogue is still not complete

ScoredWindows = list[tuple[int, str, list[WindowOutcome]]]
"""A forecast's number, a window's name, and its outcomes: none if it cannot be scored."""


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """Daily, while a window that has ended waits."""
    if is_due(store, NAME, "", DAY_US, now_us) and ended_windows(store, now_us - _SETTLING_US):
        yield Task("", now_us)


def compute(store: Store, config: Config, task: Task) -> ScoredWindows:
    """Only magnitudes and zones where the catalogue is complete are scored, and no false main shock."""
    catalog, coverage = events_before(store, task.at_us), coverage_at(store, config, task.at_us)
    held = config.region.box.widened()
    scores: ScoredWindows = []
    for number, window, start_us, end_us in ended_windows(store, task.at_us - _SETTLING_US):
        if coverage.holds(start_us, end_us):
            forecast = load_archived(store, number).forecast
            main, inside = forecast.sequence.main, held.contains(*forecast.sequence.zone.outline()).all()
            fair = inside and main.listed_in(catalog, main.magnitude - 1)
            found = outcomes(forecast, catalog, task.at_us, window) if fair else []
            least = max(forecast.mc, coverage.mc) - 1e-6
            scores.append((number, window, [one for one in found if one.count.magnitude >= least]))
        elif task.at_us - end_us > _GIVE_UP_US:
            scores.append((number, window, []))
    return scores


def commit(hub: "Hub", task: Task, result: ScoredWindows) -> None:
    """Store the scores, and take their windows off the waiting list."""
    for number, window, found in result:
        save_scores(hub.store, number, window, found, task.at_us)
    if any(found for _, _, found in result):
        hub.store.changed("aftershock_skill", "", task.at_us, task.at_us + 1)
