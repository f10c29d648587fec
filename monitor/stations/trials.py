"""What the monitor tests its stations against."""

from collections.abc import Iterable

from models.geoelectric.assessment import Trial
from models.geoelectric.reliability import Events
from models.geoelectric.shift_test import cells_near
from monitor.config import Config
from monitor.store.database import Store
from monitor.store.events import Source, complete_until, known_events, sources
from monitor.store.stations import Station


def _source(store: Store, at_us: int) -> Source | None:
    """The most complete catalogue alone, so that the threshold is the same throughout."""
    usable = [source for source in sources(store) if complete_until(store, source.name, at_us) is not None]
    return min(usable, key=lambda source: source.mc + source.offset, default=None)


def catalog_until_us(store: Store, config: Config, at_us: int) -> int | None:
    source = _source(store, at_us)
    return source and complete_until(store, source.name, at_us)


def station_trials(store: Store, config: Config, at_us: int, stations: Iterable[Station]) -> dict[str, Trial]:
    """With what was known at `at_us`. A station without a position has none."""
    source, grid = _source(store, at_us), config.region.grid
    if source is None:
        return {}
    catalog = known_events(store, at_us, source.name).at_least(
        max(source.mc, config.region.mc - source.offset)
    )
    until_us = complete_until(store, source.name, at_us)
    if not len(catalog) or until_us is None:
        return {}
    events, start_us = Events.of(catalog, grid), int(catalog.time_us[0])
    return {
        s.code: Trial(
            events, start_us, until_us, cells_near(grid, s.latitude, s.longitude), config.training.seed
        )
        for s in stations
        if s.latitude is not None and s.longitude is not None
    }
