"""Small streams, and the plain SciPy computation that the worker must agree with."""

import numpy as np
from scipy import signal, stats

from telluria.ingest.packets import Packet
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.streams import stream_blocks

START_US = 18_000 * DAY_US
NOW_US = START_US + 1000 * DAY_US
WINDOW_US = 1728 * SECOND_US


def noise(count, seed=0, offset=3000.0):
    """Two channels of red noise on an offset thousands of times its size."""
    white = np.random.default_rng(seed).normal(size=(2, count))
    return signal.lfilter([0.1], [1, -0.995], white) + offset


def packets_of(samples, rate_hz=1.0, size=None, start_us=START_US, station="A", names=("LQ1", "LQ2")):
    size = size or samples.shape[1]
    return [
        Packet(station, name, start_us + round(at * 1e6 / rate_hz), rate_hz, row[at : at + size])
        for at in range(0, samples.shape[1], size)
        for name, row in zip(names, samples, strict=True)
    ]


def joined(parts):
    return Blocks.gathered(parts, parts[0].first, parts[-1].end)


def blocks_of(packets, **settings):
    return joined([blocks for _, blocks in stream_blocks(packets, lambda _: StationSettings(**settings))])


def plain_indexes(time_s, values, window_s=1728, bin_s=2):
    """{window's start in seconds: (C, V, S, K)} of one channel. Gaps are bridged."""
    bins = np.floor((time_s + 1e-6) / bin_s).astype(np.int64)[~np.isnan(values)]
    counts = np.bincount(bins - bins[0])
    sums = np.bincount(bins - bins[0], values[~np.isnan(values)])
    every = np.arange(len(counts))
    means = np.interp(every, every[counts > 0], sums[counts > 0] / counts[counts > 0])
    corners = [1e-4, min(10**-1.75, 0.4 / bin_s)]
    sos = signal.butter(3, corners, "bandpass", fs=1 / bin_s, output="sos")
    filtered = signal.sosfilt(sos, means, zi=signal.sosfilt_zi(sos) * means[0])[0]
    window = (every + bins[0]) * bin_s // window_s
    found = {}
    for number in np.unique(window)[1:-1]:
        x = filtered[window == number]
        d = np.diff(x)
        moments = x.var(), stats.skew(x), stats.kurtosis(x, fisher=False)
        found[int(number * window_s)] = (np.corrcoef(d[:-1], d[1:])[0, 1], *moments)
    return found


def assert_agrees(windows, time_s, samples, bin_s=2, least=5):
    for channel in range(2):
        plain = plain_indexes(time_s, samples[channel], windows.length_us // SECOND_US, bin_s)
        pairs = [
            (plain[start], row[4 * channel :][:4])
            for start, row, valid in zip(
                windows.start_us // SECOND_US, windows.indexes, windows.valid, strict=True
            )
            if valid and start in plain
        ]
        assert len(pairs) >= least
        expected, found = np.array(pairs).transpose(1, 0, 2)
        np.testing.assert_allclose(found[:, [0, 1, 3]], expected[:, [0, 1, 3]], rtol=1e-6)
        np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=1e-6)
