"""What a worker hands to the hub."""

from dataclasses import dataclass, field

from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.resampling import Means
from telluria.monitor.worker.codec import pack, unpack


@dataclass(eq=False)
class Output:
    station: str
    newest_us: int | None  # of the channel that is further behind
    set_aside: int = 0  # packets so far
    set_aside_why: str = ""
    blocks: list[Blocks] = field(default_factory=list)
    means: list[Means] = field(default_factory=list)  # behind `blocks`
    late: list[Means] = field(default_factory=list)  # of samples that came after their block had closed

    @property
    def has_data(self) -> bool:
        return bool(self.blocks or self.late)

    def to_bytes(self) -> bytes:
        spans = [[(m.first, m.end, m.bin_us) for m in group] for group in (self.means, self.late)]
        status = [self.station, self.newest_us, self.set_aside, self.set_aside_why]
        arrays = [blocks.values for blocks in self.blocks]
        arrays += [array for means in self.means + self.late for array in (means.values, means.counts)]
        return pack([status, [blocks.first for blocks in self.blocks], *spans], arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Output":
        (status, firsts, on_time, late), arrays = unpack(data)
        output = cls(*status)
        output.blocks = [Blocks(first, arrays.pop(0)) for first in firsts]
        output.means, output.late = (
            [Means(first, end, bin_us, arrays.pop(0), arrays.pop(0)) for first, end, bin_us in spans]
            for spans in (on_time, late)
        )
        return output
