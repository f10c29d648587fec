"""Waveforms as one stream of packets in time order, in bounded memory.

The files are first surveyed into pieces, each with its channels and its span of time. The pieces are then
decoded in the order of their starts, and a packet leaves once no piece that is still to come can precede it.
"""

import heapq
import itertools
import os
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from telluria.ingest.files.input_file import InputFile, UnrecognisedError
from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.files.sources import FilesOfKind, library_of, listed_names, open_sources
from telluria.ingest.notes import note
from telluria.ingest.packets import Packet
from telluria.ingest.recordings import gems_dat, grf, seed, streams
from telluria.ingest.recordings.paths import known_station
from telluria.ingest.recordings.pieces import MAX_CHANNELS, LoadRequest, Piece, Spool
from telluria.ingest.recordings.planning import StationChannels, StationPlan, plan_stations
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, SECOND_US

_SLOW_PACKET_SAMPLES = 4096
_SURVEY_SHARE = 0.2  # of the progress bar
_THREADS, _TASKS_AHEAD = 2, 8
Result = TypeVar("Result")


def _pieces_of(source: InputFile, options: ReadOptions, spool: Spool) -> Iterable[Piece]:
    """Text is surveyed here. A binary file is surveyed when its pieces are asked for, by any thread."""
    if seed.SIGNATURE.match(source.head):
        return seed.survey(spool.keep(source))
    if grf.SIGNATURE.match(source.head) or len(grf.SIGNATURE.findall(source.head[:4096])) > 2:
        return grf.survey(spool.keep(source), known_station(source.name, options.known_stations))
    if header := gems_dat.read_header(source.head):
        return gems_dat.survey(spool.keep(source), header, known_station(source.name, options.known_stations))
    if any(seed.SIGNATURE.match(source.head, at) for at in range(256, len(source.head), 256)):
        return seed.survey(spool.keep(source))  # a full SEED volume, or a first record that is damaged
    if source.head.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"<", b"{"):
        raise UnrecognisedError(f"{source.name} is XML or JSON, not a waveform")
    if not source.is_text(options.encoding):
        if (pieces := streams.survey(source, spool)) is None:
            raise source.not_text()
        return pieces
    partly_binary = b"\0" in source.head and options.encoding == "utf-8"  # SEG-Y begins with a page of text
    if partly_binary or streams.TEXT_SIGNATURE.match(source.head):
        source, again = source.twice()
        if (pieces := streams.survey(again, spool)) is not None:
            return pieces
    from telluria.ingest.recordings import text

    return list(text.survey(source, options, spool))


def _pieces_in_memory(item: Any, options: ReadOptions, spool: Spool) -> Iterable[Piece]:
    if library_of(item) == "pandas":
        from telluria.ingest.recordings import text

        return text.survey_frame(item, options, spool)
    if library_of(item) == "obspy" and (hasattr(item, "traces") or hasattr(item, "stats")):
        return streams.survey_traces(getattr(item, "traces", [item]))
    raise InputError(f"waveforms are paths, ObsPy Streams or DataFrames, not {type(item).__name__}")


