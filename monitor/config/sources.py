"""`[[sources]]` and `[[catalogs]]`: where waveforms and earthquakes come from."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US
from telluria.monitor.config.section import Duration, Interval, LocalPath, Section, Time, default

SEEDLINK_PORT, SEEDLINK_TLS_PORT = 18000, 18500
_EARTHSCOPE = ("service.earthscope.org", "service.iris.edu")


def host_and_port(address: str) -> tuple[str, int]:
    """The parts of a SeedLink server's address.

    >>> host_and_port("example.org"), host_and_port("seedlink://[::1]:18500")
    (('example.org', 18000), ('::1', 18500))
    """
    try:
        parts = urlsplit(f"//{address.strip().removeprefix('seedlink://')}")
        if parts.hostname and not parts.username and parts.path in ("", "/") and " " not in parts.hostname:
            return parts.hostname, parts.port or SEEDLINK_PORT
    except ValueError:
        pass
    raise InputError("write the address like example.org:18000")


def require_seed_names(source: str, station: str, channels: tuple[str, ...]) -> None:
    """Raise InputError for a code that a SeedLink or FDSN server cannot have."""
    if not re.fullmatch(r"[A-Za-z0-9-]{1,8}", station):
        raise InputError(f"source {source}: {station!r} is not a SEED station code; leave out the network")
    for name in channels:
        if not re.fullmatch(r"([A-Z0-9]{1,8}\.)?[A-Z0-9]{3}", name):
            raise InputError(
                f"source {source}: {name!r} is not a channel like LQN, or 00.LQN with a location"
            )


def _address(text: str) -> str:
    host_and_port(text)
    return text


def _url(text: str) -> str:
    if re.fullmatch(r"(?i)https?://[^\s/?#]+\S*", text := text.strip()) and urlsplit(text).hostname:
        _ = urlsplit(text).port
        return text
    raise InputError("write the address like https://example.org")


Url = Annotated[str, AfterValidator(_url)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Network = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{1,8}$")]


class _Named(Section):
    name: Name


class _Remote(_Named):
    timeout: Interval = default("30s")


class StationFeed(_Remote):
    """What every server of waveforms is asked for."""

    stations: tuple[str, ...] = ()  # none: those that have a [stations] table
    channels: tuple[str, str] | None = None  # for stations that name none
    start: Time | None = None  # for stations of which this source has read nothing; none: the store's end
    refill_after: Interval = default("1min")


class SeedLinkSettings(StationFeed):
    """A SeedLink server."""

    kind: Literal["seedlink"]
    address: Annotated[str, AfterValidator(_address)]
    network: Network
    tls: bool | None = None  # none: on port 18500
    username: str | None = None
    password: SecretStr = SecretStr("")
    refill_url: Url | None = None  # a dataselect service; none: the SeedLink server's own buffer


class DataselectSettings(StationFeed):
    """An FDSN dataselect service, which is polled."""

    kind: Literal["dataselect"]
    url: Url
    network: Network
    poll: Interval = default("1min")

    @model_validator(mode="after")
    def _allowed(self) -> Self:
        if urlsplit(self.url).hostname in _EARTHSCOPE and self.poll < HOUR_US:
            raise InputError(
                'EarthScope forbids polling for real-time data; use its SeedLink server, or poll = "1h"'
            )
        return self


class GeomagnetismSettings(StationFeed):
    """The USGS's geomagnetism service, which is polled."""

    kind: Literal["geomagnetism"]
    url: Url = "https://geomag.usgs.gov/ws/data/"
    channels: tuple[str, str] | None = ("E-N", "E-E")
    poll: Interval = default("1min")


class FolderSettings(_Named):
    """A watched folder, and how its files are read."""

    kind: Literal["folder"]
    path: LocalPath
    poll: Interval = default("10s")
    time_zone: str | None = None
    day_order: Literal["dmy", "mdy", "ymd"] | None = None
    encoding: str = "utf-8"
    columns: dict[str, str] = Field(default={})


class WaveformFolderSettings(FolderSettings):
    """A watched folder of waveforms."""

    station: str | None = None  # of every file; none: as each file or its path says


class CatalogFeed(_Named):
    """What is not given of the magnitudes is the region's."""

    scale: str | None = None
    mc: Annotated[float, Field(ge=-2, le=9)] | None = None
    offset: Annotated[float, Field(ge=-2, le=2)] = 0.0
    stale_after: Interval = default("6h")


class EventService(CatalogFeed, _Remote):
    """A service of earthquakes that is polled."""

    poll: Interval = default("1min")
    delay: Duration = default("30min")  # how long the agency may take to list an earthquake


class FdsnEventSettings(EventService):
    """An FDSN event service."""

    kind: Literal["fdsn"]
    url: Url
    start: Time = default("2000-01-01")
    format: Literal["xml", "text", "geojson"] = "xml"


class GeoJsonSettings(EventService):
    """A GeoJSON feed of recent earthquakes, like the USGS's."""

    kind: Literal["geojson"]
    url: Url = "https://earthquake.usgs.gov/earthquakes/feed/v1.0/summary/2.5_week.geojson"
    mc: Annotated[float, Field(ge=-2, le=9)] | None = 4.5


class CwaSettings(EventService):
    """The felt earthquakes of Taiwan's Central Weather Administration."""

    kind: Literal["cwa"]
    key: SecretStr
    url: Url = "https://opendata.cwa.gov.tw/api/v1/rest/datastore"
    scale: str | None = "ML"
    mc: Annotated[float, Field(ge=-2, le=9)] | None = 5.0


class CatalogFolderSettings(CatalogFeed, FolderSettings):
    """A watched folder of catalogue exports."""

    stale_after: Interval = default("90d")


WaveformSource = Annotated[
    SeedLinkSettings | DataselectSettings | GeomagnetismSettings | WaveformFolderSettings,
    Field(discriminator="kind"),
]
CatalogSettings = Annotated[
    FdsnEventSettings | GeoJsonSettings | CwaSettings | CatalogFolderSettings, Field(discriminator="kind")
]
