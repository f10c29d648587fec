"""Waveforms from a SeedLink server.

A new connection resumes each station by its last record's number and time together. Neither is enough alone:
numbers wrap and change when a server restarts, and some servers accept a start time and then ignore it.
Whatever a server leaves out shows as a gap in the sample times, and is refilled.
"""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from telluria.ingest.live.feed import SourceError, Watch
from telluria.ingest.live.link import Held, SeedLinkConnection, Server
from telluria.ingest.live.offered import Stream, describe_absences
from telluria.ingest.live.records import Record, decode_records
from telluria.ingest.live.waveforms import Stations, Subscription
from telluria.ingest.packets import Packet
from telluria.models.times import HOUR_US, SECOND_US

KEEPALIVE_S = 240.0  # the least time between two; EarthScope allows no more
_TICK_S = 0.25
_IDLE_S = 900  # with no data for this long, connect again, in case the server has forgotten the stations
_LISTING_S = 3600  # how often the server's streams are listed, while a channel has never been heard
_LEARNT_S = 600  # how long a refill relies on what it has learnt of the server
_LAG_US = HOUR_US  # a channel further behind the newest is not waited for; its gap is refilled


def _refusal(stations: Sequence[str]) -> str | None:
    more = f" and {len(stations) - 20} more" if len(stations) > 20 else ""
    return f"the server refuses the stations {', '.join(stations[:20])}{more}" if stations else None


def _streams(server: Server) -> dict[Stream, Held]:
    with SeedLinkConnection(server) as link:
        return link.list_streams()


class SeedLinkFeed:
    """Follows a server. A station's mark is the number and the start of its last record."""

    def __init__(self, server: Server, network: str, subscription: Subscription) -> None:
        self._server, self._network, self._subscription = server, network, subscription
        self._offered: Collection[Stream] = ()
        self._absent: set[Stream] = set()  # neither offered nor ever heard
        self._absence: str | None = None  # what the operator is told of them
        self._listed_s = self._kept_alive_s = -float("inf")

    def step(self, watch: Watch) -> float:
        """Read one connection, until it ends."""
        subscription = self._subscription
        try:
            with SeedLinkConnection(self._server) as link:
                self._look_for_unheard()
                starts_us = self._starts_us()
                refused = [code for code in subscription.stations if not self._ask(link, code, starts_us)]
                if len(refused) == len(subscription.stations):
                    raise SourceError(_refusal(refused))
                link.start()
                self._listen(link, watch, _refusal(refused))
        finally:
            subscription.save(at_once=True)
        return 0

    def _look_for_unheard(self) -> None:
        """Servers accept names that they do not have, so only their list of streams shows a mistake."""
        unheard = [(self._network, *key) for key in self._subscription.progress.unheard()]
        if unheard and time.monotonic() - self._listed_s > _LISTING_S:
            self._listed_s = time.monotonic()
            with suppress(SourceError):
                self._offered = _streams(self._server)
                self._note_absent({stream for stream in unheard if stream not in self._offered})

    def _note_absent(self, streams: set[Stream]) -> None:
        self._absent, self._absence = streams, describe_absences(sorted(streams), self._offered)

    def _starts_us(self) -> dict[str, int]:
        """Where each station that is not far behind resumes.

        ringserver starts a whole connection at the earliest time asked for, so the time of a dead station
        would make it send the healthy ones again.
        """
        positions = self._subscription.progress.positions_us()
        limit_us, starts_us = max(positions.values(), default=0) - _LAG_US, {}
        for (station, _), position_us in sorted(positions.items(), key=lambda item: -item[1]):
            if position_us >= limit_us:
                starts_us[station] = position_us - SECOND_US
        return starts_us

    def _ask(self, link: SeedLinkConnection, station: str, starts_us: dict[str, int]) -> bool:
        """Ask in the best way that the server accepts. Returns whether it takes the station."""
        if not link.choose(self._network, station, self._subscription.stations[station]):
            return False
        mark = self._subscription.marks.get(station)
        if isinstance(mark, list):  # an older cursor has a bare number, and resumes by time
            if (station in starts_us and link.ask_after(*mark)) or link.ask_after(mark[0]):
                return True
        elif starts_us and link.ask_window(starts_us.get(station) or min(starts_us.values())):
            return True
        return link.ask_after(None)

    def _take(self, records: Sequence[Record]) -> None:
        subscription, received = self._subscription, decode_records(records)
        subscription.hand_over([one.packet for one in received])
        last = {(one.packet.station, one.packet.channel): at for at, one in enumerate(received)}
        if heard := self._absent.intersection((self._network, *key) for key in last):
            self._note_absent(self._absent - heard)
        for packet, number, last_start_us in (received[at] for at in sorted(last.values())):
            if subscription.wants(packet):
                position_us = subscription.progress.position_us(packet.station, packet.channel) or 0
                if position_us - _LAG_US <= packet.end_us <= position_us:
                    subscription.marks[packet.station] = [number, last_start_us]

    def _listen(self, link: SeedLinkConnection, watch: Watch, refusal: str | None) -> None:
        """Returns when told to stop, or when a new connection is due."""
        patience_s = self._server.timeout_s
        opened = fed = time.monotonic()
        heard, awaited = -float("inf"), False
        while not watch.stop.is_set():
            now = time.monotonic()
            if not awaited and now - heard > patience_s and now - self._kept_alive_s > KEEPALIVE_S:
                link.keep_alive()
                self._kept_alive_s, awaited = now, True
            if records := link.read(_TICK_S):
                self._take(records)
            now = time.monotonic()
            if link.ended:
                raise SourceError(f"SeedLink server {self._server} ended the stream")
            if records is not None:
                heard, fed, awaited = now, now if records else fed, False
                watch.works(refusal or self._absence)
            elif awaited and now - self._kept_alive_s > patience_s:
                raise SourceError(f"SeedLink server {self._server} has stopped answering")
            self._subscription.save()
            if now - (opened if refusal else fed) > _IDLE_S:
                return


