"""Means of the samples in time bins aligned to the epoch, whatever the clock rate and packet size."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import BLOCK_US
from telluria.models.times import SECOND_US

BIN_US = 2 * SECOND_US
_STRETCH = 512  # bins
SLOWEST_HZ, FASTEST_HZ = 1 / 120, 20_000


def bin_for(rate_hz: float) -> int:
    """2 s, or the period of a slower station, to two figures so that a drifting clock keeps one bin."""
    if not SLOWEST_HZ * 0.99 <= rate_hz <= FASTEST_HZ:
        raise InputError(f"a rate of {rate_hz:g} Hz is outside the limits: one sample in 120 s, to 20 kHz")
    return BIN_US if rate_hz >= 0.5 else round(float(f"{1 / rate_hz:.2g}") * SECOND_US)


def first_bin(block: int, bin_us: int) -> int:
    """A bin belongs to the block in which it starts."""
    return -(-block * BLOCK_US // bin_us)


def block_edges(first: int, end: int, bin_us: int) -> Ints:
    """Where each of the blocks `first` to `end`, that one included, starts among their bins."""
    return -(-np.arange(first, end + 1) * BLOCK_US // bin_us) - first_bin(first, bin_us)


@dataclass(frozen=True, eq=False)
class Means:
    """The unfiltered, unrotated means of whole blocks. An empty bin is NaN, a clipped one infinite."""

    first: int
    end: int
    bin_us: int
    values: Floats  # (2 channels, bins)
    counts: Array  # uint16: the samples behind each mean

    def between(self, first: int, end: int) -> "Means":
        start, stop = (first_bin(b, self.bin_us) - first_bin(self.first, self.bin_us) for b in (first, end))
        return Means(first, end, self.bin_us, self.values[:, start:stop], self.counts[:, start:stop])

    def filled_from(self, other: "Means") -> "Means | None":
        """These means, with the bins for which `other` has more samples. None if it adds nothing."""
        if other.bin_us != self.bin_us or not (better := other.counts > self.counts).any():
            return None
        values, counts = np.where(better, other.values, self.values), np.maximum(other.counts, self.counts)
        return Means(self.first, self.end, self.bin_us, values, counts)


@njit(cache=True, error_model="numpy")
def add_samples(
    samples: Array,
    start_us: int,
    rate_hz: float,
    full_scale: float,
    seen_us: float,
    bin_us: int,
    sums: Floats,
    counts: Array,
) -> None:
    """Add a packet to its bins. Times count from the start of bin 0.

    Samples up to `seen_us` repeat an earlier packet's, and count only in bins that it left empty. They are
    added one by one in time order, so the sums do not depend on how the stream was cut. A sample within a
    microsecond of an edge, which is the rounding of a packet's start, falls in the later bin.
    """
    per_us = rate_hz / SECOND_US
    fresh = math.floor((seen_us - start_us) * per_us + 0.5) + 1 if seen_us > -np.inf else 0
    k = max((start_us + 1) // bin_us, 0)
    i = max(math.ceil((k * bin_us - start_us - 1) * per_us), 0)
    each = bin_us * rate_hz / SECOND_US
    fast_from = k + 1  # the first bin may be a part of one
    while k < len(sums) and i < len(samples):
        if k >= fast_from and each == int(each) and i >= fresh:
            done = _add_whole_bins(samples[i:], int(each), full_scale, sums[k:], counts[k:])
            i, k = i + done * int(each), k + done
            fast_from = k + _STRETCH
            if k == len(sums):
                break
        stop = min(math.ceil(((k + 1) * bin_us - start_us - 1) * per_us), len(samples))
        total, count = sums[k], np.int64(counts[k])
        for j in range(np.uint64(max(i, fresh) if count else i), np.uint64(stop)):
            value = np.float64(samples[j])
            if abs(value) < full_scale:
                total += value
                count += 1
            elif not np.isnan(value):
                total = np.inf
                count += 1
        sums[k], counts[k] = total, count
        i, k = stop, k + 1


@njit(cache=True)
def _add_whole_bins(samples: Array, each: int, full_scale: float, sums: Floats, counts: Array) -> int:
    """The same sums, faster, for bins of `each` samples. Stops near a fault; returns the bins done."""
    bins = min(len(samples) // each, len(sums))
    for start in range(0, bins, _STRETCH):
        count = min(_STRETCH, bins - start)
        x, totals, numbers = samples[start * each :], sums[start:], counts[start:]
        used = 0
        for k in range(count):
            used |= numbers[k]
        if used:
            return start
        if each == 1:  # the usual rates get loops of their own, which the compiler vectorises
            good = _sum_bins(x, 1, full_scale, totals[:count], numbers)
        elif each == 2:
            good = _sum_bins(x, 2, full_scale, totals[:count], numbers)
        else:
            good = _sum_bins(x, each, full_scale, totals[:count], numbers)
        if not good:
            totals[:count], numbers[:count] = 0, 0
            return start
    return bins


@njit(cache=True, inline="always")
def _sum_bins(x: Array, each: int, full_scale: float, totals: Floats, numbers: Array) -> bool:
    """Returns whether every sample was good."""
    faults = 0
    for k in range(len(totals)):
        total = 0.0
        for j in range(each):
            value = np.float64(x[np.uint64(k * each + j)])
            total += value
            faults += not abs(value) < full_scale
        totals[k], numbers[k] = total, each
    return faults == 0


@njit(cache=True, error_model="numpy")
def divide(sums: Floats, counts: Array) -> None:
    """Turn sums into means, in place. An empty bin becomes NaN."""
    for i in range(len(sums)):
        sums[i] /= counts[i]
