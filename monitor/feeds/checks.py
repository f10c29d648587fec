"""Trying each source once, for `telluria check`. Nothing is stored."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.live import seedlink
from telluria.ingest.live.exports import ExportReader
from telluria.ingest.live.feed import SourceError
from telluria.ingest.live.folders import WaveformReader
from telluria.ingest.live.listings import counted
from telluria.ingest.live.offered import describe_absences
from telluria.ingest.live.scanning import Scanner
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.live.web import TooMuch
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, SECOND_US, format_second
from telluria.monitor.checks import Check
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config import sources as kinds
from telluria.monitor.config.file import Config
from telluria.monitor.config.regions import LATER_STATIONS
from telluria.monitor.config.source_names import catalog_link, refill_link, source_link
from telluria.monitor.feeds import running

_MOST_STATIONS = 20  # asked of a service that takes one request for each
_MOST_FILES = 20


def _tried(subject: str, trial: Callable[[], str]) -> Check:
    try:
        return Check(subject, True, trial())
    except (SourceError, InputError) as error:
        return Check(subject, False, str(error))
    except OSError as error:
        return Check(subject, False, f"{error.filename}: {error.strerror}")


def _stream(config: Config, source: kinds.SeedLinkSettings) -> str:
    return seedlink.probe(
        running.server_of(config, source), source.network, running.stations_of(config, source)
    )


def _archive(config: Config, source: running.Remote) -> str:
    """A wrong code gets the same answer as a silent station, so a polled source must have data for each."""
    fetch, now_us = running.fetch_of(config, source), wall_clock_us() // SECOND_US * SECOND_US
    stations = list(running.stations_of(config, source).items())[:_MOST_STATIONS]
    periods = [
        (now_us - 2 * HOUR_US, now_us),
        *([(source.start, source.start + 2 * HOUR_US)] if source.start else []),
    ]
    empty = [
        code
        for code, channels in stations
        if not any({*channels} <= {p.channel for p in fetch(code, channels, *period)} for period in periods)
    ]
    if empty and source.kind != "seedlink":
        fault = f"it answers, but has no data of the last 2 hours for a channel of {', '.join(empty)}"
        if source.kind == "dataselect":
            code, network = empty[0], source.network
            with suppress(SourceError):
                offered = {(network, code, p.channel) for p in fetch(code, ["*.*"], now_us - HOUR_US, now_us)}
                wanted = [(network, code, name) for name in dict(stations)[code] if offered]
                fault = "; ".join(filter(None, [fault, describe_absences(wanted, offered)]))
        raise SourceError(fault)
    return f"it has data for {len(stations) - len(empty)} of the {len(stations)} stations tried"


def _folder(root: Path, reader: WaveformReader | ExportReader) -> str:
    """Reads the newest file of the right kind."""
    files, faults = Scanner(root).scan()
    if faults:
        raise SourceError(faults[0])
    newest = sorted(files, key=lambda file: -file.modified_ns)[:_MOST_FILES]
    for file in newest:
        try:
            return f"{len(files):,} files; {file.path.name} has {reader.describe(file.path)}"
        except UnrecognisedError:
            if file is newest[-1]:
                raise
    return f"{root} is there, and has no file yet"


def _waveform_folder(config: Config, source: kinds.WaveformFolderSettings) -> str:
    return _folder(source.path, running.waveform_reader(config, source))


def _found(update: CatalogUpdate, period: str, notes: Sequence[str]) -> str:
    events = update.events
    newest = f", the newest at {format_second(int(events.time_us[-1]))}" if len(events) else ""
    return "; ".join([f"{counted(events)}{period}{newest}", *notes])


def _catalog(config: Config, catalog: kinds.CatalogSettings) -> str:
    now_us = wall_clock_us() // SECOND_US * SECOND_US
    if catalog.kind == "folder":
        return _folder(catalog.path, running.export_reader(config, catalog))
    if catalog.kind != "fdsn":
        update, notes = running.listing_of(config, catalog)(now_us)
        return _found(update, "", notes)
    query, days = running.query_of(config, catalog), 30
    try:
        reading = query.read(now_us - days * DAY_US, now_us)
    except TooMuch:
        days = 2
        reading = query.read(now_us - days * DAY_US, now_us)
    return _found(query.interest.update(reading), f" in the last {days} days", reading.notes)


def _stations(config: Config) -> str:
    """A station without a position has states, but can never be tested against earthquakes."""
    named = (code for source in config.sources if source.kind != "folder" for code in source.stations)
    codes, placed = (
        list(dict.fromkeys([*config.stations, *named])),
        {*config.region.stations, *LATER_STATIONS},
    )
    lost = [
        code for code in codes if config.station(code).history()[-1].position is None and code not in placed
    ]
    if lost:
        raise InputError(f"give the latitude and longitude of {', '.join(lost[:_MOST_STATIONS])}")
    if not config.sources:
        return "no [[sources]] yet, so the monitor would follow earthquakes only"
    if not codes:
        return "none has a [stations.CODE] table; without a position, a station has states but no maps"
    return f"{len(codes)} configured, each with a position"


def _coverage(config: Config) -> str:
    running.require_distinct_names(config)
    if not config.catalogs:
        return "no [[catalogs]], so the monitor would hear of no new earthquake"
    region = config.region
    best = min(
        (running.interest_of(config, c).source for c in config.catalogs), key=lambda s: s.mc + s.offset
    )
    least = f"{region.scale} {best.mc + best.offset:.3g}"
    return f"the most complete is {best.name}, from {least}; the region's mc is {region.mc:g}"


def check_feeds(config: Config) -> list[Check]:
    """Try the stations' settings, every source and every catalogue."""
    trials: list[tuple[str, Callable[[], str]]] = [("Stations", partial(_stations, config))]
    for source in config.sources:
        subject = source_link(source.name)
        if source.kind == "folder":
            trials.append((subject, partial(_waveform_folder, config, source)))
        elif source.kind == "seedlink":
            trials.append((subject, partial(_stream, config, source)))
            if source.refill_url:
                trials.append((refill_link(source.name), partial(_archive, config, source)))
        else:
            trials.append((subject, partial(_archive, config, source)))
    trials += [("Catalogues", partial(_coverage, config))]
    trials += [(catalog_link(entry.name), partial(_catalog, config, entry)) for entry in config.catalogs]
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda trial: _tried(*trial), trials))
