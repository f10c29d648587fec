"""Computing blocks again from the archive, after late data or a corrected set-up. What was issued stays."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from telluria.models.geoelectric.blocks import BLOCKS_A_DAY, Blocks
from telluria.models.geoelectric.pipeline import Pipeline
from telluria.models.geoelectric.resampling import first_bin
from telluria.monitor.config.file import Config
from telluria.monitor.config.stations import Epoch
from telluria.monitor.store.archive import StaleSpan, clear_span, load_means, mark_span, stale_spans
from telluria.monitor.store.blocks import save_blocks
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station, find_station, save_station

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub

MEMORY_BLOCKS = BLOCKS_A_DAY  # in a day, what the filter remembers falls by e^-27
_BRIDGE_BLOCKS = 3  # a change can move a bridge that starts this much earlier


def mark_stale(store: Store, code: str, changed: list[int]) -> None:
    if changed:
        mark_span(store, code, min(changed) - _BRIDGE_BLOCKS, max(changed) + 1 + MEMORY_BLOCKS)


def earliest_block(station: Station) -> int:
    """The first block that the archive holds enough history for."""
    return station.archived_block + MEMORY_BLOCKS


def recompute(store: Store, code: str, epochs: list[Epoch], first: int, end: int) -> Iterator[Blocks]:
    """Blocks `first` up to `end`, from a run that starts early enough to have forgotten its start."""
    for epoch, epoch_end in zip(
        epochs, [*(e.first_block for e in epochs[1:]), end + _BRIDGE_BLOCKS], strict=True
    ):
        if epoch_end <= first:
            continue
        start, stop = max(first - MEMORY_BLOCKS, epoch.first_block), min(end + _BRIDGE_BLOCKS, epoch_end)
        for blocks in _run(store, code, epoch, start, stop):
            if len(wanted := blocks.between(first, end)):
                yield wanted


def _run(store: Store, code: str, epoch: Epoch, first: int, end: int) -> Iterator[Blocks]:
    mixing = epoch.dipoles.mixing()
    pipeline = None
    nothing = np.empty((2, 0)), np.empty((2, 0), np.uint16)
    for means in load_means(store, code, first, end):
        missing = first_bin(means.first, means.bin_us) - pipeline.next_bin if pipeline else 0
        if pipeline and (
            pipeline.bin_us != means.bin_us or missing > first_bin(_BRIDGE_BLOCKS, means.bin_us)
        ):
            yield pipeline.push(*nothing, mixing, last=True)[0]
            pipeline, missing = None, 0
        pipeline = pipeline or Pipeline(means.bin_us, means.first)
        values = np.hstack([np.full((2, missing), np.nan), means.values])
        yield pipeline.push(values, np.hstack([np.zeros((2, missing), np.uint16), means.counts]), mixing)[0]
    if pipeline:
        yield pipeline.push(*nothing, mixing, last=True)[0]


def recomputed(store: Store, config: Config, span: StaleSpan) -> list[Blocks]:
    station = find_station(store, span.station) or Station(span.station)
    first, end = max(span.first, earliest_block(station)), span.end
    parts = list(recompute(store, span.station, config.station(span.station).history(), first, end))
    return [Blocks.gathered(parts, parts[0].first, parts[-1].end)] if parts else []


def replace_blocks(hub: "Hub", span: StaleSpan, results: list[Blocks]) -> None:
    station = hub.station(span.station)
    for blocks in results:
        save_blocks(hub.store, span.station, blocks)
        if blocks.usable.any():  # a stray packet dated long ago is not where the history starts
            station.first_block = min(blocks.first, station.first_block or blocks.first)
    save_station(hub.store, station)
    clear_span(hub.store, span)


def catch_up(hub: "Hub") -> None:
    """Work off every stale span now."""
    while spans := stale_spans(hub.store):
        for span in spans:
            results = recomputed(hub.store, hub.config, span)
            with hub.store.transaction():
                replace_blocks(hub, span, results)
