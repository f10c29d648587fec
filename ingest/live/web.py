"""One bounded HTTP request."""

import re
import ssl
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from urllib.parse import quote_plus, urlsplit

import httpx

from telluria.ingest.causes import plain_cause
from telluria.ingest.live.feed import SourceError, refuse_simulated
from telluria.ingest.live.pacing import Paused, pace_of, pause_s
from telluria.models.times import format_time

MAX_REPLY_BYTES = 256_000_000
_SLOWEST_REPLY = 10  # timeouts that a whole reply may take
_EXCERPT = 200


class TooMuch(SourceError):
    """The answer would be too large; a part of the question may succeed."""


class Unreadable(TooMuch):
    """The answer is garbled or does not come, which a smaller question may also cure."""


@cache
def _client() -> httpx.Client:
    trust = httpx.create_ssl_context()
    trust.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Taiwan's government certificates lack an extension
    agent = {"User-Agent": f"telluria/{version('telluria')}"}
    return httpx.Client(verify=trust, headers=agent, follow_redirects=True)


@dataclass(frozen=True)
class Service:
    """The address of a web service, and how it is asked."""

    url: str = field(repr=False)
    timeout_s: float = 30.0
    simulated: bool = False  # whether the simulator may be the server

    def at(self, path: str) -> "Service":
        """The service at a path below this one."""
        return replace(self, url=f"{self.url.rstrip('/')}/{path}")

    def fdsn(self, name: str) -> "Service":
        """An FDSN service's queries, from a server's address or from any longer one.

        >>> Service("https://example.org/fdsnws/event/1/").fdsn("event").url
        'https://example.org/fdsnws/event/1/query'
        >>> Service("https://fdsnws.example.org").fdsn("event").url
        'https://fdsnws.example.org/fdsnws/event/1/query'
        """
        parts = urlsplit(self.url)
        base = parts._replace(path=re.sub(r"/fdsnws(/.*)?$", "", parts.path), query="", fragment="")
        return replace(self, url=base.geturl()).at(f"fdsnws/{name}/1/query")

    def fetch(self, query: Mapping[str, object], secret: str = "") -> bytes:
        """The reply's body, which is empty for "nothing matched". No error's text holds `secret`."""
        server = urlsplit(self.url).netloc.rpartition("@")[2]

        def told(text: object) -> str:
            line = " ".join(str(text).split())
            for form in (secret, quote_plus(secret)) if secret else ():
                line = line.replace(form, "***")
            return line[:_EXCERPT]

        try:
            address = httpx.URL(self.url).copy_merge_params({name: str(v) for name, v in query.items()})
            pace = pace_of(address.host, address.port)
            pace.wait_for_turn()
            deadline, body = time.monotonic() + _SLOWEST_REPLY * self.timeout_s, bytearray()
            with _client().stream("GET", address, timeout=self.timeout_s) as reply:
                refuse_simulated(reply.headers.get("Server"), self.simulated)
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES or time.monotonic() > deadline:
                        raise Unreadable(f"the reply of {server} is too large or too slow")
        except httpx.ReadTimeout:
            raise Unreadable(f"{server} did not answer within {self.timeout_s:g} s") from None
        except (httpx.RemoteProtocolError, httpx.DecodingError) as error:
            raise Unreadable(f"the reply of {server} is broken: {told(error)}") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise SourceError(f"cannot read from {server}: {told(plain_cause(error))}") from None
        if reply.status_code in (200, 204):
            return bytes(body)
        if reply.status_code == 429 or "Retry-After" in reply.headers:
            seconds = pause_s(reply.headers.get("Retry-After"))
            why = f"{server} answered {reply.status_code} and wants a pause of {seconds:.0f} s"
            pace.pause(seconds, why)
            raise Paused(why)
        text = body[:10_000].decode("utf-8", "replace")
        message = f"{server} answered {reply.status_code}: {told(text) or reply.reason_phrase}"
        if reply.status_code == 413 or "exceeds search limit" in text:
            raise TooMuch(message)
        raise SourceError(message)


def fdsn_time(time_us: int) -> str:
    """In the standard's own form, which has no zone."""
    return format_time(time_us).removesuffix("Z")
