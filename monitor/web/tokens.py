"""Whose token or link a visitor has given, with a limit on guessing.

Only short tokens are limited. A long one cannot be guessed, so nobody can lock its holder out by guessing.
"""

import hmac
import logging
import threading
import time
from collections.abc import Callable

from telluria.monitor.config.people import Person

LONG_TOKEN = 32  # characters
MOST_GUESSES, GUESSES_COUNT_S = 20, 600
log = logging.getLogger("telluria")


def is_same(expected: str, given: str) -> bool:
    """Compare two secrets, in a time that tells nothing about them."""
    return hmac.compare_digest(expected.encode(), given.encode())


class TokenHolders:
    """Everyone who can sign in. All visitors' guesses count together, as an address is easy to change."""

    def __init__(self, people: list[Person]) -> None:
        self.people = people
        self._lock = threading.RLock()
        self._guessed_s: dict[int, float] = {}  # when each wrong secret was last tried, by its hash

    def refuses_short_tokens(self) -> bool:
        """Whether too many different wrong secrets were tried lately."""
        with self._lock:
            since_s = time.monotonic() - GUESSES_COUNT_S
            self._guessed_s = {guess: at_s for guess, at_s in self._guessed_s.items() if at_s > since_s}
            return len(self._guessed_s) >= MOST_GUESSES

    def _holder(self, secret_of: Callable[[Person], str], given: str) -> Person | None:
        with self._lock:
            limited = self.refuses_short_tokens()
            for person in self.people:
                if (not limited or len(person.token) >= LONG_TOKEN) and is_same(secret_of(person), given):
                    return person
            if not limited:
                self._guessed_s[hash(given)] = time.monotonic()
                if self.refuses_short_tokens():
                    log.warning("many wrong tokens were tried; short tokens are refused for some minutes")
        return None

    def of_token(self, token: str) -> Person | None:
        """The person whose token this is."""
        return self._holder(lambda person: person.token, token.strip())

    def of_link(self, alert_id: str, key: str) -> Person | None:
        """The person whose link to the alert has this key."""
        return self._holder(lambda person: person.link_key(alert_id), key)

    def of_proof(self, proof: str | None) -> Person | None:
        """The person whose `session_proof` a session holds, unless their token has changed since."""
        return next((one for one in self.people if one.session_proof == proof), None) if proof else None
