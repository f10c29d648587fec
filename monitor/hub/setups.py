"""Keeping the stations' stored epochs, positions and maintenance in step with the config."""

import json
from typing import TYPE_CHECKING

from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.phrase import Phrase
from telluria.models.times import format_time
from telluria.monitor.config.file import Config
from telluria.monitor.config.regions import LATER_STATIONS
from telluria.monitor.config.stations import ALWAYS, Epoch
from telluria.monitor.hub import reprocessing
from telluria.monitor.store.archive import mark_span
from telluria.monitor.store.setups import load_epochs, save_setup
from telluria.monitor.store.stations import Station, all_stations, save_station

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def enter(config: Config, station: Station, epoch: Epoch) -> None:
    """Make an epoch the station's present one."""
    station.epoch_block = epoch.first_block
    position = epoch.position or config.region.stations.get(station.code) or LATER_STATIONS.get(station.code)
    station.latitude, station.longitude = position or (None, None)


def follow_config(hub: "Hub") -> None:
    """Apply the config to every station that it names or the store holds."""
    stations = {station.code: station for station in all_stations(hub.store)}
    for code in sorted({*stations, *hub.config.stations}):
        apply_setup(hub, stations.get(code) or Station(code))


def apply_setup(hub: "Hub", station: Station) -> None:
    """Store a station with what the config says of it."""
    store, code, settings = hub.store, station.code, hub.config.station(station.code)
    station.kind = "outside" if settings.states and "kind" not in settings.model_fields_set else settings.kind
    station.covariates_json, station.retired_us = json.dumps(settings.covariates), settings.retired
    epochs = settings.history()
    begun = [epoch for epoch in epochs if epoch.first_block <= (station.screened_block or ALWAYS)]
    history_block = _take_corrections(hub, station, epochs, begun[-1])
    enter(hub.config, station, begun[-1])
    station.epoch_block = max(history_block, station.epoch_block)
    save_station(store, station)
    save_setup(store, code, epochs, settings.maintenance)


def _take_corrections(hub: "Hub", station: Station, epochs: list[Epoch], present: Epoch) -> int:
    """A corrected gain or azimuth makes the blocks since then stale, and a model that learned them void.

    Returns the block from which the station's history can be trained on.
    """
    old, new = (
        {(e.first_block, e.dipoles) for e in group}
        for group in (load_epochs(hub.store, station.code), epochs)
    )
    if station.first_block is None or station.next_block is None:
        return station.epoch_block
    corrected = [block for block, _ in old ^ new if block < station.next_block]
    if not corrected:
        return station.epoch_block
    since = max(min(corrected), station.first_block)
    mark_span(hub.store, station.code, since, station.next_block)
    if max(corrected) < present.first_block:
        return station.epoch_block
    hub.retire(station, Phrase("Its gains, azimuths or epochs were corrected"))
    possible = reprocessing.earliest_block(station)
    if possible <= max(since, present.first_block):
        return present.first_block
    hub.notice(
        station.code,
        Phrase("Blocks before {time} have no archive to correct.", time=format_time(possible * BLOCK_US)),
    )
    return possible
