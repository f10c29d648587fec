"""The ingest role: sources into Kafka."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from kafka import KafkaConsumer

from telluria.ingest.kafka.broker import Broker, Sender, Topic, latest_values
from telluria.ingest.kafka.layout import CURSORS, PACKETS, RESULTS
from telluria.ingest.kafka.messages import Corrupt, Kind, encode_packets, frame, unframe
from telluria.ingest.live.cursors import is_from_hub
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.packets import Packet
from telluria.monitor.clock import wall_clock_us

log = logging.getLogger("telluria")


def cursor_message(value: Any) -> bytes:
    """A cursor as a message."""
    return frame(Kind.CURSOR, json.dumps(value).encode())


def _cursors(messages: Iterable[tuple[bytes, bytes]]) -> dict[str, Any]:
    cursors = {}
    for key, message in messages:
        try:
            cursors[key.decode()] = json.loads(unframe(message, Kind.CURSOR)[1])
        except Corrupt as error:
            log.error("the cursor %r is unusable (%s), so its source starts afresh", key, error)
    return cursors


def load_cursors(broker: Broker, topics: Mapping[str, Topic]) -> dict[str, Any]:
    """Every cursor in Kafka, by its key."""
    with broker.consumer() as reader:
        return _cursors(latest_values(reader, topics[CURSORS].partitions)[0].items())


def hub_has_news(reader: KafkaConsumer, known: Mapping[str, Any]) -> bool:
    """Whether a reader of the cursors now finds one of the hub's that differs from those `known`."""
    records = [record for batch in reader.poll(200).values() for record in batch]
    found = _cursors((r.key, r.value) for r in records if r.key and is_from_hub(r.key.decode()))
    return any(value != known.get(key) for key, value in found.items())


class KafkaIntake:
    """The `Intake` of a cluster. While Kafka is away its methods block, once 16 MB is waiting."""

    def __init__(
        self,
        sender: Sender,
        topics: Mapping[str, Topic],
        cursors: dict[str, Any],
        clock: Callable[[], int] = wall_clock_us,
    ) -> None:
        self._sender, self._topics, self._cursors = sender, topics, cursors
        self._clock, self._lock = clock, threading.Lock()
        self._unsaved: dict[str, Any] = {}

    def now_us(self) -> int:
        """The monitor's present."""
        return self._clock()

    def packets(self, packets: Sequence[Packet]) -> None:
        """Send packets to the workers."""
        stations = defaultdict(list)
        for packet in packets:
            stations[packet.station].append(packet)
        with self._lock:
            for code, found in stations.items():
                for message in encode_packets(found, self.now_us()):
                    self._sender.send(self._topics[PACKETS], code.encode(), message)

    def catalog(self, update: CatalogUpdate) -> None:
        """Send earthquakes to the hub."""
        self._tell_hub(frame(Kind.EVENTS, update.to_bytes()))

    def link(self, name: str, error: str | None) -> None:
        """Tell the hub that a source works, or why it does not."""
        self._tell_hub(frame(Kind.LINK, json.dumps([name, error]).encode()))

    def _tell_hub(self, message: bytes) -> None:
        with self._lock:
            self._sender.send(self._topics[RESULTS], None, message)

    def cursor(self, key: str) -> Any:
        """The value last saved under `key`, or None."""
        return self._cursors.get(key)

    def save_cursor(self, key: str, value: Any) -> None:
        """Keep a cursor, which the next `save` makes durable."""
        with self._lock:
            self._cursors[key] = self._unsaved[key] = value

    def save(self) -> None:
        """Make the cursors durable, once all that came before them is."""
        with self._lock:
            self._sender.confirm()
            for key, value in self._unsaved.items():
                self._sender.send(self._topics[CURSORS], key.encode(), cursor_message(value))
            self._sender.confirm()
            self._unsaved = {}
