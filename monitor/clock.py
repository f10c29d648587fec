"""The time of day, and a clock that a wrongly set system cannot throw off."""

import threading
import time
from collections.abc import Callable

from telluria.models.times import HOUR_US

LARGEST_STEP_US = HOUR_US  # a larger step of the system clock is not followed
_COUNTS_SLEEP = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def wall_clock_us() -> int:
    """The system's time, in microseconds since 1970."""
    return time.time_ns() // 1000


def uptime_us() -> int:
    """Microseconds since the machine started. Setting the system's time does not change this."""
    return time.clock_gettime_ns(_COUNTS_SLEEP) // 1000


class SteadyClock:
    """The system's time, except that it never goes back and never leaps.

    After a small step back it runs at half speed until the system has caught up. After a large step either
    way it counts on by itself, and `step_us` says how far ahead of it the system's time is.
    """

    def __init__(
        self, wall: Callable[[], int] = wall_clock_us, uptime: Callable[[], int] = uptime_us
    ) -> None:
        self._wall, self._uptime, self._lock = wall, uptime, threading.Lock()
        self._now_us, self._uptime_us, self.step_us = wall(), uptime(), 0

    def resume_from(self, earliest_us: int) -> None:
        """Give no time before `earliest_us`, such as the last one of an earlier run."""
        with self._lock:
            self._now_us = max(self._now_us, earliest_us)

    def __call__(self) -> int:
        """The present, in microseconds since 1970."""
        with self._lock:
            wall_us, elapsed_us = self._wall(), self._uptime() - self._uptime_us
            self._uptime_us += elapsed_us
            step_us = wall_us - self._now_us - elapsed_us
            if abs(step_us) > LARGEST_STEP_US:
                self._now_us, self.step_us = self._now_us + elapsed_us, step_us
            else:
                self._now_us, self.step_us = max(wall_us, self._now_us + elapsed_us // 2), 0
            return self._now_us
