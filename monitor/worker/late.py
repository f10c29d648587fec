"""Samples that come after their bins have gone through the filter."""

from dataclasses import dataclass, field

from telluria.ingest.packets import Packet
from telluria.models.geoelectric.resampling import Means
from telluria.models.geoelectric.sampling import Sampling
from telluria.monitor.worker.binning import binned

_LONGEST_RUN = 100  # blocks in one set of means


@dataclass(eq=False)
class LateSamples:
    """Late packets on their way to the archive."""

    waiting: list[Packet] = field(default_factory=list)
    tail: list[Packet] = field(default_factory=list)  # of the last late bin, which the next may complete

    def release(self, channels: list[str], sampling: Sampling, open_block: int) -> list[Means]:
        """The means of the late samples before `open_block`, the first block that is not handed on yet.

        Those of a block that a gap still holds open must wait. The hub could not tell a mere repeat of them
        from new data, and would compute a day of blocks again, which changes their last digits.
        """
        bin_us, step = sampling.bin_us, sampling.step
        parts = [packet.split(sampling.first_bin(open_block) * bin_us) for packet in self.waiting]
        due, self.waiting = ([part[side] for part in parts if len(part[side].samples)] for side in (0, 1))
        spans = [
            (sampling.block_at(p.start_us), sampling.block_at(p.time_us(len(p.samples) - 1))) for p in due
        ]
        runs: list[list[int]] = []
        for block in sorted({block for first, last in spans for block in range(first, last + 1, step)}):
            if runs and runs[-1][1] == block and block % (_LONGEST_RUN * step):
                runs[-1][1] += step
            else:
                runs.append([block, block + step])
        packets, found = self.tail + due, []
        for first, end in runs:
            start, stop = sampling.first_bin(first), sampling.first_bin(end)
            found.append(Means(first, end, bin_us, *binned(packets, channels, start, stop - start, bin_us)))
        ends = {packet.channel: packet.end_us for packet in packets}
        tails = (
            p.split((ends[p.channel] + 1) // bin_us * bin_us)[1].split(ends[p.channel])[0] for p in packets
        )
        self.tail = list({(p.channel, p.start_us): p for p in tails if len(p.samples)}.values())
        return found
