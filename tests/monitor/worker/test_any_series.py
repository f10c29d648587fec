"""One channel or two, from 100 Hz to one value a day."""

from dataclasses import replace

import numpy as np
import obspy
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats

from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.geoelectric.covariates import merged, readings_of
from telluria.models.geoelectric.sampling import Sampling
from telluria.models.times import DAY_US, MINUTE_US, SECOND_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.library.waveforms import indexes
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker
from tests.monitor.worker.streams import NOW_US, START_US, WINDOW_US, blocks_of, joined, noise, packets_of

NAMES = ["c1", "v1", "s1", "k1"]


def series(values, interval):
    return pd.Series(values, pd.date_range("2015-01-01", periods=len(values), freq=interval))


@pytest.mark.parametrize(("interval_s", "days"), [(150, 1), (600, 1), (3600, 2), (21_600, 10), (86_400, 10)])
def test_a_slow_channel_agrees_with_scipy(interval_s, days):
    values = series(noise(20 * days * 86_400 // interval_s)[0], f"{interval_s}s")
    table = indexes(values).set_index("start")
    corners = [1 / (2 * days * 86_400), 0.4 / interval_s]
    sos = signal.butter(3, corners, "bandpass", fs=1 / interval_s, output="sos")
    filtered = pd.Series(signal.sosfilt(sos, values - values.iloc[0]), values.index.tz_localize("UTC"))

    def plain(x):
        d = np.diff(x)
        return np.corrcoef(d[:-1], d[1:])[0, 1], x.var(), stats.skew(x), stats.kurtosis(x, fisher=False)

    valid = table.dropna(subset="v1")
    assert len(valid) >= 15
    assert table["v2"].isna().all()
    assert (table["end"] - table.index == pd.Timedelta(days=days)).all()
    expected = [
        plain(filtered[start : end - pd.Timedelta("1s")].to_numpy()) for start, end in valid["end"].items()
    ]
    np.testing.assert_allclose(valid[NAMES], expected, rtol=1e-6, atol=1e-8)


def test_one_fast_channel_has_the_indexes_that_it_has_in_a_pair():
    samples = noise(40_000 * 100)
    pair = blocks_of(packets_of(samples, 100.0), gains=(2, 1)).windows(WINDOW_US)
    alone = blocks_of(packets_of(samples[:1], 100.0, names=["LQ1"]), channels=["LQ1"], gains=[2]).windows(
        WINDOW_US
    )
    assert pair.valid.sum() == 14
    np.testing.assert_array_equal(alone.indexes[:, :4], pair.indexes[:, :4])
    assert np.isnan(alone.indexes[:, 4:]).all()


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([1 / 600, 1 / 3600, 1 / 86_400]), st.sampled_from([1, 2]))
def test_a_slow_station_live_equals_its_file(seed, rate_hz, channels):
    rng, names = np.random.default_rng(seed), ("N", "E")[:channels]
    samples = noise(900, seed)[:channels]
    for length, value in ((3, np.nan), (160, np.nan), (40, 7.0), (2, 1e7), (5, 0.0), (1, 3020.0)):
        at = rng.integers(40, 900)
        samples[rng.integers(channels), at : at + length] = value
    start_us = START_US + int(rng.integers(DAY_US))
    worker, blocks = StationWorker("A", StationSettings(channels=names), MINUTE_US), []
    for packet in packets_of(samples, rate_hz, int(rng.integers(1, 30)), start_us, names=names):
        assert worker.add(packet, packet.end_us) is None
        blocks += Output.from_bytes(worker.drain().to_bytes()).blocks
        worker = StationWorker("A", StationSettings(channels=names), MINUTE_US, worker.checkpoint())
    found, expected = (
        joined(blocks + worker.finish().blocks),
        blocks_of(packets_of(samples, rate_hz, None, start_us, names=names)),
    )
    assert found.first == expected.first
    np.testing.assert_array_equal(found.values, expected.values)


@pytest.mark.parametrize("interval_s", [121, 135, 150, 220, 899.99, 3600.01, 7000, 86_399, 86_400])
def test_no_bin_of_an_even_series_is_left_empty(interval_s):
    assert 0.99 * interval_s <= Sampling.of_rate(1 / interval_s).bin_us / SECOND_US <= 1.25 * interval_s


@pytest.mark.parametrize("first", [30_000, 30_001, 35 * 864 - 1, 35 * 864 + 1])
def test_a_stretch_filled_with_zeros_is_a_gap(first):
    samples = noise(50_000, offset=60)
    clean = blocks_of(packets_of(samples)).windows(WINDOW_US)
    samples[:, first : first + 100] = 0
    worker, blocks = StationWorker("A", StationSettings(), 0), []
    for packet in packets_of(samples, size=864):  # so one bin, half filled with zeros, is the last of a push
        worker.add(packet, NOW_US)
        blocks += worker.drain().blocks
    found = joined(blocks + worker.finish().blocks).windows(WINDOW_US)
    assert found.valid.tolist() == clean.valid.tolist()
    assert found.coverage[17] < 0.95
    np.testing.assert_allclose(found.indexes[9:, [1, 5]], clean.indexes[9:, [1, 5]], rtol=0.4)


@given(st.sampled_from([15.0, 1.0, 1 / 45, 1 / 60, 1 / 3600]), st.integers(1, 999), st.integers(0, 59))
def test_a_covariate_keeps_the_first_sample_of_each_minute_however_it_is_cut(rate_hz, size, second):
    values, start_us = np.arange(3000.0), START_US + second * SECOND_US
    packets = packets_of(values[None], rate_hz, size, start_us, names=["rain"])
    found = merged(*(readings_of(p.samples, p.start_us, rate_hz) for p in packets))
    minutes = (start_us + np.rint(values / rate_hz * 1e6).astype(np.int64)) // MINUTE_US
    expected = np.unique(minutes, return_index=True)[1]
    assert found["value"].tolist() in (expected.tolist(), expected[1:].tolist())  # the first minute is a part


def test_a_daily_covariate_holds_for_two_days_of_short_windows():
    minutes = pd.DataFrame(
        noise(5 * 1440).T, pd.date_range("2015-01-01", periods=5 * 1440, freq="min"), ["ex", "ey"]
    )
    table = indexes(minutes, series([3.0, 5.0], "D").rename("rain"), covariates="rain")
    assert table["rain_mean"].fillna(-1).tolist() == [3] * 50 + [5] * 101 + [-1] * 99


def test_a_gps_week_rollover_is_set_aside_with_its_cause():
    worker, weeks_us = StationWorker("A", StationSettings(), 0), 7168 * DAY_US
    good, wrong = (
        Packet("A", "LQ1", time_us, 1.0, np.arange(9.0)) for time_us in (NOW_US, NOW_US - weeks_us)
    )
    assert "GPS week" in worker.add(wrong, NOW_US)
    assert worker.add(good, NOW_US) is None
    assert "1,024 weeks early" in worker.add(wrong, NOW_US + 30 * DAY_US)
    old = StationWorker("B", StationSettings(), 0)  # an old record passes through the same date
    assert [old.add(replace(wrong, start_us=wrong.start_us + d * DAY_US), NOW_US) for d in range(-3, 3)] == [
        None
    ] * 6


def test_a_stream_a_frame_and_a_file_give_the_commands_table(shared, telluria):
    path = shared.parent / "cases/clean.mseed"
    table, stream = indexes(path), obspy.read(path).merge()
    times = pd.date_range(stream[0].stats.starttime.datetime, periods=len(stream[0]), freq="s")
    frame = pd.DataFrame({trace.stats.channel: trace.data for trace in stream}, times)
    for other in (indexes(stream), indexes(frame, station="TST")):
        pd.testing.assert_frame_equal(pd.DataFrame(other), pd.DataFrame(table))
    lines = telluria("indexes", path).stdout.splitlines()
    assert lines[0] == ",".join(table.columns)
    assert float(lines[-1].split(",")[5]) == table["v1"].iloc[-1]
    assert len(table.plot().axes) == 4


def test_faulty_records(shared):
    clean, zeros, flat, moved = (
        indexes(shared.parent / f"cases/{name}.mseed")
        for name in ("clean", "zero_filled", "constant", "location_change")
    )
    np.testing.assert_allclose(zeros[["v1", "v2"]], clean[["v1", "v2"]], rtol=0.2)
    assert moved["v1"].count() == clean["v1"].count() == 16
    assert any("LQE is flat" in text for text in flat.notes)


def test_the_named_order_of_channels_takes_the_gains(shared):
    path = shared.parent / "cases/hez.min"
    plain, gained = indexes(path), indexes(path, channels="TSTE,TSTH", gains=(1000, 1))
    np.testing.assert_allclose(gained[["v1", "v2"]], plain[["v2", "v1"]] * [1e6, 1])


def test_every_real_series_gives_windows(shared):
    paths = sorted((shared / "signals").rglob("*.gz"))
    assert len(paths) == 40
    for path in paths:
        table = indexes(path, channels="P24,P25" if "Aquifer" in path.name else None)
        assert table["v1"].count() > 90, path.name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"window": "0.02d"}, "whole number of days"),
        ({"gains": (1, 2)}, "a number for each channel"),
        ({"gains": "0"}, "other than zero"),
        ({"azimuths": (0, 90)}, "needs two channels"),
    ],
)
def test_options_that_do_not_suit_the_series_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        indexes(series(noise(500)[0], "h"), **options)
