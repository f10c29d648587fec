"""The ingest role: sources into Kafka."""

import json
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from telluria.ingest.kafka.broker import CURSORS, PACKETS, RESULTS, Broker, Sender, Topic, latest_values
from telluria.ingest.kafka.messages import Corrupt, Kind, encode_packets, frame, unframe
from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.packets import Packet
from telluria.monitor.clock import wall_clock_us

log = logging.getLogger("telluria")


def cursor_message(value: Any) -> bytes:
    return frame(Kind.CURSOR, json.dumps(value).encode())


def load_cursors(broker: Broker, topics: Mapping[str, Topic]) -> dict[str, Any]:
    with broker.consumer() as reader:
        saved = latest_values(reader, topics[CURSORS].partitions)[0]
    cursors = {}
    for key, message in saved.items():
        try:
            cursors[key.decode()] = json.loads(unframe(message, Kind.CURSOR)[1])
        except Corrupt as error:
            log.error("the cursor %r is unusable (%s), so its source starts afresh", key, error)
    return cursors


class KafkaIntake:
    """See `Intake` for the methods. While Kafka is away they block, once 16 MB is waiting."""

    def __init__(
        self,
        sender: Sender,
        topics: Mapping[str, Topic],
        cursors: dict[str, Any],
        clock: Callable[[], int] = wall_clock_us,
    ) -> None:
        self._sender, self._topics, self._cursors = sender, topics, cursors
        self._clock, self._lock = clock, threading.Lock()
        self._unsaved: dict[str, bytes] = {}

    def now_us(self) -> int:
        return self._clock()

    def packets(self, packets: Sequence[Packet]) -> None:
        stations = defaultdict(list)
        for packet in packets:
            stations[packet.station].append(packet)
        with self._lock:
            for code, found in stations.items():
                for message in encode_packets(found, self.now_us()):
                    self._sender.send(self._topics[PACKETS], code.encode(), message)

    def catalog(self, update: CatalogUpdate) -> None:
        self._tell_hub(frame(Kind.EVENTS, update.to_bytes()))

    def link(self, name: str, error: str | None) -> None:
        self._tell_hub(frame(Kind.LINK, json.dumps([name, error]).encode()))

    def _tell_hub(self, message: bytes) -> None:
        with self._lock:
            self._sender.send(self._topics[RESULTS], None, message)

    def cursor(self, key: str) -> Any:
        return self._cursors.get(key)

    def save_cursor(self, key: str, value: Any) -> None:
        with self._lock:
            self._cursors[key], self._unsaved[key] = value, cursor_message(value)

    def save(self) -> None:
        """Make the cursors durable, once all that came before them is."""
        with self._lock:
            self._sender.confirm()
            for key, message in self._unsaved.items():
                self._sender.send(self._topics[CURSORS], key.encode(), message)
            self._sender.confirm()
            self._unsaved = {}
