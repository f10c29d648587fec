"""The FDSN event, dataselect and station services."""

import io
import math
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from telluria.models.times import parse_time
from telluria.monitor.simulation.serving.events import as_geojson, as_quakeml, as_text
from telluria.monitor.simulation.serving.holdings import Event, Holdings, ServedStation, Stream
from telluria.monitor.simulation.serving.loopback import LoopbackServer

Query = dict[str, str]

_MAX_POST_BYTES = 1_000_000
_CODES = ("network", "station", "location", "channel")
_BOX = ("minlatitude", "maxlatitude", "minlongitude", "maxlongitude")
_COMMON = ("starttime", "endtime", "format", "nodata")
_PARAMETERS = {
    "dataselect": (*_COMMON, *_CODES),
    "station": (*_COMMON, *_CODES, *_BOX, "level"),
    "event": (
        *(*_COMMON, *_BOX, "mindepth", "maxdepth", "minmagnitude", "maxmagnitude"),
        *("orderby", "limit", "offset", "eventid", "updatedafter", "includedeleted"),
    ),
}
_SHORT_NAMES = {
    **{name[:3]: name for name in _CODES},
    **{name[:6]: name for name in (*_BOX, "minmagnitude", "maxmagnitude")},
    "start": "starttime",
    "end": "endtime",
}
_EVENT_FORMATS = {
    "xml": (as_quakeml, "application/xml"),
    "text": (as_text, "text/plain; charset=utf-8"),
    "geojson": (as_geojson, "application/json"),
}
_ORDERS: dict[str, Callable[[Event], float]] = {
    "time": lambda event: -event.time_us,
    "time-asc": lambda event: event.time_us,
    "magnitude": lambda event: -event.magnitude,
    "magnitude-asc": lambda event: event.magnitude,
}


class Reply(NamedTuple):
    """An HTTP reply."""

    status: int
    body: bytes = b""
    media_type: str = "text/plain; charset=utf-8"
    retry_after_s: int | None = None


class FdsnServer(LoopbackServer):
    """A query that matches more than `max_events` is refused with status 413."""

    def __init__(self, holdings: Holdings, port: int = 0, max_events: int = 20_000) -> None:
        super().__init__(port, _Exchange)
        self.holdings, self.max_events = holdings, max_events
        self.url = f"http://{self.address}"

    def answer(self, path: str, query: Query) -> Reply:
        """The reply to one GET request."""
        match path.strip("/").split("/"):
            case ["fdsnws", service, "1", "version"] if service in _PARAMETERS:
                return Reply(200, b"1.1.0")
            case ["fdsnws", service, "1", "application.wadl"] if service in _PARAMETERS:
                return Reply(200, _wadl(self.url, service).encode(), "application/xml")
            case ["fdsnws", service, "1", "query"] if service in _PARAMETERS:
                return self._query(service, {_SHORT_NAMES.get(k, k): value for k, value in query.items()})
        return Reply(404, b"Error 404: no such service")

    def _query(self, service: str, query: Query) -> Reply:
        try:
            if unknown := sorted(query.keys() - set(_PARAMETERS[service])):
                raise ValueError(f"unknown parameter {unknown[0]}")
            services = {"event": self._events, "dataselect": self._data, "station": self._stations}
            reply = services[service](query)
        except (ValueError, KeyError) as error:
            return Reply(400, f"Error 400: bad request: {error}".encode())
        return reply if reply.body else Reply(404 if query.get("nodata") == "404" else 204)

    def _events(self, query: Query) -> Reply:
        write, media_type = _EVENT_FORMATS[query.get("format", "xml")]
        with_deleted = query.get("includedeleted") == "true"
        if with_deleted and write is not as_geojson:
            raise ValueError("includedeleted needs format=geojson")
        start_us, end_us = (_time(query, name) for name in ("starttime", "endtime"))
        since_us = _time(query, "updatedafter") or 0
        inside, deep, large = _box_test(query), _range_test(query, "depth"), _range_test(query, "magnitude")
        events = [
            e
            for e in self.holdings.events()
            if (start_us is None or start_us <= e.time_us) and (end_us is None or e.time_us <= end_us)
            if inside(e.latitude, e.longitude) and deep(e.depth_km) and large(e.magnitude)
            if e.updated_us >= since_us and (with_deleted or not e.deleted)
            if query.get("eventid", e.id) in (e.id, *e.aliases)
        ]
        events.sort(key=_ORDERS[query.get("orderby", "time")])
        events = events[max(int(query.get("offset", 1)), 1) - 1 :][: int(query.get("limit", len(events)))]
        if len(events) > self.max_events:
            return Reply(
                413, f"Error 413: {len(events)} events match; the limit is {self.max_events}".encode()
            )
        return Reply(200, write(events).encode() if events else b"", media_type)

    def _data(self, query: Query) -> Reply:
        window = parse_time(query["starttime"]), parse_time(query["endtime"])
        records = self.holdings.records_of(lambda stream: _named(query, stream), *window)
        return Reply(200, b"".join(record.data for record in records), "application/vnd.fdsn.mseed")

    def _stations(self, query: Query) -> Reply:
        inside, network = _box_test(query), self.holdings.network
        chosen = []
        for site in self.holdings.sites():
            positions = [i for i, stream in enumerate(site.streams(network)) if _named(query, stream)]
            if positions and inside(site.latitude, site.longitude):
                chosen.append((site, positions))
        if not chosen:
            return Reply(204)
        level, text = query.get("level", "station"), query.get("format") == "text"
        body = _inventory(self.holdings, chosen, level, "STATIONTXT" if text else "STATIONXML")
        return Reply(200, body) if text else Reply(200, body, "application/xml")


