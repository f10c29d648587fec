"""The frame around every message, and packets as messages. All numbers are little-endian.

frame    u32 CRC-32 of the rest, u8 version, u8 kind, body
packets  i64 time of arrival, then one or more of: i64 start, f64 rate, f64 full scale, u32 samples,
         u8 their type, u16 length of the channel's name, that name, the samples. The key is the station.
"""

import enum
import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError

VERSION = 1
MAX_SAMPLES = 1 << 18  # in one message
_FRAME = struct.Struct("<IBB")
_ARRIVAL = struct.Struct("<q")
_PACKET = struct.Struct("<qddIBH")
_SAMPLE_TYPES = [np.dtype(name) for name in ("<i4", "<f4", "<f8")]


class Kind(enum.IntEnum):
    """What a message's body is."""

    PACKETS = 1
    OUTPUT = 2
    EVENTS = 3
    CHECKPOINT = 4
    CURSOR = 5
    LINK = 6
    LOSS = 7
    TERM = 8


class Corrupt(ValueError):
    """A message that no version of Telluria wrote."""


def frame(kind: Kind, body: bytes) -> bytes:
    """A body as a message, with its checksum, version and kind."""
    rest = bytes((VERSION, kind)) + body
    return struct.pack("<I", zlib.crc32(rest)) + rest


def unframe(message: bytes | None, *expected: Kind) -> tuple[Kind, bytes]:
    """A message's kind and body. A sound one of another version is not set aside: it stops the reader."""
    if message is None or len(message) < _FRAME.size:
        raise Corrupt("the message is too short")
    checksum, version, kind = _FRAME.unpack_from(message)
    if checksum != zlib.crc32(message[4:]):
        raise Corrupt("the checksum is wrong")
    if version != VERSION:
        raise InputError(
            f"Kafka holds a message of format {version}, and this Telluria reads format {VERSION}; "
            "run the same version in every role"
        )
    if kind not in expected:
        raise Corrupt(f"a message of kind {kind} does not belong in this topic")
    return Kind(kind), message[_FRAME.size :]


def encode_packets(packets: Iterable[Packet], received_us: int) -> Iterator[bytes]:
    """One station's packets as one message or, if they are long, as several."""
    arrival = _ARRIVAL.pack(received_us)
    parts, held = [arrival], 0
    for packet in packets:
        channel = packet.channel.encode()
        code = _SAMPLE_TYPES.index(packet.samples.dtype) if packet.samples.dtype in _SAMPLE_TYPES else 2
        for first in range(0, len(packet.samples), MAX_SAMPLES):
            samples = packet.samples[first : first + MAX_SAMPLES].astype(_SAMPLE_TYPES[code], copy=False)
            if held + len(samples) > MAX_SAMPLES:
                yield frame(Kind.PACKETS, b"".join(parts))
                parts, held = [arrival], 0
            head = (
                packet.time_us(first),
                packet.rate_hz,
                packet.full_scale,
                len(samples),
                code,
                len(channel),
            )
            parts += [_PACKET.pack(*head), channel, samples.tobytes()]
            held += len(samples)
    if held:
        yield frame(Kind.PACKETS, b"".join(parts))


def decode_packets(key: bytes | None, message: bytes | None) -> tuple[list[Packet], int]:
    """One station's packets, and when they reached the ingest role.

    >>> (message,) = encode_packets([Packet("HUZS", "LQ1", 0, 1.0, np.arange(3, dtype=np.int32))], 5)
    >>> (packet,), received_us = decode_packets(b"HUZS", message)
    >>> packet.station, packet.samples.tolist(), received_us
    ('HUZS', [0, 1, 2], 5)
    """
    _, body = unframe(message, Kind.PACKETS)
    packets, at = [], _ARRIVAL.size
    try:
        station, (received_us,) = (key or b"").decode(), _ARRIVAL.unpack_from(body)
        while at < len(body):
            start_us, rate_hz, full_scale, count, code, length = _PACKET.unpack_from(body, at)
            at += _PACKET.size + length
            samples = np.frombuffer(body, _SAMPLE_TYPES[code], count, at).copy()
            packets.append(
                Packet(station, body[at - length : at].decode(), start_us, rate_hz, samples, full_scale)
            )
            at += samples.nbytes
    except (struct.error, ValueError, IndexError) as error:
        raise Corrupt(f"the packets are malformed: {error}") from None
    if not (station and packets):
        raise Corrupt("the message names no station, or holds no packet")
    return packets, received_us
