"""Blocks, a day to a row, and the windows that they make."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.geoelectric.blocks import FIELDS, Blocks, quality
from telluria.models.geoelectric.covariates import HOLDS_US, moments
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY, Sampling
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


def load_blocks(store: Store, code: str, first: int, end: int) -> Blocks:
    """The blocks that cover the numbers `first` up to `end`."""
    station = find_station(store, code) or Station(code)
    return _load(store, code, first, end, station.sampling, station.channels)


def _load(store: Store, code: str, first: int, end: int, sampling: Sampling, channels: int) -> Blocks:
    """Days that were stored with another number of channels, or another length of block, count as missing."""
    first_day, end_day = first // BLOCKS_A_DAY, -(-end // BLOCKS_A_DAY)
    size = 8 * FIELDS * channels * BLOCKS_A_DAY // sampling.step
    pages = [bytes(size)] * (end_day - first_day)
    query = "SELECT day, sums FROM blocks WHERE station = ? AND day >= ? AND day < ? AND length(sums) = ?"
    for day, sums in store.rows(query, code, first_day, end_day, size):
        pages[day - first_day] = sums
    values = np.frombuffer(bytearray().join(pages)).reshape(-1, channels, FIELDS)
    return Blocks(first_day * BLOCKS_A_DAY, values, sampling).between(
        sampling.floor(first), sampling.ceil(end)
    )


def save_blocks(store: Store, code: str, blocks: Blocks) -> None:
    """Store blocks in place of any with the same numbers, and sum up their days."""
    step, channels = blocks.layout
    for day, part in by_day(blocks):
        page, first = part, day * BLOCKS_A_DAY
        if part.end - part.first < BLOCKS_A_DAY:
            page = _load(store, code, first, first + BLOCKS_A_DAY, blocks.sampling, channels)
            page.values[part.first - first :][: len(part)] = part.values
        store.run(
            "INSERT INTO blocks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sums = excluded.sums",
            code, day, page.values.tobytes(),
        )  # fmt: skip
        *totals, gaps, last_clipped, last_usable = quality(page.values, blocks.sampling.slow)
        store.run(
            "INSERT OR REPLACE INTO days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            code, day, *(step * total for total in totals), gaps,
            *(None if at < 0 else first + at for at in (last_clipped, last_usable)),
            daily_peaks(page.variance, page.start_us).tobytes(),
        )  # fmt: skip
    store.changed("indexes", code, blocks.first * BLOCK_US, blocks.end * BLOCK_US)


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
    return with_covariates(store, station, block_windows(store, station, length_us, start_us, end_us))


def block_windows(store: Store, station: Station, length_us: int, start_us: int, end_us: int) -> Windows:
    """As `load_windows`, without the covariates."""
    sampling, size = station.sampling, length_us // BLOCK_US
    sampling.require(length_us)
    first = -(-start_us // length_us) * size
    end = max(end_us // length_us * size, first)
    step = _READ_BLOCKS * sampling.step // size * size
    parts = [
        _load(store, station.code, at, min(at + step, end), sampling, station.channels).windows(length_us)
        for at in range(first, end + (first == end), step)
    ]
    windows = parts[0] if len(parts) == 1 else Windows.runs(parts)[0]
    for _, since, until in excluded_spans(store, station.code, first, end):
        windows.indexes[max((since - first) // size, 0) : max((until - first) // size + 1, 0)] = np.nan
    return windows


def with_covariates(store: Store, station: Station, windows: Windows) -> Windows:
    """The same windows, with the mean and variance of each of the station's covariates."""
    end_us = windows.first_us + len(windows) * windows.length_us
    days = (windows.first_us - HOLDS_US) // DAY_US, (end_us - 1) // DAY_US
    found = {
        name: moments(load_readings(store, station.code, name, *days), windows) for name in station.covariates
    }
    return replace(windows, covariates=found) if found else windows
