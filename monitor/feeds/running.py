"""From the config to running sources. They need an intake and no store, so any role can run them."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.live import archives, cursors, seedlink
from telluria.ingest.live.event_service import EventQuery, EventServiceFeed
from telluria.ingest.live.exports import ExportReader
from telluria.ingest.live.feed import Feed, Watch, follow
from telluria.ingest.live.folders import FolderFeed, WaveformReader
from telluria.ingest.live.intake import Intake
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.link import Server
from telluria.ingest.live.listings import Listing, ListingFeed, cwa_feed, usgs_feed
from telluria.ingest.live.waveforms import Fetch, Polling, Refill, Stations, Subscription
from telluria.ingest.live.web import Service
from telluria.models.errors import InputError
from telluria.models.times import SECOND_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config import sources as kinds
from telluria.monitor.config.file import Config
from telluria.monitor.config.folder import is_simulated
from telluria.monitor.config.regions import LATER_STATIONS
from telluria.monitor.config.section import reveal
from telluria.monitor.config.source_names import catalog_link, refill_link, source_link, source_of

Remote = kinds.SeedLinkSettings | kinds.DataselectSettings | kinds.GeomagnetismSettings


def stations_of(config: Config, source: Remote) -> Stations:
    """The channels to read of each of a source's stations, but for the retired ones."""
    stations = {}
    for code in source.stations or config.stations:
        if (retired_us := config.station(code).retired) and retired_us <= wall_clock_us():
            continue
        if not (channels := config.station(code).channels or source.channels):
            raise InputError(f"source {source.name}: give `channels`, there or under [stations.{code}]")
        channels = (*channels, *config.station(code).covariates)
        if source.kind != "geomagnetism":
            kinds.require_seed_names(source.name, code, channels)
        stations[code] = channels
    if not stations:
        raise InputError(f"source {source.name} has no station: give `stations`, or a [stations.CODE] table")
    return stations


def server_of(config: Config, source: kinds.SeedLinkSettings) -> Server:
    """A source's SeedLink server."""
    host, port = kinds.host_and_port(source.address)
    tls = port == kinds.SEEDLINK_TLS_PORT if source.tls is None else source.tls
    login = (source.username, reveal(source.password)) if source.username else None
    return Server(host, port, tls, source.timeout / SECOND_US, login, config.simulated)


def service_of(config: Config, url: str, timeout_us: int) -> Service:
    """The web service at an address."""
    return Service(url, timeout_us / SECOND_US, config.simulated)


def fetch_of(config: Config, source: Remote) -> Fetch:
    """How a source is asked for a period."""
    if source.kind == "geomagnetism":
        return partial(archives.geomagnetism, service_of(config, source.url, source.timeout))
    url = source.refill_url if source.kind == "seedlink" else source.url
    if source.kind == "seedlink" and url is None:
        return seedlink.ServerBuffer(server_of(config, source), source.network).fetch
    return partial(archives.dataselect, service_of(config, str(url), source.timeout), source.network)


def _table_options(config: Config, folder: kinds.FolderSettings) -> ReadOptions:
    if is_simulated(folder.path) and not config.simulated:
        raise InputError(f"{folder.path} is simulated; to rehearse, set `simulated = true` in the config")
    return ReadOptions(folder.columns, folder.time_zone, folder.day_order, folder.encoding)


def waveform_reader(config: Config, source: kinds.WaveformFolderSettings) -> WaveformReader:
    """How a watched folder's waveforms are read."""
    named = {code: channels for code in config.stations if (channels := config.station(code).channels)}
    covariates = {code: own.covariates for code, own in config.stations.items() if own.covariates}
    known = (*config.stations, *config.region.stations, *LATER_STATIONS)
    return WaveformReader(
        replace(
            _table_options(config, source),
            station=source.station,
            channels=named,
            covariates=covariates,
            known_stations=known,
        )
    )


def interest_of(config: Config, catalog: kinds.CatalogFeed) -> Interest:
    """Which of a catalogue's events the monitor keeps."""
    delay_us = catalog.delay if isinstance(catalog, kinds.EventService) else 0
    return Interest(source_of(catalog, config.region), config.region.box, delay_us)


