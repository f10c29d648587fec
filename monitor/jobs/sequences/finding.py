"""The job that keeps the stored sequences in step with the catalogue."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from telluria.models.aftershocks.sequences import (
    LOOK_BACK_US,
    REVISION_ALLOWANCE,
    SHAPING_US,
    Sequence,
    find_sequences,
    opening_magnitude,
)
from telluria.models.aftershocks.zones import LONG_RUPTURE_MAGNITUDE
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import YEAR_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.forecasts.issuing import stops_after_shocks
from telluria.monitor.jobs.job import Task
from telluria.monitor.store.database import Store
from telluria.monitor.store.known_events import events_before, fingerprint
from telluria.monitor.store.sequences import save_sequence, sequences_at

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

_SEARCHED = "sequences_searched"  # the fact that holds when the last search ran, and on what


def least_magnitude(config: Config) -> float:
    """The magnitude that opens a sequence in this monitor. It is low enough for any alert to have one."""
    for_alerts = max(min(config.alerts.magnitude, config.alerts.large_magnitude), config.region.mc)
    chosen = config.forecast.sequence_magnitude
    return min(opening_magnitude(config.region.mc) if chosen is None else chosen, for_alerts)


def _inputs(catalog: Catalog, config: Config, at_us: int) -> str:
    """A text that changes whenever the search could give another result."""
    least = least_magnitude(config)
    large = catalog.between((at_us - LOOK_BACK_US) // YEAR_US * YEAR_US, None).at_least(
        least - REVISION_ALLOWANCE
    )
    ruptures_us = large.between(at_us - 2 * SHAPING_US, None).at_least(LONG_RUPTURE_MAGNITUDE).time_us
    shaping = catalog.between(ruptures_us.min(initial=at_us), ruptures_us.max(initial=0) + SHAPING_US)
    return f"{config.region.box} {least} {fingerprint(large)} {fingerprint(shaping)}"


def wakes(store: Store, config: Config, after_us: int, until_us: int) -> list[int]:
    """A replay stops soon after each shock that could open or join a sequence."""
    return stops_after_shocks(store, least_magnitude(config), after_us, until_us)


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    """When a large event came, changed or went, or a sequence's time is over."""
    _, inputs = store.get(_SEARCHED, (None, None))
    if inputs != _inputs(events_before(store, now_us), config, now_us) or any(
        sequence.ends_us <= now_us for sequence in sequences_at(store, now_us)
    ):
        yield Task("", now_us)


def compute(store: Store, config: Config, task: Task) -> tuple[list[Sequence], str]:
    """The sequences that are new or changed, and what they were found from."""
    catalog, known = events_before(store, task.at_us), sequences_at(store, task.at_us, ended=True)
    found = find_sequences(catalog, task.at_us, least_magnitude(config), known, config.region.box)
    before = {sequence.id: sequence for sequence in known}
    return [s for s in found if s != before.get(s.id)], _inputs(catalog, config, task.at_us)


def commit(hub: "Hub", task: Task, result: tuple[list[Sequence], str]) -> None:
    """Store each changed sequence as a new version."""
    changed, inputs = result
    for sequence in changed:
        save_sequence(hub.store, sequence, task.at_us)
    hub.store.put(_SEARCHED, (task.at_us, inputs))
