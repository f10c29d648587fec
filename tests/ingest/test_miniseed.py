import numpy as np
import pytest
from pymseed import MS3Record

from telluria.ingest.live.records import decode_records
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError

START_US = 1_600_000_000_123_456


def decode(data):
    """What the live decoder makes of each record."""
    return [one.packet for r in MS3Record.from_buffer(data) for one in decode_records([(0, r.record)])]


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("kind", ["int32", "float32", "float64"])
@pytest.mark.parametrize("size", [1000, 2**31 - 1])
def test_a_packet_comes_back(version, kind, size):
    samples = np.random.default_rng(0).integers(-size, size, 900).astype(kind)
    records = encode(Packet("HUZS", "00.BQ1", START_US, 15.0, samples), version=version)
    packets = decode(b"".join(records))
    assert len(packets) == len(records) > 1 and all(len(record) <= 512 for record in records)
    assert {(p.station, p.channel, p.rate_hz) for p in packets} == {("HUZS", "00.BQ1", 15.0)}
    assert packets[0].start_us == START_US and abs(packets[-1].end_us - START_US - 60_000_000) <= 1
    np.testing.assert_array_equal(np.concatenate([p.samples for p in packets]), samples, strict=True)


def test_missing_samples_become_a_gap():
    packets = decode(b"".join(encode(Packet("A", "LQ1", START_US, 1.0, np.array([1, np.nan, np.nan, 4])))))
    assert [(p.start_us - START_US, p.samples.tolist()) for p in packets] == [(0, [1]), (3_000_000, [4])]


def test_a_cut_record_is_left_out_and_a_long_name_is_an_error():
    [record] = encode(Packet("A", "LQ1", START_US, 1.0, np.ones(3)))
    assert [one.number for one in decode_records([(1, record[:300]), (2, record)])] == [2]
    with pytest.raises(InputError, match="cannot be written"):
        encode(Packet("TOOLONGNAME", "LQ1", START_US, 1.0, np.ones(3)))


def test_a_record_whose_samples_fail_their_check_gives_no_packet():
    first, second, *_ = encode(Packet("A", "LQ1", 10**15, 1.0, np.arange(2000, dtype=np.int32) ** 2 % 999))
    flipped = first[:200] + bytes([first[200] ^ 1]) + first[201:]
    assert [p.start_us for p in decode(flipped + second)] == [decode(second)[0].start_us]


def test_a_recorder_that_states_no_final_value_is_read():
    [record] = encode(Packet("A", "LQ1", START_US, 1.0, np.arange(5, 50, dtype=np.int32)))
    data_at = int.from_bytes(record[44:46])
    unstated = record[: data_at + 8] + bytes(4) + record[data_at + 12 :]
    assert unstated != record and decode(unstated)[0].samples.tolist() == list(range(5, 50))
