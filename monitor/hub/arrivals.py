"""Storing a worker's output, and keeping the station's record in step with it."""

import json
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.geoelectric.blocks import Blocks, describe_fault
from telluria.models.phrase import Phrase
from telluria.monitor.hub import reprocessing
from telluria.monitor.hub.storm_watch import Ballot
from telluria.monitor.store.archive import merge_means
from telluria.monitor.store.blocks import save_blocks
from telluria.monitor.store.covariates import merge_readings
from telluria.monitor.store.stations import IN_MAINTENANCE, Station
from telluria.monitor.worker.output import Output

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def take(hub: "Hub", station: Station, output: Output, ballot: Ballot, now_us: int) -> None:
    """Store an output, and update `station`, which the caller saves. An old repeat changes nothing."""
    store, before = hub.store, station.next_block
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
            _add_blocks(hub, station, blocks)
            ballot.vote(station, blocks)
            if not output.means:
                station.archived_block = blocks.end
    if output.newest_us is not None and output.newest_us > (station.newest_us or 0):
        station.newest_us, station.heard_us = output.newest_us, now_us
    if output.set_aside > station.set_aside:
        station.set_aside, station.set_aside_why = output.set_aside, output.set_aside_why


def _add_blocks(hub: "Hub", station: Station, blocks: Blocks) -> None:
    if station.next_block is not None and blocks.layout != (station.sampling.step, station.channels):
        hub.retire(station, Phrase("Its number of channels or its sampling interval has changed"))
        station.epoch_block = max(station.epoch_block, blocks.first)
    station.bin_us, station.channels = blocks.sampling.bin_us, blocks.layout[1]
    save_blocks(hub.store, station.code, blocks)
    station.first_block = blocks.first if station.first_block is None else station.first_block
    station.next_block = blocks.end
    settings = hub.config.stations.get(station.code)
    _note_faults(station, blocks, settings.maintenance if settings else ())


def _note_faults(station: Station, blocks: Blocks, maintenance: tuple[tuple[int, int], ...]) -> None:
    """Keep since when the station's blocks have been unusable, and why the newest is."""
    usable, serviced = blocks.usable, False
    for since_us, until_us in maintenance:
        during = (blocks.start_us < until_us) & (blocks.start_us + blocks.sampling.block_us > since_us)
        usable, serviced = usable & ~during, serviced or during[-1]
    if usable[-1]:
        station.unusable_since_us, station.fault = None, ""
        return
    after = np.flatnonzero(usable).max(initial=-1) + 1
    if after or station.unusable_since_us is None:
        station.unusable_since_us = int(blocks.start_us[after])
    station.fault = IN_MAINTENANCE if serviced else describe_fault(blocks.values[-1], station.channel_names)
