"""The stations of one partition: their workers, and their checkpoints.

A station's checkpoint holds its worker's state and the offset up to which that state has seen the partition.
The partition's own checkpoint, under the empty key, holds an offset alone: every station seen by then has a
checkpoint. Reading resumes at the least of all these offsets, and each station skips what it has seen. So any
mixture of older and newer checkpoints is sound, such as a crash or a woken zombie leaves behind.
"""

import logging
import struct
from collections.abc import Mapping
from uuid import UUID

from kafka.consumer.fetcher import ConsumerRecord

from telluria.ingest.kafka.broker import Topic
from telluria.ingest.kafka.layout import MAX_MESSAGE_BYTES
from telluria.ingest.kafka.messages import Corrupt, Kind, decode_packets, frame, unframe
from telluria.ingest.packets import Packet
from telluria.monitor.config.file import Config
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker

log = logging.getLogger("telluria")

WHOLE_PARTITION = b""
_LARGEST_BYTES = MAX_MESSAGE_BYTES - 10_000
_HEAD = struct.Struct("<16sq")  # the id of the packets' topic, and an offset in it


def checkpoint_message(packets: Topic, offset: int, state: bytes = b"") -> bytes:
    """A worker's state, with the offset in `packets` that it has reached, as a message."""
    return frame(Kind.CHECKPOINT, _HEAD.pack(UUID(packets.id).bytes, offset) + state)


class Shard:
    """`saved` is the partition's table of checkpoints, and `end` the offset at which its packets end."""

    def __init__(self, config: Config, packets: Topic, saved: Mapping[bytes, bytes], end: int) -> None:
        self._config, self._packets = config, packets
        self.workers: dict[str, StationWorker] = {}
        self._seen = {WHOLE_PARTITION: 0}
        for key, message in saved.items():
            try:
                _, body = unframe(message, Kind.CHECKPOINT)
            except Corrupt as error:
                log.error("the checkpoint of %r is unusable (%s), so its packets are read again", key, error)
                self._seen[key] = 0
                continue
            topic_id, offset = _HEAD.unpack_from(body)
            self._seen[key] = offset if topic_id == UUID(packets.id).bytes and offset <= end else 0
            if key != WHOLE_PARTITION:
                self._admit(key.decode(), body[_HEAD.size :])
        self.offset = self.saved_offset = min(self._seen.values())

    def _admit(self, code: str, checkpoint: bytes | None = None) -> StationWorker:
        config = self._config
        self.workers[code] = StationWorker(code, config.station(code), config.monitor.grace, checkpoint)
        return self.workers[code]

    def feed(self, record: ConsumerRecord) -> tuple[Output | None, list[tuple[Packet, int, str]]]:
        """A message's output, and its refused packets with their arrival and why. Raises `Corrupt`."""
        self.offset = record.offset + 1
        if record.key and record.offset < self._seen.get(record.key, 0):
            return None, []
        packets, received_us = decode_packets(record.key, record.value)
        worker = self.workers.get(packets[0].station) or self._admit(packets[0].station)
        refused = [
            (packet, received_us, why) for packet in packets if (why := worker.add(packet, received_us))
        ]
        return worker.drain(), refused

    def checkpoints(self) -> list[dict[bytes, bytes]]:
        """The stations' checkpoints, and then the partition's.

        A fast channel can pile up more than a message holds, while it waits for its dead twin. Then neither
        that station's checkpoint nor the partition's moves, and a restart reads more again.
        """
        stations = {}
        for code, worker in self.workers.items():
            offset = max(self.offset, self._seen.get(code.encode(), 0))
            message = checkpoint_message(self._packets, offset, worker.checkpoint())
            if len(message) < _LARGEST_BYTES:
                stations[code.encode()] = message
            else:
                log.warning("the state of %s is too large to save; is one of its channels dead?", code)
        whole = {WHOLE_PARTITION: checkpoint_message(self._packets, self.offset)}
        return [stations, whole] if len(stations) == len(self.workers) else [stations]
