"""The archive of unfiltered means, from which blocks can be computed again."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from telluria.models.geoelectric.resampling import Means
from telluria.models.geoelectric.sampling import BLOCKS_A_DAY
from telluria.monitor.store.database import Store

_MOST_BLOCKS = 100 * BLOCKS_A_DAY  # that are computed again in one task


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


def prune_means(store: Store, end: int) -> None:
    """Delete every station's means before block `end`."""
    for (code,) in store.rows("SELECT code FROM stations"):
        if store.run("DELETE FROM means WHERE station = ? AND block < ?", code, end):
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


def stale_stations(store: Store) -> set[str]:
    """The stations with blocks that must be computed again."""
    return {code for (code,) in store.rows("SELECT station FROM stale_spans")}
