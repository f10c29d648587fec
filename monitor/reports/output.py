"""Tables and reports on standard output."""

import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

from telluria.models.plain import json_text

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from telluria.models.arrays import Array

Columns = Mapping[str, Any]
_BATCH_ROWS = 1 << 14


def print_json(document: Any) -> None:
    """Print one JSON document. NaN and infinity become null."""
    print(json_text(document))


def iso_times(time_us: "Array") -> "Array":
    """A column of times for `write_csv`, with as many decimals as its finest one needs."""
    unit = "us" if (time_us % 1000).any() else "ms" if (time_us % 1_000_000).any() else "s"
    return time_us.astype("datetime64[us]").astype(f"datetime64[{unit}]")


def _array(column: Any, rows: int) -> "pa.Array":
    import numpy as np
    import pyarrow as pa

    from telluria.ingest.files.arrow import from_numpy, from_texts

    if isinstance(column, str):
        return pa.repeat(from_texts([column])[0], rows)
    if isinstance(column, np.ndarray) and column.dtype.kind in "iufM":
        return from_numpy(column)
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    return from_texts(cells) if set(map(type, cells)) == {str} else pa.array(column, from_pandas=True)


def _holds_any(column: "pa.Array", characters: bytes) -> bool:
    """Whether a column is text, and has one of these characters somewhere."""
    text = column.buffers()[2].to_pybytes() if str(column.type) == "string" else b""
    return any(character in text for character in characters)


def _cells(column: "pa.Array") -> "pa.Array":
    """Times become ISO 8601 text."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_timestamp(column.type):
        text = pc.binary_replace_slice(column.cast(pa.string()), 10, 11, "T")
        return pc.binary_replace_slice(text, 99, 99, "Z")  # past the end, and so appended
    return column


def _csv_rows(batch: "pa.RecordBatch", quoted: bool) -> "pa.Buffer":
    import pyarrow as pa
    from pyarrow import csv

    out = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    csv.write_csv(pa.record_batch(list(map(_cells, batch.columns)), batch.schema.names), out, options)
    return out.getvalue()


def _write_part(columns: list[Any], out: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    rows = max(len(column) for column in columns if not isinstance(column, str))
    arrays = [_array(column, rows) for column in columns]
    # Text that a spreadsheet would run as a formula gets a leading apostrophe.
    arrays = [
        pc.replace_substring_regex(x, r"^([=+\-@\t\r])", r"'\1") if _holds_any(x, b"=+-@\t\r") else x
        for x in arrays
    ]
    # Arrow quotes all text or none, so quotes appear only where some cell needs them.
    quoted = any(_holds_any(array, b'",\r\n') for array in arrays)
    table = pa.table(arrays, list(map(str, range(len(arrays)))))
    with ThreadPoolExecutor(2) as pool:
        out.writelines(pool.map(partial(_csv_rows, quoted=quoted), table.to_batches(_BATCH_ROWS)))


def write_csv(header: Iterable[str], parts: Iterable[Columns], out: BinaryIO | None = None) -> None:
    """Write a table that comes in parts. A string stands for a whole column, and NaN for an empty cell."""
    names, out = list(header), out or sys.stdout.buffer
    _write_part([[name] for name in names], out)
    for part in parts:
        _write_part([part[name] for name in names], out)
    out.flush()


def write_frame(frame: "pd.DataFrame", out: BinaryIO | None = None) -> None:
    """Write one of the library's tables as CSV."""

    def values(column: "pd.Series") -> "Array":
        if column.dtype.kind == "M":
            return iso_times(column.to_numpy("datetime64[us]").astype("int64"))
        return column.to_numpy()

    write_csv(frame.columns, [{name: values(frame[name]) for name in frame.columns}], out)
