"""Means of the samples in time bins aligned to the epoch, whatever the clock rate and packet size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geoelectric.sampling import BLOCK_US, Sampling
from telluria.models.times import SECOND_US

_STRETCH = 512  # bins


def block_edges(first: int, bins: int, sampling: Sampling) -> Ints:
    """The edges of the whole blocks among so many bins, the first of which starts block `first`."""
    bin_us, first_bin = sampling.bin_us, sampling.first_bin(first)
    start_us = first * BLOCK_US - first_bin * bin_us  # counted from the first bin's start
    return np.arange(start_us + bin_us - 1, (bins + 1) * bin_us, sampling.block_us) // bin_us


@dataclass(frozen=True, eq=False)
class Means:
    """The unfiltered, unrotated means of whole blocks. An empty bin is NaN, a clipped one infinite."""

    first: int
    end: int
    bin_us: int
    values: Floats  # (channels, bins)
    counts: Array  # uint16: the samples behind each mean

    @property
    def sampling(self) -> Sampling:
        """What follows from the length of the bins."""
        return Sampling(self.bin_us)

    def between(self, first: int, end: int) -> "Means":
        """The means of the blocks `first` up to `end`, which must lie within these."""
        first_bin = self.sampling.first_bin
        start, stop = first_bin(first) - first_bin(self.first), first_bin(end) - first_bin(self.first)
        return Means(first, end, self.bin_us, self.values[:, start:stop], self.counts[:, start:stop])

    def filled_from(self, other: "Means") -> "Means | None":
        """These means, with the bins for which `other` has more samples. None if it adds nothing."""
        alike = (other.bin_us, other.counts.shape) == (self.bin_us, self.counts.shape)
        if not alike or not (better := other.counts > self.counts).any():
            return None
        values, counts = np.where(better, other.values, self.values), np.maximum(other.counts, self.counts)
        return Means(self.first, self.end, self.bin_us, values, counts)


def joined_means(parts: Iterable[Means]) -> Iterator[Means]:
    """Join means into runs, which end where the bins or the channels change, or the filter would stop."""
    run: list[Means] = []
    for part in parts:
        if run:
            alike = (part.bin_us, len(part.values)) == (run[-1].bin_us, len(run[-1].values))
            if not (alike and (part.first - run[-1].end) * BLOCK_US <= part.sampling.longest_gap_us):
                yield _joined(run)
                run = []
        run.append(part)
    if run:
        yield _joined(run)


def _joined(run: list[Means]) -> Means:
    first, end, first_bin = run[0].first, run[-1].end, run[0].sampling.first_bin
    shape = len(run[0].values), first_bin(end) - first_bin(first)
    values, counts = np.full(shape, np.nan), np.zeros(shape, np.uint16)
    for part in run:
        bins = slice(first_bin(part.first) - first_bin(first), first_bin(part.end) - first_bin(first))
        values[:, bins], counts[:, bins] = part.values, part.counts
    return Means(first, end, run[0].bin_us, values, counts)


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
    several = np.uint16(0)
    for i in range(len(sums)):
        several = np.uint16(several | counts[i] ^ 1)
    for i in range(len(sums) if several else 0):  # at 0.5 Hz or less, most often each bin holds one sample
        sums[i] /= counts[i]
