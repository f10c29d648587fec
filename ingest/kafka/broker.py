"""A monitor's topics on one Kafka cluster, and the clients that read and write them."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError, KafkaTimeoutError, RequestTimedOutError, TopicAlreadyExistsError

from telluria.ingest.causes import plain_cause
from telluria.ingest.kafka.layout import (
    CHECKPOINTS,
    MAX_MESSAGE_BYTES,
    PACKETS,
    SAFE_REPLICAS,
    TOPICS,
    TopicLayout,
)
from telluria.models.errors import InputError

log = logging.getLogger("telluria")

PATIENCE_S = 30
_MAX_UNCONFIRMED_BYTES = 16 << 20
_HUNG_UP = "it hung up, as a broker does on a wrong username or password, or the wrong tls or sasl setting"
_FOREVER_MS = 2**31 - 1


class _Causes(logging.Handler):
    """The client reports only a timeout. That the password or the certificate is wrong, it tells its log."""

    def __init__(self) -> None:
        super().__init__()
        self.found: dict[str, None] = {}

    def emit(self, record: logging.LogRecord) -> None:
        for cause in record.args or ():
            if isinstance(cause, Exception) and not isinstance(
                cause, KafkaTimeoutError | RequestTimedOutError
            ):
                self.found[_HUNG_UP if "disconnected" in str(cause) else plain_cause(cause)] = None


@dataclass(frozen=True)
class Topic:
    """A topic that exists, and its number of partitions."""

    name: str
    id: str  # changes if the topic is made again, when its old offsets mean nothing
    size: int

    def partition(self, number: int) -> TopicPartition:
        """One of its partitions."""
        return TopicPartition(self.name, number)

    @property
    def partitions(self) -> list[TopicPartition]:
        """All of its partitions."""
        return [self.partition(number) for number in range(self.size)]


@dataclass(frozen=True, repr=False)
class Broker:
    """A Kafka cluster, as one monitor uses it."""

    connection: Mapping[str, Any]  # kafka-python's options for the address, TLS and SASL
    prefix: str
    partitions: int
    replicas: int | None  # None: one on each broker, up to three
    retention_ms: int

    @property
    def group(self) -> str:
        """The workers' consumer group."""
        return f"{self.prefix}.workers"

    def _options(self) -> dict[str, Any]:
        return {"client_id": self.prefix, "reconnect_backoff_max_ms": 2000, "bootstrap_timeout_ms": 10_000}

    @contextmanager
    def admin(self) -> Iterator[KafkaAdminClient]:
        """A client for topics and groups. If it cannot connect, the `KafkaError` says why."""
        library, causes = logging.getLogger("kafka"), _Causes()
        library.addHandler(causes)
        try:
            client = KafkaAdminClient(**self._options(), **self.connection)
        except KafkaTimeoutError:
            raise KafkaError(
                f"no broker could be reached: {'; '.join(causes.found) or 'no answer'}"
            ) from None
        finally:
            library.removeHandler(causes)
        try:
            yield client
        finally:
            client.close()

    def _layout(self, admin: KafkaAdminClient) -> TopicLayout:
        replicas = self.replicas or min(len(admin.describe_cluster()["brokers"]), SAFE_REPLICAS)
        return TopicLayout(self.partitions, replicas, self.retention_ms)

    def unsafe_settings(self) -> dict[str, list[str]]:
        """For each existing topic that could lose data, the settings that it needs."""
        roles, faults = {f"{self.prefix}.{role}": role for role in TOPICS}, {}
        with self.admin() as admin:
            layout, resources = self._layout(admin), [ConfigResource("topic", name) for name in roles]
            described = admin.describe_configs(resources, config_filter="all")["topic"]
            for topic in admin.describe_topics(list(roles)):
                name, replicas = topic["name"], min(len(p["replica_nodes"]) for p in topic["partitions"])
                settings = {key: setting["value"] for key, setting in described[name].items()}
                if not settings:
                    raise KafkaError(f"the settings of {name} cannot be read; allow DescribeConfigs on it")
                faults[name] = list(layout.faults(roles[name], replicas, settings))
        return {name: found for name, found in sorted(faults.items()) if found}

    def topics(self) -> dict[str, Topic]:
        """Each topic by its role. Those that do not exist are made."""
        roles = {f"{self.prefix}.{role}": role for role in TOPICS}
        with self.admin() as admin:
            for absent in (t["name"] for t in admin.describe_topics(list(roles)) if not t["partitions"]):
                try:
                    admin.create_topics({absent: self._layout(admin).creation(roles[absent])})
                except TopicAlreadyExistsError:
                    log.debug("another role has just made %s", absent)
            admin.wait_for_topics(list(roles), PATIENCE_S * 1000)
            described = admin.describe_topics(list(roles))
        topics = {roles[t["name"]]: Topic(t["name"], t["topic_id"], len(t["partitions"])) for t in described}
        for topic in (topics[PACKETS], topics[CHECKPOINTS]):
            if topic.size != self.partitions:
                raise InputError(
                    f"the topic {topic.name} has {topic.size} partitions and kafka.partitions is "
                    f"{self.partitions}; a change would part stations from their checkpoints"
                )
        return topics

    @contextmanager
    def consumer(self, **options: Any) -> Iterator[KafkaConsumer]:
        """A consumer that commits nothing by itself."""
        client = KafkaConsumer(
            **self._options(),
            **self.connection,
            **options,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )
        try:
            yield client
        finally:
            client.close(autocommit=False, timeout_ms=2000)

    @contextmanager
    def sender(self, stop: Event) -> Iterator["Sender"]:
        """A producer, which waits through an outage until `stop` is set."""
        # A message never expires: one that did could be overtaken by later ones, which would leave a hole.
        producer = KafkaProducer(
            **self._options(),
            **self.connection,
            delivery_timeout_ms=_FOREVER_MS,
            max_request_size=MAX_MESSAGE_BYTES,
            batch_size=1 << 17,
            linger_ms=50,
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )
        try:
            yield Sender(producer, stop)
        finally:
            producer.close(timeout=0)


