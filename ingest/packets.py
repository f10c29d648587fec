"""What every waveform source yields."""

import math
from dataclasses import dataclass

from telluria.models.arrays import Array
from telluria.models.times import EDGE_US, SECOND_US


@dataclass(frozen=True, eq=False, slots=True)
class Packet:
    """Evenly spaced samples of one channel. NaN is a missing sample."""

    station: str  # the station code alone; empty where the format has none
    channel: str  # as the source names it: `LQ1`, `00.LQ1` with a location code, a CSV column's header
    start_us: int
    rate_hz: float
    samples: Array  # int32, float32 or float64
    full_scale: float = math.inf  # where the format tells: a sample this large, of either sign, is clipped

    def time_us(self, position: int) -> int:
        """The time of a sample, counted from 0, in microseconds since 1970."""
        return self.start_us + round(position * SECOND_US / self.rate_hz)

    @property
    def end_us(self) -> int:
        """When the next packet should start."""
        return self.time_us(len(self.samples))

    def split(self, time_us: int) -> tuple["Packet", "Packet"]:
        """The samples before `time_us`, and the rest."""
        count = math.ceil((time_us - self.start_us - EDGE_US) * self.rate_hz / SECOND_US)
        count = min(max(count, 0), len(self.samples))
        return self.part(0, count), self.part(count, len(self.samples))

    def part(self, first: int, end: int) -> "Packet":
        """The samples from position `first` up to `end`."""
        samples = self.samples[first:end]
        return Packet(self.station, self.channel, self.time_us(first), self.rate_hz, samples, self.full_scale)
