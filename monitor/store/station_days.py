"""How much of a station's recent time was measured."""

from dataclasses import dataclass

from telluria.models.geoelectric.blocks import quality
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.times import DAY_US
from telluria.monitor.store.blocks import load_blocks
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station

RECENT_DAYS = 7


@dataclass(frozen=True)
class RecentRecord:
    """A station's last seven days."""

    availability: float | None  # the measured share of the time; None before the first whole block
    gaps: int
    clipped_s: int
    flat_s: int
    last_clipped_us: int | None


def recent_record(store: Store, station: Station, now_us: int, silent: bool) -> RecentRecord:
    """A `silent` station is missing the time up to now. The time before its first sample is no gap.

    At a slow station, the gaps are the days that lack a sample.
    """
    first_day = now_us // DAY_US - RECENT_DAYS
    measured, clipped, flat, gaps, last_clipped = store.rows(
        "SELECT total(measured), total(clipped), total(flat), total(gaps), max(last_clipped_block) FROM days"
        " WHERE station = ? AND day >= ?",
        station.code, first_day,
    )[0]  # fmt: skip
    first, step = first_day * BLOCKS_A_DAY, station.sampling.step
    end = now_us // BLOCK_US if silent else station.next_block or 0
    if (start := station.first_block) is None:
        first = end
    elif start >= first:
        values = load_blocks(store, station.code, start, start + 2 * step).values
        first, measured = start + step, measured - step * quality(values[:1], step > 1)[1]
        gaps -= quality(values[: 2 if first % BLOCKS_A_DAY else 1], step > 1)[4]
    return RecentRecord(
        min(float(measured) / (end - first), 1) if end > first else None,
        int(gaps),
        round(clipped * BLOCK_US / 1e6),
        round(flat * BLOCK_US / 1e6),
        last_clipped and last_clipped * BLOCK_US,
    )