def export_reader(config: Config, catalog: kinds.CatalogFolderSettings) -> ExportReader:
    """How a watched folder's catalogue files are read."""
    return ExportReader(_table_options(config, catalog), interest_of(config, catalog))


def query_of(config: Config, catalog: kinds.FdsnEventSettings) -> EventQuery:
    """What is asked of an FDSN event service."""
    service = service_of(config, catalog.url, catalog.timeout)
    return EventQuery(service, interest_of(config, catalog), catalog.format)


def listing_of(config: Config, catalog: kinds.GeoJsonSettings | kinds.CwaSettings) -> Listing:
    """How a list of recent earthquakes is fetched."""
    service, interest = service_of(config, catalog.url, catalog.timeout), interest_of(config, catalog)
    if catalog.kind == "cwa":
        return partial(cwa_feed, service, reveal(catalog.key), interest)
    return partial(usgs_feed, service, interest)


def require_distinct_names(config: Config) -> None:
    """Raise InputError if two sources, or two catalogues, have one name."""
    for table, entries in (("sources", config.sources), ("catalogs", config.catalogs)):
        for name, count in Counter(entry.name for entry in entries).items():
            if count > 1:
                raise InputError(f"{count} [[{table}]] are called {name!r}; give each a name of its own")


def require_usable_sources(config: Config) -> None:
    """Raise InputError for whatever would keep a source from starting."""
    require_distinct_names(config)
    for source in config.sources:
        if source.kind == "folder":
            waveform_reader(config, source)
        else:
            stations_of(config, source)
            fetch_of(config, source)
            if source.kind == "seedlink":
                server_of(config, source)
    for catalog in config.catalogs:
        catalog_feed(config, catalog)


def waveform_feeds(
    config: Config, intake: Intake, losses: Sequence[cursors.Loss] = ()
) -> Iterator[tuple[str, Feed]]:
    """Each source of waveforms, and each server's refill, by its name in health. `losses` are read again."""
    for source in config.sources:
        link = source_link(source.name)
        if source.kind == "folder":
            key = f"files:{source.name}"
            cursors.rewind_folder(intake, key, losses)
            yield link, FolderFeed(key, source.path, waveform_reader(config, source), source.poll / SECOND_US)
            continue
        subscription = Subscription(
            f"{source.kind}:{source.name}", stations_of(config, source), source.start, intake
        )
        subscription.ask_again(losses)
        fetch = fetch_of(config, source)
        if source.kind == "seedlink":
            yield link, seedlink.SeedLinkFeed(server_of(config, source), source.network, subscription)
        else:
            yield link, Polling(subscription, fetch, source.poll / SECOND_US)
        yield refill_link(source.name), Refill(subscription, fetch, source.refill_after)


def catalog_feed(config: Config, catalog: kinds.CatalogSettings) -> Feed:
    """The feed of one catalogue."""
    if catalog.kind == "fdsn":
        return EventServiceFeed(query_of(config, catalog), catalog.start, catalog.poll)
    if catalog.kind == "folder":
        reader = export_reader(config, catalog)
        return FolderFeed(_exports_key(catalog), catalog.path, reader, catalog.poll / SECOND_US)
    return ListingFeed(listing_of(config, catalog), catalog.poll / SECOND_US)


def _exports_key(catalog: kinds.CatalogSettings) -> str:
    return f"exports:{catalog.name}"


def _catalog_feeds(
    config: Config, intake: Intake, losses: Sequence[cursors.Loss]
) -> Iterator[tuple[str, Feed]]:
    for catalog in config.catalogs:
        if catalog.kind == "fdsn":
            cursors.rewind_event_service(intake, catalog.name, catalog.start, losses)
        elif catalog.kind == "folder":
            cursors.rewind_folder(intake, _exports_key(catalog), losses)
        yield catalog_link(catalog.name), catalog_feed(config, catalog)


def source_tasks(config: Config, intake: Intake, stop: threading.Event) -> list[Callable[[], None]]:
    """Each needs a thread of its own, and runs until `stop` is set. It raises only what `intake` raises."""
    require_distinct_names(config)
    losses = cursors.new_losses(intake)
    feeds = [*waveform_feeds(config, intake, losses), *_catalog_feeds(config, intake, losses)]
    cursors.taken_on(intake, losses)
    return [partial(follow, feed, Watch(link, intake, stop)) for link, feed in feeds]
