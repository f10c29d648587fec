"""From a stream of means to blocks: screen, filter, rotate, sum."""

from dataclasses import dataclass, field

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.blocks import BLOCK_US, FIELDS, Blocks, summarise
from telluria.models.geoelectric.filtering import (
    LONGEST_GAP_US,
    WARM_UP_US,
    band_pass,
    fresh_filter,
    sections,
    settled,
)
from telluria.models.geoelectric.resampling import Means, block_edges, first_bin
from telluria.models.geoelectric.screening import fresh_screen, screen, tally


@dataclass(eq=False)
class Pipeline:
    """One station's running state. However the stream is cut, the blocks are the same to the last bit."""

    bin_us: int
    next_block: int
    screen_state: Floats = field(default_factory=fresh_screen)
    filter_state: Floats = field(default_factory=fresh_filter)
    # The bins of blocks that are not finished, from the start of `next_block`:
    values: Floats = field(default_factory=lambda: np.empty((2, 0)))
    counts: Array = field(default_factory=lambda: np.empty((2, 0), np.uint16))
    clean: Floats = field(default_factory=lambda: np.empty((2, 0)))
    verdicts: Array = field(default_factory=lambda: np.empty((2, 0), np.uint8))

    @property
    def next_bin(self) -> int:
        return first_bin(self.next_block, self.bin_us) + self.values.shape[1]

    def push(self, values: Floats, counts: Array, mixing: Floats, last: bool = False) -> tuple[Blocks, Means]:
        """Take the bins that follow, and give the blocks that they finish. After the `last`, no gap waits."""
        longest_gap = LONGEST_GAP_US // self.bin_us
        arrays: tuple[Array, ...] = (values, counts, *screen(values, longest_gap, self.screen_state))
        if self.values.size:
            held = (self.values, self.counts, self.clean, self.verdicts)
            arrays = tuple(np.hstack(pair) for pair in zip(held, arrays, strict=True))
        values, counts, clean, verdicts = arrays

        first = self.next_block
        ready = clean.shape[1] if last else settled(clean, longest_gap, self.filter_state)
        edges = block_edges(first, first + ready * self.bin_us // BLOCK_US + 1, self.bin_us)
        edges = edges[edges <= ready]
        sums = np.zeros((len(edges) - 1, 2, FIELDS))
        if len(sums):
            warm_up = WARM_UP_US // self.bin_us
            signal = band_pass(
                clean, edges, sections(self.bin_us), longest_gap, warm_up, self.filter_state, sums
            )
            summarise(signal, edges, mixing, sums)
            tally(verdicts, edges, sums)

        done = edges[-1]
        self.next_block += len(sums)
        self.values, self.counts, self.clean, self.verdicts = (array[:, done:].copy() for array in arrays)
        return Blocks(first, sums), Means(
            first, self.next_block, self.bin_us, values[:, :done], counts[:, :done]
        )
