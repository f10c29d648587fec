"""A user's catalogues, states and indexes as the input of a replay, and so of a back-test too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live.cursors import replayed_key
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.notes import note
from telluria.models.errors import InputError
from telluria.models.forecast.file_periods import file_periods, lull_us
from telluria.models.geoelectric.outside import Claims
from telluria.models.geoelectric.windows import Windows
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import thin_mc
from telluria.monitor.config.file import Config
from telluria.monitor.config.source_names import source_of
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.stations.outside import put_indexes, put_states
from telluria.monitor.library.catalog_sources import FileSource, file_sources, sound_events
from telluria.monitor.library.catalogs import CatalogLike, load_catalog
from telluria.monitor.library.station_tables import read_indexes, read_outside
from telluria.monitor.store.events import apply_update

_LOWEST_SHARE = 0.35  # at least this share of a complete catalogue's events lie within 0.3 of its threshold


def _completeness(events: Catalog, least: float) -> float:
    """`least`, unless clearly too few events lie just above it. With a b-value of 1, half of them would."""
    count = len(events.at_least(least))
    lowest = count - len(events.at_least(least + 0.3))
    if lowest >= _LOWEST_SHARE * count - count**0.5:
        return least
    return round(thin_mc(events.magnitude, least), 1)


def with_own_completeness(found: FileSource, config: Config) -> FileSource:
    """Files of unknown origin, with a higher completeness if they plainly lack the region's small events."""
    source = found.source
    mc = _completeness(found.events.within(config.region.box), source.mc)
    if (mc, source.offset) == (config.region.mc, 0):
        return found
    note(
        f"The catalogue is taken to be complete from {source.scale} {mc:g}. "
        "To state this yourself, describe it under [[catalogs]] and give --catalog-source."
    )
    return replace(found, source=replace(source, name=f"files from {source.scale} {mc:g}", mc=mc))


def replayed_sources(
    config: Config, catalogs: CatalogLike, reading: ReadOptions, name: str | None = None
) -> list[FileSource]:
    """Catalogues as a monitor's sources. With `name`, they are all from that catalogue of the config."""
    if name is None:
        (full, *thin), _ = file_sources(catalogs, reading, config.region, config.region.mc)
        return [with_own_completeness(full, config), *thin]
    for settings in config.catalogs:
        if settings.name == name:
            events = sound_events(load_catalog(catalogs, reading))
            source = replace(source_of(settings, config.region), final=True)
            return [FileSource(source, events, file_periods(events.time_us))]
    names = ", ".join(settings.name for settings in config.catalogs) or "none"
    raise InputError(f"the config has no catalogue called {name!r}; it has {names}")


def load_sources(hub: Hub, sources: Sequence[FileSource]) -> None:
    """Store what a live source would keep. Each event counts as known when it happened.

    Loading the same files again changes nothing.
    """
    with hub.store.transaction():
        for found in sources:
            interest, times_us = Interest(found.source, hub.config.region.box), found.events.time_us
            if not len(found.events.within(interest.box)):
                raise InputError("the catalogue has no earthquake in or near the region")
            listed_us = int(times_us[0]), int(times_us[-1])
            update = CatalogUpdate(found.source, interest.kept(found.events), listed_us=listed_us)
            apply_update(hub.store, update, hub.now_us)
            for start_us, end_us in found.periods:
                vouching = interest.complete(update.emptied(), start_us - lull_us(times_us), end_us, end_us)
                apply_update(hub.store, vouching, hub.now_us)


def let_sources_carry_on(hub: Hub, sources: Sequence[FileSource]) -> None:
    """Let each event service start where the replayed files end, if they are as complete as it is."""
    with hub.store.transaction():
        for settings in hub.config.catalogs:
            live = source_of(settings, hub.config.region)
            ends_us = [
                found.periods[-1][1]
                for found in sources
                if found.source.mc + found.source.offset <= live.mc + live.offset + 1e-6
            ]
            if ends_us:
                hub.store.put(f"cursor:{replayed_key(live.name)}", min(max(ends_us), hub.now_us))


@dataclass(frozen=True, eq=False)
class StationSeries:
    """Stations that come as tables, by code: with ready states, or with indexes to train states on."""

    states: Mapping[str, Claims]
    indexes: Mapping[str, Windows]

    @classmethod
    def read(cls, states: Any, indexes: Any, reading: ReadOptions) -> "StationSeries":
        """From a table of states and a table of indexes. Either may be None."""
        ready = {} if states is None else read_outside(states, reading)
        windows = {} if indexes is None else {s.station: s.windows() for s in read_indexes(indexes, reading)}
        if both := sorted(ready.keys() & windows.keys()):
            raise InputError(f"{both[0]} has both states and indexes; give one or the other")
        return cls(ready, windows)

    @property
    def codes(self) -> list[str]:
        """The stations' codes."""
        return [*self.states, *self.indexes]

    def load(self, hub: Hub) -> None:
        """Give the series to a monitor, in which each window counts from its end."""
        with hub.store.transaction():
            for code, rows in self.states.items():
                put_states(hub, code, rows.time_us, rows.probability, rows.known_us)
            for code, windows in self.indexes.items():
                put_indexes(hub, code, windows)
