"""Packets in time order straight to blocks and windows, with no store."""

from collections.abc import Callable, Iterable, Iterator

from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.worker import StationWorker

UNNAMED = "UNKNOWN"
_LONGEST_SILENCE = 366 * BLOCKS_A_DAY


def stream_blocks(
    packets: Iterable[Packet], settings: Callable[[str], StationSettings]
) -> Iterator[tuple[str, Blocks]]:
    """Each station's blocks as they close, from packets in order of their start."""
    workers: dict[str, StationWorker] = {}
    drained_us: dict[str, int] = {}
    now_us = wall_clock_us()
    for packet in packets:
        code = packet.station or UNNAMED
        if code not in workers:
            workers[code] = StationWorker(code, settings(code), 0, keep_means=False)
            drained_us[code] = packet.start_us
        if packet.start_us - drained_us[code] >= DAY_US // 4:
            drained_us[code] = packet.start_us
            yield from ((code, blocks) for blocks in workers[code].drain(packet.start_us).blocks)
        workers[code].add(packet, max(now_us, packet.start_us), in_order=True)
    for code, worker in workers.items():
        output = worker.finish()
        if output.set_aside and output.newest_us is None:
            raise InputError(f"{code}: {output.set_aside_why}")
        if output.set_aside:
            note(f"{code}: left out {output.set_aside} packets: {output.set_aside_why}")
        yield from ((code, blocks) for blocks in output.blocks)


def stream_windows(
    stream: Iterable[tuple[str, Blocks]], length_us: int | None = None
) -> Iterator[tuple[str, Windows]]:
    """Every window from a station's first block to its last. A silence of over a year is left out.

    Without `length_us`, each station has its default window.
    """
    rests: dict[str, Blocks] = {}

    def completed(blocks: Blocks) -> Windows:
        """With the last window, whose end is missing."""
        window_us = length_us or blocks.sampling.window_us
        size = window_us // BLOCK_US
        return Blocks.gathered([blocks], blocks.first, -(-blocks.end // size) * size).windows(window_us)

    for code, blocks in stream:
        blocks.sampling.require(window_us := length_us or blocks.sampling.window_us)
        rest, size = rests.get(code), window_us // BLOCK_US
        if rest is not None and (blocks.first - rest.end > _LONGEST_SILENCE or blocks.layout != rest.layout):
            yield code, completed(rest)
            rest = None
        first = blocks.first // size * size if rest is None else rest.first
        if first != blocks.first:
            blocks = Blocks.gathered([blocks] if rest is None else [rest, blocks], first, blocks.end)
        rests[code] = blocks.between(blocks.end // size * size, blocks.end)
        yield code, blocks.windows(window_us)
    for code, rest in rests.items():
        yield code, completed(rest)
