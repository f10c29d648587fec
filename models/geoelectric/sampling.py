"""What follows from a station's sampling interval: its bins, blocks, windows, band and patience with gaps.

A fast station, with a sample at least every 120 s, has the values of Wen et al. A slow one, down to one
value a day, has blocks of a day and windows of whole days, in which the daily cycle and the tides cancel.
"""

import math
from dataclasses import dataclass
from functools import cached_property

from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, describe_duration

BLOCK_US = 864 * SECOND_US  # block number b starts at b * BLOCK_US, at every station
BLOCKS_A_DAY = DAY_US // BLOCK_US
MAX_WINDOW_US = 31 * DAY_US
FASTEST_HZ = 20_000

_SHORTEST_BIN_US, LONGEST_FAST_BIN_US = 2 * SECOND_US, 120 * SECOND_US
_SLOW_WINDOW_BINS, _FEWEST_WINDOW_BINS = 48, 5
_LONGEST_DEFAULT_DAYS = 10  # the shortest window of daily values that is still valid with one missing


@dataclass(frozen=True)
class Sampling:
    """How a station is processed, given the length of the bins in which its samples are averaged.

    >>> [Sampling.of_rate(hz).window_us / DAY_US for hz in (100, 1 / 60, 1 / 600, 1 / 3600, 1 / 86400)]
    [0.02, 0.02, 1.0, 2.0, 10.0]
    """

    bin_us: int = _SHORTEST_BIN_US

    @classmethod
    def of_rate(cls, rate_hz: float) -> "Sampling":
        """Bins of 2 s, or of a slower station's interval, rounded so that a drifting clock keeps one bin."""
        if not 0.99 / 86_400 <= rate_hz <= FASTEST_HZ:
            raise InputError(f"a rate of {rate_hz:g} Hz is outside the limits: one sample a day, to 20 kHz")
        if rate_hz >= 0.5:
            return cls()
        rounded_us = round(float(f"{1 / rate_hz:.2g}") * SECOND_US)
        if rounded_us <= LONGEST_FAST_BIN_US:
            return cls(rounded_us)
        minutes = 1 / rate_hz / 60
        step = 0.5 if minutes < 10 else 1 if minutes < 45 else 5 if minutes < 180 else 60
        return cls(round(math.ceil(0.99 * minutes / step) * step * MINUTE_US))

    @property
    def slow(self) -> bool:
        """Whether the samples are more than 120 s apart."""
        return self.bin_us > LONGEST_FAST_BIN_US

    @cached_property
    def step(self) -> int:
        """How many block numbers one of the station's blocks spans."""
        return BLOCKS_A_DAY if self.slow else 1

    @property
    def block_us(self) -> int:
        """The length of one of the station's blocks. Every window is a whole number of them."""
        return self.step * BLOCK_US

    @property
    def window_us(self) -> int:
        """The default length of a window."""
        if not self.slow:
            return 2 * BLOCK_US
        return min(-(-_SLOW_WINDOW_BINS * self.bin_us // DAY_US), _LONGEST_DEFAULT_DAYS) * DAY_US

    @property
    def band_hz(self) -> tuple[float, float]:
        """The corners of the band-pass. The upper one is at most 0.8 of the Nyquist frequency."""
        low = SECOND_US / (2 * self.window_us) if self.slow else 1e-4
        return low, min(10**-1.75, 0.4 / (self.bin_us / SECOND_US))

    @property
    def longest_gap_us(self) -> int:
        """The longest gap that is bridged. A longer one restarts the filter."""
        return self.window_us if self.slow else 30 * MINUTE_US

    @property
    def warm_up_us(self) -> int:
        """How long the transient of a filter start takes to fall to 1%."""
        return 3 * self.window_us if self.slow else 4 * HOUR_US

    @property
    def memory_us(self) -> int:
        """How long the filter takes to forget: in this time, a difference falls by e^-27."""
        return 6 * self.warm_up_us

    def floor(self, block: int) -> int:
        """The number of the station's block that holds block number `block`."""
        return block // self.step * self.step

    def ceil(self, block: int) -> int:
        """The number of the station's first block that starts at or after block number `block`."""
        return -self.floor(-block)

    def block_at(self, time_us: int) -> int:
        """The block of a sample at this time: the one in which its bin starts."""
        return self.floor((time_us + 1) // self.bin_us * self.bin_us // BLOCK_US)

    def first_bin(self, block: int) -> int:
        """The number of a block's first bin. Bin number k starts at k * bin_us."""
        return -(-block * BLOCK_US // self.bin_us)

    def allows(self, length_us: int) -> bool:
        """Whether the station can have windows of this length."""
        return (
            length_us % self.block_us == 0 and _FEWEST_WINDOW_BINS * self.bin_us <= length_us <= MAX_WINDOW_US
        )

    def window_for(self, wanted_us: int | None) -> int:
        """The wanted length of window if the station allows it, and otherwise the default."""
        return wanted_us if wanted_us and self.allows(wanted_us) else self.window_us

    def require(self, length_us: int) -> None:
        """Raise InputError unless the station can have windows of this length."""
        if self.allows(length_us):
            return
        if not self.slow:
            raise InputError(
                "a window is a whole number of 0.01d blocks (864s), such as 0.02d or 6h, and at most 31d"
            )
        least = -(-_FEWEST_WINDOW_BINS * self.bin_us // DAY_US)
        raise InputError(
            f"with one value in {describe_duration(self.bin_us)}, a window is a whole number of days,"
            f" from {least}d to 31d"
        )


FAST = Sampling()
