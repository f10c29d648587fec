"""Trying the pages' port, for `telluria check`."""

from collections.abc import Iterator

from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config
from telluria.monitor.store.lock import hub_is_running
from telluria.monitor.web.listening import address_of, listen


def check_port(config: Config) -> Iterator[Check]:
    if config.web.enabled and not hub_is_running(config.directory):
        try:
            with listen(config.web) as listener:
                yield Check("web pages", True, f"can be served at {address_of(listener)}")
        except OSError as error:
            yield Check("web pages", False, str(error))
