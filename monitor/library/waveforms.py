"""A station's samples straight to blocks and indexes, with no store."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.waveforms import open_waveforms
from telluria.models.arrays import Array
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import FLAT, MIN_COVERAGE, Blocks, describe_fault
from telluria.models.geoelectric.covariates import merged, moments, readings_of
from telluria.models.geoelectric.dipoles import Dipoles
from telluria.models.geoelectric.sampling import FAST, Sampling
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import describe_duration, parse_duration
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.library.arguments import DurationLike, public
from telluria.monitor.library.reading import as_items, as_reading
from telluria.monitor.notes import progress
from telluria.monitor.reports.index_table import INDEX_HEADER, covariate_header, index_columns
from telluria.monitor.reports.output import write_csv
from telluria.monitor.worker.streams import UNNAMED, stream_blocks, stream_windows

if TYPE_CHECKING:
    from telluria.monitor.library.tables import Table

# A path, an ObsPy Stream or Trace, or a DataFrame or Series with times; or a list of those.
WaveformsLike = Any
NumbersLike = str | float | Sequence[float]


@dataclass(eq=False)
class StationReading:
    """What reading a station's samples finds besides its blocks. It is complete once they are all read."""

    channels: tuple[str, ...]
    covariates: dict[str, list[Array]]  # each one's readings
    sampling: Sampling = FAST
    block_sum: Any = 0.0  # of all its blocks' fields
    block_count: int = 0

    def with_covariates(self, windows: Windows) -> Windows:
        """The windows, with the mean and variance of each covariate in them."""
        found = {name: moments(merged(*parts), windows) for name, parts in self.covariates.items()}
        return replace(windows, covariates=found)


def read_blocks(
    sources: WaveformsLike, reading: ReadOptions, stations: dict[str, StationReading], **setup: Any
) -> Iterator[tuple[str, Blocks]]:
    """Each station's blocks as they close. Fills `stations`. `setup` holds fields of StationSettings."""

    def settings(code: str) -> StationSettings:
        channels = stations[code].channels
        if len(setup.get("gains") or channels) != len(channels):
            raise InputError(
                f"--gains takes a number for each channel, and {code} has {' and '.join(channels)}"
            )
        if setup.get("azimuths") and len(channels) == 1:
            raise InputError(f"--azimuths needs two channels, and {code} has only {channels[0]}")
        return StationSettings(channels=channels, **setup)

    def signals(packets: Iterator[Packet]) -> Iterator[Packet]:
        for packet in packets:
            readings = stations[packet.station or UNNAMED].covariates.get(packet.channel)
            if readings is None:
                yield packet
            else:
                readings.append(readings_of(packet.samples, packet.start_us, packet.rate_hz))

    with (
        progress("Reading waveforms") as show,
        open_waveforms(as_items(sources), reading, show, False) as files,
    ):
        for code, found in files.stations.items():
            stations[code or UNNAMED] = StationReading(
                found.channels, {name: [] for name in found.covariates}
            )
        for code, blocks in stream_blocks(signals(files.packets()), settings):
            station = stations[code]
            station.sampling, station.block_count = blocks.sampling, station.block_count + len(blocks)
            station.block_sum += blocks.values.sum(axis=0)
            yield code, blocks


def blocks_from_files(
    sources: WaveformsLike, reading: ReadOptions, stations: dict[str, StationReading] | None = None
) -> dict[str, Blocks]:
    """Each station's whole history: 9 MB a year at a fast one. Pass `stations` to get the covariates too."""
    parts = defaultdict(list)
    for code, blocks in read_blocks(sources, reading, {} if stations is None else stations):
        parts[code].append(blocks)
    return {
        code: Blocks.gathered(found, found[0].first, found[-1].end) for code, found in sorted(parts.items())
    }


def _numbers(given: NumbersLike | None, option: str, counts: tuple[int, ...]) -> Any:
    if given is None:
        return None
    try:
        numbers = tuple(map(float, given.split(",") if isinstance(given, str) else np.ravel(given)))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) not in counts:
        raise InputError(f"{option} takes a number for each channel, with a comma between, not {given!r}")
    return numbers


