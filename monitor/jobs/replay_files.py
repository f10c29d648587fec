"""Waveform files as the input of a replay."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.errors import InputError
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.replay import replay_packets


def _fingerprint(paths: Sequence[Path], *options: object) -> str:
    """Changes when a file is added or grows. Samples that were replayed before then count as repeats."""
    files = sorted(file for path in paths for file in (path, *path.rglob("*")) if not file.is_dir())
    sizes = [(str(file.resolve()), file.stat().st_size) for file in files]
    return hashlib.sha256(repr((sizes, options)).encode()).hexdigest()


def replay_files(
    hub: Hub,
    paths: Sequence[Path],
    reading: ReadOptions,
    start_us: int | None,
    end_us: int | None,
    progress: Callable[[float], None],
) -> None:
    """Replay waveform files, as far as they go or from `start_us` to `end_us`."""
    stations = hub.config.stations
    key = _fingerprint(paths, replace(reading, known_stations=()), start_us)
    channels = {code: settings.channels for code, settings in stations.items() if settings.channels}
    covariates = {code: settings.covariates for code, settings in stations.items() if settings.covariates}
    if reading.covariates:
        raise InputError("a monitor's covariates are named in its config, under [stations.CODE] covariates")
    reading = replace(
        reading,
        covariates=covariates,
        channels={**channels, **reading.channels},
        known_stations=(*stations, *reading.known_stations),
    )

    def named(packet: Packet) -> Packet:
        if packet.station:
            return packet
        if len(stations) != 1:
            raise InputError(
                "the files do not name their station; give --station, or put them in a folder named for it"
            )
        return replace(packet, station=next(iter(stations)))

    def read(done_us: int | None) -> Iterator[Packet]:
        return map(named, read_waveforms(paths, reading, done_us, progress, exact_times=False))

    replay_packets(hub, key, read, start_us, end_us)
