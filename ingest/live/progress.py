"""How far each channel has been read, and which gaps lie behind. Both go by sample time."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from telluria.ingest.packets import Packet
from telluria.models.times import HOUR_US, SECOND_US

MAX_GAPS = 32  # for a channel; beyond that the oldest is given up or, if it has had no answer, joins the next
REFILL_TRIES = 5
_SLIP_SAMPLES = 2.5  # a clock that is set right skips a sample or two, which no server can supply
_UNANSWERED_TRIES = 2  # the most that failures can use up
_LEAP_US = HOUR_US


@dataclass(frozen=True)
class Gap:
    start_us: int
    end_us: int
    since_us: int  # when it was found, or last asked for
    tries: int = 0


@dataclass
class _Channel:
    position_us: int | None = None  # the end of its newest packet
    gaps: list[Gap] = field(default_factory=list)
    leap: Packet | None = None  # a packet far ahead of the position, not believed until another follows it

    def take(self, packet: Packet, now_us: int) -> None:
        leap, self.leap = self.leap, None
        if not (packet.rate_hz > 0 and packet.start_us > 0 and packet.end_us <= now_us + HOUR_US):
            return
        if self.position_us is not None and packet.start_us > self.position_us + _LEAP_US:
            if leap is None or not leap.start_us < packet.start_us <= leap.end_us + _LEAP_US:
                self.leap = packet
                return
            self._advance(leap, now_us)
        self._advance(packet, now_us)

    def _advance(self, packet: Packet, now_us: int) -> None:
        start_us, end_us, slack_us = (
            packet.start_us,
            packet.end_us,
            _SLIP_SAMPLES * SECOND_US / packet.rate_hz,
        )
        position_us = start_us if self.position_us is None else self.position_us
        self.position_us = max(position_us, end_us)
        if start_us > position_us + slack_us:
            self.gaps.append(Gap(position_us, start_us, now_us))
        elif self.gaps and start_us < self.gaps[-1].end_us:
            self.gaps = [
                part
                for gap in self.gaps
                for part in (
                    replace(gap, end_us=min(gap.end_us, start_us)),
                    replace(gap, start_us=max(gap.start_us, end_us)),
                )
                if part.end_us - part.start_us > slack_us
            ]
        if len(self.gaps) > MAX_GAPS:
            oldest = self.gaps.pop(0)
            if oldest.tries <= _UNANSWERED_TRIES:
                self.gaps[0] = replace(oldest, end_us=self.gaps[0].end_us)


class Progress:
    """Shared by a source and its refill. Note packets only after they have been handed over."""

    def __init__(
        self, saved: Mapping[str, Any], stations: Mapping[str, Iterable[str]], start_us: int | None
    ) -> None:
        """Channels of which nothing was read are followed from `start_us`, or from their first packet."""
        self._lock, self._start_us = threading.Lock(), start_us
        self._channels: dict[tuple[str, str], _Channel] = {}
        for station, names in stations.items():
            for name in names:
                position_us, *gaps = saved.get(station, {}).get(name, [None])
                self._channels[station, name] = _Channel(position_us or start_us, [Gap(*gap) for gap in gaps])

    def saved(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        with self._lock:
            for (station, name), channel in self._channels.items():
                if channel.position_us != self._start_us:
                    state.setdefault(station, {})[name] = [channel.position_us, *map(astuple, channel.gaps)]
        return state

    def position_us(self, station: str, name: str) -> int | None:
        return self._channels[station, name].position_us

    def note(self, packets: Iterable[Packet], now_us: int) -> None:
        with self._lock:
            for packet in packets:
                self._channels[packet.station, packet.channel].take(packet, now_us)

    def gaps(self) -> list[tuple[str, str, Gap]]:
        with self._lock:
            return [(*key, gap) for key, channel in self._channels.items() for gap in channel.gaps]

    def asked(self, station: str, name: str, asked: Gap, now_us: int, answered: bool) -> None:
        """Count a try for what is left of a gap. Only an answer can use up the last try."""
        with self._lock:
            channel = self._channels[station, name]
            tries = asked.tries + 1 if answered else min(asked.tries + 1, _UNANSWERED_TRIES)
            gaps = [
                replace(gap, since_us=now_us, tries=tries)
                if asked.start_us <= gap.start_us and gap.end_us <= asked.end_us
                else gap
                for gap in channel.gaps
            ]
            channel.gaps = [gap for gap in gaps if gap.tries < REFILL_TRIES]
