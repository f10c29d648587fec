"""A SeedLink 3 and 4 server. Like ringserver, it numbers all stations' records from one counter."""

import json
import re
import select
import socket
import struct
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from socketserver import BaseRequestHandler
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, tostring

from pymseed import DataEncoding, MS3Record

from telluria.models.times import SECOND_US, format_time, from_datetime, parse_time
from telluria.monitor.simulation.serving.holdings import Holdings, Record, Stream
from telluria.monitor.simulation.serving.loopback import LoopbackServer

_V3_NUMBERS = 1 << 24
_MAX_COMMAND_BYTES = 4096
_CAPABILITIES = ("dialup", "multistation", "window-extraction", "info:id", "info:stations", "info:streams")


class SeedLinkServer(LoopbackServer):
    """A server that can be given the habits of real ones.

    `times` says what it does with a start time: old servers refuse it, and ringserver 4.1.0 to 4.5.0 accepts
    and then ignores it. With `one_ring` it behaves as every ringserver does: it accepts any station, resumes
    only after a record that it holds, and has one start for the whole connection. That is the newest number
    asked for or, with none, the earliest time.
    """

    def __init__(
        self,
        holdings: Holdings,
        port: int = 0,
        protocols: Collection[int] = (3, 4),
        times: Literal["obeyed", "refused", "ignored"] = "obeyed",
        one_ring: bool = False,
    ) -> None:
        super().__init__(port, _SeedLinkClient)
        self.holdings, self.protocols, self.times, self.one_ring = holdings, protocols, times, one_ring
        offered = " ".join(f"SLPROTO:{'3.1' if version == 3 else '4.0'}" for version in protocols)
        self.software = f"SeedLink v{'4.0' if 4 in protocols else '3.1'} (Telluria) :: {offered}"

    def send_packets(self, connection: socket.socket, data: bytes) -> None:
        """Send to one client. A subclass can spoil the data here."""
        connection.sendall(data)


@dataclass
class _Request:
    """What a client wants of one station, or of all that match a pattern."""

    selectors: list[str] = field(default_factory=list)  # in version 4's form, LOC_B_S_SS
    number: int | None = None  # None is the next record to arrive
    start_us: int | None = None
    end_us: int | None = None

    def selects(self, stream: Stream) -> bool:
        name = "_".join([stream.location, *stream.channel])
        wanted = [s for s in self.selectors if not s.startswith("!")] or ["*"]
        unwanted = [s[1:] for s in self.selectors if s.startswith("!")]
        return any(fnmatchcase(name, s) for s in wanted) and not any(fnmatchcase(name, s) for s in unwanted)


class _Refused(Exception):
    """Its argument is version 4's error code and text."""


def _v3_selector(text: str) -> str:
    match = re.fullmatch(r"(!?)([\w?-]{2})?([\w?]{3})(\.[A-Z])?", text)
    if not match:
        raise ValueError(text)
    location = {None: "*", "??": "*", "--": ""}.get(match[2], match[2])
    return match[1] + "_".join([location, *match[3]])


def _v3_time(text: str) -> int:
    year, month, day, hour, minute, second = (int(float(part)) for part in text.split(","))
    return from_datetime(datetime(year, month, day, hour, minute, second, tzinfo=UTC))


def _v4_packet(kind: bytes, number: int, station: str, payload: bytes) -> bytes:
    return b"SE" + kind + struct.pack("<IQB", len(payload), number, len(station)) + station.encode() + payload


