"""What the monitor tests its stations against."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from telluria.ingest.live.updates import CatalogSource
from telluria.models.geoelectric.assessment import NearbyEvents
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.shift_test import SHOCK_MEMORY_US, cells_near
from telluria.models.seismicity.catalog import Catalog
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_spans, complete_until, known_events, sources
from telluria.monitor.store.known_events import catalog_at
from telluria.monitor.store.stations import Station

Spans = list[tuple[int, int]]


def catalog_until_us(store: Store, at_us: int) -> int | None:
    """The latest time up to which some source is complete."""
    return max(filter(None, (complete_until(store, s.name, at_us) for s in sources(store))), default=None)


def _complete_part(store: Store, config: Config, source: CatalogSource, at_us: int) -> tuple[Catalog, Spans]:
    """A source's events above its completeness, on the region's scale, and the periods that they cover."""
    until_us = complete_until(store, source.name, at_us)
    if len(sources(store)) == 1:  # the same events, but only what is new since the last call is read
        own = catalog_at(store, at_us)
    else:
        own = known_events(store, at_us, source.name)
        own = replace(own, magnitude=own.magnitude + source.offset)
    if not len(own) or until_us is None:
        return own[:0], []
    spans = [(max(a, int(own.time_us[0])), min(b, until_us)) for a, b in complete_spans(store, source.name)]
    return own.at_least(max(source.mc + source.offset, config.region.mc)), [(a, b) for a, b in spans if a < b]


def nearby_events(
    store: Store, config: Config, at_us: int, stations: Sequence[Station]
) -> dict[str, NearbyEvents]:
    """With what was known at `at_us`. A station without a position has none.

    To keep one threshold, one source is used alone: that with the most events in the stations' time.
    """
    grid = config.region.grid
    starts_us = (s.history_us[0] or s.flags_from_us or at_us for s in stations if s.model is not None)
    since_us = min(starts_us, default=at_us)
    catalog, spans = max(
        (part for source in sources(store) if (part := _complete_part(store, config, source, at_us))[1]),
        key=lambda part: sum(len(part[0].between(max(a, since_us), b)) for a, b in part[1]),
        default=(Catalog.joined([]), []),
    )
    if not spans:
        return {}
    events, holes = Events.of(catalog, grid), [(one[1], later[0]) for one, later in pairwise(spans)]
    events, period = events[events.time_us >= since_us - SHOCK_MEMORY_US], (spans[0][0], spans[-1][1])
    return {
        s.code: NearbyEvents(
            events, *period, cells_near(grid, s.latitude, s.longitude), config.training.seed, holes
        )
        for s in stations
        if s.latitude is not None and s.longitude is not None
    }
