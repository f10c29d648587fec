"""Waveform files as one stream of packets in time order, in bounded memory.

The files are first surveyed into pieces, each with its channels and its span of time. The pieces are then
decoded in the order of their starts, and a packet leaves once no piece that is still to come can precede it.
"""

import heapq
import itertools
import tempfile
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.files.sources import FilesOfKind, InputFile, UnrecognisedError, open_sources
from telluria.ingest.packets import Packet
from telluria.ingest.recordings import gems_dat, grf, seed
from telluria.ingest.recordings.channels import called, electric_pair, looks_electric, named_for
from telluria.ingest.recordings.paths import known_station
from telluria.ingest.recordings.pieces import MAX_CHANNELS, LoadRequest, Piece, Spool, log
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, SECOND_US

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
    from telluria.ingest.recordings import text

    return list(text.survey(source, options, spool))


def _ahead(tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """The tasks' results in order, while other threads work on the next few."""
    with ThreadPoolExecutor(_THREADS, "waveforms") as pool:
        started: deque[Future[Result]] = deque()
        for task in tasks:
            started.append(pool.submit(task))
            if len(started) > _TASKS_AHEAD:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def _survey(
    paths: list[Path], options: ReadOptions, spool: Spool, progress: Callable[[float], None]
) -> dict[str, list[Piece]]:
    stations: dict[str, list[Piece]] = defaultdict(list)
    channels: set[tuple[str, str]] = set()
    files = FilesOfKind("waveforms")
    surveys = files.read(open_sources(paths, progress), lambda source: _pieces_of(source, options, spool))
    for pieces in _ahead(partial(list[Piece], survey) for survey in surveys):
        for piece in pieces:
            stations[options.station or piece.station].append(piece)
            channels.update((piece.station, name) for name in piece.channels)
        if len(channels) > MAX_CHANNELS:
            raise InputError(f"the files have over {MAX_CHANNELS:,} channels, the limit")
    if not stations:
        raise files.found_none(paths)
    for text in files.notes():
        log.warning("%s", text)
    return stations


def _refuse_two_recorders(station: str, pieces: list[Piece]) -> None:
    """One instrument may succeed another, but two at once are two stations."""
    latest = pieces[0]
    for piece in pieces:
        if (
            piece.recorder != latest.recorder
            and min(piece.end_us, latest.end_us) - piece.start_us > HOUR_US // 12
        ):
            names = " and ".join(repr(p.recorder) for p in (latest, piece))
            raise InputError(
                f"{names} recorded at the same time, so cannot both be station {station!r}; "
                "read them apart, or keep each in a folder that has its station's code"
            )
        latest = max(latest, piece, key=lambda p: p.end_us)


def _chosen(station: str, names: set[str], options: ReadOptions) -> dict[str, str]:
    """The channels to read, each with the name to give it: its own, unless the options spell it otherwise."""
    spelled = {name: wanted for wanted in named_for(station, options) for name in called(wanted, names)}
    lone = spelled if named_for(station, options) else list(filter(looks_electric, names))
    pair = lone if options.arriving and len(lone) == 1 else electric_pair(station, names, options)
    return {name: spelled.get(name, name) for name in sorted(pair)}


def _plan(
    stations: dict[str, list[Piece]], options: ReadOptions, exact: bool
) -> list[tuple[Piece, LoadRequest]]:
    """The pieces that hold each station's two channels, by their starts."""
    plan, unsuited = [], []
    for station, pieces in sorted(stations.items()):
        names = {name for piece in pieces for name in piece.channels}
        try:
            channels = _chosen(station, names, options)
        except InputError as error:
            if (station in options.channels and not options.arriving) or sum(map(looks_electric, names)) > 1:
                raise
            unsuited.append(str(error))  # a seismic station in the same archive, or one with a dead channel
            continue
        if rest := sorted(names - channels.keys()):
            prefix = f"{station}: " if station else ""
            log.warning("%susing %s, not %s", prefix, " and ".join(channels), ", ".join(rest[:12]))
        own = sorted((p for p in pieces if channels.keys() & p.channels), key=lambda p: p.start_us)
        _refuse_two_recorders(station, own)
        request = LoadRequest(station, channels, exact)
        plan += [(piece, request) for piece in own]
    if not plan:
        raise UnrecognisedError(unsuited[0])
    for cause in unsuited:
        log.warning("left out: %s", cause)
    return sorted(plan, key=lambda step: step[0].start_us)


def _days(packet: Packet) -> Iterator[Packet]:
    size = max(int(packet.rate_hz * DAY_US / SECOND_US), 1)
    if len(packet.samples) <= size:
        yield packet
    else:
        for first in range(0, len(packet.samples), size):
            yield replace(
                packet, start_us=packet.time_us(first), samples=packet.samples[first : first + size]
            )


def read_waveforms(
    paths: Iterable[Path],
    options: ReadOptions = DEFAULT,
    start_us: int | None = None,
    progress: Callable[[float], None] | None = None,
    exact_times: bool = True,
) -> Iterator[Packet]:
    """Two channels of every station, by rising `start_us`, in packets of at most a day.

    With `start_us`, packets that end by then are skipped. `progress` gets the share that is done. Without
    `exact_times`, a drifting clock's records join into fewer packets, as `pieces.joined_records` describes.
    """
    show = progress or (lambda share: None)
    with tempfile.TemporaryFile() as file:
        stations = _survey(list(paths), options, Spool(file), lambda share: show(share * _SURVEY_SHARE))
        plan = _plan(stations, options, exact_times)
        if start_us is not None:
            plan = [step for step in plan if step[0].end_us + SECOND_US > start_us]
        waiting: list[tuple[int, str, str, int, Packet]] = []
        arrival = itertools.count()
        for done, packets in enumerate(_ahead(partial(piece.load, request) for piece, request in plan), 1):
            for packet in itertools.chain.from_iterable(map(_days, packets)):
                if start_us is None or packet.end_us > start_us:
                    heapq.heappush(
                        waiting, (packet.start_us, packet.station, packet.channel, next(arrival), packet)
                    )
            while waiting and (done == len(plan) or waiting[0][0] < plan[done][0].start_us):
                yield heapq.heappop(waiting)[-1]
            show(_SURVEY_SHARE + (1 - _SURVEY_SHARE) * done / len(plan))
