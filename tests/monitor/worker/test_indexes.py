import numpy as np
import pandas as pd
import pytest

from telluria.models.geoelectric.blocks import CLIPPED, FLAT
from telluria.models.times import HOUR_US, SECOND_US
from tests.monitor.worker.streams import START_US, WINDOW_US, assert_agrees, blocks_of, noise, packets_of

DAY = 86_400


def times(count, rate_hz=1.0):
    return START_US // SECOND_US + np.arange(count) / rate_hz


def invalid_hours(windows):
    """The starts of the invalid windows after the warm-up."""
    hours = (windows.start_us[~windows.valid] - START_US) / HOUR_US
    return hours[hours > 4].round(2).tolist()


@pytest.mark.parametrize("blocks", [1, 2, 3, 5, 25, 100])
def test_windows_of_any_length_agree_with_scipy(blocks):
    samples = noise(4 * DAY)
    windows = blocks_of(packets_of(samples)).windows(blocks * 864 * SECOND_US)
    assert_agrees(windows, times(4 * DAY), samples, least=2)


@pytest.mark.parametrize(
    ("rate_hz", "bin_s"), [(14.9997, 2), (0.9999958, 2), (0.5, 2), (0.1, 10), (1 / 60, 60)]
)
def test_any_clock_agrees_with_scipy(rate_hz, bin_s):
    samples = noise(int(DAY * rate_hz))
    windows = blocks_of(packets_of(samples, rate_hz)).windows(WINDOW_US)
    assert_agrees(windows, times(samples.shape[1], rate_hz), samples, bin_s, least=35)


def test_the_first_four_hours_are_a_warm_up():
    windows = blocks_of(packets_of(noise(DAY))).windows(WINDOW_US)
    assert windows.valid.tolist() == [False] * 9 + [True] * 41


def test_a_short_gap_is_bridged_but_is_not_coverage():
    samples = noise(DAY)
    samples[0, 30_000:30_100] = samples[:, 50_112 + 200 : 50_112 + 1500] = np.nan
    windows = blocks_of(packets_of(samples)).windows(WINDOW_US)
    assert invalid_hours(windows) == [13.92]
    assert windows.coverage[17] == pytest.approx(1 - 100 / 1728)
    assert_agrees(windows, times(DAY), samples, least=35)


def test_a_long_gap_restarts_the_filter():
    samples = noise(DAY)
    samples[:, 36_000:38_000] = np.nan
    samples[:, 38_000:] += 500
    windows = blocks_of(packets_of(samples)).windows(WINDOW_US)
    assert (invalid_hours(windows)[0], invalid_hours(windows)[-1]) == (9.6, 14.4)
    later = windows.without(windows.start_us < START_US + 10 * HOUR_US)
    assert_agrees(later, times(DAY)[38_000:], samples[:, 38_000:], least=15)


def test_a_dead_channel_gives_no_valid_window():
    samples = noise(15 * DAY)
    samples[1, 15 * 40_000 :] = 0.1
    blocks = blocks_of(packets_of(samples, 14.9997))
    windows = blocks.windows(WINDOW_US)
    assert windows.valid[9:23].all()
    assert not windows.valid[23:].any()
    assert (blocks.values[49:-1, 1, FLAT] == 1).all()


def test_clipped_samples_are_a_gap():
    samples = noise(DAY, offset=0)
    samples[0, 40_000:40_020] = 50
    clean = blocks_of(packets_of(noise(DAY, offset=0))).windows(WINDOW_US)
    rung = blocks_of(packets_of(samples)).windows(WINDOW_US)
    screened = blocks_of(packets_of(samples), full_scale=50).windows(WINDOW_US)
    assert rung.indexes[23, 1] > 10 * clean.indexes[23, 1]
    np.testing.assert_allclose(screened.indexes[9:, 1], clean.indexes[9:, 1], rtol=0.1)


def test_a_jump_that_never_comes_back_restarts_the_filter():
    samples = noise(DAY)
    samples[:, 40_000:] += 1e4
    windows = blocks_of(packets_of(samples)).windows(WINDOW_US)
    assert windows.valid[-15:].all()
    assert np.nanmax(windows.indexes[:, 1]) < 5


def test_gains_and_azimuths_recover_north_and_east():
    field = noise(DAY)
    angles = np.radians([227.6, 309.2])
    recorded = np.column_stack([np.cos(angles), np.sin(angles)]) @ field / np.array([[2.0], [-0.5]])
    windows = blocks_of(packets_of(recorded), gains=(2, -0.5), azimuths=(227.6, 309.2)).windows(WINDOW_US)
    assert_agrees(windows, times(DAY), field, least=35)


def test_an_epoch_restarts_the_filter_with_its_own_gain():
    samples = noise(DAY)
    change = {"start": "2019-04-14T12:00", "gains": (10, 10)}
    windows = blocks_of(packets_of(samples), epochs=[change]).windows(WINDOW_US)
    assert (invalid_hours(windows)[0], invalid_hours(windows)[-1]) == (12, 15.84)
    later = windows.without(windows.start_us < START_US + 12 * HOUR_US)
    assert_agrees(later, times(DAY)[DAY // 2 :], 10 * samples[:, DAY // 2 :], least=15)


def real(path):
    table = pd.read_csv(path)
    start_us = int(pd.Timestamp(table.iloc[0, 0].rstrip("Z")).as_unit("us").asm8.astype(np.int64))
    return start_us, table.iloc[:, 1:].to_numpy().T.copy()


def test_a_real_station_agrees_with_scipy(shared):
    start_us, samples = real(shared / "geoelectric/stuart_shelf/ST62_1Hz.csv.gz")
    windows = blocks_of(packets_of(samples, start_us=start_us)).windows(WINDOW_US)
    assert_agrees(windows, start_us // SECOND_US + np.arange(samples.shape[1]), samples, least=130)


@pytest.mark.parametrize("how", ["added", "copied"])
def test_the_real_burst_a_day_later_spoils_no_valid_window(shared, how):
    start_us, samples = real(shared / "geoelectric/huzs/HUZS_1Hz.csv.gz")
    clean = blocks_of(packets_of(samples, start_us=start_us))
    assert np.flatnonzero(clean.values[:, 0, CLIPPED]).tolist() == [4, 5]  # and no ordinary spike
    burst = samples[:, 3330:4100]
    later = samples[:, DAY + 3330 : DAY + 4100]
    later[:] = later + burst - burst[:, :1] if how == "added" else burst
    moved = blocks_of(packets_of(samples, start_us=start_us)).windows(WINDOW_US)
    expected = clean.windows(WINDOW_US)
    assert 1 <= expected.valid.sum() - moved.valid.sum() <= 11
    ratio = moved.indexes[moved.valid][:, [1, 5]] / expected.indexes[moved.valid][:, [1, 5]]
    assert ratio.min() > 0.75 and ratio.max() < 1.33
