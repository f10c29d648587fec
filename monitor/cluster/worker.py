"""The worker role: packets in, blocks out.

The order of commits is what makes a crash harmless, and it is all in `_Worker.save`.
"""

import json
import logging
import time
from collections.abc import Iterable
from itertools import islice
from threading import Event

from kafka import KafkaConsumer
from kafka.consumer.fetcher import ConsumerRecord

from telluria.ingest.kafka.broker import Broker, Sender, Topic, end_offsets, latest_values
from telluria.ingest.kafka.layout import CHECKPOINTS, DEAD_LETTERS, PACKETS, RESULTS
from telluria.ingest.kafka.membership import Membership
from telluria.ingest.kafka.messages import Corrupt, Kind, encode_packets, frame
from telluria.models.times import SECOND_US
from telluria.monitor.cluster.connection import broker_of, kafka_settings, persist, show_life
from telluria.monitor.cluster.shard import Shard
from telluria.monitor.config.file import Config
from telluria.monitor.worker.output import Output

log = logging.getLogger("telluria")

# The hub also hears of packets that closed no block, a few at a time, so that they delay no posterior.
_REPORT_S, _REPORTS_AT_ONCE = 1, 200


def load_shards(
    config: Config, broker: Broker, topics: dict[str, Topic], numbers: list[int]
) -> dict[int, Shard]:
    """The partitions with these numbers, as their checkpoints left them."""
    packets = topics[PACKETS]
    with broker.consumer() as reader:
        saved = latest_values(reader, [topics[CHECKPOINTS].partition(number) for number in numbers])
        ends = end_offsets(reader, [packets.partition(number) for number in numbers])
    return {n: Shard(config, packets, saved[n], ends[packets.partition(n)]) for n in numbers}


class _Worker:
    def __init__(self, config: Config, broker: Broker, topics: dict[str, Topic], sender: Sender) -> None:
        self._config, self._broker, self._topics, self._sender = config, broker, topics, sender
        self._shards: dict[int, Shard] = {}
        self._heard: dict[str, Output] = {}  # the latest output without data, the longest unreported first

    def run(self, consumer: KafkaConsumer, stop: Event) -> None:
        settings = kafka_settings(self._config)
        stall_s = 2 * settings.session / SECOND_US
        membership = Membership(
            consumer, self._topics[PACKETS], self._take, self._shards.__delitem__, stall_s
        )
        reported = saved = time.monotonic()
        turn = 0
        while not stop.is_set():
            for number, records in membership.poll(200).items():
                self._report_deleted(self._shards[number], records[0])
                for record in records:
                    self._feed(self._shards[number], record)
            self._sender.confirm()
            now = time.monotonic()
            if now - reported > _REPORT_S:
                reported = now
                self._report(list(islice(self._heard, _REPORTS_AT_ONCE)))
                show_life()
            # Partitions take turns, so that no posterior waits behind all of their checkpoints.
            if self._shards and (now - saved) * len(self._shards) > settings.checkpoint / SECOND_US:
                saved, turn = now, turn + 1
                self.save(sorted(self._shards)[turn % len(self._shards)])
        for number in self._shards:
            self.save(number)

    def _take(self, numbers: list[int]) -> dict[int, int]:
        self._shards.update(load_shards(self._config, self._broker, self._topics, numbers))
        return {number: self._shards[number].offset for number in numbers}

    def _report_deleted(self, shard: Shard, first: ConsumerRecord) -> None:
        """Tell the hub of packets that Kafka has deleted unread, ahead of the results that follow them."""
        if (missed := first.offset - shard.offset) > 0:
            log.error("Kafka deleted %d unread messages of %s/%d", missed, first.topic, first.partition)
            body = json.dumps([missed, first.timestamp * 1000]).encode()
            self._sender.send(self._topics[RESULTS], None, frame(Kind.LOSS, body))

    def _feed(self, shard: Shard, record: ConsumerRecord) -> None:
        dead_letters = self._topics[DEAD_LETTERS]
        try:
            output, refused = shard.feed(record)
        except Corrupt as error:
            self._sender.set_aside(dead_letters, record, str(error))
            return
        for packet, received_us, why in refused:
            for message in encode_packets([packet], received_us):
                self._sender.set_aside(dead_letters, record._replace(value=message), why)
        if output and output.has_data:
            self._heard.pop(output.station, None)
            self._send(output)
        elif output:
            self._heard[output.station] = output

    def _send(self, output: Output) -> None:
        self._sender.send(
            self._topics[RESULTS], output.station.encode(), frame(Kind.OUTPUT, output.to_bytes())
        )

    def _report(self, codes: Iterable[str]) -> None:
        for code in codes:
            self._send(self._heard.pop(code))

    def save(self, number: int) -> None:
        """The results, the stations' checkpoints, then the partition's: each once the last is stored."""
        shard, topic = self._shards[number], self._topics[CHECKPOINTS]
        if shard.offset == shard.saved_offset:
            return
        self._report(self._heard.keys() & shard.workers.keys())
        for messages in shard.checkpoints():
            self._sender.confirm()
            for key, message in messages.items():
                self._sender.send(topic, key, message, partition=number)
        self._sender.confirm()
        shard.saved_offset = shard.offset


def run_worker(config: Config, stop: Event) -> None:
    """Turn packets into results until `stop` is set."""
    broker, session_ms = broker_of(config), kafka_settings(config).session // 1000
    beats = {"session_timeout_ms": session_ms, "heartbeat_interval_ms": min(session_ms // 6, 3000)}

    def work() -> None:
        topics = broker.topics()
        with broker.sender(stop) as sender, broker.consumer(group_id=broker.group, **beats) as consumer:
            _Worker(config, broker, topics, sender).run(consumer, stop)

    persist(work, stop)
