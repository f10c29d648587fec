"""One SeedLink connection, version 3 or 4.

Only this file knows seedlink-client, whose version is pinned. The library does the handshake, and frames all
but ordinary records. Its negotiation and its loop are not used: they have one start time for all stations,
hide which stations were refused, and cannot be stopped or read in batches.
"""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from seedlink_client import Protocol, SeedLink, SeedLinkError, SeedLinkResponse
from seedlink_client._commands import Command
from seedlink_client.protocol import HEADSIZE_V3, parse_header_v3, parse_reply

from telluria.ingest.causes import plain_cause
from telluria.ingest.live.feed import SourceError, refuse_simulated
from telluria.ingest.live.offered import Stream
from telluria.ingest.live.records import Record
from telluria.models.times import SECOND_US, format_time, parse_time, to_datetime

_V3_NUMBERS = 1 << 24
_V3_RECORD_BYTES = 512
_STEPS_A_READ, _RECORDS_A_READ = 100, 1000
# Version 3 gives no length. A miniSEED 2 record has the usual one if the next packet starts right after that.
_V3_PACKET = re.compile(rb"SL([0-9A-F]{6})(?!MS\x03)(.{512})(?=SL[0-9A-F]{6})", re.DOTALL)
_V4_HEADER = struct.Struct(
    "<4sIQB"
)  # the kind, the record's length and number, and the length of the station's name


@dataclass(frozen=True)
class Server:
    """Where a SeedLink server is, and how to log in."""

    host: str
    port: int
    tls: bool = False
    timeout_s: float = 30.0
    login: tuple[str, str] | None = None
    simulated: bool = False  # whether the simulator may be the server

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"


class Held(NamedTuple):
    """What a server says that it holds of one stream."""

    first_number: int  # of the station's oldest record
    start_us: int


def _listed_time(text: str) -> int:
    """Servers write ISO 8601, or a time like 2024/03/01 00:00:00.0000."""
    return parse_time(text.replace("/", "-"))


