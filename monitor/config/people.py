"""Who may sign in to the pages, and the links that open one alert without a sign-in."""

import hmac
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import urlencode

from telluria.models.errors import InputError
from telluria.monitor.config.alerts import Recipient, revealed_token
from telluria.monitor.config.file import Config

SHARED = ""
"""The name under which the shared `[alerts] token` is listed. No person can have it."""


@dataclass(frozen=True)
class Person:
    """Someone with a token. `role` is "analyst", "operator" or "authority"."""

    name: str
    role: str
    token: str = field(repr=False)

    def _proof(self, subject: str) -> str:
        """A code for `subject` that only this person's token yields. A new token makes it worthless."""
        return hmac.digest(self.token.encode(), f"{self.name}\n{subject}".encode(), "sha256")[:16].hex()

    def link_key(self, alert_id: str) -> str:
        """The key, in this person's link to an alert, that opens that alert alone."""
        return self._proof(f"alert {alert_id}")

    @cached_property
    def session_proof(self) -> str:
        """What a session holds in place of this person's token."""
        return self._proof("session")


def people(config: Config) -> tuple[list[Person], list[str]]:
    """Everyone who can sign in, and a sentence for each token that cannot be used.

    One faulty token does not lock out the others.
    """
    listed = [(person.name, person.role, person.token) for person in config.web.people]
    recipients = [(one.name, one.role, one.token) for one in config.alerts.recipients]
    found, faults = [], []
    for name, role, secret in [*listed, *recipients, (SHARED, "analyst", config.alerts.token)]:
        try:
            if secret:
                found.append(Person(name, role, revealed_token(secret)))
        except InputError as error:
            faults.append(
                f"{f'The token of {name}' if name else 'The shared token'} cannot be used: {error}."
            )
    return found, faults


def alert_link(config: Config, recipient: Recipient, alert_id: str) -> str:
    """The address of an alert's page for one recipient, or "" if the config has no `alerts.url`.

    If the recipient has a token, the link lets them read that alert and act on it while it is open.
    """
    if not config.alerts.url:
        return ""
    query = {"alert": alert_id, "language": recipient.language}
    if recipient.token:
        with suppress(InputError):  # the message must go out all the same; `telluria check` names the fault
            person = Person(recipient.name, recipient.role, revealed_token(recipient.token))
            query["key"] = person.link_key(alert_id)
    return f"{config.alerts.url.rstrip('/')}/alerts?{urlencode(query)}"
