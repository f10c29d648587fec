"""The web server as a service of the hub."""

from collections.abc import Iterator

from telluria.monitor.config import Config
from telluria.monitor.features import Check, Feature, Live
from telluria.monitor.store.lock import hub_is_running
from telluria.monitor.web.listening import address_of, listen
from telluria.monitor.web.settings import TEMPLATE


def _serve(live: Live) -> None:
    if live.config.web.enabled:
        from telluria.monitor.web.server import serve_for_hub

        serve_for_hub(live)


def _checks(config: Config) -> Iterator[Check]:
    if config.web.enabled and not hub_is_running(config.directory):
        try:
            with listen(config.web) as listener:
                yield Check("web pages", True, f"can be served at {address_of(listener)}")
        except OSError as error:
            yield Check("web pages", False, str(error))


FEATURE = Feature(services=(_serve,), checks=_checks, config_template=lambda region: TEMPLATE)
