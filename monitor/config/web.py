"""`[web]`: where the pages are served, and who may see them."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, StringConstraints, model_validator

from telluria.models.errors import InputError
from telluria.monitor.config.section import Interval, Section, default

Audience = Literal["nothing", "public", "internal"]
"""How much someone sees: no page, the public pages, or the internal ones too."""

TEMPLATE = """\
[web]
# enabled = true
# host = "127.0.0.1"  # once the pages are reached from other machines, they ask for a sign-in
# port = 8050  # 0 takes any free port
# hosts = ["telluria.observatory.example"]  # the names under which a proxy serves the pages
# visitors_see = "nothing"  # without a sign-in; or "public" (forecasts, released alerts), or "internal"

# [[web.people]]  # who may sign in, beside the recipients who have a token
# name = "Duty seismologist"
# role = "analyst"  # may approve alerts; or "operator", or "authority"
# token = "${DUTY_TOKEN}"  # make one with: openssl rand -hex 16
"""


def host_name(text: str) -> str:
    """The host in an address or in a `Host` header, in lower-case ASCII and without its port.

    >>> host_name("https://Maps.Example.org:8443/"), host_name("[::1]:8050"), host_name("::1")
    ('maps.example.org', '::1', '::1')
    """
    text = text.strip()
    if text.count(":") > 1 and re.fullmatch(r"[0-9a-fA-F:.]+", text):
        return text.lower()
    try:
        name = (urlsplit(text if "://" in text else f"//{text}").hostname or "").encode("idna").decode()
    except ValueError:
        name = ""
    if not re.fullmatch(r"[\w.:-]+", name):
        raise InputError("write a host's whole name, like telluria.example.org")
    return name.removesuffix(".")


class PersonSettings(Section):
    """One person who may sign in."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    role: Literal["analyst", "operator", "authority"]
    token: SecretStr


class WebSettings(Section):
    """The `[web]` section. `visitors_see` is None where it follows from how the pages are reached."""

    enabled: bool = True
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8050
    hosts: Annotated[tuple[Annotated[str, AfterValidator(host_name)], ...], Field(max_length=100)] = ()
    visitors_see: Audience | None = None
    sign_in_lasts: Interval = default("30d")
    people: Annotated[tuple[PersonSettings, ...], Field(max_length=1000)] = ()

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [person.name for person in self.people]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"two people are called {twice!r}")
        return self
