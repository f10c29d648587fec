"""A station's waveform and spectrum from the archive, beside its neighbours', for finding a bad electrode."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.blocks import CLIPPED, COVERAGE, FLAT, MIN_COVERAGE, WARMING
from telluria.models.geoelectric.resampling import Means, joined_means
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.screening import fresh_screen, screen
from telluria.models.geography import distance_km
from telluria.models.times import DAY_US, SECOND_US, describe_duration
from telluria.monitor.store.archive import load_means
from telluria.monitor.store.blocks import excluded_spans, load_blocks
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import Station, all_stations, chosen_stations

MARKS = ("", "warm-up", "storm", "maintenance", "gap", "flat", "burst")  # a later one hides an earlier one
MOST_BINS = 31 * DAY_US // (2 * SECOND_US)
_LEAD_IN_BINS = 2000  # from which the screen learns the usual step
_LONGEST_SEGMENT, _FREQUENCIES = 4096, 80


@dataclass(frozen=True, eq=False)
class Trace:
    """One station's archived means, as recorded: before gains, rotation and the filter."""

    station: Station
    time_us: Ints  # the start of each bin
    bin_us: int
    values: Floats  # (channels, bins); NaN where empty or clipped
    marks: Array  # (channels, bins): positions in MARKS

    def spectrum(self, channel: int) -> tuple[Floats, Floats]:
        """Frequencies in Hz, and the power in squared units per Hz, by Welch's method.

        Gaps, flat time and bursts are bridged, and segments with over 10% of them are left out.
        """
        from scipy.signal import spectrogram

        sound = self.marks[channel] < MARKS.index("gap")
        size = min(int(sound.sum()) // 4, _LONGEST_SEGMENT)
        if size < 16:
            return np.empty(0), np.empty(0)
        bridged = np.interp(self.time_us, self.time_us[sound], self.values[channel, sound])
        hz, _, power = spectrogram(
            bridged, SECOND_US / self.bin_us, "hann", size, size // 2, detrend="linear"
        )
        starts, counted = np.arange(power.shape[1]) * (size - size // 2), np.append(0, np.cumsum(sound))
        kept = counted[starts + size] - counted[starts] >= MIN_COVERAGE * size
        if not kept.any():
            return np.empty(0), np.empty(0)
        edges = np.unique(np.geomspace(2, len(hz), _FREQUENCIES).astype(np.int64))
        hz, power = (
            np.add.reduceat(x[: edges[-1]], edges[:-1]) / np.diff(edges) for x in (hz, power[:, kept].mean(1))
        )
        return hz, power

    def outline(self, channel: int, points: int) -> dict[str, Any]:
        """A channel for a chart: `time_us`, `low`, `high`, and `marks` as (kind, start_us, end_us)."""
        starts = np.arange(0, len(self.time_us), max(-(-len(self.time_us) // points), 1))
        values, time_us = self.values[channel], self.time_us[starts]
        marks = np.maximum.reduceat(self.marks[channel], starts)
        edges_us = np.append(time_us, self.time_us[-1:] + self.bin_us).tolist()
        changes = [*np.flatnonzero(np.diff(marks.astype(np.int64), prepend=-1)).tolist(), len(marks)]
        return {
            "time_us": time_us,
            "low": np.fmin.reduceat(values, starts),
            "high": np.fmax.reduceat(values, starts),
            "marks": [(MARKS[marks[a]], edges_us[a], edges_us[b]) for a, b in pairwise(changes) if marks[a]],
        }


def station_traces(
    store: Store, code: str, start_us: int | None = None, end_us: int | None = None, neighbours: int = 2
) -> list[Trace]:
    """A station's trace, then those of the nearest stations of its kind that have samples in the same period.

    The period is by default the station's last week, or the last year of a slow one. A trace is empty where
    the archive holds nothing of it.
    """
    (station,) = chosen_stations(store, [code])
    newest_us = (station.next_block or 0) * BLOCK_US
    end_us = newest_us if end_us is None else min(end_us, newest_us)
    if start_us is None:
        start_us = end_us - (365 if station.sampling.slow else 7) * DAY_US
    traces = [_trace(store, station, start_us, end_us)]
    others = [
        other
        for other in all_stations(store)
        if other.code != code and (other.kind, other.sampling.slow) == (station.kind, station.sampling.slow)
    ]
    for other in sorted(others, key=lambda other: _distance_km(station, other)):
        if len(traces) > neighbours or not len(traces[0].time_us):
            break
        period = traces[0].time_us[0], min(end_us, traces[0].time_us[0] + MOST_BINS * other.bin_us)
        if len((trace := _trace(store, other, *map(int, period))).time_us):
            traces.append(trace)
    return traces


def _distance_km(one: Station, other: Station) -> float:
    place = [one.latitude, one.longitude, other.latitude, other.longitude]
    return np.inf if None in place else float(distance_km(*np.array(place)))


def _trace(store: Store, station: Station, start_us: int, end_us: int) -> Trace:
    sampling, bin_us = station.sampling, station.bin_us
    archived = max(station.first_block or 0, station.archived_block)
    start_us, end_us = max(start_us, archived * BLOCK_US), min(end_us, (station.next_block or 0) * BLOCK_US)
    if end_us - start_us > MOST_BINS * bin_us:
        raise InputError(
            f"a waveform of {station.code} covers at most {describe_duration(MOST_BINS * bin_us)}"
        )
    first_bin = -(-start_us // bin_us)
    time_us = np.arange(first_bin, max(-(-end_us // bin_us), first_bin)) * bin_us
    values = np.full((station.channels, len(time_us)), np.nan)
    marks = np.zeros(values.shape, np.uint8)
    if not len(time_us):
        return Trace(station, time_us, bin_us, values, marks)

    block = time_us // sampling.block_us * sampling.step
    blocks = load_blocks(store, station.code, int(block[0]), int(block[-1]) + 1)
    marks[blocks.values[(block - blocks.first) // sampling.step, :, WARMING].T > 0] = MARKS.index("warm-up")
    for cause, since, until in excluded_spans(store, station.code, blocks.first, blocks.end):
        marks[:, slice(*np.searchsorted(block, [sampling.floor(since), until + 1]))] = MARKS.index(cause)

    verdicts = np.zeros(values.shape, np.uint8)
    lead_in = sampling.block_at(start_us - _LEAD_IN_BINS * bin_us)
    for means in joined_means(load_means(store, station.code, lead_in, blocks.end)):
        if len(means.values) == station.channels:
            _copy_in(means, time_us, values, verdicts)
    marks[verdicts != COVERAGE] = MARKS.index("gap")
    marks[verdicts == FLAT], marks[verdicts == CLIPPED] = MARKS.index("flat"), MARKS.index("burst")
    values[np.isinf(values)] = np.nan
    return Trace(station, time_us, bin_us, values, marks)


def _copy_in(means: Means, time_us: Ints, values: Floats, verdicts: Array) -> None:
    """Put a run's means and their verdicts at the times that it covers. Its bins may have another length."""
    sampling = means.sampling
    _, found = screen(means.values, sampling.longest_gap_us // means.bin_us, True, fresh_screen(len(values)))
    bins = time_us // means.bin_us - sampling.first_bin(means.first)
    inside = slice(*np.searchsorted(bins, [0, found.shape[1]]))
    values[:, inside], verdicts[:, inside] = means.values[:, bins[inside]], found[:, bins[inside]]
