"""The archive of unfiltered means, from which blocks can be computed again, and the spans that must be.

A block's means are float64. But the means of a recorder's counts are whole sums over whole numbers of
samples, so where that gives back every bit, the steps between the sums are kept instead, deflated. Those take
about a quarter of the room, and their shorter length tells them apart.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from telluria.models.geoelectric.resampling import Means
from telluria.models.geoelectric.sampling import BLOCKS_A_DAY, Sampling
from telluria.monitor.store.database import Store

_MOST_BLOCKS = 100 * BLOCKS_A_DAY  # that are computed again in one task


def _packed(means: Means) -> bytes:
    sums = np.rint(np.where(means.counts > 0, means.values, 0) * means.counts)
    whole = (sums / np.maximum(means.counts, 1) == means.values) | (means.counts == 0)
    if not (whole.all() and np.abs(sums).max() < 2**52):
        return means.values.tobytes()
    steps = np.diff(sums.astype("<i8").ravel(), prepend=0)
    unsigned = steps << 1 ^ steps >> 63  # small steps of either sign leave the high bytes at zero
    deflated = zlib.compress(unsigned.view(np.uint8).reshape(-1, 8).T.tobytes(), 1, 13)
    return deflated if len(deflated) < means.values.nbytes else means.values.tobytes()


def _unpacked(block: int, bin_us: int, deflated_counts: bytes, packed: bytes) -> Means:
    sampling = Sampling(bin_us)
    end = block + sampling.step
    counts = np.frombuffer(zlib.decompress(deflated_counts), np.uint16)
    if len(packed) == 8 * len(counts):
        values = np.frombuffer(packed)
    else:
        unsigned = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(8, -1).T.ravel().view("<i8")
        values = np.cumsum(unsigned >> 1 ^ -(unsigned & 1)) / np.where(counts > 0, counts, np.nan)
    shape = -1, sampling.first_bin(end) - sampling.first_bin(block)
    return Means(block, end, bin_us, values.reshape(shape), counts.reshape(shape))


def load_means(store: Store, code: str, first: int, end: int) -> Iterator[Means]:
    """Block by block, leaving out those with no sample."""
    found = store.rows(
        "SELECT block, bin_us, counts, means FROM means WHERE station = ? AND block >= ? AND block < ?"
        " ORDER BY block",
        code, first, end,
    )  # fmt: skip
    return (_unpacked(*row) for row in found)


def merge_means(store: Store, code: str, means: Means) -> tuple[list[int], list[int]]:
    """Add what the archive lacks, so that a repeat changes nothing. Returns the new blocks and the filled."""
    stored = {old.first: old for old in load_means(store, code, means.first, means.end)}
    new: list[int] = []
    filled: list[int] = []
    step = means.sampling.step
    for block in range(means.first, means.end, step):
        part = means.between(block, block + step)
        merged = stored[block].filled_from(part) if block in stored else part
        if merged is not None and merged.counts.any():
            (filled if block in stored else new).append(block)
            counts = zlib.compress(merged.counts.tobytes(), 1, 10)
            store.run(
                "INSERT OR REPLACE INTO means VALUES (?, ?, ?, ?, ?)",
                code, block, merged.bin_us, counts, _packed(merged),
            )  # fmt: skip
    return new, filled


def prune_means(store: Store, end: int) -> None:
    """Delete the means before block `end`. A slow station keeps its few, since its filter needs months."""
    for code, bin_us in store.rows("SELECT code, bin_us FROM stations"):
        if not Sampling(bin_us).slow and store.run(
            "DELETE FROM means WHERE station = ? AND block < ?", code, end
        ):
            store.run("UPDATE stations SET archived_block = max(archived_block, ?) WHERE code = ?", end, code)


@dataclass(frozen=True)
class StaleSpan:
    """Blocks `first` up to `end` of one station, which must be computed again."""

    station: str
    id: int
    first: int
    end: int


def stale_spans(store: Store) -> list[StaleSpan]:
    """A span that reaches past the newest block is worked off as the blocks come."""
    spans = store.rows(
        "SELECT station, id, min(first), min(end, next_block) FROM stale_spans"
        " JOIN stations ON code = station WHERE first < next_block GROUP BY station"
    )
    return [StaleSpan(code, id, first, min(end, first + _MOST_BLOCKS)) for code, id, first, end in spans]


def mark_span(store: Store, code: str, first: int, end: int) -> None:
    """Spans that touch become one, under a new id, so a run that began before does not clear it."""
    touching = "FROM stale_spans WHERE station = ? AND first <= ? AND end >= ?"
    earliest, latest = store.rows(f"SELECT min(first), max(end) {touching}", code, end, first)[0]
    store.run(f"DELETE {touching}", code, end, first)
    store.run(
        "INSERT INTO stale_spans VALUES (NULL, ?, ?, ?)",
        code,
        min(first, earliest or first),
        max(end, latest or end),
    )


def clear_span(store: Store, span: StaleSpan) -> None:
    """Record that a span has been computed again."""
    store.run("UPDATE stale_spans SET first = ? WHERE id = ?", span.end, span.id)
    store.run("DELETE FROM stale_spans WHERE first >= end")
    store.put("block_rewrites", rewrites(store) + 1)


def rewrites(store: Store) -> int:
    """A number that rises whenever stored blocks have been computed again."""
    return store.get("block_rewrites", 0)


def stale_stations(store: Store) -> set[str]:
    """The stations with blocks that must be computed again now."""
    return {span.station for span in stale_spans(store)}
