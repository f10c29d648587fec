"""The stations' vote on storms.

A calm station never waits. A disturbed one holds back its posterior until enough others have reported on the
same block to settle the vote, whatever the rest may say, or for half an hour at most.
"""

import numpy as np

from telluria.models.arrays import Array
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


class Ballot:
    """The votes of one batch of blocks. They are stored together, by `decide`."""

    def __init__(self, store: Store, now_us: int) -> None:
        self._store, self._now_us = store, now_us
        self._votes: dict[int, Array] = {}

    def _of_day(self, day: int) -> Array:
        if day not in self._votes:
            self._votes[day] = storms.votes(self._store, day)
        return self._votes[day]

    def vote(self, station: Station, blocks: Blocks) -> None:
        """Count a station's new blocks, once they are stored. Fast electric and magnetic stations vote."""
        if station.kind not in STORM_KINDS or blocks.sampling.slow:
            return
        for day, part in by_day(blocks):
            variance, at = part.variance, part.first % BLOCKS_A_DAY
            raised = disturbed(variance, part.start_us, storms.earlier_peaks(self._store, station.code, day))
            counts = self._of_day(day)[:, at : at + len(part)]
            counts[0] += ~np.isnan(variance[:, 0])
            if numbers := (part.first + raised.nonzero()[0]).tolist():
                counts[1] += raised
                storms.add_disturbances(self._store, station.code, numbers, self._now_us)

    def decide(self, settle: bool) -> set[str]:
        """Give the verdicts that are now certain or overdue. Returns the stations that waited for them."""
        store, now_us, freed = self._store, self._now_us, set()
        for day, counts in self._votes.items():
            storms.save_votes(store, day, counts)
        for block, noted_us in storms.undecided_blocks(store).items():
            reporting, raised = self._of_day(block // BLOCKS_A_DAY)[:, block % BLOCKS_A_DAY].tolist()
            overdue = settle or abs(now_us - noted_us) >= LONGEST_WAIT_US
            awaited = 0 if overdue else storms.awaited_stations(store, block, now_us - _GONE_US)
            # Those awaited may prove calm, disturbed or missing.
            outcomes = {
                is_storm(raised, reporting + awaited),
                is_storm(raised + awaited, reporting + awaited),
                is_storm(raised, reporting),
            }
            if len(outcomes) == 1:
                freed.update(storms.give_verdict(store, block, outcomes.pop()))
        return freed
