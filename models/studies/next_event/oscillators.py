"""The stock-market oscillators that NCEL reads. Each row uses that event and earlier ones only."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from telluria.models.arrays import Floats

PERIOD = 14
MOMENTUM_LAG = 10
TREND_EVENTS = 20  # also the first row at which every oscillator has its full window


def _smoothed(series: Floats, weight: float) -> Floats:
    """The exponential average s = (1 - weight) s + weight x, starting at the first row."""
    return pd.DataFrame(series).ewm(alpha=weight, adjust=False).mean().to_numpy()


def _trailing(series: Floats, length: int) -> Floats:
    """Each row's last `length` values, along a new last axis. The first value stands in for earlier ones."""
    return sliding_window_view(np.pad(series, ((length - 1, 0), (0, 0)), mode="edge"), length, axis=0)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.full(part.shape, 0.5), where=whole > 0)


def macd(series: Floats) -> tuple[Floats, Floats]:
    """The 12-event less the 26-event exponential average, and the 9-event average of that."""
    line = _smoothed(series, 2 / 13) - _smoothed(series, 2 / 27)
    return line, _smoothed(line, 2 / 10)


def relative_strength(series: Floats) -> Floats:
    """The share of recent movement that was upward, from 0 to 1, with Wilder's smoothing."""
    steps = np.diff(series, axis=0, prepend=series[:1])
    return _share(_smoothed(np.maximum(steps, 0), 1 / PERIOD), _smoothed(np.abs(steps), 1 / PERIOD))


def stochastic(series: Floats) -> Floats:
    """Where a value lies between the lowest and the highest of the last 14, from 0 to 1."""
    recent = _trailing(series, PERIOD)
    return _share(series - recent.min(axis=-1), np.ptp(recent, axis=-1))


def momentum(series: Floats) -> Floats:
    """Each value less the one MOMENTUM_LAG events before it."""
    return series - _trailing(series, MOMENTUM_LAG + 1)[..., 0]


def trend(series: Floats) -> Floats:
    """The next value on the least-squares line through the last 20.

    >>> round(float(trend(np.arange(30.0)[:, None])[-1, 0]), 9)
    30.0
    """
    position = np.arange(TREND_EVENTS) - (TREND_EVENTS - 1) / 2
    weights = 1 / TREND_EVENTS + position * (position[-1] + 1) / (position @ position)
    return _trailing(series, TREND_EVENTS) @ weights


def inputs(series: Floats) -> Floats:
    """The network's inputs: every column of `series`, and its oscillators."""
    return np.hstack(
        [
            series,
            *macd(series),
            relative_strength(series),
            stochastic(series),
            momentum(series),
            trend(series),
        ]
    )
