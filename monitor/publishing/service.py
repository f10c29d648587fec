"""The hub's thread that keeps InfluxDB up to date. While InfluxDB is away, the outbox waits."""

import logging
import time

from models.times import DAY_US
from monitor.features import Live
from monitor.publishing.feature import LINK
from monitor.publishing.health import HEALTH, health_lines
from monitor.publishing.influx import Bucket, Unavailable
from monitor.publishing.publisher import Publisher, backlog, open_bucket
from monitor.store.database import Store

log = logging.getLogger("telluria")

_HEALTH_EVERY_S = 60
_HEALTH_KEPT_US = 90 * DAY_US
_LONGEST_PAUSE_S = 10


def publish(live: Live) -> None:
    with open_bucket(live.config) as bucket, Store(live.config.directory) as reader:
        publisher = Publisher(live.config, bucket, reader, live.hub.store, live.stop)
        next_health = next_pruning = 0.0
        failures, connected = 0, False
        while not live.stop.wait(min(2**failures, _LONGEST_PAUSE_S)):
            try:
                if not connected:
                    publisher.connect()
                publisher.step()
                if not connected or time.monotonic() > next_health:
                    next_health = time.monotonic() + _HEALTH_EVERY_S
                    bucket.write(list(health_lines(reader, time.time_ns(), backlog(reader))))
                    live.hub.link(LINK, None)
                if time.monotonic() > next_pruning:
                    _prune_health(bucket)
                    next_pruning = time.monotonic() + DAY_US / 1e6
                failures, connected = 0, True
            except Unavailable as error:
                if not live.stop.is_set():
                    if not failures:
                        log.warning("%s; trying again", error)
                    live.hub.link(LINK, str(error))
                failures, connected = min(failures + 1, 10), False
            if bucket.refused:
                with live.hub.store.transaction():
                    live.hub.notice(LINK, f"InfluxDB refused some points for good: {bucket.refused}")
                bucket.refused = ""


def _prune_health(bucket: Bucket) -> None:
    for measurement in HEALTH:
        bucket.query(
            f'DELETE FROM "{measurement.name}" WHERE time < {time.time_ns() - _HEALTH_KEPT_US * 1000}'
        )
