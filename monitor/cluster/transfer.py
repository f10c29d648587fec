"""What a cluster keeps in Kafka, into a backup's store and out of a restored one.

A backup of a cluster is an embedded monitor's store: it takes in all that was on its way, with the workers'
checkpoints and the sources' cursors. So either mode can be restored as the other.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from threading import Event

from kafka.errors import KafkaError
from kafka.partitioner.default import murmur2

from telluria.ingest.kafka.broker import end_offsets, read_to_end
from telluria.ingest.kafka.layout import CHECKPOINTS, CURSORS, PACKETS, RESULTS
from telluria.ingest.kafka.messages import Corrupt
from telluria.ingest.live.cursors import is_from_hub
from telluria.models.errors import InputError
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.cluster.connection import broker_of
from telluria.monitor.cluster.intake import cursor_message, load_cursors
from telluria.monitor.cluster.results import POSITION, position, store_results
from telluria.monitor.cluster.shard import checkpoint_message
from telluria.monitor.cluster.worker import load_shards
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.store.cursors import all_checkpoints, all_cursors, put_cursor
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import save_checkpoint

_AT_ONCE = 200


@contextmanager
def _needing_kafka() -> Iterator[None]:
    try:
        yield
    except KafkaError as error:
        raise InputError(f"Kafka holds part of a cluster's state, and it failed: {error}") from None


def gather(config: Config) -> None:
    """Bring the copy of a store in `config.directory` level with Kafka. The roles may run meanwhile.

    Each stage is read before the one that it feeds, so nothing can slip between two of them.
    """
    with _needing_kafka(), Hub(config, wall_clock_us) as hub:
        broker, store = broker_of(config), hub.store
        topics = broker.topics()
        packets, results = topics[PACKETS], topics[RESULTS]
        cursors = load_cursors(broker, topics)
        shards = load_shards(config, broker, topics, list(range(packets.size)))
        with broker.consumer() as reader, store.transaction():
            unread = read_to_end(reader, {results.partition(0): position(store, results)})
            while records := list(islice(unread, _AT_ONCE)):
                store_results(hub, results, records)
            store.put(POSITION, (results.id, position(store, results)))
            for record in read_to_end(
                reader, {packets.partition(n): shard.offset for n, shard in shards.items()}
            ):
                with suppress(Corrupt, InputError):
                    output, _ = shards[record.partition].feed(record)
                    if output and output.has_data:
                        hub.accept([output])
            for shard in shards.values():
                for code, worker in shard.workers.items():
                    save_checkpoint(store, code, worker.checkpoint())
            for key, value in cursors.items():
                if not is_from_hub(key):
                    put_cursor(store, key, value)


def seed(config: Config, store: Store) -> None:
    """Give new topics the checkpoints and cursors of a restored store. Those it came from need nothing."""
    with _needing_kafka():
        broker = broker_of(config)
        topics = broker.topics()
        packets, checkpoints = topics[PACKETS], topics[CHECKPOINTS]
        if store.get(POSITION, (None, 0))[0] == topics[RESULTS].id:
            return
        with broker.consumer() as reader:
            if any(end_offsets(reader, packets.partitions + topics[RESULTS].partitions).values()):
                raise InputError(
                    f"the topics {broker.prefix}.* hold data that this backup does not come from; "
                    "stop every role, then delete them or set another kafka.prefix"
                )
        with broker.sender(Event()) as sender:
            for code, state in all_checkpoints(store):
                partition = (murmur2(code.encode()) & 0x7FFFFFFF) % packets.size  # as the producer picks it
                sender.send(
                    checkpoints, code.encode(), checkpoint_message(packets, 0, state), partition=partition
                )
            for key, value in all_cursors(store).items():
                sender.send(topics[CURSORS], key.encode(), cursor_message(value))
            sender.confirm()
