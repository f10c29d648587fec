"""The stations' vote on storms.

A calm station never waits. A disturbed one holds back its posterior until enough others have reported on the
same block to settle the vote, whatever the rest may say, or for half an hour at most.
"""

import numpy as np

from telluria.models.arrays import Array
from telluria.models.geoelectric.blocks import BLOCK_US, BLOCKS_A_DAY, Blocks
from telluria.models.geoelectric.storms import PEAKS_SHAPE, REFERENCE_DAYS, disturbed, is_storm
from telluria.models.times import DAY_US, MINUTE_US
from telluria.monitor.store.blocks import by_day
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station

LONGEST_WAIT_US = 30 * MINUTE_US
_GONE_US = 2 * DAY_US  # nobody waits for a station that has been silent so long


def _counts(store: Store, day: int) -> Array:
    stored = store.value("SELECT counts FROM votes WHERE day = ?", day)
    return np.frombuffer(bytearray(stored or 8 * BLOCKS_A_DAY), "<i4").reshape(2, -1)


def vote(store: Store, code: str, blocks: Blocks, now_us: int) -> None:
    """Count a station's new blocks, once they are stored."""
    for day, part in by_day(blocks):
        query = "SELECT peaks FROM days WHERE station = ? AND day BETWEEN ? AND ?"
        peaks = b"".join(row[0] for row in store.rows(query, code, day - REFERENCE_DAYS, day - 1))
        raised = disturbed(part.variance, part.start_us, np.frombuffer(peaks).reshape(-1, *PEAKS_SHAPE))
        counts = _counts(store, day)
        counts[:, part.first % BLOCKS_A_DAY :][:, : len(part)] += np.array([part.usable, raised])
        store.run("INSERT OR REPLACE INTO votes VALUES (?, ?)", day, counts.tobytes())
        store.run_many(
            "INSERT OR IGNORE INTO disturbances VALUES (?, ?, ?, NULL)",
            [(code, part.first + i, now_us) for i in np.flatnonzero(raised).tolist()],
        )


def decide(store: Store, now_us: int, settle: bool) -> set[str]:
    """Give the verdicts that are now certain or overdue. Returns the stations that were waiting for them."""
    freed: set[str] = set()
    undecided = "FROM disturbances INDEXED BY undecided WHERE storm IS NULL"
    for block, noted_us in store.rows(f"SELECT block, min(noted_us) {undecided} GROUP BY block"):
        reporting, raised = _counts(store, block // BLOCKS_A_DAY)[:, block % BLOCKS_A_DAY].tolist()
        awaited = 0
        if not settle and now_us - noted_us < LONGEST_WAIT_US:
            awaited = store.value(
                "SELECT count(*) FROM stations WHERE next_block <= ? AND heard_us > ?",
                block,
                now_us - _GONE_US,
            )
        # Those awaited may prove calm, disturbed or missing.
        outcomes = is_storm(
            [raised, raised + awaited, raised], [reporting + awaited, reporting + awaited, reporting]
        )
        if outcomes.all() or not outcomes.any():
            for (code,) in store.rows(f"SELECT station {undecided} AND block = ?", block):
                freed.add(code)
                if outcomes[0]:
                    store.changed("indexes", code, block * BLOCK_US, (block + 1) * BLOCK_US)
            store.run(
                "UPDATE disturbances INDEXED BY undecided SET storm = ? WHERE storm IS NULL AND block = ?",
                bool(outcomes[0]),
                block,
            )
    return freed


def screened_block(store: Store, station: Station) -> int:
    """The first of a station's blocks that has not come, or still lacks its verdict."""
    waiting = store.value(
        "SELECT min(block) FROM disturbances WHERE station = ? AND block >= ? AND storm IS NULL",
        station.code, station.screened_block or 0,
    )  # fmt: skip
    return waiting or station.next_block or 0