class ServerBuffer:
    """Past periods from a SeedLink server's own buffer.

    An empty reply to a time window proves nothing until the server has been seen to obey one. Until then,
    its list of streams says whether it holds the period, and if it does, that is read by record number.
    """

    def __init__(self, server: Server, network: str) -> None:
        self._server, self._network = server, network
        self._held: dict[Stream, Held] = {}
        self._listed_s = self._obeyed_s = -float("inf")

    def fetch(self, station: str, channels: Sequence[str], start_us: int, end_us: int) -> list[Packet]:
        """What the server still holds of a period. Raises `SourceError` if it gives no real answer."""

        def read(ask: Callable[[SeedLinkConnection], bool]) -> tuple[list[Packet], bool]:
            return self._read(station, channels, (start_us, end_us), ask)

        def held() -> list[Held]:
            found = (self._held.get((self._network, station, name)) for name in channels)
            return [stream for stream in found if stream and stream.start_us <= end_us]

        listed = time.monotonic() - self._listed_s < _LEARNT_S
        if listed and not held():
            return []
        if packets := read(lambda link: link.ask_window(start_us, end_us + SECOND_US))[0]:
            self._obeyed_s = time.monotonic()
        if time.monotonic() - self._obeyed_s < _LEARNT_S:
            return packets
        self._held, self._listed_s = _streams(self._server), time.monotonic()
        if not (streams := held()):
            return []
        # ringserver resumes only after a record that it holds, so it cannot be asked for its very oldest.
        for number in (streams[0].first_number - 1, streams[0].first_number):
            packets, answered = read(lambda link: link.ask_after(number, held_only=True))  # noqa: B023
            if answered:
                return packets
        raise SourceError(f"SeedLink server {self._server} holds that time, but does not send it")

    def _read(
        self,
        station: str,
        channels: Sequence[str],
        period_us: tuple[int, int],
        ask: Callable[[SeedLinkConnection], bool],
    ) -> tuple[list[Packet], bool]:
        """The period's packets, and whether any record came. Silence ends it, if END never comes."""
        packets: list[Packet] = []
        answered, timeout_s = False, self._server.timeout_s
        with SeedLinkConnection(self._server) as link:
            if link.choose(self._network, station, channels) and ask(link):
                link.start(held_only=True)
                deadline = time.monotonic() + 10 * timeout_s
                while not link.ended and time.monotonic() < deadline:
                    if (records := link.read(timeout_s)) is None:
                        break
                    answered |= bool(records)
                    found = (one.packet for one in decode_records(records))
                    packets += [p for p in found if p.end_us > period_us[0] and p.start_us <= period_us[1]]
        return packets, answered


def probe(server: Server, network: str, stations: Stations) -> str:
    """Say what the server has of the stations. Raises `SourceError` if it lacks or refuses any."""
    wanted = [(network, code, name) for code, names in stations.items() for name in names]
    with SeedLinkConnection(server) as link:
        try:
            fault = describe_absences(wanted, _streams(server))
            found = f"has all {len(wanted)} channels of the {len(stations)} stations"
        except SourceError:
            fault = None
            found = f"accepts the {len(stations)} stations, but does not list its streams to confirm them"
        refused = [
            code
            for code in stations
            if not (fault or (link.choose(network, code, stations[code]) and link.ask_after(None)))
        ]
        if fault := fault or _refusal(refused):
            raise SourceError(fault)
        return f"SeedLink {link.version} at {server} {found}"
