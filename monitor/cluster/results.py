"""The hub's side of the cluster: results from Kafka into the store, each exactly once.

The offset is stored in the same transaction as what it led to. A hub that has a replica also puts its term
among the results. An earlier primary stops there, even if it cannot reach the replica.
"""

import json
from collections.abc import Sequence
from threading import Event

from kafka.consumer.fetcher import ConsumerRecord

from telluria.ingest.kafka.broker import Topic
from telluria.ingest.kafka.layout import CURSORS, DEAD_LETTERS, RESULTS
from telluria.ingest.kafka.messages import Corrupt, Kind, frame, unframe
from telluria.ingest.live.cursors import LOST, is_from_hub
from telluria.ingest.live.updates import CatalogUpdate
from telluria.models.errors import InputError
from telluria.monitor.cluster.connection import broker_of, persist
from telluria.monitor.cluster.intake import cursor_message
from telluria.monitor.config.file import Config
from telluria.monitor.config.replica import Replaced, folder_terms
from telluria.monitor.hub.hub import Hub
from telluria.monitor.store.cursors import all_cursors, load_cursor, note_loss, note_stored_data
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update
from telluria.monitor.worker.output import Output

POSITION = "kafka:position"  # the id of the results' topic, and the next offset in it
_READ_UNTIL = "kafka:read_us"  # when the last result that the hub has read was sent
_AT_ONCE = 200


def position(store: Store, results: Topic) -> int:
    """The offset of the next result that the store needs."""
    topic_id, offset = store.get(POSITION, (None, 0))
    return offset if topic_id == results.id else 0


def _refill(hub: Hub, missed: int, since_us: int | None, until_us: int) -> None:
    note_loss(hub.store, since_us, until_us)
    hub.notice(
        "Kafka", f"Kafka deleted {missed:,} unread messages. The sources are asked for that time again."
    )


def _own_terms(config: Config) -> dict[str, int]:
    return folder_terms(config.directory) if config.replica else {}


def _require_no_later_term(config: Config, announced: dict[str, int]) -> None:
    for replica, term in _own_terms(config).items():
        if announced.get(replica, 0) > term:
            raise Replaced(replica)


def store_results(
    hub: Hub, results: Topic, records: Sequence[ConsumerRecord]
) -> list[tuple[ConsumerRecord, str]]:
    """Returns the records that could not be used, and why. Raises `Replaced` on news of a later term."""
    outputs: list[Output] = []
    refused = []
    with hub.store.transaction():
        if (missed := records[0].offset - position(hub.store, results)) > 0:
            _refill(hub, missed, hub.store.get(_READ_UNTIL), records[0].timestamp * 1000)
        for record in records:
            try:
                kind, body = unframe(record.value, Kind.OUTPUT, Kind.EVENTS, Kind.LINK, Kind.LOSS, Kind.TERM)
            except Corrupt as error:
                refused.append((record, str(error)))
                continue
            if kind is Kind.EVENTS:
                apply_update(hub.store, CatalogUpdate.from_bytes(body), hub.now_us)
            elif kind is Kind.LINK:
                hub.link(*json.loads(body))
            elif kind is Kind.TERM:
                _require_no_later_term(hub.config, json.loads(body))
            elif kind is Kind.LOSS:
                hub.accept(outputs)
                outputs = []
                missed, until_us = json.loads(body)
                _refill(hub, missed, None, until_us)
            else:
                output = Output.from_bytes(body)
                try:
                    hub.station(output.station)
                    outputs.append(output)
                except InputError as error:
                    refused.append((record, str(error)))
        hub.accept(outputs)
        hub.store.put(POSITION, (results.id, records[-1].offset + 1))
        hub.store.put(_READ_UNTIL, records[-1].timestamp * 1000)
    return refused


def consume_results(hub: Hub, stop: Event) -> None:
    """Store results as they come, and pass the hub's cursors on to the ingest role."""
    broker = broker_of(hub.config)
    with hub.store.transaction():
        note_stored_data(hub.store)

    def work() -> None:
        topics = broker.topics()
        results = topics[RESULTS]
        with broker.sender(stop) as sender, broker.consumer(max_poll_records=_AT_ONCE) as consumer:
            consumer.assign(results.partitions)
            with hub.store.snapshot():
                consumer.seek(results.partition(0), position(hub.store, results))
                told = {key: value for key, value in all_cursors(hub.store).items() if is_from_hub(key)}
            if terms := _own_terms(hub.config):
                sender.send(results, None, frame(Kind.TERM, json.dumps(terms).encode()))
            for key, value in told.items():
                sender.send(topics[CURSORS], key.encode(), cursor_message(value))
            while not stop.is_set():
                for records in consumer.poll(500).values():
                    for record, why in store_results(hub, results, records):
                        sender.set_aside(topics[DEAD_LETTERS], record, why)
                    with hub.store.snapshot():
                        losses = load_cursor(hub.store, LOST)
                    if losses != told.get(LOST):
                        told[LOST] = losses
                        sender.send(topics[CURSORS], LOST.encode(), cursor_message(losses))
                sender.confirm()

    persist(work, stop)
