"""Whether a hub is at work on the store, seen from the movement of the store's clock."""

import time
from typing import Literal

from telluria.monitor.store.database import Store
from telluria.monitor.store.lock import hub_is_running

STALLED_AFTER_S = 120.0

Condition = Literal["running", "stalled", "stopped"]


class Pulse:
    def __init__(self) -> None:
        self._clock_us, self._moved_s = 0, time.monotonic()

    def feel(self, store: Store) -> Condition:
        if (clock_us := store.clock_us) != self._clock_us:
            self._clock_us, self._moved_s = clock_us, time.monotonic()
        if not hub_is_running(store.directory):
            return "stopped"
        return "stalled" if time.monotonic() - self._moved_s > STALLED_AFTER_S else "running"
