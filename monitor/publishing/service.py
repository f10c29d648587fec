"""The hub's thread that keeps InfluxDB up to date. While InfluxDB is away, the outbox waits."""

import logging
import time

from telluria.models.times import DAY_US
from telluria.monitor.jobs.service import Live
from telluria.monitor.publishing.checks import LINK
from telluria.monitor.publishing.health import HEALTH, health_lines
from telluria.monitor.publishing.influx import Bucket, Unavailable
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.store.database import Store
from telluria.monitor.store.outbox import backlog

log = logging.getLogger("telluria")

_HEALTH_EVERY_S = 60
_HEALTH_KEPT_US = 90 * DAY_US
_LONGEST_PAUSE_S = 10


def publish(live: Live) -> None:
    """Publish changes and the health report until the monitor stops."""
    with open_bucket(live.config) as bucket, Store(live.config.directory) as reader:
        publisher = Publisher(live.config, bucket, reader, live.hub.store, live.stop)
        started, next_round, next_pruning, failures = time.monotonic(), 0.0, 0.0, 0
        while not live.stop.wait(min(2**failures, _LONGEST_PAUSE_S)):
            now = time.monotonic()
            try:
                if due := failures or now > next_round:
                    publisher.connect()
                    bucket.write(list(health_lines(reader, time.time_ns(), backlog(reader))))
                    next_round = now + min(_HEALTH_EVERY_S, 2 + now - started)  # sooner while the hub is new
                if now > next_pruning:
                    _prune_health(bucket)
                    next_pruning = now + DAY_US / 1e6
                while publisher.step() and time.monotonic() < next_round:
                    pass
                if due:
                    live.hub.link(LINK, None)
                failures = 0
            except Unavailable as error:
                if not live.stop.is_set():
                    if not failures:
                        log.warning("%s; trying again", error)
                    live.hub.link(LINK, str(error))
                failures = min(failures + 1, 10)
            if bucket.refused:
                with live.hub.store.transaction():
                    live.hub.notice(LINK, f"InfluxDB refused some points for good: {bucket.refused}")
                bucket.refused = ""


def _prune_health(bucket: Bucket) -> None:
    for measurement in HEALTH:
        bucket.query(
            f'DELETE FROM "{measurement.name}" WHERE time < {time.time_ns() - _HEALTH_KEPT_US * 1000}'
        )
