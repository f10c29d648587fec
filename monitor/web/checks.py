"""Trying the pages' port and the tokens, for `telluria check`."""

from collections.abc import Iterator

from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config
from telluria.monitor.config.people import people
from telluria.monitor.store.lock import hub_is_running
from telluria.monitor.web.hosts import is_shared
from telluria.monitor.web.listening import address_of, listen


def check_port(config: Config) -> Iterator[Check]:
    """Whether the pages can be served, and whether anyone can see them."""
    if not config.web.enabled:
        return
    if not hub_is_running(config.directory):
        try:
            with listen(config.web) as listener:
                yield Check("web pages", True, f"can be served at {address_of(listener)}")
        except OSError as error:
            yield Check("web pages", False, str(error))
    for fault in sign_in_faults(config):
        yield Check("sign-in", False, fault)


def sign_in_faults(config: Config) -> list[str]:
    """What keeps people from signing in, each with its remedy."""
    found, faults = people(config)
    holders: dict[str, str] = {}
    for person in found:
        name = person.name or "the shared token"
        if (first := holders.setdefault(person.token, name)) != name:
            faults.append(f"The token of {first} is also that of {name}. Give each person their own.")
    visitors_see = config.web.visitors_see
    if not found and (visitors_see == "nothing" or (visitors_see is None and is_shared(config))):
        faults.append(
            "Nobody can see the pages. Add [[web.people]] with a token, or set visitors_see under [web]."
        )
    return faults
