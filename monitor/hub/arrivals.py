"""Storing a worker's output, and keeping the station's record in step with it."""

import json
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.geoelectric.blocks import Blocks, describe_fault
from telluria.models.phrase import Phrase
from telluria.monitor.hub import reprocessing, storm_watch
from telluria.monitor.store.archive import merge_means
from telluria.monitor.store.blocks import save_blocks
from telluria.monitor.store.covariates import merge_readings
from telluria.monitor.store.stations import IN_MAINTENANCE, Station, save_station
from telluria.monitor.worker.output import Output

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def take(hub: "Hub", output: Output, now_us: int) -> bool:
    """Store an output. An old repeat changes nothing. Returns whether the station has new blocks."""
    store, station = hub.store, hub.station(output.station)
    before = station.next_block
    for name, readings in output.covariates:
        merge_readings(store, station.code, name, readings)
    for late, group in ((False, output.means), (True, output.late)):
        for means in group:
            if means.end > station.archived_block:
                new, filled = merge_means(store, station.code, means)
                changed = filled + [block for block in new if late or (before is not None and block < before)]
                reprocessing.mark_stale(store, station.code, means.sampling, changed)
    if output.channels:
        station.channel_names_json = json.dumps(output.channels)
    if station.next_block is None and output.bin_us:
        station.bin_us, station.channels = output.bin_us, len(output.channels) or 2
    for blocks in output.blocks:
        if station.next_block is not None:
            blocks = blocks.between(station.next_block, blocks.end)
        if len(blocks):
            _add_blocks(hub, station, blocks, now_us)
            if not output.means:
                station.archived_block = blocks.end
    if output.newest_us is not None and output.newest_us > (station.newest_us or 0):
        station.newest_us, station.heard_us = output.newest_us, now_us
    if output.set_aside > station.set_aside:
        station.set_aside, station.set_aside_why = output.set_aside, output.set_aside_why
    save_station(store, station)
    return station.next_block != before


def _add_blocks(hub: "Hub", station: Station, blocks: Blocks, now_us: int) -> None:
    if station.next_block is not None and blocks.layout != (station.sampling.step, station.channels):
        hub.retire(station, Phrase("Its number of channels or its sampling interval has changed"))
        station.epoch_block = max(station.epoch_block, blocks.first)
    station.bin_us, station.channels = blocks.sampling.bin_us, blocks.layout[1]
    save_blocks(hub.store, station.code, blocks)
    storm_watch.vote(hub.store, station, blocks, now_us)
    station.first_block = blocks.first if station.first_block is None else station.first_block
    station.next_block = blocks.end
    _note_faults(station, blocks, hub.config.station(station.code).maintenance)


def _note_faults(station: Station, blocks: Blocks, maintenance: tuple[tuple[int, int], ...]) -> None:
    """Keep since when the station's blocks have been unusable, and why the newest is."""
    start_us, serviced = blocks.start_us, np.zeros(len(blocks), np.bool_)
    for since_us, until_us in maintenance:
        serviced |= (start_us < until_us) & (start_us + blocks.sampling.block_us > since_us)
    usable = np.flatnonzero(blocks.usable & ~serviced)
    after = usable[-1] + 1 if len(usable) else 0
    if after == len(blocks):
        station.unusable_since_us, station.fault = None, ""
        return
    if after or station.unusable_since_us is None:
        station.unusable_since_us = int(start_us[after])
    station.fault = (
        IN_MAINTENANCE if serviced[-1] else describe_fault(blocks.values[-1], station.channel_names)
    )