def _note_faults(code: str, station: StationReading, any_valid: bool) -> None:
    mean = station.block_sum / station.block_count
    for name, share in zip(station.channels, mean[:, FLAT], strict=True):
        if share > 1 - MIN_COVERAGE:
            note(f"{code}: {name} is flat for {share:.0%} of the time.")
    if not any_valid:
        note(
            f"No window is valid at {code}: {describe_fault(mean, station.channels)}. Each needs 90% of its"
            f" samples, after a warm-up of {describe_duration(station.sampling.warm_up_us)}."
        )


@dataclass(frozen=True, eq=False)
class NetworkIndexes:
    """The indexes of all stations. The command writes them from here, since it has no use for a DataFrame."""

    runs: list[tuple[str, Windows]]  # each a station's code and consecutive windows
    stations: dict[str, StationReading]

    def draw(self) -> Any:
        """The command's figure."""
        from telluria.monitor.reports.plots.indexes import draw_indexes

        return draw_indexes(self.runs, {code: station.channels for code, station in self.stations.items()})

    def write(self) -> None:
        """Print the table as CSV."""
        covariates = dict.fromkeys(name for _, windows in self.runs for name in windows.covariates)
        empty = dict.fromkeys([*INDEX_HEADER, *covariate_header(covariates)], "")
        write_csv(empty, (empty | dict(index_columns(code, windows)) for code, windows in self.runs))


def network_indexes(
    sources: WaveformsLike,
    reading: ReadOptions,
    window: DurationLike | None,
    gains: NumbersLike | None,
    azimuths: NumbersLike | None,
    full_scale: float | None,
) -> NetworkIndexes:
    """The work of `indexes`, which describes the arguments."""
    length_us = None if window is None else parse_duration(window)
    if length_us is not None:
        FAST.require(length_us)
    setup = {"gains": _numbers(gains, "--gains", (1, 2)), "azimuths": _numbers(azimuths, "--azimuths", (2,))}
    Dipoles(((setup["gains"] or (1.0,)) * 2)[:2], setup["azimuths"])  # refuses bad numbers
    if full_scale is not None and not full_scale > 0:
        raise InputError("--full-scale must be above zero")
    stations: dict[str, StationReading] = {}
    parts = defaultdict(list)
    blocks = read_blocks(sources, reading, stations, full_scale=full_scale, **setup)
    for code, windows in stream_windows(blocks, length_us):
        parts[code].append(windows)
    if not parts:
        raise InputError("the files hold no samples")
    network = [
        (code, stations[code].with_covariates(run))
        for code in sorted(parts)
        for run in Windows.runs(parts[code])
    ]
    for code in sorted(parts):
        _note_faults(code, stations[code], any(windows.valid.any() for windows in parts[code]))
    return NetworkIndexes(network, stations)


@public
def indexes(
    *sources: WaveformsLike,
    window: DurationLike | None = None,
    gains: NumbersLike | None = None,
    azimuths: NumbersLike | None = None,
    full_scale: float | None = None,
    **reading: Any,
) -> "Table":
    """C, V, S and K of each station's one or two channels, on windows aligned to 1970.

    A source is a file, a folder, an ObsPy Stream, or a DataFrame or Series with a time index. `window` is
    0.02d unless the samples are over 120 s apart; then it follows from their interval. `gains` multiply the
    channels, `azimuths` (degrees east of north) rotate them to north and east, and samples as large as
    `full_scale` are clipped. `reading` takes `station`, `channels`, `covariates`, `time_zone` and the other
    options for files.

    The table has the columns station, start, end, coverage, c1, v1, s1, k1, c2, v2, s2 and k2, and the mean
    and variance of each covariate. An invalid window has no indexes.

    >>> import pandas as pd
    >>> times = pd.date_range("2024-01-01", periods=24 * 40, freq="h")
    >>> tilt = pd.Series(np.random.default_rng(0).normal(size=len(times)), times)
    >>> table = indexes(tilt, station="KORLA")
    >>> len(table), int(table["v1"].count())
    (21, 16)
    """
    import pandas as pd

    from telluria.monitor.library.tables import Table, utc_times

    found = network_indexes(sources, as_reading(**reading), window, gains, azimuths, full_scale)
    frames = [pd.DataFrame(index_columns(code, windows, utc_times)) for code, windows in found.runs]
    return Table.of(pd.concat(frames, ignore_index=True), found.draw)
