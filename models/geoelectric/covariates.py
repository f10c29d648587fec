"""Covariates, such as rain or air pressure: one sample a minute at most, and their moments in each window.

A covariate keeps the first sample of each minute. That needs no state, so neither the size of the packets nor
their order changes what is kept.
"""

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, MINUTE_US, SECOND_US

READING = np.dtype([("minute", "<i4"), ("value", "<f8")])  # minutes since 1970
HOLDS_US = 2 * DAY_US  # how long a reading stands in for windows that have none of their own


def readings_of(samples: Array, start_us: int, rate_hz: float) -> Array:
    """The first sample of each minute, as records of READING. Missing samples are left out."""
    per_us = rate_hz / SECOND_US
    if per_us * MINUTE_US <= 1:
        positions = np.arange(len(samples))
        minutes = (start_us + 1 + np.rint(positions / per_us).astype(np.int64)) // MINUTE_US
    else:
        minutes = start_us // MINUTE_US + np.arange(int(len(samples) / per_us) // MINUTE_US + 2)
        positions = np.ceil((minutes * MINUTE_US - start_us - 1) * per_us).astype(np.int64)
        inside = (positions >= 0) & (positions < len(samples))
        minutes, positions = minutes[inside], positions[inside]
    readings = np.empty(len(minutes), READING)
    readings["minute"], readings["value"] = minutes, samples[positions]
    return readings[np.isfinite(readings["value"])]


def merged(*parts: Array) -> Array:
    """Readings in time order, one a minute. Of two for the same minute, the first that is given stays."""
    readings = np.concatenate([np.empty(0, READING), *parts])
    return readings[np.unique(readings["minute"], return_index=True)[1]]


def moments(readings: Array, windows: Windows) -> Floats:
    """The mean and variance (n, 2) of the merged readings in each window.

    A window with no reading has the latest one of the two days before it as its mean, and no variance.
    """
    time_us, values = readings["minute"].astype(np.int64) * MINUTE_US, readings["value"]
    edges = np.searchsorted(time_us, windows.first_us + windows.length_us * np.arange(len(windows) + 1))
    counts, inside = np.diff(edges), values[edges[0] : edges[-1]]
    window = np.repeat(np.arange(len(windows)), counts)
    divisor = np.where(counts > 0, counts, np.nan)
    mean = np.bincount(window, inside, len(windows)) / divisor
    variance = np.bincount(window, (inside - mean[window]) ** 2, len(windows)) / divisor
    empty = np.flatnonzero((counts == 0) & (edges[:-1] > 0))
    held = empty[windows.start_us[empty] - time_us[edges[empty] - 1] <= HOLDS_US]
    mean[held] = values[edges[held] - 1]
    return np.column_stack([mean, variance])
