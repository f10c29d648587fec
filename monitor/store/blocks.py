"""Blocks, a day to a row, and the windows that they make."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geoelectric.blocks import CLIPPED, COVERAGE, FIELDS, FLAT, Blocks, blocks_in
from telluria.models.geoelectric.covariates import HOLDS_US, moments
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.storms import daily_peaks
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US
from telluria.monitor.store.covariates import load_readings
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station, find_station

_READ_BLOCKS = 40 * BLOCKS_A_DAY  # at a time, so that memory does not grow with the history


def by_day(blocks: Blocks) -> Iterator[tuple[int, Blocks]]:
    """Each day's number, and its part of the blocks."""
    for day in range(blocks.first // BLOCKS_A_DAY, (blocks.end - 1) // BLOCKS_A_DAY + 1):
        yield day, blocks.between(day * BLOCKS_A_DAY, (day + 1) * BLOCKS_A_DAY)


def load_blocks(store: Store, code: str, first: int, end: int, like: Blocks | None = None) -> Blocks:
    """The blocks that cover the numbers `first` up to `end`, with the station's layout or that of `like`.

    Days that were stored with another number of channels, or another length of block, count as missing.
    """
    like = _no_blocks(find_station(store, code) or Station(code)) if like is None else like.between(0, 0)
    shape = (BLOCKS_A_DAY // like.sampling.step, *like.values.shape[1:])
    pages = store.rows(
        "SELECT day, sums FROM blocks WHERE station = ? AND day BETWEEN ? AND ? AND length(sums) = ?",
        code, first // BLOCKS_A_DAY, (end - 1) // BLOCKS_A_DAY, 8 * math.prod(shape),
    )  # fmt: skip
    parts = [
        Blocks(day * BLOCKS_A_DAY, np.frombuffer(sums).reshape(shape), like.sampling) for day, sums in pages
    ]
    return Blocks.gathered([*parts, like], first, end)


def _no_blocks(station: Station) -> Blocks:
    return Blocks(0, np.empty((0, station.channels, FIELDS)), station.sampling)


def save_blocks(store: Store, code: str, blocks: Blocks) -> None:
    """Store blocks in place of any with the same numbers, and sum up their days."""
    for day, part in by_day(blocks):
        page = part
        if part.end - part.first < BLOCKS_A_DAY:
            page = load_blocks(store, code, day * BLOCKS_A_DAY, (day + 1) * BLOCKS_A_DAY, part)
            page.values[part.first - page.first :][: len(part)] = part.values
        store.run(
            "INSERT INTO blocks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sums = excluded.sums",
            code, day, page.values.tobytes(),
        )  # fmt: skip
        store.run(
            "INSERT OR REPLACE INTO days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", code, day, *_summary(page)
        )
    store.changed("indexes", code, blocks.first * BLOCK_US, blocks.end * BLOCK_US)


def _summary(page: Blocks) -> tuple[object, ...]:
    one, two = page.values[:, 0], page.values[:, -1]
    measured = np.minimum(one[:, COVERAGE], two[:, COVERAGE])
    clipped, flat = (np.maximum(one[:, field], two[:, field]) for field in (CLIPPED, FLAT))
    whole = measured + clipped + flat > 0.995
    gaps = np.count_nonzero(~whole if page.sampling.slow else ~whole[:-1] & whole[1:])  # that have ended
    bursts, usable = (np.flatnonzero(mask) + page.first for mask in (clipped, page.usable))
    latest = (int(found[-1]) if len(found) else None for found in (bursts, usable))
    peaks = daily_peaks(page.variance, page.start_us).tobytes()
    totals = (
        page.sampling.step * total for total in (len(usable), measured.sum(), clipped.sum(), flat.sum())
    )
    return *totals, int(gaps), *latest, peaks


def load_days(store: Store, code: str, first_day: int, last_day: int) -> Floats:
    """A row for each stored day: its number, the 864 s blocks measured, clipped and flat, and its gaps."""
    query = "SELECT day, measured, clipped, flat, gaps FROM days WHERE station = ? AND day BETWEEN ? AND ?"
    days = store.rows(f"{query} ORDER BY day", code, first_day, last_day)
    return np.array([tuple(row) for row in days]).reshape(-1, 5)


def excluded_spans(store: Store, code: str, first: int, end: int) -> list[tuple[str, int, int]]:
    """Storms among the blocks `first` up to `end`, and all maintenance, as (cause, first block, last)."""
    spans = store.rows(
        "SELECT 'storm', block, block FROM disturbances WHERE station = ?1 AND block >= ?2"
        " AND block < ?3 AND storm UNION ALL"
        " SELECT 'maintenance', start_us / ?4, (end_us - 1) / ?4 FROM maintenance WHERE station = ?1",
        code, first, end, BLOCK_US,
    )  # fmt: skip
    return [tuple(span) for span in spans]


def load_windows(store: Store, code: str, length_us: int, start_us: int, end_us: int) -> Windows:
    """The windows that lie wholly within a span. Those in a storm or in maintenance are invalid."""
    station = find_station(store, code) or Station(code)
    size = blocks_in(length_us)
    first = -(-start_us // length_us) * size
    end = max(end_us // length_us * size, first)
    step = _READ_BLOCKS * station.sampling.step // size * size
    parts = [
        load_blocks(store, code, at, min(at + step, end), _no_blocks(station)).windows(length_us)
        for at in range(first, end + (first == end), step)
    ]
    windows = parts[0] if len(parts) == 1 else Windows.runs(parts)[0]
    for _, since, until in excluded_spans(store, code, first, end):
        windows.indexes[max((since - first) // size, 0) : max((until - first) // size + 1, 0)] = np.nan
    days = (windows.first_us - HOLDS_US) // DAY_US, (end * BLOCK_US - 1) // DAY_US
    covariates = {
        name: moments(load_readings(store, code, name, *days), windows) for name in station.covariates
    }
    return replace(windows, covariates=covariates)