def _ahead(tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """The tasks' results in order, while other threads work on the next few. Their notes reach the caller."""
    with ThreadPoolExecutor(_THREADS, "waveforms") as pool:
        started: deque[Future[Result]] = deque()
        for task in tasks:
            started.append(pool.submit(copy_context().run, task))
            if len(started) > _TASKS_AHEAD:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _survey(
    items: list[Any], options: ReadOptions, spool: Spool, progress: Callable[[float], None]
) -> dict[str, list[Piece]]:
    stations: dict[str, list[Piece]] = defaultdict(list)
    channels: set[tuple[str, str]] = set()
    files, paths = FilesOfKind("waveforms"), [item for item in items if isinstance(item, str | os.PathLike)]
    surveys = itertools.chain(
        (list(_pieces_in_memory(x, options, spool)) for x in items if not isinstance(x, str | os.PathLike)),
        files.read(open_sources(paths, progress), lambda source: _pieces_of(source, options, spool)),
    )
    for pieces in _ahead(partial(list[Piece], survey) for survey in surveys):
        for piece in pieces:
            stations[options.station or piece.station].append(piece)
            channels.update((piece.station, name) for name in piece.channels)
        if len(channels) > MAX_CHANNELS:
            raise InputError(f"the files have over {MAX_CHANNELS:,} channels, the limit")
    if not stations:
        raise files.found_none(paths)
    if unzoned := sorted({piece.zone_assumed_in for found in stations.values() for piece in found} - {""}):
        from telluria.ingest.files.tables import zone_note

        note(zone_note(listed_names(unzoned)))
    for text in files.notes():
        note(text)
    return stations


def _shortened(packet: Packet) -> list[Packet]:
    size = max(int(packet.rate_hz * DAY_US / SECOND_US), _SLOW_PACKET_SAMPLES)
    if len(packet.samples) <= size:
        return [packet]
    return [packet.part(first, first + size) for first in range(0, len(packet.samples), size)]


@dataclass(frozen=True)
class Waveforms:
    """Records that have been surveyed, and can be decoded."""

    _plans: dict[str, StationPlan]
    _exact_times: bool
    _progress: Callable[[float], None]

    @property
    def stations(self) -> dict[str, StationChannels]:
        """The channels of each station, by its code, which may be empty."""
        return {station: plan.layout for station, plan in self._plans.items()}

    def packets(self, start_us: int | None = None) -> Iterator[Packet]:
        """Packets by rising start, each of at most a day or 4,096 samples, whichever is longer.

        With `start_us`, packets that end by then are skipped.
        """
        steps = [
            (piece, LoadRequest(station, plan.names, self._exact_times))
            for station, plan in self._plans.items()
            for piece in plan.pieces
            if start_us is None or piece.end_us + SECOND_US > start_us
        ]
        steps.sort(key=lambda step: step[0].start_us)
        waiting: list[tuple[int, str, str, int, Packet]] = []
        arrival = itertools.count()
        for done, packets in enumerate(_ahead(partial(piece.load, request) for piece, request in steps), 1):
            for packet in itertools.chain.from_iterable(map(_shortened, packets)):
                limits = start_us, self._plans[packet.station].not_before_us
                if all(limit_us is None or packet.end_us > limit_us for limit_us in limits):
                    heapq.heappush(
                        waiting, (packet.start_us, packet.station, packet.channel, next(arrival), packet)
                    )
            while waiting and (done == len(steps) or waiting[0][0] < steps[done][0].start_us):
                yield heapq.heappop(waiting)[-1]
            self._progress(_SURVEY_SHARE + (1 - _SURVEY_SHARE) * done / len(steps))


@contextmanager
def open_waveforms(
    items: Iterable[Any],
    options: ReadOptions = DEFAULT,
    progress: Callable[[float], None] | None = None,
    exact_times: bool = True,
) -> Iterator[Waveforms]:
    """Survey paths, ObsPy Streams or Traces, and pandas DataFrames or Series with times.

    `progress` gets the share that is done. Without `exact_times`, a drifting clock's records join into fewer
    packets, as `pieces.joined_records` describes.
    """
    show = progress or (lambda share: None)
    with tempfile.TemporaryFile() as file:
        stations = _survey(list(items), options, Spool(file), lambda share: show(share * _SURVEY_SHARE))
        yield Waveforms(plan_stations(stations, options), exact_times, show)


def read_waveforms(
    items: Iterable[Any],
    options: ReadOptions = DEFAULT,
    start_us: int | None = None,
    progress: Callable[[float], None] | None = None,
    exact_times: bool = True,
) -> Iterator[Packet]:
    """The packets of `open_waveforms`, for a caller that needs nothing else."""
    with open_waveforms(items, options, progress, exact_times) as waveforms:
        yield from waveforms.packets(start_us)
