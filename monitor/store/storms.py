"""The stations' votes on storms, and the verdict on each disturbed block."""

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY, LONGEST_FAST_BIN_US
from telluria.models.geoelectric.storms import PEAKS_SHAPE, REFERENCE_DAYS, STORM_KINDS
from telluria.monitor.store.database import Store

_UNDECIDED = "disturbances INDEXED BY undecided"


def earlier_peaks(store: Store, code: str, day: int) -> Floats:
    """A station's daily peaks of variance over the two weeks before `day`."""
    query = "SELECT peaks FROM days WHERE station = ? AND day BETWEEN ? AND ?"
    peaks = bytearray().join([row[0] for row in store.rows(query, code, day - REFERENCE_DAYS, day - 1)])
    return np.frombuffer(peaks).reshape(-1, *PEAKS_SHAPE)


def votes(store: Store, day: int) -> Array:
    """For each block of a day, how many stations reported and how many were disturbed: shape (2, 100)."""
    stored = store.value("SELECT counts FROM votes WHERE day = ?", day)
    return np.frombuffer(bytearray(stored or 8 * BLOCKS_A_DAY), "<i4").reshape(2, -1)


def save_votes(store: Store, day: int, counts: Array) -> None:
    """Replace a day's votes."""
    store.run("INSERT OR REPLACE INTO votes VALUES (?, ?)", day, counts.tobytes())


def add_disturbances(store: Store, code: str, blocks: list[int], now_us: int) -> None:
    """Note blocks in which a station is disturbed. Each waits for its verdict."""
    rows = [(code, block, now_us) for block in blocks]
    store.run_many("INSERT OR IGNORE INTO disturbances VALUES (?, ?, ?, NULL)", rows)


def undecided_blocks(store: Store) -> dict[int, int]:
    """The disturbed blocks that have no verdict yet, each with the time at which it was first noted."""
    query = f"SELECT block, min(noted_us) FROM {_UNDECIDED} WHERE storm IS NULL GROUP BY block"
    return dict(map(tuple, store.rows(query)))


def awaited_stations(store: Store, block: int, heard_after_us: int) -> int:
    """How many stations have yet to report on a block, of the voters that were heard from lately."""
    return store.value(
        "SELECT count(*) FROM stations WHERE next_block <= ? AND heard_us > ?"
        " AND bin_us <= ? AND kind IN (?, ?)",
        block, heard_after_us, LONGEST_FAST_BIN_US, *STORM_KINDS,
    )  # fmt: skip


def give_verdict(store: Store, block: int, storm: bool) -> list[str]:
    """Settle a disturbed block. Returns the stations that were waiting for that."""
    query = f"UPDATE {_UNDECIDED} SET storm = ? WHERE storm IS NULL AND block = ? RETURNING station"
    codes = [code for (code,) in store.rows(query, storm, block)]
    for code in codes if storm else ():
        store.changed("indexes", code, block * BLOCK_US, (block + 1) * BLOCK_US)
    return codes


def first_undecided(store: Store) -> dict[str, int]:
    """For each station that waits for a verdict, the earliest block that lacks one."""
    query = f"SELECT station, min(block) FROM {_UNDECIDED} WHERE storm IS NULL GROUP BY station"
    return dict(map(tuple, store.rows(query)))
