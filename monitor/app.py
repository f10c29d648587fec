"""What the monitor is made of, beside its jobs: plain lists of services and checks."""

from collections.abc import Iterator

from telluria.monitor.checks import Check
from telluria.monitor.cluster.checks import check_kafka
from telluria.monitor.config.file import Config
from telluria.monitor.delivery.checks import checks as check_recipients
from telluria.monitor.delivery.courier import courier, heartbeat
from telluria.monitor.feeds.checks import check_feeds
from telluria.monitor.feeds.service import run_sources
from telluria.monitor.jobs.health.soundness import store_damage
from telluria.monitor.jobs.service import Live
from telluria.monitor.publishing.checks import check_influxdb
from telluria.monitor.standby.service import check_replica, replicate
from telluria.monitor.store.database import STORE_FILE, Store
from telluria.monitor.web.checks import check_port


def _publish(live: Live) -> None:
    if live.config.influxdb is not None:
        from telluria.monitor.publishing.service import publish

        publish(live)


def _serve_pages(live: Live) -> None:
    if live.config.web.enabled:
        from telluria.monitor.web.server import serve_for_hub

        serve_for_hub(live)


SERVICES = (run_sources, courier, heartbeat, _publish, _serve_pages, replicate)


def _check_store(config: Config) -> Iterator[Check]:
    if (config.directory / STORE_FILE).exists():
        with Store(config.directory) as store, store.snapshot():
            damage = store_damage(store)
        yield Check("Store", not damage, f"{damage}; restore a backup" if damage else "it is sound")


CHECKS = (_check_store, check_feeds, check_recipients, check_influxdb, check_kafka, check_port, check_replica)
