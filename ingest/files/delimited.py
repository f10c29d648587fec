"""Text with delimited columns, as it is saved: with titles, units, comments, blank rows and totals."""

import csv
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from telluria.ingest.files.aligned import in_tabs
from telluria.ingest.files.arrow import from_texts
from telluria.ingest.files.headers import is_free_text, key_of
from telluria.ingest.files.input_file import MAX_WHOLE_BYTES, InputFile, UnrecognisedError
from telluria.ingest.files.layout import (
    BLANKS,
    MAX_COLUMNS,
    MAX_LINE,
    MAX_TITLE_LINES,
    TextLayout,
    find_layout,
    is_cut,
    is_unfinished,
    row_reader,
    without_footer,
)
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable, refuse_if_huge
from telluria.models.arrays import Bools, Ints
from telluria.models.errors import InputError

_SPREADSHEET_ERROR = re.compile(r"#+|#[A-Z/0]+[!?]?|#\d+")
_COMMENTED = re.compile(r"^#[^\d\n]*\d\d[-/:.]\d.*", re.MULTILINE)


def _is_data(cells: Sequence[str], heading: list[str]) -> bool:
    """Not a comment, a blank row, or the header again where two files were joined."""
    first = cells[0].strip().lstrip("\ufeff") if cells else ""
    if first.startswith("#") and not _SPREADSHEET_ERROR.fullmatch(first):
        return False
    if heading[:1] == [first] and [cell.strip() for cell in cells[1:]] == heading[1:]:
        return False
    return bool(first or any(cell.strip() for cell in cells))