class Sender:
    """Sends in order. A record is dated now, not by its data, or retention would delete history unread."""

    def __init__(self, producer: KafkaProducer, stop: Event) -> None:
        self._producer, self._stop = producer, stop
        self._unconfirmed: list[Any] = []
        self._bytes = 0

    def send(self, topic: Topic, key: bytes | None, value: bytes | None, **options: Any) -> None:
        """Queue a message. It is safe only after `confirm`."""
        self._unconfirmed.append(self._producer.send(topic.name, value, key, **options))
        self._bytes += len(value or b"") + 500
        if self._bytes > _MAX_UNCONFIRMED_BYTES:
            self.confirm()

    def confirm(self) -> None:
        """Wait, through any outage or until `stop`, for all to be stored. Raises `KafkaError` if not."""
        began, warned = time.monotonic(), False
        while self._unconfirmed:
            try:
                self._producer.flush(timeout=2)
                break
            except KafkaTimeoutError:
                if self._stop.is_set():
                    raise
                if not warned and (warned := time.monotonic() - began > PATIENCE_S):
                    log.warning("Kafka has acknowledged nothing for %d s; still waiting", PATIENCE_S)
        for future in self._unconfirmed:
            future.get(PATIENCE_S)  # flush() only logs a failure
        self._unconfirmed, self._bytes = [], 0

    def set_aside(self, dead_letters: Topic, record: ConsumerRecord, reason: str) -> None:
        """Send a record to the dead letters, with the reason and where it came from."""
        origin = f"{record.topic}/{record.partition}/{record.offset}"
        log.warning("set aside %s: %s", origin, reason)
        headers = [("reason", reason.encode()), ("origin", origin.encode())]
        self.send(dead_letters, record.key, record.value, headers=headers)


def end_offsets(consumer: KafkaConsumer, partitions: list[TopicPartition]) -> dict[TopicPartition, int]:
    """The offset that each partition's next record will get."""
    return consumer.end_offsets(partitions, timeout_ms=PATIENCE_S * 1000) if partitions else {}


def read_to_end(consumer: KafkaConsumer, starts: Mapping[TopicPartition, int]) -> Iterator[ConsumerRecord]:
    """What the partitions hold now, from the given offsets on."""
    ends = end_offsets(consumer, list(starts))
    firsts = consumer.beginning_offsets(list(starts), timeout_ms=PATIENCE_S * 1000)
    unread = {p for p, start in starts.items() if max(start, firsts[p]) < ends[p]}
    consumer.assign(list(unread))
    for partition in unread:
        consumer.seek(partition, max(starts[partition], firsts[partition]))
    while unread:
        if not (batches := consumer.poll(PATIENCE_S * 1000)):
            raise KafkaError(f"nothing could be read from {min(unread).topic} for {PATIENCE_S} s")
        for partition, records in batches.items():
            yield from (record for record in records if record.offset < ends[partition])
            if records[-1].offset + 1 >= ends[partition]:
                unread.discard(partition)


def latest_values(consumer: KafkaConsumer, partitions: list[TopicPartition]) -> dict[int, dict[bytes, bytes]]:
    """A compacted topic as tables: for each partition's number, the last value of each key."""
    tables: dict[int, dict[bytes, bytes]] = {partition.partition: {} for partition in partitions}
    for record in read_to_end(consumer, dict.fromkeys(partitions, 0)):
        tables[record.partition][record.key] = record.value
    return {number: {k: v for k, v in table.items() if v is not None} for number, table in tables.items()}
