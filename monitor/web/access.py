"""Who is asking, and what they may see and do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import get_args

from fastapi import Request

from telluria.monitor.config.people import SHARED, Person
from telluria.monitor.config.web import Audience
from telluria.monitor.web.hosts import visitors_see

_rank = get_args(Audience).index


class SignInNeeded(Exception):
    """The viewer may not see this page."""


@dataclass(frozen=True)
class Viewer:
    """`person` has signed in. `links` gives, by alert, the person whose link to it was opened here."""

    sees: Audience
    person: Person | None
    links: dict[str, Person]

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


def bearer_of(request: Request) -> Person | None:
    """The person whose token a program has sent in the `Authorization` header."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return request.app.state.holders.of_token(token) if scheme.lower() == "bearer" else None


def viewer_of(request: Request) -> Viewer:
    """The one who sent a request."""
    if not hasattr(request.state, "viewer"):
        holders, session = request.app.state.holders, request.state.session.values
        person = bearer_of(request) or holders.of_proof(session.get("proof"))
        if person and person.name == SHARED:
            person = replace(person, name=f"{session.get('name') or 'someone'} (shared token)")
        opened = {alert: holders.of_proof(proof) for alert, proof in session.get("links", {}).items()}
        links = {alert: holder for alert, holder in opened.items() if holder}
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