def _time(query: Query, name: str) -> int | None:
    return parse_time(query[name]) if name in query else None


def _range_test(query: Query, name: str) -> Callable[[float], bool]:
    low, high = float(query.get(f"min{name}", -math.inf)), float(query.get(f"max{name}", math.inf))
    return lambda value: not (value < low or value > high)


def _box_test(query: Query) -> Callable[[float, float], bool]:
    up, along = _range_test(query, "latitude"), _range_test(query, "longitude")
    return lambda lat, lon: up(lat) and (along(lon) or along(lon + 360) or along(lon - 360))


def _named(query: Query, stream: Stream) -> bool:
    return all(
        any(fnmatchcase(code, pattern.replace("--", "")) for pattern in query.get(name, "*").split(","))
        for name, code in zip(_CODES, stream, strict=True)
    )


def _inventory(
    holdings: Holdings, chosen: Sequence[tuple[ServedStation, list[int]]], level: str, form: str
) -> bytes:
    from obspy import UTCDateTime
    from obspy.core import inventory

    stations, since = [], UTCDateTime(0)
    for site, positions in chosen:
        place, streams = (site.latitude, site.longitude, 0.0), site.streams(holdings.network)
        gain = inventory.InstrumentSensitivity(site.sensitivity, 0.01, "mV/km", "count")
        details = {"dip": 0.0, "sample_rate": site.rate_hz, "response": inventory.Response(None, gain)}
        channels = [
            inventory.Channel(
                *(streams[i].channel, streams[i].location, *place, 0.0),
                **(details | {"azimuth": site.azimuths[i], "start_date": since}),
            )
            for i in positions
        ]
        stations.append(inventory.Station(site.station, *place, channels=channels, start_date=since))
    networks = [inventory.Network(holdings.network, stations, start_date=since)]
    whole = inventory.Inventory(networks, source=holdings.organization)
    out = io.BytesIO() if form == "STATIONXML" else io.StringIO()
    whole.write(out, format=form, level=level)
    body = out.getvalue()
    return body if isinstance(body, bytes) else body.encode()


def _wadl(url: str, service: str) -> str:
    parameters = "".join(f'<param name="{name}" style="query"/>' for name in _PARAMETERS[service])
    return (
        '<application xmlns="http://wadl.dev.java.net/2009/02">'
        f'<resources base="{url}/fdsnws/{service}/1"><resource path="query">'
        f'<method name="GET" id="query"><request>{parameters}</request></method>'
        "</resource></resources></application>"
    )


class _Exchange(BaseHTTPRequestHandler):
    server: FdsnServer

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        self._send(self.server.answer(address.path, dict(parse_qsl(address.query))))

    def do_POST(self) -> None:
        """Dataselect's bulk form: a line `NET STA LOC CHA START END` for each request."""
        length = self.headers.get("Content-Length", "")
        if "/dataselect/" not in self.path or not length.isdecimal() or int(length) > _MAX_POST_BYTES:
            return self._send(Reply(400, b"Error 400: only dataselect takes a POST, of up to 1 MB"))
        lines = self.rfile.read(int(length)).decode("ascii", "replace").splitlines()
        replies = [
            self.server.answer(self.path, dict(zip((*_CODES, *_COMMON[:2]), line.split(), strict=False)))
            for line in lines
            if line.strip() and "=" not in line
        ]
        body = b"".join(reply.body for reply in replies)
        whole = Reply(200, body, "application/vnd.fdsn.mseed") if body else Reply(204)
        self._send(next((reply for reply in replies if reply.status >= 400), whole))

    def _send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.media_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.retry_after_s is not None:
            self.send_header("Retry-After", str(reply.retry_after_s))
        self.end_headers()
        self.wfile.write(reply.body)

    def version_string(self) -> str:
        return self.server.holdings.organization

    def log_message(self, format: str, *args: object) -> None:
        """Requests are not logged."""
