"""Computing blocks again from the archive, after late data or a corrected set-up. What was issued stays."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.pipeline import Pipeline
from telluria.models.geoelectric.resampling import joined_means
from telluria.models.geoelectric.sampling import BLOCK_US, Sampling
from telluria.monitor.config.file import Config
from telluria.monitor.config.stations import Epoch
from telluria.monitor.store.archive import StaleSpan, clear_span, load_means, mark_span, stale_spans
from telluria.monitor.store.blocks import save_blocks
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station, find_station, save_station

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub


def _memory(sampling: Sampling) -> int:
    """In this many block numbers the filter forgets what came before: a day, at a fast station."""
    return sampling.memory_us // BLOCK_US


def _bridge(sampling: Sampling) -> int:
    """A change can move the bridge over a gap that starts this many block numbers earlier."""
    return sampling.ceil(-(-sampling.longest_gap_us // BLOCK_US))


def mark_stale(store: Store, code: str, sampling: Sampling, changed: list[int]) -> None:
    """Note that the archive has changed in these blocks, and so must all the blocks that depend on them."""
    if changed:
        mark_span(
            store, code, min(changed) - _bridge(sampling), max(changed) + sampling.step + _memory(sampling)
        )


def earliest_block(station: Station) -> int:
    """The first block that the archive holds enough history for."""
    return station.archived_block + _memory(station.sampling)


def recomputed(store: Store, config: Config, span: StaleSpan) -> list[Blocks]:
    """A span's blocks, from a run that starts early enough to have forgotten its start."""
    station = find_station(store, span.station) or Station(span.station)
    sampling, epochs = station.sampling, config.station(station.code).history()
    first, end = sampling.floor(max(span.first, earliest_block(station))), sampling.ceil(span.end)
    edges = [*(sampling.floor(epoch.first_block) for epoch in epochs), end + _bridge(sampling)]
    parts = [
        wanted
        for epoch, (start, stop) in zip(epochs, pairwise(edges), strict=True)
        if stop > first
        for blocks in _run(
            store, station.code, epoch, max(first - _memory(sampling), start), min(edges[-1], stop)
        )
        if len(wanted := blocks.between(first, end))
    ]
    runs = [list(run) for _, run in groupby(parts, key=lambda part: part.layout)]
    return [Blocks.gathered(run, run[0].first, run[-1].end) for run in runs]


def _run(store: Store, code: str, epoch: Epoch, first: int, end: int) -> Iterator[Blocks]:
    for means in joined_means(load_means(store, code, first, end)):
        mixing = epoch.dipoles.mixing(len(means.values))
        pipeline = Pipeline.fresh(means.sampling, len(means.values), means.first)
        yield pipeline.push(means.values, means.counts, mixing, last=True)[0]


def replace_blocks(hub: "Hub", span: StaleSpan, results: list[Blocks]) -> None:
    """Store the blocks that `recomputed` gave for a span."""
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
