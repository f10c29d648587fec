"""How often a web server is asked. All the sources of a process share one pace for each server."""

import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from ipaddress import ip_address

from telluria.ingest.live.feed import SourceError

_PUBLIC_SPACING_S = 0.1
_SLOWED_SPACING_S = (0.5, 8.0)  # after a first refusal, and at most; each further refusal doubles it
_SLOWED_FOR_S = 3600.0
_DEFAULT_PAUSE_S, _LONGEST_PAUSE_S = 60.0, 86_400.0


class Paused(SourceError):
    """The server has asked for a pause, which is not over."""


def pause_s(retry_after: str | None) -> float:
    """The pause that a Retry-After header asks for, as seconds or as a date.

    >>> pause_s("120"), pause_s(None), pause_s("Wed, 21 Oct 2015 07:28:00 GMT")
    (120.0, 60.0, 1.0)
    """
    text, seconds = (retry_after or "").strip(), _DEFAULT_PAUSE_S
    with suppress(ValueError, OverflowError):
        seconds = float(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
    return min(max(seconds, 1.0), _LONGEST_PAUSE_S)


class Pace:
    """The spacing of the requests to one server, and the pause that it has asked for."""

    def __init__(self, spacing_s: float) -> None:
        self._usual_s, self._slowed_s, self._lock = spacing_s, 0.0, threading.Lock()
        self._next_s = self._paused_until_s = self._slowed_until_s = 0.0
        self._why = ""

    def wait_for_turn(self) -> None:
        """Return when a request may be sent. During a pause, raise `Paused`."""
        with self._lock:
            now_s = time.monotonic()
            turn_s = max(now_s, self._next_s)
            if now_s >= self._paused_until_s:
                self._next_s = turn_s + (self._slowed_s if now_s < self._slowed_until_s else self._usual_s)
                wait_s = turn_s - now_s
            else:
                raise Paused(self._why)
        time.sleep(wait_s)
        if time.monotonic() < self._paused_until_s:
            raise Paused(self._why)

    def pause(self, seconds: float, why: str) -> None:
        """Send nothing for this long, and then fewer requests for an hour."""
        with self._lock:
            now_s, (least_s, most_s) = time.monotonic(), _SLOWED_SPACING_S
            if now_s >= self._paused_until_s:
                self._slowed_s = min(2 * self._slowed_s, most_s) if now_s < self._slowed_until_s else least_s
            self._paused_until_s, self._why = max(self._paused_until_s, now_s + seconds), why
            self._slowed_until_s = self._paused_until_s + _SLOWED_FOR_S


@cache
def pace_of(host: str, port: int | None) -> Pace:
    """A server's pace. Requests to this machine, or to an address of a private network, are not spaced."""
    try:
        own = ip_address(host).is_private
    except ValueError:
        own = "." not in host
    return Pace(0.0 if own else _PUBLIC_SPACING_S)
