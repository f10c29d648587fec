"""A pandas DataFrame as a table, so that it is read by the same rules as a file."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable

if TYPE_CHECKING:
    import pandas as pd

_PART_ROWS = 1 << 17


def _column(values: "pd.Series[Any]") -> pa.Array:
    """Numbers and times keep their type. Anything else is text."""
    if values.dtype.kind in "iufM":
        column = pa.array(values, from_pandas=True)
        return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    gaps = values.isna().tolist()
    return pa.array(["" if gap else str(cell) for cell, gap in zip(values, gaps, strict=True)], pa.string())


def frame_table(
    frame: "pd.DataFrame | pd.Series[Any]", options: ReadOptions, first_row: int = 0
) -> CellTable:
    """The frame's columns, after those levels of its index that have a name or hold times."""
    import pandas as pd

    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    header, columns = [], []
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        if isinstance(level, pd.PeriodIndex):
            level = level.to_timestamp()
        name = level.name or ("time" if level.inferred_type.startswith("date") else None)
        if name is not None and name not in frame.columns:
            header.append(str(name))
            columns.append(_column(level.to_series()))
    header += map(str, frame.columns)
    columns += [_column(values) for _, values in frame.items()]
    return CellTable("the DataFrame", header, columns, lambda row: f"row {first_row + row} (from 0)", options)


def frame_parts(frame: "pd.DataFrame | pd.Series[Any]", options: ReadOptions) -> Iterator[CellTable]:
    """A frame in time order as several tables, which bounds the memory to read it. Any other stays whole."""
    ordered = frame.index.dtype.kind == "M" and frame.index.is_monotonic_increasing
    count = max(len(frame) // _PART_ROWS, 1) if ordered else 1
    for first, end in pairwise(len(frame) * part // count for part in range(count + 1)):
        yield frame_table(frame.iloc[first:end], options, first)
