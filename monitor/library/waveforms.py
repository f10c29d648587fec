"""Waveform files straight to blocks, with no store."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from telluria.ingest.files.options import ReadOptions
from telluria.models.geoelectric.blocks import Blocks
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.reports.output import progress
from telluria.monitor.worker.streams import stream_blocks


def read_blocks(
    paths: Sequence[Path], reading: ReadOptions, settings: StationSettings | None = None
) -> Iterator[tuple[str, Blocks]]:
    from telluria.ingest.files.waveforms import read_waveforms

    with progress("Reading waveforms") as show:
        yield from stream_blocks(
            read_waveforms(paths, reading, progress=show, exact_times=False),
            lambda _: settings or StationSettings(),
        )


def blocks_from_files(paths: Sequence[Path], reading: ReadOptions) -> dict[str, Blocks]:
    """Each station's whole history: 9 MB a year."""
    parts: dict[str, list[Blocks]] = {}
    for code, blocks in read_blocks(paths, reading):
        parts.setdefault(code, []).append(blocks)
    return {
        code: Blocks.gathered(found, found[0].first, found[-1].end) for code, found in sorted(parts.items())
    }
