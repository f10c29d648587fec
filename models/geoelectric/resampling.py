"""Means of the samples in time bins aligned to the epoch, whatever the clock rate and packet size."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geoelectric.sampling import BLOCK_US, Sampling
from telluria.models.times import EDGE_US, SECOND_US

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


@njit(cache=True, nogil=True, error_model="numpy")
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
    added one by one in time order, so the sums do not depend on how the stream was cut. A sample within
    EDGE_US of an edge falls in the later bin.
    """
    per_us, each = rate_hz / SECOND_US, bin_us * rate_hz / SECOND_US
    fresh = math.floor((seen_us - start_us) * per_us + 0.5) + 1 if seen_us > -np.inf else 0
    first_bin = k = max((start_us + 1) // bin_us, 0)
    last_bin = min(math.floor((start_us + 1 + (len(samples) - 1) / per_us) / bin_us), len(sums))
    i = _samples_before(k * bin_us - start_us, per_us, len(samples))
    while k < len(sums) and i < len(samples):
        # The packet may hold only a part of its first and last bins, so each is a stretch of its own.
        end = min(k + _STRETCH, last_bin) if first_bin < k < last_bin else k + 1
        x = samples[i : _samples_before(end * bin_us - start_us, per_us, len(samples))]
        totals, numbers = sums[k:end], counts[k:end]
        if i >= fresh and _all_below(numbers, 1):
            if each == 1 and len(x) == len(totals):  # the usual rates get loops that the compiler vectorises
                _sum_even_bins(x, 1, totals, numbers)
            elif each == 2 and len(x) == 2 * len(totals):
                _sum_even_bins(x, 2, totals, numbers)
            else:
                first = i
                for b in range(k, end):
                    stop = _samples_before((b + 1) * bin_us - start_us, per_us, len(samples))
                    sums[b], counts[b] = _sum(samples, first, stop - first), stop - first
                    first = stop
            if _all_below(totals, np.inf) and (full_scale == np.inf or _all_below(x, full_scale)):
                i, k = i + len(x), end
                continue
            totals[:], numbers[:] = 0, 0
        for b in range(k, end):  # the stretch has repeated, missing or clipped samples
            stop = _samples_before((b + 1) * bin_us - start_us, per_us, len(samples))
            first = max(i, fresh) if counts[b] else i
            sums[b], counts[b] = _added(samples[first:stop], full_scale, sums[b], counts[b])
            i = stop
        k = end


@njit(cache=True, forceinline=True)
def _samples_before(after_us: int, per_us: float, count: int) -> int:
    """How many of a packet's `count` samples come before an edge that is `after_us` from its start."""
    return min(max(math.ceil((after_us - EDGE_US) * per_us), 0), count)


@njit(cache=True)
def _all_below(x: Array, limit: float) -> bool:
    """Whether every value is smaller than `limit`, whatever its sign. NaN is not."""
    others = 0
    for i in range(len(x)):  # a loop with no exit is vectorised
        others += not abs(np.float64(x[i])) < limit
    return others == 0


@njit(cache=True, forceinline=True)
def _added(x: Array, full_scale: float, total: float, count: int) -> tuple[float, int]:
    """A bin's sum and count after more samples. A missing one is left out; a clipped one makes infinity."""
    for value in x:
        if not np.isnan(value):
            total, count = total + value if abs(np.float64(value)) < full_scale else np.inf, count + 1
    return total, count


@njit(cache=True, forceinline=True)
def _sum(x: Array, first: int, count: int) -> float:
    """Whole numbers are added as such, which is quicker and gives the same sum."""
    total = 0
    for j in range(count):
        total += x[np.uint64(first + j)]
    return float(total)


@njit(cache=True, forceinline=True)
def _sum_even_bins(x: Array, each: int, totals: Floats, numbers: Array) -> None:
    for k in range(len(totals)):
        totals[k], numbers[k] = _sum(x, k * each, each), each


@njit(cache=True, error_model="numpy")
def divide(sums: Floats, counts: Array) -> None:
    """Turn sums into means, in place. An empty bin becomes NaN."""
    several = np.uint16(0)
    for i in range(len(sums)):
        several = np.uint16(several | counts[i] ^ 1)
    for i in range(len(sums) if several else 0):  # at 0.5 Hz or less, most often each bin holds one sample
        sums[i] /= counts[i]
