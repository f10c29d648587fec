"""How far the workers and the hub are behind, partition by partition."""

from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import OffsetSpec
from kafka.errors import CoordinatorNotAvailableError

from telluria.ingest.kafka.broker import Topic
from telluria.ingest.kafka.layout import DEAD_LETTERS, PACKETS, RESULTS
from telluria.models.times import SECOND_US
from telluria.monitor.cluster.checks import LINK
from telluria.monitor.cluster.connection import broker_of, kafka_settings, persist
from telluria.monitor.cluster.results import position
from telluria.monitor.jobs.health.cluster import LAG
from telluria.monitor.jobs.service import Live

_EVERY_S = 10


def _offsets(admin: KafkaAdminClient, topic: Topic, which: OffsetSpec) -> list[int]:
    found = admin.list_partition_offsets(dict.fromkeys(topic.partitions, which))
    return [found[partition].offset for partition in topic.partitions]


def _progress(name: str, offset: int, end: int, before: dict[str, Any] | None, now_us: int) -> dict[str, Any]:
    """`stuck_us` is since when there have been unread messages and no advance."""
    waited = before["stuck_us"] if before and before["offset"] == offset else None
    return {
        "name": name,
        "offset": offset,
        "lag": max(end - offset, 0),
        "stuck_us": (waited or now_us) if end > offset else None,
    }


def watch_lag(live: Live) -> None:
    """Keep in the store how far each reader is behind, for health."""
    hub, broker = live.hub, broker_of(live.config)
    every_s = min(_EVERY_S, kafka_settings(live.config).session / SECOND_US / 4)

    def look(admin: KafkaAdminClient, topics: dict[str, Topic]) -> None:
        packets, results = topics[PACKETS], topics[RESULTS]
        try:
            committed = admin.list_group_offsets(broker.group)[broker.group]
        except CoordinatorNotAvailableError:  # no group has ever used this cluster
            committed = {}
        ends, firsts = (_offsets(admin, packets, which) for which in (OffsetSpec.LATEST, OffsetSpec.EARLIEST))
        readers = [
            (
                f"{PACKETS}/{number}",
                max(committed[p].offset if p in committed else 0, firsts[number]),
                ends[number],
            )
            for number, p in enumerate(packets.partitions)
        ]
        (results_end,), (dead,) = (
            _offsets(admin, t, OffsetSpec.LATEST) for t in (results, topics[DEAD_LETTERS])
        )
        with hub.store.transaction():
            readers.append((RESULTS, position(hub.store, results), results_end))
            before = hub.store.get(LAG, {"partitions": [], "dead_letters": 0})
            known = {partition["name"]: partition for partition in before["partitions"]}
            partitions = [_progress(name, at, end, known.get(name), hub.now_us) for name, at, end in readers]
            dead_us = hub.now_us if dead > before["dead_letters"] else before.get("dead_letter_us")
            hub.store.put(LAG, {"partitions": partitions, "dead_letters": dead, "dead_letter_us": dead_us})
            hub.link(LINK, None)

    def work() -> None:
        topics = broker.topics()
        with broker.admin() as admin:
            look(admin, topics)
            while not live.stop.wait(every_s):
                look(admin, topics)

    persist(work, live.stop, lambda why: hub.link(LINK, why))
