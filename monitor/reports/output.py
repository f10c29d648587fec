"""Tables and reports on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, BinaryIO

from telluria.models.plain import plain

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from telluria.models.arrays import Array

Columns = Mapping[str, Any]


def print_json(document: Any) -> None:
    """Print one JSON document. NaN and infinity become null."""
    print(json.dumps(plain(document), indent=2, ensure_ascii=False))


def iso_times(time_us: "Array") -> "Array":
    """A column of times for `write_csv`, with as many decimals as its finest one needs."""
    unit = "us" if (time_us % 1000).any() else "ms" if (time_us % 1_000_000).any() else "s"
    return time_us.astype("datetime64[us]").astype(f"datetime64[{unit}]")


def _cells(column: Any, rows: int) -> "pa.Array":
    """Times become ISO 8601. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import pyarrow as pa
    import pyarrow.compute as pc

    values = pa.repeat(column, rows) if isinstance(column, str) else pa.array(column, from_pandas=True)
    if pa.types.is_timestamp(values.type):
        text = pc.binary_replace_slice(values.cast(pa.string()), 10, 11, "T")
        return pc.binary_join_element_wise(text, "Z", "")
    if pa.types.is_string(values.type):
        return pc.replace_substring_regex(values, r"^([=+\-@\t\r])", r"'\1")
    return values


def write_csv(header: Iterable[str], parts: Iterable[Columns], out: BinaryIO | None = None) -> None:
    """Write a table that comes in parts. A string stands for a whole column, and NaN for an empty cell."""
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import csv

    names, out = list(header), out or sys.stdout.buffer
    out.write(",".join(names).encode() + b"\n")
    for part in parts:
        rows = max(len(part[name]) for name in names if not isinstance(part[name], str))
        table = pa.table({name: _cells(part[name], rows) for name in names})
        texts = (column for column in table.columns if pa.types.is_string(column.type))
        # Arrow quotes all text or none, so quotes appear only where some cell needs them.
        quoted = any(pc.any(pc.match_substring_regex(text, '[",\r\n]')).as_py() for text in texts)
        options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
        csv.write_csv(table, out, options)
    out.flush()


def write_frame(frame: "pd.DataFrame", out: BinaryIO | None = None) -> None:
    """Write one of the library's tables as CSV."""

    def values(column: "pd.Series") -> "Array":
        if column.dtype.kind == "M":
            return iso_times(column.to_numpy("datetime64[us]").astype("int64"))
        return column.to_numpy()

    write_csv(frame.columns, [{name: values(frame[name]) for name in frame.columns}], out)
