"""Stations' days from the user's own files: waveforms, or tables of daily indexes."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.sources import open_sources
from telluria.models.errors import InputError
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, describe_duration, format_time
from telluria.monitor.library.station_tables import read_indexes


def _is_index_table(path: Any, reading: ReadOptions) -> bool:
    if isinstance(path, pd.DataFrame):
        return "K1" in map(str.upper, map(str, path.columns))
    if not (isinstance(path, Path) and path.is_file()):
        return False
    head = next((source.head for source in open_sources([path])), b"").replace(b"\0", b"")  # as in UTF-16
    return "k1" in reading.columns or re.search(rb"\bs1\W+k1\b", head, re.IGNORECASE) is not None


def _from_tables(paths: Sequence[Any], reading: ReadOptions) -> Iterable[tuple[str, Windows]]:
    for path in paths:
        for series in read_indexes(path, reading):
            if series.length_us != DAY_US or series.first_us % DAY_US:
                raise InputError(
                    f"{series.station}: the windows must be whole UTC days, as `indexes --window 1d` writes; "
                    f"these last {describe_duration(series.length_us)} from {format_time(series.first_us)}"
                )
            yield series.station, series.windows()


def read_days(paths: Sequence[Any], reading: ReadOptions) -> dict[str, Windows]:
    """Each station's daily windows, from waveforms or tables of indexes, as files or as objects."""
    tables = [path for path in paths if _is_index_table(path, reading)]
    found = list(_from_tables(tables, reading))
    if waveforms := [path for path in paths if not any(path is table for table in tables)]:
        from telluria.monitor.library.waveforms import blocks_from_files

        found += [
            (code, blocks.windows(DAY_US)) for code, blocks in blocks_from_files(waveforms, reading).items()
        ]
    days = dict(found)
    if len(days) < len(found):
        twice = next(code for code, windows in found if days[code] is not windows)
        raise InputError(f"{twice} is in two of the inputs; put each station's indexes in one table")
    if not any(len(windows) for windows in days.values()):
        raise InputError("the files hold no whole day of data")
    return {code: windows for code, windows in days.items() if len(windows)}
