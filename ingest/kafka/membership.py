"""A member of a consumer group that keeps its own offsets, and notices a partition that has stopped."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from threading import Event

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaError

from telluria.ingest.kafka.broker import Topic, end_offsets

log = logging.getLogger("telluria")

_REPORT_S = 2
_JOINING_MS = 5000  # the longest wait for the group in one poll
_JOINING_STALLS = 3  # without a partition, before the client is made anew


class _Listener(ConsumerRebalanceListener):
    """Runs on the client's I/O thread, where it may only take note."""

    def __init__(self) -> None:
        self.changed, self.lost = Event(), Event()
        self.outside_since: float | None = time.monotonic()  # None while the group gives it work

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.outside_since = self.outside_since or time.monotonic()
        self.changed.set()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.outside_since = None
        self.changed.set()

    def on_partitions_lost(self, lost: Iterable[TopicPartition]) -> None:
        self.lost.set()


class Membership:
    """The group decides who reads a partition; `take` decides from where.

    `take(numbers)` is told of newly assigned partitions and returns the offset at which each starts.
    `release(number)` is told of one that has gone to another member. Offsets are committed to the group
    only so that lag can be seen; they are never read back.
    """

    def __init__(
        self,
        consumer: KafkaConsumer,
        topic: Topic,
        take: Callable[[list[int]], Mapping[int, int]],
        release: Callable[[int], None],
        stall_s: float,
    ) -> None:
        self._consumer, self._topic, self._take, self._release = consumer, topic, take, release
        self._stall_s = stall_s
        self._listener = _Listener()
        self._offsets: dict[int, int] = {}  # of each partition's next record
        self._behind: dict[int, int] = {}  # the offsets of those that had unread records at the last look
        self._reported = self._looked = time.monotonic()
        consumer.subscribe([topic.name], listener=self._listener)
        # A leader of the group assigns nothing until it has heard of the topic, so ask about it first.
        end_offsets(consumer, topic.partitions)

    def poll(self, timeout_ms: int) -> dict[int, list[ConsumerRecord]]:
        """The next records of each partition. Raises `KafkaError` when the client must be made anew."""
        self._watch()
        batches = self._consumer.poll(timeout_ms)
        self._finish_joining()
        if self._listener.lost.is_set():
            raise KafkaError("this worker was silent for longer than its session, and lost its partitions")
        if self._listener.changed.is_set():
            self._follow_assignment()
            return {}
        for partition, records in batches.items():
            self._offsets[partition.partition] = records[-1].offset + 1
        return {partition.partition: records for partition, records in batches.items()}

    def _finish_joining(self) -> None:
        """Wait for a join that the poll has begun.

        kafka-python drops the result of a join that ends between two polls. It then joins again or, if new
        metadata caused the join, stays without partitions and heartbeats for ever.
        """
        coordinator = self._consumer._coordinator
        if coordinator.rejoining:
            coordinator.request_rejoin()
            coordinator.ensure_active_group(_JOINING_MS)

    def _follow_assignment(self) -> None:
        self._listener.changed.clear()
        assigned = {partition.partition for partition in self._consumer.assignment()}
        if not assigned:
            self._listener.outside_since = time.monotonic()
        for number in self._offsets.keys() - assigned:
            del self._offsets[number]
            self._release(number)
        if new := sorted(assigned - self._offsets.keys()):
            self._offsets.update(self._take(new))
            log.info("reading partitions %s", sorted(assigned))
        for number, offset in self._offsets.items():
            try:
                self._consumer.seek(self._topic.partition(number), offset)
            except (ValueError, KeyError):
                self._listener.changed.set()  # the group has moved on again
        self._behind = {}

    def _watch(self) -> None:
        now, outside_since = time.monotonic(), self._listener.outside_since
        if outside_since and now - outside_since > _JOINING_STALLS * self._stall_s:
            raise KafkaError(f"this worker has been given no partition for {now - outside_since:.0f} s")
        held = {self._topic.partition(number): offset for number, offset in self._offsets.items()}
        if held and now - self._reported > _REPORT_S:
            self._reported = now
            marks = {partition: OffsetAndMetadata(offset) for partition, offset in held.items()}
            self._consumer.commit_async(marks, callback=lambda *reply: None)
        if now - self._looked > self._stall_s:
            if stuck := [
                number for number, offset in self._behind.items() if self._offsets[number] == offset
            ]:
                raise KafkaError(f"partitions {sorted(stuck)} have unread packets, yet yield none")
            ends = end_offsets(self._consumer, list(held))
            self._behind = {p.partition: offset for p, offset in held.items() if offset < ends[p]}
            self._looked = time.monotonic()
