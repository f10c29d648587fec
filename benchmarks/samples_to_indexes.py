"""Samples in memory to indexes, beside `sosfilt` and `scipy.stats`."""

import numpy as np
from scipy import signal, stats

from benchmarks.timing import best_seconds
from ingest.packets import Packet
from models.times import DAY_US, SECOND_US
from monitor.worker.files import stream_blocks, stream_windows
from monitor.worker.settings import StationSettings

DAYS, WINDOW_BINS = 120, 864


def recipe(samples, per_bin):
    """Vectorised over windows. It takes for granted that there is no gap, repeat or fault."""
    sos = signal.butter(3, [1e-4, 10**-1.75], "bandpass", fs=0.5, output="sos")
    columns = []
    for channel in samples:
        means = channel.reshape(-1, per_bin).mean(axis=1, dtype=np.float64)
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


def ours(samples, per_bin):
    days = samples.reshape(2, -1, 43_200 * per_bin)
    packets = (
        Packet("A", f"LQ{channel}", (18_000 + day) * DAY_US, per_bin / 2, days[channel, day])
        for day in range(days.shape[1])
        for channel in range(2)
    )
    windows = stream_windows(stream_blocks(packets, lambda _: StationSettings()), 2 * WINDOW_BINS * SECOND_US)
    return np.vstack([part.indexes for _, part in windows])


def compare(per_bin, days):
    noise = np.random.default_rng(0).normal(size=(2, days * 43_200 * per_bin))
    samples = signal.lfilter([0.1], [1, -0.995], noise) + 3000
    np.testing.assert_allclose(ours(samples, per_bin)[9:], recipe(samples, per_bin)[9:], rtol=1e-6, atol=1e-6)
    theirs_s, ours_s = (best_seconds(work, samples, per_bin) for work in (recipe, ours))
    rates = f"SciPy {samples.size / theirs_s / 1e6:.1f}, Telluria {samples.size / ours_s / 1e6:.0f} million samples a second"
    print(f"{days} days at {per_bin / 2:g} Hz: {rates}; {theirs_s / ours_s:.1f} times (target 10)")


if __name__ == "__main__":
    compare(1, DAYS)
    compare(2, DAYS)
    compare(30, DAYS // 6)
