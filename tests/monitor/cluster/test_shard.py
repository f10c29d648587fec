from types import SimpleNamespace
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.ingest.kafka.broker import Topic
from telluria.ingest.kafka.messages import encode_packets
from telluria.ingest.packets import Packet
from telluria.monitor.cluster.shard import Shard
from telluria.monitor.config.file import parse_config
from tests.monitor.worker.streams import NOW_US, START_US, noise, packets_of

TOPIC = Topic("packets", str(uuid4()), 1)
SAVED_AT = (0, 9, 31, 60, 85)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return parse_config('region.preset = "taiwan"', tmp_path_factory.mktemp("monitor"))


@pytest.fixture(scope="module")
def records():
    """Three stations in one partition. The last starts late."""
    streams = [packets_of(noise(6000, seed), size=300, station=code) for seed, code in enumerate("ABC")]
    packets = [packet for group in zip(*streams, strict=True) for packet in group]
    packets = [packet for n, packet in enumerate(packets) if packet.station != "C" or n > 42]
    return [
        SimpleNamespace(
            offset=offset, key=packet.station.encode(), value=next(encode_packets([packet], NOW_US))
        )
        for offset, packet in enumerate(packets)
    ]


def run(shard, records):
    """The blocks made from the shard's offset on, by station and number."""
    outputs = [shard.feed(record)[0] for record in records[shard.offset :]]
    return {
        (output.station, blocks.first + n): values.tobytes()
        for output in filter(None, outputs)
        for blocks in output.blocks
        for n, values in enumerate(blocks.values)
    }


@pytest.fixture(scope="module")
def history(config, records):
    """An unbroken run's blocks, and at each of some offsets its checkpoints and the blocks made by then."""
    shard, blocks, rounds = Shard(config, TOPIC, {}, len(records)), {}, []
    for offset in SAVED_AT:
        blocks |= run(shard, records[:offset])
        stations, whole = shard.checkpoints()
        rounds.append((stations | whole, dict(blocks)))
    return blocks | run(shard, records), rounds


@given(st.lists(st.tuples(st.integers(0, len(SAVED_AT) - 1), st.integers(0, 4)), max_size=5))
def test_any_mixture_of_whole_and_torn_rounds_of_checkpoints_gives_the_same_blocks(
    config, records, history, writes
):
    expected, rounds = history
    saved, blocks = {}, {}
    for number, count in writes:
        checkpoints, made = rounds[number]
        saved |= dict(list(checkpoints.items())[:count])
        blocks |= made
    resumed = run(Shard(config, TOPIC, saved, len(records)), records)
    assert blocks | resumed == expected
    assert len(expected) == 16


def test_a_partition_resumes_where_it_was_saved(config, records, history):
    assert Shard(config, TOPIC, history[1][-1][0], len(records)).offset == SAVED_AT[-1]


@pytest.mark.parametrize(
    ("topic", "end"),
    [(Topic("packets", str(uuid4()), 1), 1000), (TOPIC, 50)],
    ids=["made again", "cut short"],
)
def test_offsets_in_another_log_are_not_trusted_but_the_states_are_kept(config, history, topic, end):
    shard = Shard(config, topic, history[1][-1][0], end)
    assert (shard.offset, sorted(shard.workers)) == (0, ["A", "B", "C"])


def test_a_station_with_a_corrupt_checkpoint_starts_again_from_the_oldest_packet(config, records, history):
    expected, rounds = history
    blocks = run(Shard(config, TOPIC, rounds[-1][0] | {b"B": b"nonsense"}, len(records)), records)
    assert {key: values for key, values in expected.items() if key[0] == "B"}.items() <= blocks.items()


def test_a_state_too_large_for_a_message_holds_back_the_partitions_checkpoint(config):
    shard = Shard(config, TOPIC, {}, 0)
    lone = Packet("FAST", "HQ1", START_US, 100.0, np.zeros(4_500_000))
    for code, packets in (("FAST", [lone]), ("A", packets_of(noise(10)))):
        for message in encode_packets(packets, NOW_US):
            shard.feed(SimpleNamespace(offset=shard.offset, key=code.encode(), value=message))
    (saved,) = shard.checkpoints()
    assert list(saved) == [b"A"]
    assert Shard(config, TOPIC, saved, shard.offset).offset == 0
