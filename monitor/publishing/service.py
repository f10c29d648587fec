"""The hub's thread that keeps InfluxDB up to date. While InfluxDB is away, the outbox waits."""

import logging
import time

from telluria.models.phrase import Phrase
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
_BURST_ROWS, _LONGEST_BURST_S = 500, 30


class Bursts:
    """Tells when changes come fast, as at the end of a window in a large network.

    Publishing then waits. The hub is busy, and one step for all the changes costs less than many small steps.
    """

    def __init__(self) -> None:
        self._waiting, self._published_s = 0, time.monotonic()

    def should_wait(self, waiting: int, now_s: float) -> bool:
        """Ask about once a second, with the number of changes that wait.

        >>> bursts, now_s = Bursts(), time.monotonic()
        >>> seen = {1: 3, 2: 900, 3: 950, 4: 900, 40: 5000}  # by the second
        >>> [bursts.should_wait(rows, now_s + second) for second, rows in seen.items()]
        [False, True, False, True, False]
        """
        wait = waiting - self._waiting > _BURST_ROWS and now_s - self._published_s < _LONGEST_BURST_S
        self._waiting, self._published_s = (waiting, self._published_s) if wait else (0, now_s)
        return wait


def publish(live: Live) -> None:
    """Publish changes and the health report until the monitor stops."""
    with open_bucket(live.config) as bucket, Store(live.config.directory) as reader:
        publisher = Publisher(live.config, bucket, reader, live.hub.store, live.stop)
        started, next_round, next_pruning, failures = time.monotonic(), 0.0, 0.0, 0
        bursts = Bursts()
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
                if not bursts.should_wait(backlog(reader), now):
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
                    text = Phrase("InfluxDB refused some points for good: {why}", why=bucket.refused)
                    live.hub.notice(LINK, text)
                bucket.refused = ""


def _prune_health(bucket: Bucket) -> None:
    for measurement in HEALTH:
        bucket.query(
            f'DELETE FROM "{measurement.name}" WHERE time < {time.time_ns() - _HEALTH_KEPT_US * 1000}'
        )
