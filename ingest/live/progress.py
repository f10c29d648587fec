"""How far each channel has been read, and which gaps lie behind. Both go by sample time."""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from typing import Any

from telluria.ingest.live.cursors import is_future
from telluria.ingest.packets import Packet
from telluria.models.times import DAY_US, HOUR_US, SECOND_US

MAX_GAPS = 32  # for a channel; beyond that the oldest is given up or, if it has had no answer, joins the next
REFILL_TRIES = 5
_SLIP_SAMPLES = 2.5  # a clock that is set right skips a sample or two, which no server can supply
_UNANSWERED_TRIES = 2  # the most that failures can use up
_LEAP_US = HOUR_US


@dataclass(frozen=True)
class Gap:
    """A period of one channel that has not arrived."""

    start_us: int
    end_us: int
    since_us: int  # when it was found, or last asked for
    tries: int = 0


@dataclass
class _ChannelProgress:
    position_us: int | None = None  # the end of its newest packet
    gaps: list[Gap] = field(default_factory=list)
    start_us: int | None = None  # its position before anything was read
    began_us: int | None = None  # its first packet's start, if it had no position before that
    leap: Packet | None = None  # a packet far ahead of the position, not believed until another follows it

    def take(self, packet: Packet, now_us: int) -> None:
        leap, self.leap = self.leap, None
        if not (packet.rate_hz > 0 and packet.start_us > 0) or is_future(end_us := packet.end_us, now_us):
            return
        if self.position_us is not None and packet.start_us > self.position_us + _LEAP_US:
            if leap is None or not leap.start_us < packet.start_us <= leap.end_us + _LEAP_US:
                self.leap = packet
                return
            self._advance(leap.start_us, leap.end_us, leap.rate_hz, now_us)
        self._advance(packet.start_us, end_us, packet.rate_hz, now_us)

    def _advance(self, start_us: int, end_us: int, rate_hz: float, now_us: int) -> None:
        slack_us = _SLIP_SAMPLES * SECOND_US / rate_hz
        if self.position_us is None:
            self.position_us = self.began_us = start_us
        position_us = self.position_us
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
        self,
        saved: Mapping[str, Any],
        stations: Mapping[str, Iterable[str]],
        starts_us: Mapping[str, int],
        now_us: int,
    ) -> None:
        """A channel of which nothing was read starts at its station's `starts_us`, or at its first packet.

        A saved position in the future is not believed. That channel starts likewise, or else a day ago.
        """
        self._lock = threading.Lock()
        self._channels: dict[tuple[str, str], _ChannelProgress] = {}
        for station, names in stations.items():
            for name in names:
                start_us = starts_us.get(station)
                position_us, *listed = saved.get("channels", {}).get(station, {}).get(name, [None])
                if position_us and is_future(position_us, now_us):
                    position_us, start_us = None, start_us or now_us - DAY_US
                gaps = [
                    replace(gap, since_us=min(gap.since_us, now_us))
                    for gap in (Gap(*fields) for fields in listed)
                    if not is_future(gap.end_us, now_us)
                ]
                began_us = saved.get("began", {}).get(station, {}).get(name)
                channel = self._channels[station, name] = _ChannelProgress(
                    position_us or start_us, gaps, start_us
                )
                if began_us and start_us:  # it was followed before its start became known
                    self.reopen(station, name, start_us, began_us)
                else:
                    channel.began_us = began_us

    def saved(self) -> dict[str, Any]:
        """The progress as JSON values, from which it can be made again."""
        channels: dict[str, Any] = {}
        began: dict[str, Any] = {}
        with self._lock:
            for (station, name), channel in self._channels.items():
                if channel.position_us != channel.start_us or channel.gaps:
                    channels.setdefault(station, {})[name] = [
                        channel.position_us,
                        *map(astuple, channel.gaps),
                    ]
                if channel.began_us:
                    began.setdefault(station, {})[name] = channel.began_us
        return {"channels": channels, "began": began}

    def position_us(self, station: str, name: str) -> int | None:
        """Up to when a channel has been read, or where it is to start."""
        return self._channels[station, name].position_us

    def positions_us(self) -> dict[tuple[str, str], int]:
        """The position of each station's channel that has one."""
        with self._lock:
            return {key: c.position_us for key, c in self._channels.items() if c.position_us is not None}

    def unheard(self) -> list[tuple[str, str]]:
        """The stations' channels of which nothing has ever been read."""
        with self._lock:
            return [key for key, channel in self._channels.items() if channel.position_us == channel.start_us]

    def reopen(self, station: str, name: str, start_us: int, end_us: int) -> None:
        """Make a gap of what has been read of a period, so that it is asked for again, and at once."""
        with self._lock:
            channel = self._channels[station, name]
            if start_us < (end_us := min(end_us, channel.position_us or start_us)):
                before = [
                    replace(g, end_us=min(g.end_us, start_us)) for g in channel.gaps if g.start_us < start_us
                ]
                after = [
                    replace(g, start_us=max(g.start_us, end_us)) for g in channel.gaps if g.end_us > end_us
                ]
                channel.gaps = [*before, Gap(start_us, end_us, 0), *after]

    def note(self, packets: Iterable[Packet], now_us: int) -> None:
        """Move the positions on, and open or close gaps."""
        with self._lock:
            for packet in packets:
                self._channels[packet.station, packet.channel].take(packet, now_us)

    def gaps(self) -> list[tuple[str, str, Gap]]:
        """Every gap, with its station and channel."""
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
