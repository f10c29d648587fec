"""From a stream of means to blocks: screen, filter, rotate, sum."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.blocks import FIELDS, Blocks, summarise
from telluria.models.geoelectric.filtering import band_pass, fresh_filter, sections, settled
from telluria.models.geoelectric.resampling import Means, block_edges
from telluria.models.geoelectric.sampling import Sampling
from telluria.models.geoelectric.screening import fresh_screen, screen, tally


@dataclass(eq=False)
class Pipeline:
    """One station's running state. However the stream is cut, the blocks are the same to the last bit."""

    sampling: Sampling
    next_block: int
    screen_state: Floats
    filter_state: Floats
    # The bins of blocks that are not finished, from the start of `next_block`:
    values: Floats
    counts: Array
    clean: Floats  # of those bins that have been screened
    verdicts: Array

    @classmethod
    def fresh(cls, sampling: Sampling, channels: int, first_block: int) -> "Pipeline":
        """A pipeline that has seen nothing, and starts with the first whole block from `first_block` on."""
        held = (np.empty((channels, 0), kind) for kind in (np.float64, np.uint16, np.float64, np.uint8))
        return cls(
            sampling, sampling.ceil(first_block), fresh_screen(channels), fresh_filter(channels), *held
        )

    @property
    def next_bin(self) -> int:
        """The number of the bin that `push` expects first."""
        return self.sampling.first_bin(self.next_block) + self.values.shape[1]

    def push(self, values: Floats, counts: Array, mixing: Floats, last: bool = False) -> tuple[Blocks, Means]:
        """Take the bins that follow, and give the blocks that they finish. After the `last`, no gap waits."""
        sampling, first = self.sampling, self.next_block
        longest_gap = sampling.longest_gap_us // sampling.bin_us
        warm_up = sampling.warm_up_us // sampling.bin_us
        values, counts = _joined(self.values, values), _joined(self.counts, counts)
        unscreened = np.ascontiguousarray(values[:, self.clean.shape[1] :])
        clean, verdicts = screen(unscreened, longest_gap, last, self.screen_state)
        clean, verdicts = _joined(self.clean, clean), _joined(self.verdicts, verdicts)

        ready = clean.shape[1] if last else settled(clean, longest_gap, self.filter_state)
        edges = block_edges(first, ready, sampling)
        sums = np.zeros((len(edges) - 1, len(values), FIELDS))
        if len(sums):
            tally(verdicts, edges, sums)
            signal = band_pass(
                clean, edges, sections(sampling), longest_gap, warm_up, self.filter_state, sums
            )
            summarise(signal, edges, mixing, sums)

        done, blocks = int(edges[-1]), Blocks(first, sums, sampling)
        self.next_block = blocks.end
        self.values, self.counts, self.clean, self.verdicts = (
            array[:, done:].copy() for array in (values, counts, clean, verdicts)
        )
        return blocks, Means(first, blocks.end, sampling.bin_us, values[:, :done], counts[:, :done])


def _joined(held: Array, new: Array) -> Array:
    return np.hstack([held, new]) if held.size else new
