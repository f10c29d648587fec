"""The time of day."""

import time


def wall_clock_us() -> int:
    return time.time_ns() // 1000
