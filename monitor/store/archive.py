"""The archive of unfiltered means, from which blocks can be computed again."""

import zlib
from collections.abc import Iterator

import numpy as np

from telluria.models.geoelectric.resampling import Means
from telluria.monitor.store.database import Store


def _means(block: int, bin_us: int, counts: bytes, values: bytes) -> Means:
    unpacked = np.frombuffer(zlib.decompress(counts), np.uint16)
    return Means(block, block + 1, bin_us, np.frombuffer(values).reshape(2, -1), unpacked.reshape(2, -1))


def load_means(store: Store, code: str, first: int, end: int) -> Iterator[Means]:
    """Block by block, leaving out those with no sample."""
    found = store.rows(
        "SELECT block, bin_us, counts, means FROM means WHERE station = ? AND block >= ? AND block < ?"
        " ORDER BY block",
        code, first, end,
    )  # fmt: skip
    return (_means(*row) for row in found)


def merge_means(store: Store, code: str, means: Means) -> tuple[list[int], list[int]]:
    """Add what the archive lacks, so that a repeat changes nothing. Returns the new blocks and the filled."""
    stored = {old.first: old for old in load_means(store, code, means.first, means.end)}
    new: list[int] = []
    filled: list[int] = []
    for block in range(means.first, means.end):
        part = means.between(block, block + 1)
        merged = stored[block].filled_from(part) if block in stored else part
        if merged is not None and merged.counts.any():
            (filled if block in stored else new).append(block)
            counts = zlib.compress(merged.counts.tobytes(), 1, 10)
            store.run(
                "INSERT OR REPLACE INTO means VALUES (?, ?, ?, ?, ?)",
                code, block, merged.bin_us, counts, merged.values.tobytes(),
            )  # fmt: skip
    return new, filled