class _SeedLinkClient(BaseRequestHandler):
    server: SeedLinkServer

    def setup(self) -> None:
        self.request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.holdings = self.server.holdings
        self.version = 3
        self.requests: dict[str, _Request] = {}
        self.current = _Request()
        self.finite = False
        self.unread = b""
        self.waiting: list[list[str]] = []

    def handle(self) -> None:
        while True:
            for verb, *arguments in self._commands():
                try:
                    self._obey(verb.upper(), arguments)
                except (_Refused, ValueError, IndexError) as error:
                    reason = error if isinstance(error, _Refused) else "ARGUMENTS malformed command"
                    self._say(f"ERROR {reason}" if self.version == 4 else "ERROR")

    def _commands(self) -> Iterator[list[str]]:
        """The commands that have come; it waits if there are none. A transfer takes over those behind it."""
        if not self.waiting:
            data = self.request.recv(_MAX_COMMAND_BYTES)
            if not data or len(self.unread) > _MAX_COMMAND_BYTES:
                raise ConnectionAbortedError
            *lines, self.unread = re.split(rb"[\r\n]", self.unread + data)
            self.waiting += [words for line in lines if (words := line.decode("ascii", "replace").split())]
        while self.waiting:
            yield self.waiting.pop(0)

    def _say(self, text: str) -> None:
        self.request.sendall(f"{text}\r\n".encode())

    def _obey(self, verb: str, arguments: list[str]) -> None:
        if verb == "HELLO":
            self._say(f"{self.server.software}\r\n{self.holdings.organization}")
        elif verb == "BYE":
            raise ConnectionAbortedError
        elif verb == "INFO":
            self._info(arguments[0].upper())
        elif verb in ("END", "ENDFETCH"):
            self.finite |= verb == "ENDFETCH"
            self._transfer()
        else:
            self._configure(verb, arguments)
            if self.version == 3 and not self.requests and verb in ("DATA", "FETCH", "TIME"):
                self.requests["*"] = self.current  # uni-station mode: no reply, and no END
                self._transfer()
            else:
                self._say("OK")

    def _configure(self, verb: str, arguments: list[str]) -> None:
        if verb == "SLPROTO" and arguments[0] == "4.0" and 4 in self.server.protocols:
            self.version = 4
        elif self.version not in self.server.protocols:
            raise _Refused("UNSUPPORTED protocol version")
        elif verb == "STATION":
            self._choose_station(arguments)
        elif verb == "SELECT":
            selector = arguments[0].split(".")[0] if self.version == 4 else _v3_selector(arguments[0])
            self.current.selectors.append(selector)
        elif self.version == 4 and verb == "DATA":
            number = int(arguments[0]) if arguments and arguments[0] != "ALL" else None
            self._set_start(number, [parse_time(text) for text in arguments[1:]])
            if arguments == ["ALL"]:
                self.current.number = 0
        elif self.version == 3 and verb in ("DATA", "FETCH"):
            self.finite |= verb == "FETCH"
            newest = self.holdings.next_number
            number = newest - (newest - int(arguments[0], 16)) % _V3_NUMBERS if arguments else None
            self._set_start(number, [_v3_time(text) for text in arguments[1:]])
        elif self.version == 3 and verb == "TIME":
            self._set_start(None, [_v3_time(text) for text in arguments])
        elif verb not in ("USERAGENT", "CAPABILITIES"):
            raise _Refused("UNSUPPORTED command")

    def _set_start(self, number: int | None, times_us: list[int]) -> None:
        """A number counts if it was given out, and if the record before it starts at the time given."""
        if times_us and self.server.times == "refused":
            raise _Refused("UNSUPPORTED time window")
        start_us, end_us = self.current.start_us, self.current.end_us = [*times_us, None, None][:2]
        if number is None or not 0 <= number <= self.holdings.next_number:
            return
        if before := self.holdings.record(number - 1):
            if (
                start_us is None
                or end_us is not None
                or before.start_us // SECOND_US == start_us // SECOND_US
            ):
                self.current.number = number
        elif not self.server.one_ring:
            self.current.number = number

    def _position(self) -> int:
        """Give every request the number of its first record, and return the least."""
        requests, live = list(self.requests.values()), self.holdings.next_number
        if self.server.one_ring:
            number = max((r.number for r in requests if r.number is not None), default=None)
            start_us = min((r.start_us for r in requests if r.start_us is not None), default=None)
            for request in requests:
                request.number, request.start_us = number, start_us
        for request in requests:
            if request.number is None:
                request.number = 0 if request.start_us is not None and self.server.times == "obeyed" else live
        return min((request.number or 0 for request in requests), default=live)

    def _choose_station(self, arguments: list[str]) -> None:
        name = arguments[0] if self.version == 4 else f"{[*arguments, '*'][1]}_{arguments[0]}"
        if not (self.server.one_ring or self.holdings.has_station(name)):
            raise _Refused("ARGUMENTS no such station")
        self.current = self.requests[name] = _Request()

    def _request_for(self, stream: Stream) -> _Request | None:
        name = stream.station_id
        request = self.requests.get(name) or next(
            (request for pattern, request in self.requests.items() if fnmatchcase(name, pattern)), None
        )
        return request if request and request.selects(stream) else None

    def _transfer(self) -> None:
        """Send records until the client leaves or, where all its requests have an end, until none is left."""
        number = self._position()
        finite = self.finite or all(request.end_us is not None for request in self.requests.values())
        chosen: dict[Stream, _Request | None] = {}
        while True:
            records = self.holdings.records_from(number, wait_s=0 if finite else 0.1)
            if finite and not records:
                self.request.sendall(b"END")
                return
            packets = []
            for record in records:
                if record.stream not in chosen:
                    chosen[record.stream] = self._request_for(record.stream)
                asked = chosen[record.stream]
                if (
                    asked
                    and record.number >= (asked.number or 0)
                    and record.overlaps(asked.start_us, asked.end_us)
                ):
                    packets.append(self._packet(record))
                number = record.number + 1
            self.server.send_packets(self.request, b"".join(packets))
            if self.waiting or select.select([self.request], [], [], 0)[0]:
                for verb, *arguments in self._commands():
                    if verb.upper() in ("INFO", "BYE"):
                        self._obey(verb.upper(), arguments)

    def _packet(self, record: Record) -> bytes:
        if self.version == 3:
            return b"SL%06X" % (record.number % _V3_NUMBERS) + record.data
        kind = b"3D" if record.data.startswith(b"MS\x03") else b"2D"
        return _v4_packet(kind, record.number, record.stream.station_id, record.data)

    def _info(self, level: str) -> None:
        stations: dict[str, list[tuple[Record, Record]]] = {}
        if level in ("STATIONS", "STREAMS"):
            for oldest, newest in self.holdings.extents():
                stations.setdefault(oldest.stream.station_id, []).append((oldest, newest))
        identity = {"software": self.server.software, "organization": self.holdings.organization}
        self.request.sendall((_info_v4 if self.version == 4 else _info_v3)(level, identity, stations))


