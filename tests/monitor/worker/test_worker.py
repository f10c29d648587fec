from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.models.geoelectric.blocks import COVERAGE
from telluria.models.times import DAY_US, HOUR_US, SECOND_US, YEAR_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.binning import binned
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker
from tests.monitor.worker.streams import NOW_US, START_US, blocks_of, joined, noise, packets_of

GRACE_US = 600 * SECOND_US


def worker(checkpoint=None):
    return StationWorker("A", StationSettings(), GRACE_US, checkpoint)


def live(packets, restart_every=0):
    """The outputs of a worker that is drained after each packet, and restarted from its checkpoint."""
    running, outputs = worker(), []
    for number, packet in enumerate(packets, 1):
        running.add(packet, NOW_US)
        outputs.append(Output.from_bytes(running.drain().to_bytes()))
        if restart_every and number % restart_every == 0:
            running = worker(running.checkpoint())
    return [*outputs, running.finish()]


def all_blocks(outputs):
    return joined([blocks for output in outputs for blocks in output.blocks])


def faulty(rate_hz, rng):
    """Ten hours with gaps, a flat stretch and a burst."""
    samples = noise(int(36_000 * rate_hz), seed=1)
    for seconds, value in ((30, np.nan), (1500, np.nan), (2500, np.nan), (400, 7.0), (20, 1e7)):
        at, channels = rng.integers(samples.shape[1]), [[0], [1], [0, 1]][rng.integers(3)]
        samples[channels, at : at + int(seconds * rate_hz) + 1] = value
    return samples


@given(
    st.integers(0, 2**32), st.sampled_from([15.0, 1.0, 0.1, 1 / 60]), st.integers(20, 500), st.integers(0, 9)
)
def test_size_repeats_order_and_restarts_change_no_block(seed, rate_hz, longest_s, restart_every):
    rng = np.random.default_rng(seed)
    whole = packets_of(faulty(rate_hz, rng), rate_hz, start_us=START_US + 7 * SECOND_US)
    pieces = []
    for packet in whole:
        for _ in range(2):  # each sample comes twice, cut in two ways
            cuts = np.cumsum(
                rng.integers(1, max(longest_s * rate_hz, 2), 40_000, endpoint=True) + int(20 * rate_hz)
            )
            cuts = [0, *cuts[cuts < len(packet.samples)].tolist(), len(packet.samples)]
            pieces += [
                replace(packet, start_us=packet.time_us(a), samples=packet.samples[a:b])
                for a, b in pairwise(cuts)
            ]
    pieces.sort(key=lambda p: rng.integers(p.end_us, p.start_us + GRACE_US))
    found, expected = all_blocks(live(pieces, restart_every * 7)), blocks_of(whole)
    assert found.first == expected.first
    np.testing.assert_array_equal(found.values, expected.values)


@pytest.mark.parametrize("rate_hz", [1 / 60, 0.1, 0.2, 1.0, 2.5, 10.0, 15.0, 100.0])
def test_a_clock_one_microsecond_early_moves_no_sample_to_another_bin(rate_hz):
    samples = noise(int(3600 * rate_hz))
    samples[:, ::97] = np.nan
    for size in (None, 30):
        on_time, early = (
            binned(packets_of(samples, rate_hz, size, start_us), ["LQ1", "LQ2"], 7, 1700, 2 * SECOND_US)
            for start_us in (0, -1)
        )
        np.testing.assert_array_equal(early, on_time)


def test_a_block_closes_once_both_channels_are_past_its_grace_period():
    first, second = packets_of(noise(864 + 600))
    running = worker()
    running.add(first, NOW_US)
    running.add(replace(second, samples=second.samples[:-2]), NOW_US)
    assert not running.drain().has_data
    running.add(second, NOW_US)
    assert [len(blocks) for blocks in running.drain().blocks] == [1]


def test_a_silent_channel_holds_blocks_back_for_a_day_only():
    packets = [p for p in packets_of(noise(200_000), size=1000) if p.channel == "LQ2"]
    blocks = all_blocks(live(packets)[:-1])
    assert len(blocks) > 120
    assert blocks.values[:, :, COVERAGE].mean(axis=0).tolist() == [0, 1]


@pytest.mark.parametrize("ahead_us", [2 * HOUR_US, YEAR_US, 20 * YEAR_US])
def test_packets_dated_ahead_harm_nothing(ahead_us):
    packets = packets_of(noise(30_000), size=100)
    wrong = [replace(p, start_us=p.start_us + ahead_us + 30_000 * SECOND_US) for p in packets[200:202]]
    outputs = live(packets[:200] + wrong + packets[200:])
    np.testing.assert_array_equal(all_blocks(outputs).values, blocks_of(packets).values)
    assert outputs[-1].set_aside == (2 if ahead_us == 20 * YEAR_US else 0)


def test_data_after_years_of_silence_is_believed():
    resumed = packets_of(noise(30_000, seed=2), size=100, start_us=START_US + 700 * DAY_US)
    outputs = live(packets_of(noise(5000), size=100) + resumed)
    expected = blocks_of(resumed)
    np.testing.assert_array_equal(
        all_blocks(outputs).between(expected.first, expected.end).values, expected.values
    )
    assert sum(len(blocks) for output in outputs for blocks in output.blocks) < 400


def test_a_new_rate_and_new_channel_names_carry_on():
    later_us = START_US + 10 * 864 * SECOND_US
    later = packets_of(noise(3000, seed=2), 0.1, size=10, start_us=later_us, names=("VQN", "VQE"))
    found = all_blocks(live(packets_of(noise(8640), size=100) + later))
    expected = blocks_of(later)
    np.testing.assert_array_equal(found.between(expected.first, expected.end).values, expected.values)


def test_a_channel_that_the_config_does_not_name_is_set_aside():
    running = StationWorker("A", StationSettings(channels=("LQN", "LQE")), 0)
    assert "not LQN or LQE" in running.add(packets_of(noise(10))[0], NOW_US)


def test_late_packets_make_whole_bins_of_late_means():
    samples = noise(9000)
    packets = packets_of(samples, size=125)
    outputs = live(packets[:16] + packets[24:] + packets[16:24])
    late = [means for output in outputs for means in output.late]
    merged = late[0]
    for means in late[1:]:
        merged = merged.filled_from(means) or merged
    start = 500 - 432
    np.testing.assert_allclose(
        merged.values[:, start : start + 250], samples[:, 1000:1500].reshape(2, -1, 2).mean(2)
    )