def _even_columns(text: str, delimiter: str, width: int, heading: list[str]) -> list[pa.Array] | None:
    """The quick way, for text in which every row is data and has `width` cells."""
    if ('"' in text and f'{delimiter} "' in text) or "\n" not in text:
        return None
    names = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode()),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 19),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values='"' in text),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    middle = pc.ascii_trim_whitespace(columns[width // 2])
    doubtful = pc.is_in(middle, from_texts(["", *heading[width // 2 :][:1]]))
    doubtful = pc.or_(doubtful, pc.starts_with(columns[0], "#"))
    if doubtful.true_count > 100:  # a column that is often empty
        first = pc.utf8_trim(columns[0], " \t\ufeff")
        doubtful = pc.and_(
            doubtful, pc.or_(pc.is_in(first, from_texts(["", *heading[:1]])), pc.starts_with(first, "#"))
        )
    rows = zip(*(column.filter(doubtful).to_pylist() for column in columns), strict=True)
    return columns if all(_is_data(row, heading) for row in rows) else None


def _reject_uneven(table: CellTable, lengths: Ints, long: Bools, layout: TextLayout) -> None:
    """A row with too few cells, or that is `long`, is damaged, unless the file's writer has that habit."""
    last = max((i for i, name in enumerate(table.header) if name), default=0)
    prose = is_free_text(table.header[last])
    short = lengths < last + 1 - prose
    if short.sum() >= max(3, len(table) / 10) and (layout.delimiter != BLANKS or short.all()):
        short &= lengths < np.percentile(lengths, 5, method="higher")  # empty last cells are not written
    if prose or [key_of(name) for name in table.header[-3:]] == ["author", "type", "mag"]:  # ISC lists more
        long[:] = False
    table.reject(short | long, lambda row: f"the row has {lengths[row]} cells where {last + 1} are expected")


def _reject_swallowed_rows(table: CellTable, text: str) -> None:
    """An open quotation mark makes one cell of the rows that follow it."""
    if '"' in text and text.count("\n") >= len(table):
        for column in table.columns:
            swallowed = pc.and_(
                pc.match_substring(column, "\n"),
                pc.greater_equal(pc.count_substring(column, table.delimiter), max(len(table.header) - 1, 1)),
            )
            if (row := pc.index(swallowed, True).as_py()) >= 0:
                raise table.error(row, "a quotation mark is not closed")


def _table(name: str, text: str, layout: TextLayout, lines_above: int, options: ReadOptions) -> CellTable:
    header, delimiter, width = list(layout.header), layout.delimiter, len(layout.header)
    refuse_if_huge(name, text.count("\n"), width)
    heading = [cell.strip() for cell in next(row_reader(layout.header_line[:MAX_LINE], delimiter), [])]
    if delimiter == BLANKS:
        text, delimiter, heading = in_tabs(text, layout), "\t", layout.header_line.split()

    def data_rows() -> Iterator[tuple[int, list[str]]]:
        """Each with its line."""
        reader, line = row_reader(text, delimiter), lines_above + 1
        try:
            for row in reader:
                if _is_data(row, heading):
                    yield line, row
                line = lines_above + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{name}, line {line}: a quotation mark is not closed, or a cell is huge"
            ) from None

    @cache
    def row_lines() -> Sequence[int]:
        return array("q", (line for line, _ in data_rows())) or [lines_above + 1]

    def place_of(row: int) -> str:
        if columns and len(columns[0]) == text.count("\n") + (not text.endswith("\n")):
            return f"line {lines_above + 1 + row}"
        return f"line {row_lines()[min(row, len(row_lines()) - 1)]}"

    if columns := _even_columns(text, delimiter, width, heading):
        table = CellTable(name, header, columns, place_of, options, delimiter)
        table.row_checks.append(partial(_reject_swallowed_rows, table, text))
        return table
    if text.count("\n") * width > 20 * len(text) + MAX_LINE:
        raise UnrecognisedError(f"{name} has rows far narrower than its header, so is no table")
    lengths, long = array("q"), array("b")

    def padded() -> Iterator[list[str]]:
        for _, row in data_rows():
            lengths.append(len(row))
            long.append(len(row) > width and any(cell.strip() for cell in row[width:]))
            yield row if len(row) == width else (row + [""] * width)[:width]

    table = CellTable.of_rows(name, header, padded(), place_of, options)
    table.delimiter = delimiter
    table.row_checks += [
        partial(_reject_swallowed_rows, table, text),
        partial(_reject_uneven, table, np.array(lengths), np.array(long, bool), layout),
    ]
    if width > 1 and (count := sum(line.count(delimiter) >= width - 1 for line in _COMMENTED.findall(text))):
        table.notes.append(f"{name}: rows that begin with # are comments; {count:,} left out")
    return table


def _refuse_long_line(name: str, line: str) -> None:
    if len(line) > MAX_LINE:
        raise UnrecognisedError(f"{name} is no table: a line has over {MAX_LINE:,} characters")


def read_delimited(
    source: InputFile, options: ReadOptions, is_header: Callable[[str], bool], part_size: int | None = None
) -> Iterator[CellTable]:
    """A file's table. `is_header` knows the names of its columns.

    With `part_size`, the file is a logger's: it comes in parts of about that many characters, and a last row
    that is unfinished is left out.
    """
    parts = source.text(options.encoding, None if part_size else MAX_WHOLE_BYTES)
    text = next(parts, "")
    if not text.strip():
        raise UnrecognisedError(f"{source.name} is empty")
    top = text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    _refuse_long_line(source.name, max(top, key=len))
    named = {key_of(name) for name in options.columns.values() if not name.isdecimal()}
    layout = find_layout(top, lambda cell: is_header(cell) or key_of(cell) in named)
    if len(layout.header) > MAX_COLUMNS:
        raise UnrecognisedError(f"{source.name} has over {MAX_COLUMNS:,} columns")

    lines_above = layout.lines_above
    held = [text[sum(len(line) + 1 for line in top[:lines_above]) :]]
    for part in parts:
        _refuse_long_line(source.name, max(part.split("\n", 1)[0], part.rpartition("\n")[2], key=len))
        if part_size and sum(map(len, held)) >= part_size:
            text, _, unfinished = "".join(held).rpartition("\n")
            yield _table(source.name, text + "\n", layout, lines_above, options)
            lines_above, held = lines_above + text.count("\n") + 1, [unfinished]
        held.append(part)
    text = "".join(held)
    held.clear()

    cut = bool(part_size) and is_cut(text, layout)
    waits = options.arriving and is_unfinished(text)
    text, remarks = without_footer(text.rpartition("\n")[0] if cut or waits else text, layout)
    table = _table(source.name, text, layout, lines_above, options)
    if remarks or (cut and not options.arriving):
        last_line = lines_above + text.count("\n") + bool(text)
        what = "a row that is cut short" if cut else "totals or remarks"
        table.notes.append(f"{source.name}: left out {what} from line {last_line + 1}")
    yield table
