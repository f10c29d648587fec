"""The hub's side of the cluster: results from Kafka into the store, each exactly once.

The offset is stored in the same transaction as what it led to.
"""

import json
from collections.abc import Sequence

from kafka.consumer.fetcher import ConsumerRecord

from telluria.ingest.kafka.broker import DEAD_LETTERS, RESULTS, Topic
from telluria.ingest.kafka.messages import Corrupt, Kind, unframe
from telluria.models.errors import InputError
from telluria.monitor.cluster.connection import broker_of, persist
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import CatalogUpdate, apply_update
from telluria.monitor.worker.output import Output

POSITION = "kafka:position"  # the id of the results' topic, and the next offset in it
_AT_ONCE = 200


def position(store: Store, results: Topic) -> int:
    topic_id, offset = store.get(POSITION, (None, 0))
    return offset if topic_id == results.id else 0


def store_results(
    hub: Hub, results: Topic, records: Sequence[ConsumerRecord]
) -> list[tuple[ConsumerRecord, str]]:
    """Returns the records that could not be used, and why."""
    outputs, refused = [], []
    with hub.store.transaction():
        if (missed := records[0].offset - position(hub.store, results)) > 0:
            hub.notice(
                "Kafka", f"Kafka deleted {missed:,} results before the hub read them; replay that time."
            )
        for record in records:
            try:
                kind, body = unframe(record.value, Kind.OUTPUT, Kind.EVENTS, Kind.LINK)
            except Corrupt as error:
                refused.append((record, str(error)))
                continue
            if kind is Kind.EVENTS:
                apply_update(hub.store, CatalogUpdate.from_bytes(body), hub.now_us)
            elif kind is Kind.LINK:
                hub.link(*json.loads(body))
            else:
                output = Output.from_bytes(body)
                try:
                    hub.station(output.station)
                    outputs.append(output)
                except InputError as error:
                    refused.append((record, str(error)))
        hub.accept(outputs)
        hub.store.put(POSITION, (results.id, records[-1].offset + 1))
    return refused


def consume_results(live: Live) -> None:
    hub, broker = live.hub, broker_of(live.config)

    def work() -> None:
        topics = broker.topics()
        results = topics[RESULTS]
        with broker.sender(live.stop) as sender, broker.consumer(max_poll_records=_AT_ONCE) as consumer:
            consumer.assign(results.partitions)
            with hub.store.snapshot():
                consumer.seek(results.partition(0), position(hub.store, results))
            while not live.stop.is_set():
                for records in consumer.poll(500).values():
                    for record, why in store_results(hub, results, records):
                        sender.set_aside(topics[DEAD_LETTERS], record, why)
                    sender.confirm()

    persist(work, live.stop)
