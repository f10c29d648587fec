"""Keeping the stations' stored epochs, positions and maintenance in step with the config."""

import json
from typing import TYPE_CHECKING

from models.geoelectric.blocks import BLOCK_US
from models.geoelectric.dipoles import Dipoles
from models.times import format_time
from monitor.config import Config
from monitor.hub import reprocessing
from monitor.regions import LATER_STATIONS
from monitor.store.database import Store
from monitor.store.stations import Station, all_stations, save_station
from monitor.worker.settings import Epoch

if TYPE_CHECKING:
    from monitor.hub.hub import Hub


def _stored_epochs(store: Store, code: str) -> list[Epoch]:
    epochs = []
    for block, setup in store.rows(
        "SELECT first_block, setup FROM epochs WHERE station = ? ORDER BY first_block", code
    ):
        gains, azimuths, position = (pair and tuple(pair) for pair in json.loads(setup))
        epochs.append(Epoch(block, Dipoles(gains, azimuths), position))
    return epochs


def epochs_starting(store: Store, station: Station, until_block: int) -> list[Epoch]:
    """The epochs after the station's present one that start by `until_block`."""
    query = "SELECT 1 FROM epochs WHERE station = ? AND first_block > ? AND first_block <= ?"
    if not store.value(query, station.code, station.epoch_block, until_block):
        return []
    return [
        e for e in _stored_epochs(store, station.code) if station.epoch_block < e.first_block <= until_block
    ]


def enter(config: Config, station: Station, epoch: Epoch) -> None:
    station.epoch_block = epoch.first_block
    position = epoch.position or config.region.stations.get(station.code) or LATER_STATIONS.get(station.code)
    station.latitude, station.longitude = position or (None, None)


def follow_config(hub: "Hub") -> None:
    stations = {station.code: station for station in all_stations(hub.store)}
    for code in sorted({*stations, *hub.config.stations}):
        apply_setup(hub, stations.get(code) or Station(code))


def apply_setup(hub: "Hub", station: Station) -> None:
    """A corrected gain or azimuth makes the blocks since then stale, and the model that learned them void."""
    store, code, settings = hub.store, station.code, hub.config.station(station.code)
    old, new = _stored_epochs(store, code), settings.history()
    present = [epoch for epoch in new if epoch.first_block <= (station.screened_block or new[0].first_block)][
        -1
    ]
    differing = {(e.first_block, e.dipoles) for e in old} ^ {(e.first_block, e.dipoles) for e in new}
    since = min((block for block, _ in differing), default=None)
    start = station.epoch_block
    if (
        since is not None
        and station.first_block is not None
        and station.next_block
        and since < station.next_block
    ):
        since = max(since, station.first_block)
        reprocessing.mark_span(store, code, since, station.next_block)
        if (present.first_block, present.dipoles) in differing or max(
            b for b, _ in differing if b < station.next_block
        ) > present.first_block:
            hub.retire(station, "Its gains, azimuths or epochs were corrected")
            start = present.first_block
            if (possible := reprocessing.earliest_block(station)) > since and possible > start:
                start = possible
                hub.notice(
                    code,
                    f"The archive starts too late to correct blocks before {format_time(start * BLOCK_US)}.",
                )
    enter(hub.config, station, present)
    station.epoch_block = max(start, present.first_block)
    save_station(store, station)

    store.run("DELETE FROM epochs WHERE station = ?", code)
    store.run_many(
        "INSERT INTO epochs VALUES (?, ?, ?)",
        [(code, e.first_block, json.dumps([e.dipoles.gains, e.dipoles.azimuths, e.position])) for e in new],
    )
    before = {
        tuple(row) for row in store.rows("SELECT start_us, end_us FROM maintenance WHERE station = ?", code)
    }
    for start_us, end_us in sorted(before ^ set(settings.maintenance)):
        store.changed("indexes", code, start_us, end_us)
    store.run("DELETE FROM maintenance WHERE station = ?", code)
    store.run_many(
        "INSERT INTO maintenance VALUES (?, ?, ?)", [(code, *span) for span in settings.maintenance]
    )
