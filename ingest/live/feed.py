"""What every live source is, and the loop that keeps one running."""

import logging
import random
import threading
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from telluria.ingest.live.intake import Intake

SIMULATED_SERVER = "Telluria simulator"
FIRST_RETRY_S, LAST_RETRY_S = 1.0, 120.0
_CONFIRM_US = 60_000_000

log = logging.getLogger("telluria")


class SourceError(Exception):
    """A source cannot be read just now. The text is for the operator, and holds no secret."""


def summary(faults: Sequence[str]) -> str | None:
    """The first of some faults and the number of the others, or None."""
    if not faults:
        return None
    return faults[0] + (f" (and {len(faults) - 1} more)" if len(faults) > 1 else "")


def refuse_simulated(identity: str | None, allowed: bool) -> None:
    """Raise `SourceError` if a server calls itself the simulator, and that is not allowed."""
    if identity == SIMULATED_SERVER and not allowed:
        raise SourceError(
            "this server's data is simulated; to rehearse, set `simulated = true` in the config"
        )


class Watch:
    """A source's line to the monitor. A change of health passes at once, and the same news once a minute."""

    def __init__(self, name: str, intake: Intake, stop: threading.Event) -> None:
        self.name, self.intake, self.stop = name, intake, stop
        self.retry_s = FIRST_RETRY_S
        self._said: tuple[str | None, int] | None = None
        self._noted: deque[str] = deque(maxlen=20)

    def works(self, fault: str | None = None) -> None:
        """The source has made progress, perhaps in spite of a fault."""
        self.retry_s = FIRST_RETRY_S
        self.report(fault)

    def note(self, notes: Sequence[str]) -> None:
        """Log what was left out of a reply or a file, unless that has just been said."""
        for text in notes:
            if text not in self._noted:
                self._noted.append(text)
                log.info("%s: %s", self.name, text)

    def report(self, fault: str | None) -> None:
        """Tell the monitor of the source's fault, or that it has none."""
        now_us = self.intake.now_us()
        before, said_us = self._said or (None, -_CONFIRM_US)
        if fault != before:
            log.log(logging.WARNING if fault else logging.INFO, "%s: %s", self.name, fault or "works again")
        if fault != before or now_us - said_us >= _CONFIRM_US:
            self.intake.link(self.name, fault)
            self._said = fault, now_us


class Feed(Protocol):
    """A source that is read step by step."""

    def step(self, watch: Watch) -> float:
        """Read what there is. Returns the seconds to wait before the next step, or raises `SourceError`."""


def follow(feed: Feed, watch: Watch) -> None:
    """Run a source until told to stop. After each failure in a row, the wait doubles."""
    wait_s = 0.0
    while not watch.stop.wait(wait_s):
        try:
            wait_s = feed.step(watch)
        except SourceError as error:
            watch.report(str(error))
            wait_s = watch.retry_s * random.uniform(0.75, 1.25)
            watch.retry_s = min(2 * watch.retry_s, LAST_RETRY_S)
