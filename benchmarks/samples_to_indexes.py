"""Samples in memory to indexes, beside `sosfilt` and `scipy.stats`."""

import numpy as np
from scipy import signal, stats

from benchmarks.timing import best_seconds
from telluria.ingest.packets import Packet
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.worker.streams import stream_blocks, stream_windows

WINDOW_BINS = 864


def recipe(samples, rate_hz):
    """Vectorised over windows. It takes for granted that there is no gap, repeat or fault."""
    sos = signal.butter(3, [1e-4, 10**-1.75], "bandpass", fs=0.5, output="sos")
    columns = []
    for channel in samples:
        if rate_hz * 2 % 1:  # a real recorder's clock fits no whole number of samples into a bin
            bins = ((np.arange(len(channel)) / rate_hz + 1e-6) / 2).astype(np.int64)
            means = np.bincount(bins, channel) / np.bincount(bins)
        else:
            means = channel.reshape(-1, int(rate_hz * 2)).mean(axis=1)
        x = signal.sosfilt(sos, means, zi=signal.sosfilt_zi(sos) * means[0])[0].reshape(-1, WINDOW_BINS)
        d = np.diff(x)
        correlation = stats.pearsonr(d[:, :-1], d[:, 1:], axis=1).statistic
        columns += [
            correlation,
            x.var(axis=1),
            stats.skew(x, axis=1),
            stats.kurtosis(x, axis=1, fisher=False),
        ]
    return np.column_stack(columns)


def ours(samples, rate_hz):
    packets = (
        Packet("A", f"LQ{channel}", 18_000 * DAY_US, rate_hz, samples[channel]) for channel in range(2)
    )
    windows = stream_windows(stream_blocks(packets, lambda _: StationSettings()), 2 * WINDOW_BINS * SECOND_US)
    return np.vstack([part.indexes for _, part in windows])


def compare(rate_hz, days):
    noise = np.random.default_rng(0).normal(size=(2, int(days * 86_400 * rate_hz)))
    samples = signal.lfilter([0.1], [1, -0.995], noise) + 3000
    np.testing.assert_allclose(ours(samples, rate_hz)[9:], recipe(samples, rate_hz)[9:], rtol=1e-4, atol=1e-4)
    theirs, mine = (samples.size / best_seconds(work, samples, rate_hz) / 1e6 for work in (recipe, ours))
    print(
        f"{days} days at {rate_hz:g} Hz, million samples a second: SciPy {theirs:.1f}, Telluria {mine:.0f}",
        end="",
    )
    print(f"; {mine / theirs:.1f} times (target 15)")


if __name__ == "__main__":
    compare(0.5, 365)
    compare(1.0, 365)
    compare(14.9997, 20)