class SeedLinkConnection(SeedLink):
    """Connected inside a `with` block, where every failure is a `SourceError`."""

    def __init__(self, server: Server) -> None:
        options: dict[str, Any] = {"tls": server.tls, "auth": server.login, "clientname": "telluria"}
        super().__init__(server.host, server.port, timeout=server.timeout_s, **options)
        self.server = server
        self.ended = False  # the server has said END

    def __enter__(self) -> "SeedLinkConnection":
        try:
            self.connect()
            refuse_simulated(self.organization, self.server.simulated)
        except (SeedLinkError, SourceError, ValueError) as error:
            self.close()
            raise self._failure(error) from None
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.close()
        if isinstance(error, SeedLinkError):
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> SourceError:
        text = plain_cause(error)
        if self.server.login and (secret := self.server.login[1]):
            text = text.replace(secret, "***")
        return SourceError(f"SeedLink server {self.server}: {text}")

    @property
    def version(self) -> int:
        """The version of the protocol in use: 3 or 4."""
        return 4 if self.protocol is Protocol.V4 else 3

    def _accepts(self, command: str) -> bool:
        return bool(self._send_command(Command(command, parse=parse_reply, terminator=b"\r")))

    def choose(self, network: str, station: str, channels: Sequence[str]) -> bool:
        """Whether the server accepts the station. It may still send other channels than these."""
        if not self._accepts(
            f"STATION {network}_{station}" if self.version == 4 else f"STATION {station} {network}"
        ):
            return False
        for name in channels:
            location, _, code = name.rpartition(".")
            self._accepts(f"SELECT {'_'.join([location, *code]) if self.version == 4 else location + code}")
        return True

    def _time(self, time_us: int) -> str:
        whole_us = time_us // SECOND_US * SECOND_US
        return format_time(whole_us) if self.version == 4 else f"{to_datetime(whole_us):%Y,%m,%d,%H,%M,%S}"

    def ask_window(self, *times_us: int) -> bool:
        """Ask for the chosen station's records from a start, and up to an end if one is given."""
        return self._accepts(
            " ".join(["DATA ALL" if self.version == 4 else "TIME", *map(self._time, times_us)])
        )

    def ask_after(self, number: int | None, start_us: int | None = None, held_only: bool = False) -> bool:
        """Ask for the chosen station's records after the one with this number, or from now on.

        `start_us` is when that record starts. A server that no longer has it under that number goes by time.
        """
        words = ["FETCH" if held_only and self.version == 3 else "DATA"]
        if number is not None:
            words.append(str(number + 1) if self.version == 4 else f"{(number + 1) % _V3_NUMBERS:06X}")
        return self._accepts(" ".join(words if start_us is None else [*words, self._time(start_us)]))

    def start(self, held_only: bool = False) -> None:
        """End the requests, so that the server starts sending."""
        self._send_command(Command("ENDFETCH" if held_only and self.version == 4 else "END", parse=None))

    def list_streams(self) -> dict[Stream, Held]:
        """What the server holds. Ask before `start`."""
        found = {}
        try:
            listing = self.info_dict("STREAMS")
            if self.version == 3:
                for station in listing["seedlink"].get("station", ()):
                    for stream in station.get("stream", ()):
                        name = f"{stream['location'].strip('- ')}.{stream['seedname']}".lstrip(".")
                        held = Held(int(station["begin_seq"], 16), _listed_time(stream["begin_time"]))
                        found[station["network"], station["name"], name] = held
            else:
                if "error" in listing:
                    raise SeedLinkError("it refuses to list its streams")
                for station in listing.get("station", ()):
                    network, _, code = station["id"].partition("_")
                    for stream in station.get("stream", ()):
                        location, *letters = stream["id"].split("_")
                        held = Held(int(station["start_seq"]), _listed_time(stream["start_time"]))
                        found[network, code, f"{location}.{''.join(letters)}".lstrip(".")] = held
        except (KeyError, ValueError, TypeError, AttributeError):
            raise SeedLinkError("its list of streams cannot be read") from None
        return found

    def keep_alive(self) -> None:
        """Ask for an answer that proves the link."""
        self._send_command(Command("INFO ID", parse=None))

    def read(self, wait_s: float) -> list[Record] | None:
        """The records that have arrived; None if the server has been silent."""
        if not self._poll_readable(wait_s):
            return None
        records: list[Record] = []
        for _ in range(_STEPS_A_READ):
            try:
                records += self._next_record()
            except (SeedLinkError, ValueError) as error:
                if not records:
                    raise SeedLinkError(plain_cause(error)) from None
                self.close()  # the whole records count; the next read fails
                break
            records += self._buffered_records()
            if self.ended or len(records) >= _RECORDS_A_READ or not self._poll_readable(0):
                break
        return records

    def _buffered_records(self) -> list[Record]:
        """Take the ordinary records at the front of the library's buffer, much faster than it would."""
        data, at, records = bytes(self._recv_view[self._recv_start : self._recv_end]), 0, []
        if self.version == 3:
            while found := _V3_PACKET.match(data, at):
                records.append((int(found[1], 16), found[2]))
                at = found.end()
        else:
            while at + _V4_HEADER.size <= len(data):
                kind, length, number, name_length = _V4_HEADER.unpack_from(data, at)
                start = at + _V4_HEADER.size + name_length
                if kind not in (b"SE2D", b"SE3D") or start + length > len(data):
                    break
                at = start + length
                records.append((number, data[start:at]))
        self._recv_start += at
        return records

    def _poll_readable(self, timeout: float) -> bool:
        if not self.is_connected:
            raise SeedLinkError("the connection broke")
        return super()._poll_readable(timeout)

    def _next_record(self) -> list[Record]:
        if self.version == 3 and self._peek(2) == b"SL":
            header = parse_header_v3(self._take(HEADSIZE_V3))
            try:
                record = self._read_mseed_payload()
            except SeedLinkError:
                if not self.is_connected:
                    raise
                record = self._take(_V3_RECORD_BYTES)  # damaged: a new connection would only meet it again
            return [] if header.seqnum is None else [(header.seqnum, record)]  # INFO has no number
        frame = self._recv_frame()
        if frame is None:
            self.ended = True
            return []
        if isinstance(frame, SeedLinkResponse):
            raise SeedLinkError(frame.message or "it sent ERROR")
        if self._is_json_error_frame(frame):
            raise SeedLinkError(self._json_error_message(frame.payload))
        return [(frame.seqnum or 0, frame.payload)] if frame.payload_format in ("2", "3") else []
