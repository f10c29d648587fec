import contextlib
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.ingest.kafka.messages import MAX_SAMPLES, Corrupt, Kind, decode_packets, encode_packets, frame
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError

PAIR = [
    Packet("台北", name, 10**15, 14.9997, np.arange(10, dtype=np.int32), 8e6) for name in ("00.BQ1", "東")
]
(MESSAGE,) = encode_packets(PAIR, 7)
KEY = "台北".encode()


@pytest.mark.parametrize("kind", ["<i4", "<f4", "<f8", ">f8", "<i2"])
def test_packets_come_back_as_they_went(kind):
    samples = np.array([1, -2, 3], kind)
    (message,) = encode_packets([*PAIR, Packet("台北", "", 5, 1 / 60, samples)], 7)
    packets, received_us = decode_packets(KEY, message)
    assert received_us == 7
    assert [(p.station, p.channel, p.start_us, p.rate_hz, p.full_scale) for p in packets] == [
        ("台北", "00.BQ1", 10**15, 14.9997, 8e6),
        ("台北", "東", 10**15, 14.9997, 8e6),
        ("台北", "", 5, 1 / 60, np.inf),
    ]
    assert packets[2].samples.tolist() == [1, -2, 3]


def test_a_message_is_little_more_than_its_samples():
    assert len(MESSAGE) < 2 * PAIR[0].samples.nbytes + 90


def test_a_long_packet_is_split_without_a_seam():
    whole = Packet("A", "LQ1", 0, 15.0, np.arange(2 * MAX_SAMPLES + 1, dtype=np.int32))
    parts = [decode_packets(b"A", message)[0][0] for message in encode_packets([whole], 0)]
    assert [part.start_us for part in parts] == [whole.time_us(n * MAX_SAMPLES) for n in range(3)]
    np.testing.assert_array_equal(np.concatenate([part.samples for part in parts]), whole.samples)


def test_any_changed_or_missing_byte_is_noticed():
    for at in range(len(MESSAGE)):
        for damaged in (MESSAGE[:at], MESSAGE[:at] + bytes([MESSAGE[at] ^ 1]) + MESSAGE[at + 1 :]):
            with pytest.raises(Corrupt):
                decode_packets(KEY, damaged)


@pytest.mark.parametrize(
    ("key", "message"), [(None, MESSAGE), (b"\xff", MESSAGE), (KEY, None), (KEY, frame(Kind.LINK, b"[]"))]
)
def test_a_message_without_a_station_or_of_another_kind_is_corrupt(key, message):
    with pytest.raises(Corrupt):
        decode_packets(key, message)


@given(st.integers(6, len(MESSAGE)), st.binary(max_size=60))
def test_a_sound_frame_around_nonsense_raises_nothing_else(at, nonsense):
    with contextlib.suppress(Corrupt):
        assert decode_packets(KEY, frame(Kind.PACKETS, MESSAGE[6:at] + nonsense))[0]


def test_a_newer_version_stops_the_reader_rather_than_being_set_aside():
    rest = b"\x02" + MESSAGE[5:]
    with pytest.raises(InputError, match="format 2"):
        decode_packets(KEY, struct.pack("<I", zlib.crc32(rest)) + rest)
