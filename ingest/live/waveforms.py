"""What the network sources of waveforms share: their stations, their cursor, polling, and refilling gaps."""

import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from telluria.ingest.live.cursors import STORED, Loss, is_future
from telluria.ingest.live.feed import SourceError, Watch, summary
from telluria.ingest.live.intake import Intake
from telluria.ingest.live.pacing import Paused
from telluria.ingest.live.progress import Progress
from telluria.ingest.packets import Packet
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, format_time

Stations = Mapping[str, tuple[str, ...]]  # each station's channels
Fetch = Callable[[str, Sequence[str], int, int], list[Packet]]  # station, channels, start, end

SPAN_US = 6 * HOUR_US  # of one request
LATE_US = HOUR_US  # polling asks again for this much; what comes later still is found as a gap
_HOPELESS = 5  # stations that fail before any works: the server is taken to be down
_RIM_US = MINUTE_US  # refilled with a gap, so that the means across its edges are made whole again
_LONGEST_LOSS_US = 90 * DAY_US  # that is refilled for a station of which the store has nothing
_SAVE_US, _SAVE_US_A_STATION = (
    2 * SECOND_US,
    2000,
)  # between two cursors, which are costly for a large network


class Subscription:
    """One source's stations, and how far each has been read."""

    def __init__(self, key: str, stations: Stations, start_us: int | None, intake: Intake) -> None:
        """A station that is new to this source starts at `start_us`, or else where its stored data ends."""
        self.stations, self._key, self._intake, self._start_us = stations, key, intake, start_us
        saved, now_us = intake.cursor(key) or {}, intake.now_us()
        stored = {code: us for code, us in (intake.cursor(STORED) or {}).items() if not is_future(us, now_us)}
        starts_us = stored if start_us is None else dict.fromkeys(stations, start_us)
        self.progress = Progress(saved, stations, starts_us, now_us)
        # The source's own note on each station: a time, or a list that ends with one.
        self.marks: dict[str, Any] = {
            code: mark
            for code, mark in saved.get("marks", {}).items()
            if not is_future(mark[-1] if isinstance(mark, list) else mark, now_us)
        }
        self._saved_us, self._saving = 0, threading.Lock()

    def ask_again(self, losses: Sequence[Loss]) -> None:
        """Turn what never reached the store into gaps."""
        for loss in losses:
            unstored_us = self._start_us or max(loss.since_us - LATE_US, loss.until_us - _LONGEST_LOSS_US)
            for station, channels in self.stations.items():
                since_us = loss.stations.get(station, unstored_us)
                for name in channels:
                    self.progress.reopen(station, name, since_us, loss.until_us)
            self.save(at_once=True)

    def wants(self, packet: Packet) -> bool:
        """Whether a packet is of a channel that was asked for. Servers may send others."""
        return packet.channel in self.stations.get(packet.station, ())

    def hand_over(self, packets: Sequence[Packet]) -> None:
        """Pass on the packets that are wanted."""
        if wanted := list(filter(self.wants, packets)):
            self._intake.packets(wanted)
            self.progress.note(wanted, self._intake.now_us())

    def save(self, at_once: bool = False) -> None:
        """Hand the cursor to the intake: at once, or else only if the last is some seconds old."""
        with self._saving:
            now_us = self._intake.now_us()
            if at_once or abs(now_us - self._saved_us) >= max(
                _SAVE_US, _SAVE_US_A_STATION * len(self.stations)
            ):
                self._saved_us = now_us
                self._intake.save_cursor(self._key, self.progress.saved() | {"marks": dict(self.marks)})


def _after(packet: Packet, position_us: int) -> Packet:
    """What is new in a packet. One that overlaps only as a clock's jitter does stays whole."""
    jitter = position_us - packet.start_us < min(MINUTE_US, packet.end_us - position_us)
    return packet if jitter else packet.split(position_us)[1]


class Polling:
    """Asks for each station's new samples in turn. Nothing is asked for before a station's mark, a time."""

    def __init__(self, subscription: Subscription, fetch: Fetch, every_s: float) -> None:
        self._subscription, self._fetch, self._every_s = subscription, fetch, every_s
        self._turns = deque(subscription.stations)

    def step(self, watch: Watch) -> float:
        """Poll every station once. Returns the seconds until the next round."""
        faults: list[str] = []
        behind = False
        for asked in range(1, len(self._turns) + 1):
            if watch.stop.is_set():
                return 0
            self._turns.rotate(-1)
            try:
                behind |= self._poll(self._turns[-1], watch.intake.now_us())
            except Paused:
                self._turns.rotate(1)
                raise
            except SourceError as error:
                faults.append(f"{self._turns[-1]}: {error}")
            if len(faults) == asked == min(len(self._turns), _HOPELESS):
                raise SourceError(summary(faults))
            self._subscription.save(at_once=asked == len(self._turns))
        watch.works(summary(faults))
        return 0 if behind else self._every_s

    def _poll(self, station: str, now_us: int) -> bool:
        """Returns whether there is more to ask for."""
        subscription, channels = self._subscription, self._subscription.stations[station]
        positions = {name: subscription.progress.position_us(station, name) or 0 for name in channels}
        start_us = max(min(positions.values()), subscription.marks.get(station, 0)) or now_us - LATE_US
        end_us = min(start_us + SPAN_US, now_us)
        if start_us < end_us:
            packets = self._fetch(station, channels, start_us, end_us)
            rests = (_after(packet, positions.get(packet.channel, 0)) for packet in packets)
            subscription.hand_over([packet for packet in rests if len(packet.samples)])
            subscription.marks[station] = min(end_us, now_us - LATE_US)
        return end_us < now_us


class Refill:
    """Asks for each gap after `after_us`, and again after ten times as long each time, until it is filled."""

    def __init__(self, subscription: Subscription, fetch: Fetch, after_us: int) -> None:
        self._subscription, self._fetch, self._after_us = subscription, fetch, after_us
        self._fault: str | None = None

    def step(self, watch: Watch) -> float:
        """Ask for the gaps that are due. Returns the seconds until the next look."""
        subscription, gaps = self._subscription, self._subscription.progress.gaps()
        for station, channel, gap in gaps:
            if watch.intake.now_us() < gap.since_us + self._after_us * 10**gap.tries:
                continue
            self._fault = None
            try:
                for start_us in range(gap.start_us, gap.end_us, SPAN_US):
                    if watch.stop.is_set():
                        return 0
                    period = start_us - _RIM_US, min(start_us + SPAN_US, gap.end_us) + _RIM_US
                    subscription.hand_over(self._fetch(station, [channel], *period))
            except Paused:
                raise  # the server was not asked, so this is no try
            except SourceError as error:
                self._fault = f"the gap in {station} {channel} at {format_time(gap.start_us)}: {error}"
            subscription.progress.asked(station, channel, gap, watch.intake.now_us(), self._fault is None)
            subscription.save()
        if gaps:
            subscription.save(at_once=True)
        watch.works(self._fault if gaps else None)
        return min(self._after_us / SECOND_US, 10)
