"""Waveforms from a SeedLink server.

A new connection resumes each station by time, since servers' numbers wrap, and change at a restart.
The last record's number is kept for old servers, which refuse times.
"""

import time
from collections.abc import Sequence

from telluria.ingest.live.feed import SourceError, Watch, log
from telluria.ingest.live.link import Link, Server
from telluria.ingest.live.waveforms import Stations, Subscription
from telluria.ingest.miniseed import decode
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, SECOND_US

_TICK_S = 0.25
_IDLE_S = 900  # with no data for this long, connect again, in case the server has forgotten the stations
_LAG_US = DAY_US  # a channel further behind than this is not waited for; its gap is refilled


def _decoded(records: Sequence[tuple[int | None, bytes]]) -> list[tuple[int | None, Packet]]:
    """Packets with their numbers. All are decoded at once, unless one is damaged or has no samples."""
    try:
        packets = decode(b"".join(record for _, record in records))
    except InputError as error:
        packets = []
        if len(records) == 1:
            log.warning("a damaged SeedLink record is set aside: %s", error)
    if len(packets) == len(records) or len(records) == 1:
        return list(zip((number for number, _ in records), packets, strict=False))
    return [pair for record in records for pair in _decoded([record])]


def _refusal(stations: Sequence[str]) -> str | None:
    more = f" and {len(stations) - 20} more" if len(stations) > 20 else ""
    return f"the server refuses the stations {', '.join(stations[:20])}{more}" if stations else None


class SeedLinkFeed:
    """A station's mark is the number of its last record."""

    def __init__(self, server: Server, network: str, subscription: Subscription) -> None:
        self._server, self._network, self._subscription = server, network, subscription

    def step(self, watch: Watch) -> float:
        stations = self._subscription.stations
        try:
            with Link(self._server) as link:
                refused = [code for code in stations if not self._ask(link, code)]
                if len(refused) == len(stations):
                    raise SourceError(_refusal(refused))
                link.start()
                self._listen(link, watch, _refusal(refused))
        finally:
            self._subscription.save(at_once=True)
        return 0

    def _ask(self, link: Link, station: str) -> bool:
        subscription, channels = self._subscription, self._subscription.stations[station]
        if not link.choose(self._network, station, channels):
            return False
        if known := [t for name in channels if (t := subscription.progress.position_us(station, name))]:
            start_us = min(t for t in known if t >= max(known) - _LAG_US)
            if link.ask_window(start_us - SECOND_US):
                return True
        number = subscription.marks.get(station)
        return link.ask_after(number) or (number is not None and link.ask_after(None))

    def _listen(self, link: Link, watch: Watch, fault: str | None) -> None:
        """Returns when told to stop, or when a new connection is due."""
        subscription, patience_s = self._subscription, self._server.timeout_s
        opened = heard = fed = time.monotonic()
        asked = False
        link.keep_alive()
        while not watch.stop.is_set():
            records = link.read(_TICK_S)
            if records:
                numbered = [pair for pair in _decoded(records) if pair[1].station in subscription.stations]
                subscription.hand_over([packet for _, packet in numbered])
                subscription.marks.update((p.station, number) for number, p in numbered if number is not None)
            now = time.monotonic()
            if link.ended:
                raise SourceError(f"SeedLink server {self._server} ended the stream")
            if records is not None:
                heard, fed, asked = now, now if records else fed, False
                watch.works(fault)
            elif now - heard > 2 * patience_s:
                raise SourceError(f"SeedLink server {self._server} has stopped answering")
            elif now - heard > patience_s and not asked:
                link.keep_alive()
                asked = True
            subscription.save()
            if now - (opened if fault else fed) > _IDLE_S:
                return


def fetch_window(
    server: Server, network: str, station: str, channels: Sequence[str], start_us: int, end_us: int
) -> list[Packet]:
    """What the server still holds of a period. Some never say END, so a silence also ends the answer."""
    packets: list[Packet] = []
    with Link(server) as link:
        if link.choose(network, station, channels) and link.ask_window(start_us, end_us + SECOND_US):
            link.start(held_only=True)
            deadline = time.monotonic() + 10 * server.timeout_s
            while not link.ended and time.monotonic() < deadline:
                if (records := link.read(server.timeout_s)) is None:
                    break
                packets += [packet for _, packet in _decoded(records)]
    return packets


def probe(server: Server, network: str, stations: Stations) -> str:
    with Link(server) as link:
        refused = [
            code
            for code in stations
            if not (link.choose(network, code, stations[code]) and link.ask_after(None))
        ]
        if refused:
            raise SourceError(_refusal(refused))
        return f"SeedLink {link.version} at {server} accepts {len(stations)} of {len(stations)} stations"
