"""Who is asking, and what they may see and do.

A session is Starlette's signed cookie. It never holds a token, only proofs that were made from one, so
changing a person's token ends their sessions and spoils their links.
"""

import hmac
import os
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import get_args

from fastapi import Request

from telluria.monitor.config.file import Config
from telluria.monitor.config.people import SHARED, Person
from telluria.monitor.config.web import Audience
from telluria.monitor.web.hosts import visitors_see

KEY_FILE = "sessions.key"
_MOST_LINKS = 10  # that one session remembers
_rank = get_args(Audience).index


class SignInNeeded(Exception):
    """The viewer may not see this page."""


@dataclass(frozen=True)
class Viewer:
    """`person` has signed in. `links` gives, by alert, the person whose link to it was opened here."""

    sees: Audience
    person: Person | None = None
    links: dict[str, Person] = field(default_factory=dict)

    @property
    def internal(self) -> bool:
        """Whether stations, studies, health and the audit trail are shown."""
        return self.sees == "internal"

    def actor(self, alert_id: str = "") -> Person | None:
        """In whose name the viewer acts on an alert, or with no `alert_id` on every alert."""
        candidates = filter(None, (self.person, self.links.get(alert_id)))
        return max(candidates, key=lambda person: person.role == "analyst", default=None)

    def may_approve(self, alert_id: str = "") -> bool:
        """Only those who may approve an alert see it before it is released."""
        actor = self.actor(alert_id)
        return actor is not None and actor.role == "analyst"


def session_key(config: Config) -> str:
    """The key that signs sessions. It is kept in the monitor's folder, so that a restart signs nobody out."""
    path = config.directory / KEY_FILE
    with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(0)
        if not (key := file.read().strip()):
            file.write(key := secrets.token_hex(32))
    return key


def _same(expected: str, given: str) -> bool:
    return hmac.compare_digest(expected.encode(), given.encode())


def _find(request: Request, secret_of: Callable[[Person], str], given: str | None) -> Person | None:
    people: list[Person] = request.app.state.people
    return next((person for person in people if _same(secret_of(person), given)), None) if given else None


def token_holder(request: Request, token: str) -> Person | None:
    """The person whose token this is."""
    return _find(request, lambda person: person.token, token.strip())


def link_holder(request: Request, alert_id: str, key: str) -> Person | None:
    """The person whose link to the alert has this key."""
    return _find(request, lambda person: person.link_key(alert_id), key)


def _bearer(request: Request) -> Person | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token_holder(request, token) if scheme.lower() == "bearer" else None


def _signed_in(request: Request) -> Person | None:
    session = request.session
    person = _bearer(request) or _find(
        request, lambda person: person.proof(f"session {session['csrf']}"), session.get("proof")
    )
    if person and person.name == SHARED:
        return replace(person, name=f"{session.get('name') or 'someone'} (shared token)")
    return person


def viewer_of(request: Request) -> Viewer:
    """The one who sent a request."""
    if not hasattr(request.state, "viewer"):
        person = _signed_in(request)
        held = {alert: link_holder(request, alert, key) for alert, key in request.session.get("links", [])}
        links = {alert: holder for alert, holder in held.items() if holder}
        audiences: list[Audience] = [visitors_see(request.app.state.config, request)]
        if person or links:
            audiences.append("internal" if person and person.role != "authority" else "public")
        request.state.viewer = Viewer(max(audiences, key=_rank), person, links)
    return request.state.viewer


def require(audience: Audience) -> Callable[[Request], None]:
    """A check that refuses whoever sees less than `audience`."""

    def check(request: Request) -> None:
        if _rank(viewer_of(request).sees) < _rank(audience):
            raise SignInNeeded

    return check


def start_session(request: Request, person: Person, name: str) -> None:
    """Sign `person` in. `name` is what someone who uses the shared token calls themselves."""
    request.session.clear()
    request.session.update(proof=person.proof(f"session {csrf_token(request)}"), name=name)


def remember_link(request: Request, alert_id: str, key: str) -> None:
    """Keep a link's key in the session, so that it can leave the address bar."""
    others = [link for link in request.session.get("links", []) if link[0] != alert_id]
    request.session["links"] = [*others, [alert_id, key]][-_MOST_LINKS:]
    csrf_token(request)


def csrf_token(request: Request) -> str:
    """The value that each form must send back. Another site cannot know it."""
    return request.session.setdefault("csrf", secrets.token_urlsafe(24))


def is_own_form(request: Request, csrf: str) -> bool:
    """Whether a POST came from one of our pages, or from a program that holds a token."""
    return bool(_bearer(request) or (csrf and _same(request.session.get("csrf", ""), csrf)))
