"""The feeds that list their newest events: USGS GeoJSON and CWA."""

import json
from collections.abc import Callable

from telluria.ingest.catalogs.files import parse_catalog
from telluria.ingest.catalogs.merging import merge
from telluria.ingest.catalogs.reading import Reading
from telluria.ingest.live.feed import SourceError, Watch
from telluria.ingest.live.interest import Interest
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.live.web import Service, Unreadable
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import MINUTE_US

CWA_DATASETS = ("E-A0015-001", "E-A0016-001")  # significant and small-area felt earthquakes
_CWA_LIMIT = 200


def counted(events: Catalog) -> str:
    """How many events there are, in words."""
    return f"{len(events):,} earthquake{'' if len(events) == 1 else 's'} in or near the region"


def parse_reply(body: bytes, secret: str = "") -> Reading:
    """A server's reply as a catalogue. `secret` is kept out of any error."""
    try:
        return parse_catalog(body.replace(secret.encode(), b"***") if secret else body)
    except Exception as error:  # whatever a reply does to the parser, the monitor must stay up
        raise Unreadable(str(error) if isinstance(error, InputError) else repr(error)) from None


Listing = Callable[[int], tuple[CatalogUpdate, tuple[str, ...]]]  # the time -> an update, and notes on it


def usgs_feed(service: Service, interest: Interest, now_us: int) -> tuple[CatalogUpdate, tuple[str, ...]]:
    """An event that ages out of the feed stays. The feed's own time stamp says how fresh it is."""
    body = service.fetch({})
    reading = parse_reply(body)
    try:
        made_us = min(int(json.loads(body)["metadata"]["generated"]) * 1000, now_us)
    except (ValueError, KeyError, TypeError, OverflowError):
        raise SourceError("the reply is not a USGS GeoJSON feed: it has no metadata.generated") from None
    if not len(reading.catalog):
        return interest.update(reading), reading.notes
    first_us, selective = int(reading.catalog.time_us[0]), "significant" in service.url
    update = interest.update(reading, (first_us + MINUTE_US, made_us), exhaustive=not selective)
    return (update if selective else interest.complete(update, first_us, made_us, made_us)), reading.notes


def cwa_feed(
    service: Service, key: str, interest: Interest, now_us: int
) -> tuple[CatalogUpdate, tuple[str, ...]]:
    """Reports have no lasting id, so a revised one is known by its time and place."""
    query = {"Authorization": key, "format": "JSON", "limit": _CWA_LIMIT}
    parts = [parse_reply(service.at(dataset).fetch(query, key), key) for dataset in CWA_DATASETS]
    reading, firsts_us = merge(parts), [int(part.catalog.time_us[0]) for part in parts if len(part.catalog)]
    if not firsts_us:
        raise SourceError("CWA lists no earthquake at all")
    update = interest.update(reading, (min(firsts_us) - MINUTE_US, now_us))
    return interest.complete(update, max(firsts_us), now_us, now_us), reading.notes


class ListingFeed:
    """Polls a listing every `every_s` seconds."""

    def __init__(self, listing: Listing, every_s: float) -> None:
        self._listing, self._every_s = listing, every_s

    def step(self, watch: Watch) -> float:
        """Poll once. Returns the seconds until the next poll."""
        update, notes = self._listing(watch.intake.now_us())
        watch.intake.catalog(update)
        watch.note(notes)
        watch.works()
        return self._every_s