_Stations = dict[str, list[tuple[Record, Record]]]  # each stream's oldest and newest record


def _numbers(extents: list[tuple[Record, Record]]) -> tuple[int, int]:
    return min(oldest.number for oldest, _ in extents), max(newest.number for _, newest in extents) + 1


def _info_v4(level: str, identity: dict[str, str], stations: _Stations) -> bytes:
    listed = []
    for name, extents in stations.items():
        streams = [
            {
                "id": "_".join([oldest.stream.location, *oldest.stream.channel]),
                "start_time": format_time(oldest.start_us),
                "end_time": format_time(newest.last_us),
            }
            for oldest, newest in extents
        ]
        first, last = _numbers(extents)
        station = {"id": name, "description": name, "start_seq": first, "end_seq": last}
        listed.append(station | ({"stream": streams} if level == "STREAMS" else {}))
    return _v4_packet(b"JI", 0, "", json.dumps(identity | ({"station": listed} if listed else {})).encode())


def _info_v3(level: str, identity: dict[str, str], stations: _Stations) -> bytes:
    root = Element("seedlink", identity)
    if level == "CAPABILITIES":
        root.extend(Element("capability", name=name) for name in _CAPABILITIES)
    for name, extents in stations.items():
        network, code = name.split("_", 1)
        first, last = (f"{number % _V3_NUMBERS:06X}" for number in _numbers(extents))
        station = SubElement(root, "station", name=code, network=network, begin_seq=first, end_seq=last)
        for oldest, newest in extents if level == "STREAMS" else ():
            times = {"begin_time": format_time(oldest.start_us), "end_time": format_time(newest.last_us)}
            stream = oldest.stream
            SubElement(station, "stream", times, location=stream.location, seedname=stream.channel, type="D")
    log = MS3Record(reclen=512, encoding=DataEncoding.TEXT)
    log.formatversion, log.sourceid, log.starttime = 2, "FDSN:XX_INFO__I_N_F", 0
    *first_records, last_record = log.generate(tostring(root, "unicode"), "t")
    return b"".join(b"SLINFO *" + record for record in first_records) + b"SLINFO  " + last_record
