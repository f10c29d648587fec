"""The stations' vote on storms.

A calm station never waits. A disturbed one holds back its posterior until enough others have reported on the
same block to settle the vote, whatever the rest may say, or for half an hour at most.
"""

from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCKS_A_DAY
from telluria.models.geoelectric.storms import STORM_KINDS, disturbed, is_storm
from telluria.models.times import DAY_US, MINUTE_US
from telluria.monitor.store import storms
from telluria.monitor.store.blocks import by_day
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station

LONGEST_WAIT_US = 30 * MINUTE_US
_GONE_US = 2 * DAY_US  # nobody waits for a station that has been silent so long


def vote(store: Store, station: Station, blocks: Blocks, now_us: int) -> None:
    """Count a station's new blocks, once they are stored. Only fast electric and magnetic stations vote."""
    code, votes = station.code, station.kind in STORM_KINDS and not blocks.sampling.slow
    for day, part in by_day(blocks) if votes else ():
        raised = disturbed(part.variance, part.start_us, storms.earlier_peaks(store, code, day))
        storms.add_votes(store, code, part.first, part.usable, raised, now_us)


def decide(store: Store, now_us: int, settle: bool) -> set[str]:
    """Give the verdicts that are now certain or overdue. Returns the stations that were waiting for them."""
    freed: set[str] = set()
    for block, noted_us in storms.undecided_blocks(store).items():
        reporting, raised = storms.votes(store, block // BLOCKS_A_DAY)[:, block % BLOCKS_A_DAY].tolist()
        overdue = settle or abs(now_us - noted_us) >= LONGEST_WAIT_US
        awaited = 0 if overdue else storms.awaited_stations(store, block, now_us - _GONE_US)
        # Those awaited may prove calm, disturbed or missing.
        outcomes = is_storm(
            [raised, raised + awaited, raised], [reporting + awaited, reporting + awaited, reporting]
        )
        if outcomes.all() or not outcomes.any():
            freed.update(storms.give_verdict(store, block, bool(outcomes[0])))
    return freed


def screened_block(store: Store, station: Station) -> int:
    """The first of a station's blocks that has not come, or still lacks its verdict."""
    return storms.first_undecided(store, station.code, station.screened_block or 0) or station.next_block or 0
