"""One SeedLink connection, version 3 or 4.

Only this file knows seedlink-client, whose version is pinned. The library does the handshake and the
framing. Its negotiation and its loop are not used: they have one start time for all stations, hide which
stations were refused, and cannot be stopped or read in batches.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seedlink_client import Protocol, SeedLink, SeedLinkError, SeedLinkResponse
from seedlink_client._commands import Command
from seedlink_client.protocol import HEADSIZE_V3, parse_header_v3, parse_reply

from telluria.ingest.live.feed import SourceError, refuse_simulated
from telluria.models.times import format_time, to_datetime

_V3_NUMBERS = 1 << 24
_V3_RECORD_BYTES = 512
_RECORDS_A_READ = 500


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    tls: bool = False
    timeout_s: float = 30.0
    login: tuple[str, str] | None = None
    simulated: bool = False  # whether the simulator may be the server

    def __repr__(self) -> str:
        return f"{self.host}:{self.port}"


class Link(SeedLink):
    """Connected inside a `with` block, where every failure is a `SourceError`."""

    def __init__(self, server: Server) -> None:
        options: dict[str, Any] = {"tls": server.tls, "auth": server.login, "clientname": "telluria"}
        super().__init__(server.host, server.port, timeout=server.timeout_s, **options)
        self.server = server
        self.ended = False  # the server has said END

    def __enter__(self) -> "Link":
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
        cause = f" ({error.__cause__})" if isinstance(error.__cause__, OSError) else ""
        text = f"{error}{cause}".replace(f" to {self.server}", "")
        if self.server.login and (secret := self.server.login[1]):
            text = text.replace(secret, "***")
        return SourceError(f"SeedLink server {self.server}: {text}")

    @property
    def version(self) -> int:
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

    def ask_window(self, *times_us: int) -> bool:
        """Ask for the chosen station's records from a start, and up to an end if one is given."""
        if self.version == 4:
            return self._accepts(f"DATA ALL {' '.join(map(format_time, times_us))}")
        return self._accepts(f"TIME {' '.join(f'{to_datetime(t):%Y,%m,%d,%H,%M,%S}' for t in times_us)}")

    def ask_after(self, number: int | None) -> bool:
        """Ask for the chosen station's records after the one with this number, or from now on."""
        if number is None:
            return self._accepts("DATA")
        return self._accepts(
            f"DATA {number + 1}" if self.version == 4 else f"DATA {(number + 1) % _V3_NUMBERS:06X}"
        )

    def start(self, held_only: bool = False) -> None:
        self._send_command(Command("ENDFETCH" if held_only and self.version == 4 else "END", parse=None))

    def keep_alive(self) -> None:
        self._send_command(Command("INFO ID", parse=None))

    def read(self, wait_s: float) -> list[tuple[int | None, bytes]] | None:
        """The numbers and bytes of the records that have arrived; None if the server has been silent."""
        if not self._poll_readable(wait_s):
            return None
        records: list[tuple[int | None, bytes]] = []
        for _ in range(_RECORDS_A_READ):
            try:
                records += self._next_record()
            except (SeedLinkError, ValueError) as error:
                if not records:
                    raise SeedLinkError(str(error)) from error.__cause__
                self.close()  # the whole records count; the next read fails
                break
            if self.ended or not self._poll_readable(0):
                break
        return records

    def _poll_readable(self, timeout: float) -> bool:
        if not self.is_connected:
            raise SeedLinkError("the connection broke")
        return super()._poll_readable(timeout)

    def _next_record(self) -> list[tuple[int | None, bytes]]:
        if self.version == 3 and self._peek(2) == b"SL":
            header = parse_header_v3(self._take(HEADSIZE_V3))
            try:
                record = self._read_mseed_payload()
            except SeedLinkError:
                if not self.is_connected:
                    raise
                record = self._take(_V3_RECORD_BYTES)  # damaged: a new connection would only meet it again
            return [] if header.is_info else [(header.seqnum, record)]
        frame = self._recv_frame()
        if frame is None:
            self.ended = True
            return []
        if isinstance(frame, SeedLinkResponse):
            raise SeedLinkError(frame.message or "it sent ERROR")
        if self._is_json_error_frame(frame):
            raise SeedLinkError(self._json_error_message(frame.payload))
        return [(frame.seqnum, frame.payload)] if frame.payload_format in ("2", "3") else []
