"""Blocks: the mergeable sums of 864 s of filtered signal (or of a day, at a slow station).

Any window's indexes follow exactly from its blocks.
C is the lag-1 Pearson correlation of the first differences, V the population variance, and S and K the
standardised third and fourth moments (Wen et al., equations 1 to 4).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geoelectric.lanes import WIDTH, load, spread
from telluria.models.geoelectric.sampling import BLOCK_US, FAST, Sampling
from telluria.models.geoelectric.windows import Windows
from telluria.models.phrase import Phrase

MIN_COVERAGE = 0.9
WARMING_UP = Phrase("the filter is warming up")

# What a block holds for each channel. A block of zeros is a missing one.
COUNT, MEAN, M2, M3, M4 = range(5)  # filtered samples, their mean, and the sums of powers about it
DIFF_SQUARES, DIFF_PRODUCTS = 5, 6  # sums of d[i]² and of d[i] d[i+1], d being the first differences
FIRST, SECOND, PENULTIMATE, LAST = range(7, 11)  # the edge samples
COVERAGE, CLIPPED, FLAT, WARMING = range(11, 15)  # shares of the block's time
FIELDS = 15


@dataclass(frozen=True, eq=False)
class Blocks:
    """Consecutive blocks of one station. Their numbers count 864 s, so a slow station's rise by 100."""

    first: int
    values: Floats  # (blocks, 1 or 2 channels, FIELDS)
    sampling: Sampling = FAST

    @classmethod
    def gathered(cls, parts: Sequence["Blocks"], first: int, end: int) -> "Blocks":
        """The blocks that cover the numbers `first` up to `end`, taken from `parts` and missing elsewhere.

        They have the layout of the last part. A part with another layout counts as missing.
        """
        last = parts[-1] if parts else cls(first, np.empty((0, 2, FIELDS)))
        sampling, (step, channels) = last.sampling, last.layout
        first, end = sampling.floor(first), sampling.ceil(end)
        values = np.zeros((max(end - first, 0) // step, channels, FIELDS))
        for part in parts:
            if part.layout == last.layout:
                inside = part.between(first, end)
                values[(inside.first - first) // step :][: len(inside)] = inside.values
        return cls(first, values, sampling)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def layout(self) -> tuple[int, int]:
        """The block numbers that one block spans, and the number of channels."""
        return self.sampling.step, self.values.shape[1]

    @property
    def end(self) -> int:
        """The number of the block after the last."""
        return self.first + len(self) * self.sampling.step

    @property
    def start_us(self) -> Ints:
        """When each block starts."""
        return np.arange(self.first, self.end, self.sampling.step) * BLOCK_US

    @property
    def usable(self) -> Bools:
        """Which blocks are well measured on every channel, by a settled filter."""
        return ~np.isnan(self.variance[:, 0])

    @property
    def variance(self) -> Floats:
        """Each channel's variance within each block, NaN where it is not usable. A lone one stands twice."""
        return _variance(self.values)

    def between(self, first: int, end: int) -> "Blocks":
        """The blocks that lie wholly within the numbers `first` up to `end`."""
        first, step = max(self.sampling.ceil(first), self.first), self.sampling.step
        rows = slice((first - self.first) // step, max(end - self.first, 0) // step)
        return Blocks(first, self.values[rows], self.sampling)

    def windows(self, length_us: int) -> Windows:
        """The indexes of every window that lies wholly within these blocks."""
        self.sampling.require(length_us)
        size = length_us // BLOCK_US
        first = -(-self.first // size) * size
        whole = self.between(first, self.end // size * size)
        coverage, indexes = _merge_windows(whole.values, size // self.sampling.step)
        return Windows(first * BLOCK_US, length_us, coverage, indexes)


def describe_fault(block: Floats, names: Sequence[str]) -> str:
    """Why a block (channels, FIELDS), or a mean of blocks, is not usable: a clause such as "LQE is flat"."""
    faults = []
    for shares, name in zip(block, names, strict=True):
        missing = 1 - shares[COVERAGE] - shares[CLIPPED] - shares[FLAT]
        if shares[COVERAGE] >= MIN_COVERAGE:
            continue
        if missing == 1:
            faults.append(Phrase("{channel} has no samples", channel=name))
        elif missing >= max(shares[FLAT], shares[CLIPPED]):
            faults.append(Phrase("{channel} has gaps", channel=name))
        elif shares[FLAT] > shares[CLIPPED]:
            faults.append(Phrase("{channel} is flat", channel=name))
        else:
            faults.append(Phrase("{channel} has bursts or clipped samples", channel=name))
    if len(faults) == 2:
        return Phrase("{first}, and {second}", first=faults[0], second=faults[1])
    return faults[0] if faults else WARMING_UP


@njit(cache=True, error_model="numpy")
def _variance(values: Floats) -> Floats:
    variance = np.empty((len(values), 2))
    for b in range(len(values)):
        one, two = values[b, 0], values[b, -1]
        usable = min(one[COVERAGE], two[COVERAGE]) >= MIN_COVERAGE and one[WARMING] + two[WARMING] == 0
        variance[b, 0] = one[M2] / max(one[COUNT], 1) if usable else np.nan
        variance[b, 1] = two[M2] / max(two[COUNT], 1) if usable else np.nan
    return variance


@njit(cache=True)
def quality(values: Floats, slow: bool) -> tuple[int, float, float, float, int, int, int]:
    """What consecutive blocks add up to, by the worse channel.

    Returns how many are usable, measured, clipped and flat; the number of gaps that have ended, or at a
    `slow` station of blocks with a gap; and the positions of the last clipped and last usable block, or -1.
    """
    variance, whole_before = _variance(values), True
    usable, measured, clipped, flat, gaps, last_clipped, last_usable = 0, 0.0, 0.0, 0.0, 0, -1, -1
    for b in range(len(values)):
        one, two = values[b, 0], values[b, -1]
        shares = min(one[COVERAGE], two[COVERAGE]), max(one[CLIPPED], two[CLIPPED]), max(one[FLAT], two[FLAT])
        measured, clipped, flat = measured + shares[0], clipped + shares[1], flat + shares[2]
        whole = shares[0] + shares[1] + shares[2] > 0.995
        gaps += not whole if slow else whole and not whole_before
        whole_before = whole
        if shares[1]:
            last_clipped = b
        if not np.isnan(variance[b, 0]):
            usable, last_usable = usable + 1, b
    return usable, measured, clipped, flat, gaps, last_clipped, last_usable


@njit(cache=True, error_model="numpy")
def summarise(signal: Floats, edges: Ints, mixing: Floats, out: Floats) -> None:
    """Fill the sums of each block from filtered samples (channels, n), mixed into north and east components.

    Where the filter did not run the samples are NaN. That is only ever at a block's ends, since a gap
    that stops the filter is longer than a block.
    """
    room = np.empty(edges[1] - edges[0] + 3)  # blocks differ by one bin at most
    for block in range(len(edges) - 1):
        start, stop = edges[block], edges[block + 1]
        while start < stop and np.isnan(signal[0, start] + signal[-1, start]):
            start += 1
        while start < stop and np.isnan(signal[0, stop - 1] + signal[-1, stop - 1]):
            stop -= 1
        if stop - start < min(2, edges[block + 1] - edges[block]):
            continue
        one, two, x = signal[0, start:stop], signal[-1, start:stop], room[2 : stop - start + 2]
        for channel in range(len(signal)):
            of_one, of_two = mixing[channel, 0], mixing[channel, 1]
            for i in range(len(x)):
                x[i] = of_one * one[i] + of_two * two[i]
            room[0] = room[1] = x[0]  # so the first sample makes no step
            _sum_block(room[: len(x) + 2], out[block, channel])


@njit
def _add_terms(sums: Any, now: Any, before: Any, earlier: Any, mean: Any) -> Any:
    """The sums from M2 to DIFF_PRODUCTS after one more sample, or one more in each lane."""
    m2, m3, m4, squares, products = sums
    off, step = now - mean, now - before
    square = off * off
    return (
        m2 + square,
        m3 + square * off,
        m4 + square * square,
        squares + step * step,
        products + step * (before - earlier),
    )


@njit
def _total(v: Any) -> float:
    return (v[0] + v[1] + (v[2] + v[3])) + (v[4] + v[5] + (v[6] + v[7]))


@njit(cache=True, error_model="numpy")
def _sum_block(padded: Floats, out: Floats) -> None:
    """Sums run in a fixed number of lanes, so they are vectorised and yet the same on every processor."""
    x, zero = padded[2:], spread(0)
    whole, totals = len(x) - len(x) % WIDTH, zero
    for i in range(0, whole, WIDTH):
        totals = totals + load(x, i)
    mean = _total(totals)
    for i in range(whole, len(x)):
        mean += x[i]
    mean /= len(x)
    lanes = zero, zero, zero, zero, zero
    for i in range(0, whole, WIDTH):
        lanes = _add_terms(lanes, load(x, i), load(padded, i + 1), load(padded, i), spread(mean))
    sums = _total(lanes[0]), _total(lanes[1]), _total(lanes[2]), _total(lanes[3]), _total(lanes[4])
    for i in range(whole, len(x)):
        sums = _add_terms(sums, x[i], padded[i + 1], padded[i], mean)
    out[COUNT], out[MEAN] = len(x), mean
    out[M2], out[M3], out[M4], out[DIFF_SQUARES], out[DIFF_PRODUCTS] = sums
    out[FIRST], out[SECOND], out[PENULTIMATE], out[LAST] = x[0], x[min(1, len(x) - 1)], padded[-2], x[-1]


@njit(cache=True, error_model="numpy")
def _merge_windows(values: Floats, size: int) -> tuple[Floats, Floats]:
    count = len(values) // size
    coverage, indexes = np.empty(count), np.full((count, 8), np.nan)
    for window in range(count):
        start = window * size
        one = two = warming = 0.0
        for b in range(start, start + size):
            one += values[b, 0, COVERAGE]
            two += values[b, -1, COVERAGE]
            warming += values[b, 0, WARMING] + values[b, -1, WARMING]
        coverage[window] = min(one, two) / size
        valid = coverage[window] >= MIN_COVERAGE - 1e-12 and warming == 0
        for channel in range(values.shape[1]):
            if valid:
                c, v, s, k = _indexes(values, start, start + size, channel)
                valid = np.isfinite(c + v + s + k)
                at = 4 * channel
                indexes[window, at], indexes[window, at + 1] = c, v
                indexes[window, at + 2], indexes[window, at + 3] = s, k
        if not valid:
            indexes[window] = np.nan
    return coverage, indexes


@njit(cache=True, error_model="numpy")
def _indexes(values: Floats, start: int, stop: int, channel: int) -> tuple[float, float, float, float]:
    """C, V, S and K of one channel. Each block's central moments are moved to the window's mean."""
    n = total = 0.0
    for b in range(start, stop):
        n += values[b, channel, COUNT]
        total += values[b, channel, COUNT] * values[b, channel, MEAN]
    m2 = m3 = m4 = squares = products = 0.0
    first = second = penultimate = last = np.nan
    for b in range(start, stop):
        block = values[b, channel]
        if block[COUNT] == 0:
            continue
        off = block[MEAN] - total / n
        m2 += block[M2] + block[COUNT] * off**2
        m3 += block[M3] + 3 * off * block[M2] + block[COUNT] * off**3
        m4 += block[M4] + 4 * off * block[M3] + 6 * off**2 * block[M2] + block[COUNT] * off**4
        squares += block[DIFF_SQUARES]
        products += block[DIFF_PRODUCTS]
        lone = block[COUNT] == 1  # a block of a daily series; its four edge samples are the same one
        if np.isnan(first):
            first, second, penultimate = block[FIRST], np.nan if lone else block[SECOND], block[PENULTIMATE]
        else:
            seam = block[FIRST] - last
            squares += seam**2
            products += seam * (last - penultimate + block[SECOND] - block[FIRST])
            second = block[FIRST] if np.isnan(second) else second
            penultimate = last if lone else block[PENULTIMATE]
        last = block[LAST]
    early, late = penultimate - first, last - second  # the sums of d[:-1] and d[1:] telescope
    spread_early = squares - (last - penultimate) ** 2 - early**2 / (n - 2)
    spread_late = squares - (second - first) ** 2 - late**2 / (n - 2)
    correlation = (products - early * late / (n - 2)) / np.sqrt(spread_early) / np.sqrt(spread_late)
    variance = m2 / n
    return correlation, variance, m3 / n / (variance * np.sqrt(variance)), m4 / n / variance**2
