"""What a worker hands to the hub."""

from dataclasses import dataclass, field

import numpy as np

from telluria.models.arrays import Array
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.covariates import READING
from telluria.models.geoelectric.resampling import Means
from telluria.models.geoelectric.sampling import FAST, Sampling
from telluria.monitor.worker.codec import pack, unpack


@dataclass(eq=False)
class Output:
    """What a station's worker has made since its last output, and how the station stands."""

    station: str
    newest_us: int | None  # of the channel that is further behind
    set_aside: int = 0  # packets so far
    set_aside_why: str = ""
    channels: list[str] = field(default_factory=list)  # their names, as far as they are known
    bin_us: int = 0  # 0 until it is known
    blocks: list[Blocks] = field(default_factory=list)
    means: list[Means] = field(default_factory=list)  # behind `blocks`
    late: list[Means] = field(default_factory=list)  # of samples that came after their block had closed
    covariates: list[tuple[str, Array]] = field(default_factory=list)  # a name, and records of READING

    @property
    def has_data(self) -> bool:
        """Whether it holds anything that must be stored."""
        return bool(self.blocks or self.late or self.covariates)

    def to_bytes(self) -> bytes:
        """The form in which it goes through Kafka."""
        spans = [[(m.first, m.end, m.bin_us) for m in group] for group in (self.means, self.late)]
        status = [
            self.station,
            self.newest_us,
            self.set_aside,
            self.set_aside_why,
            self.channels,
            self.bin_us,
        ]
        arrays = [blocks.values for blocks in self.blocks]
        arrays += [array for means in self.means + self.late for array in (means.values, means.counts)]
        arrays += [readings.view(np.uint8) for _, readings in self.covariates]
        names = [name for name, _ in self.covariates]
        return pack([status, [blocks.first for blocks in self.blocks], *spans, *names], arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Output":
        """The inverse of `to_bytes`."""
        (status, firsts, on_time, late, *names), arrays = unpack(data)
        output = cls(*status)
        samplings = [Sampling(bin_us) for _, _, bin_us in on_time] or [FAST] * len(firsts)
        output.blocks = [Blocks(first, arrays.pop(0), s) for first, s in zip(firsts, samplings, strict=True)]
        output.means, output.late = (
            [Means(first, end, bin_us, arrays.pop(0), arrays.pop(0)) for first, end, bin_us in spans]
            for spans in (on_time, late)
        )
        output.covariates = [(name, arrays.pop(0).view(READING)) for name in names]
        return output
