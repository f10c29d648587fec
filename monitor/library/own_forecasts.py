"""A user's own gridded forecasts in CSEP's format, scored beside ours on the same days and cells."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from telluria.ingest.files.text import read_text
from telluria.ingest.notes import note
from telluria.models.arrays import Bools, Floats
from telluria.models.errors import InputError
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.scoring import Scoreboard, calibration, maps_by_model, observed_counts
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, parse_time

MAX_FILE_BYTES = 500_000_000
LEAST_RATE = 1e-12  # in a cell. A rate of zero would make one earthquake an infinite loss
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)-?(\d\d)-?(\d\d)(?:T(\d\d)[-_:]?(\d\d)(?:[-_:]?(\d\d))?)?(?!\d)")
_HALF_BIN = 0.05 + 1e-6  # CSEP's magnitude bins often start at 3.95 for 4.0


@dataclass(frozen=True)
class ForecastFile:
    """A file whose rates are the events expected from `start_us` up to `end_us`."""

    start_us: int
    end_us: int
    path: Path


def forecast_files(path: Path, horizon_days: float) -> list[ForecastFile]:
    """A file, or a folder's files, by their start. The dates in a file's name give its period.

    Two dates are its start and end. With one, it starts then and lasts for the horizon.
    """
    paths = sorted(p for p in path.iterdir() if p.is_file() and p.name[0] != ".") if path.is_dir() else [path]
    files = []
    for file in paths:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{file} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        dates = (found.groups("00") for found in _DATE.finditer(file.name))
        times_us = [parse_time("{}-{}-{}T{}:{}:{}".format(*parts)) for parts in dates]
        if not 1 <= len(times_us) <= 2 or times_us != sorted(set(times_us)):
            raise InputError(
                f"{file}: a CSEP file does not say what time it is for. Put its start in its name, and its "
                "end unless it lasts one horizon: mine_2016-01-01.dat or mine_2016-01-01_2021-01-01.dat"
            )
        end_us = times_us[1] if len(times_us) == 2 else times_us[0] + round(horizon_days * DAY_US)
        files.append(ForecastFile(times_us[0], end_us, file))
    if not files:
        raise InputError(f"{path} holds no forecast file")
    return sorted(files, key=lambda file: file.start_us)


def _overlaps(low: Floats, high: Floats, edges: Floats) -> Floats:
    """By interval and by pair of neighbouring edges, the length that they share."""
    return np.maximum(np.minimum(high[:, None], edges[1:]) - np.maximum(low[:, None], edges[:-1]), 0)


def _rows(path: Path) -> Floats:
    lines = [line for line in read_text(path).replace(",", " ").splitlines() if line.strip()]
    try:
        rows = np.loadtxt(lines or ["0"], ndmin=2)
    except ValueError as error:
        raise InputError(f"{path} is not in CSEP's gridded format: {error}") from None
    if rows.shape[1] != 10:
        raise InputError(
            f"{path} is not in CSEP's gridded format, whose ten columns are west, east, south, north, "
            "two depths, two magnitudes, the rate and a flag"
        )
    if not np.isfinite(rows).all() or (rows[:, 8] < 0).any() or (rows[:, [1, 3]] <= rows[:, [0, 2]]).any():
        raise InputError(f"{path} has a rate that is negative or no number, or a cell with no area")
    return rows[rows[:, 9] != 0]


@lru_cache(maxsize=1)
def rates_on(grid: Grid, path: Path, magnitude: float, modified_ns: int) -> tuple[Floats, Bools, float]:
    """A file's rates of `magnitude` or more in the grid's cells, the cells it covers, and its depth in km."""
    rows = _rows(path)
    if not (np.abs(rows[:, 6] - magnitude) <= _HALF_BIN).any():
        raise InputError(
            f"{path} has no magnitude bin that starts at {magnitude:g}; choose it with --magnitude"
        )
    rows = rows[rows[:, 6] >= magnitude - _HALF_BIN]
    cells, cell = np.unique(rows[:, :4], axis=0, return_inverse=True)
    west, width = grid.box.unwrap(cells[:, 0]), cells[:, 1] - cells[:, 0]
    near = (west < grid.box.east) & (west + width > grid.west)
    near &= (cells[:, 2] < grid.box.north) & (cells[:, 3] > grid.south)
    density = (np.bincount(cell.ravel(), rows[:, 8]) / width / (cells[:, 3] - cells[:, 2]))[near]
    up = _overlaps(cells[near, 2], cells[near, 3], grid.edges()[0])
    along = _overlaps(west[near], (west + width)[near], grid.edges()[1])
    covered = (up.T @ along).ravel() > 0.99 * grid.step_latitude * grid.step_longitude
    if not covered.any():
        raise InputError(f"{path} covers no cell of the region; are its longitudes given first?")
    return ((up.T * density) @ along).ravel(), covered, float(rows[:, 5].max())


def score_own(
    name: str, files: list[ForecastFile], ours: Iterable[ForecastMaps], catalog: Catalog, board: Scoreboard
) -> dict[str, Any]:
    """The scores of a user's forecasts in each of our windows that one of the files covers whole.

    The file that starts last is used, with its rates spread evenly over its period. `board` is empty.
    """
    days, magnitude, deeper = board.horizon_days, board.magnitude, 0
    for forecast in ours:
        start_us, end_us, grid = forecast.time_us, forecast.time_us + round(days * DAY_US), forecast.grid
        if file := next((f for f in reversed(files) if f.start_us <= start_us and end_us <= f.end_us), None):
            rates, cells, depth_km = rates_on(grid, file.path, magnitude, file.path.stat().st_mtime_ns)
            rates = np.maximum(rates * (end_us - start_us) / (file.end_us - file.start_us), LEAST_RATE)
            models = maps_by_model(forecast, days, magnitude) | {"own": (rates, -np.expm1(-rates))}
            shared = {key: (rate[cells], chance[cells]) for key, (rate, chance) in models.items()}
            window = catalog.between(start_us, end_us)
            board.add_maps(start_us, shared, observed_counts(window, grid, start_us, days, magnitude)[cells])
            deep = window[window.depth_km > depth_km]
            deeper += int(observed_counts(deep, grid, start_us, days, magnitude)[cells].sum())
    if not len(board.windows):
        raise InputError(f"no file of {name} covers a whole scored window of {days:g}d, from midnight UTC")
    if deeper:
        note(f"{deeper:,} of the earthquakes scored are deeper than {name} forecasts, and count against it")
    gains = {f"gain_over_{other}": board.gain("own", other) for other in ("published", "smoothed")}
    return board.totals() | gains | {"reliability": calibration(board.tallies["own"])}
