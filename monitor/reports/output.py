"""Tables and reports go to standard output; notes and progress go to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

from telluria.models.plain import plain

if TYPE_CHECKING:
    import pyarrow as pa

    from telluria.models.arrays import Array

Columns = Mapping[str, Any]
_ROWS_AT_ONCE = 16_384


def print_json(document: Any) -> None:
    print(json.dumps(plain(document), indent=2, ensure_ascii=False))


def iso_times(time_us: "Array") -> "Array":
    """A column of times for `write_csv`, with as many decimals as its finest one needs."""
    unit = "us" if (time_us % 1000).any() else "ms" if (time_us % 1_000_000).any() else "s"
    return time_us.astype("datetime64[us]").astype(f"datetime64[{unit}]")


def _cells(column: Any, rows: int) -> "pa.Array":
    """A column as CSV cells. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import pyarrow as pa
    import pyarrow.compute as pc

    values = pa.repeat(column, rows) if isinstance(column, str) else pa.array(column, from_pandas=True)
    cells = pc.fill_null(values.cast(pa.string()), "")
    if pa.types.is_timestamp(values.type):
        return pc.binary_join_element_wise(pc.binary_replace_slice(cells, 10, 11, "T"), "Z", "")
    if (
        pa.types.is_string(values.type)
        and pc.any(pc.match_substring_regex(cells, r'^[=+\-@\t]|[",\r\n]')).as_py()
    ):
        cells = pc.replace_substring_regex(cells, r"^([=+\-@\t\r])", r"'\1")
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, '[",\r\n]'), quoted, cells)
    return cells


def write_csv(header: Iterable[str], parts: Iterable[Columns], out: BinaryIO | None = None) -> None:
    """Write a table that comes in parts. A string stands for a whole column, and NaN for an empty cell."""
    from concurrent.futures import ThreadPoolExecutor

    import pyarrow as pa
    import pyarrow.compute as pc

    def text(columns: list[Any], total: int, first: int) -> "pa.Buffer":
        rows = min(_ROWS_AT_ONCE, total - first)
        cells = (_cells(c if isinstance(c, str) else c[first : first + rows], rows) for c in columns)
        lines = pc.binary_join_element_wise(*cells, ",")
        return pc.binary_join(pa.ListArray.from_arrays([0, rows], lines), "\n")[0].as_buffer()

    names = list(header)
    out = out or sys.stdout.buffer
    out.write(",".join(names).encode() + b"\n")
    with ThreadPoolExecutor(2) as pool:
        for part in parts:
            columns = [part[name] for name in names]
            total = max(len(column) for column in columns if not isinstance(column, str))
            for block in pool.map(partial(text, columns, total), range(0, total, _ROWS_AT_ONCE)):
                out.write(block)
                out.write(b"\n")
    out.flush()


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share done. The bar shows on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=1.0)
        yield lambda share: bar.update(task, completed=share)
