"""Text with delimited columns, as it is saved: with titles, units, comments, blank rows and totals."""

import csv
import io
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from ingest.files.headers import is_free_text, key_of
from ingest.files.options import ReadOptions
from ingest.files.sources import Source, UnrecognisedError
from ingest.files.tables import Table
from models.errors import InputError

MAX_TEXT_BYTES = 1 << 29
MAX_COLUMNS = 1000
MAX_LINE = 100_000
MAX_TITLE_LINES = 300
_DELIMITERS = ",;\t| "  # a space stands for any run of blanks
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/TZEe ]*")
_COMMENT = ("#", "```", "~~~")
_TOTAL = re.compile(r"[\W_]*((grand )?totals?|sum|average|mean|count|合計|總計)\b", re.IGNORECASE)
_DATE_THEN_CLOCK = re.compile(r"(\d[-/.]\d+[-/.]\d+)\t(?=\d\d?:)")


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    header_line: str  # as written; empty if the columns are only numbered
    lines_above: int  # above the first row of data


def _tabbed(text: str) -> str:
    return "\n".join(["\t".join(line.split()) for line in text.split("\n")])


def _reader(text: str, delimiter: str) -> "csv._reader":  # type: ignore[name-defined]
    quoting = csv.QUOTE_NONE if delimiter == "|" else csv.QUOTE_MINIMAL
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, quoting=quoting)


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = re.sub(r"(?<=\w) (?=[(\[])|(?<=\b[Ee]vent) (?=I[Dd]\b)", "", line.lstrip("#% "))
        line, delimiter = _tabbed(line), "\t"
    return [cell.strip() for cell in next(_reader(line[:MAX_LINE], delimiter), [])]


def _layout(lines: list[str], is_header: Callable[[str], bool]) -> _Layout:
    """The header is the row with most known names, best if as wide as the data; else the row above the data."""
    is_header = cache(is_header)
    numeric = [number for number, line in enumerate(lines) if re.match(r"[\s\"|]*-?\d", line)]
    sample = [line for line in lines if re.search(r"\d", line)][-15:]
    widths = {
        mark: statistics.mode([len(_split(line, mark)) for line in sample] or [0]) for mark in _DELIMITERS
    }
    best, position, delimiter = (0, False, 0), -1, ","
    for number, line in enumerate(lines):
        if position >= 0 and len(numeric) > 20 and number > numeric[20]:
            break
        ways = {
            mark: _split(line.rstrip("| ") if mark == " " else line, mark)
            for mark in _DELIMITERS
            if mark in line
        }
        if any(len(cells) > 2 for mark, cells in ways.items() if mark not in " \t"):
            ways.pop(" ", None)
        for mark, cells in ways.items():
            names = [cell for cell in cells[:MAX_COLUMNS] if cell and not _NUMERIC.fullmatch(cell)]
            known = len({key_of(name) for name in names if is_header(name)})
            fits = len(cells) == widths[mark] and 2 * len(names) > len(cells)
            score = (known + 3 * fits, mark != " ", len(names))
            if len(names) > 1 and (known > 1 or (known and fits)) and score > best:
                best, position, delimiter = score, number, mark
    return _unnamed_layout(lines) if position < 0 else _below_header(lines, position, delimiter)


def _unnamed_layout(lines: list[str]) -> _Layout:
    def numbers(line: str, mark: str) -> int:
        return sum(bool(_NUMERIC.fullmatch(cell)) for cell in _split(line, mark))

    sample = [line for line in lines if line.strip()][-20:]
    scores = {mark: sum(numbers(line, mark) for line in sample) for mark in ";\t|, "}
    delimiter = next(
        (mark for mark in ";\t|," if scores[mark] > len(sample)), max(scores, key=scores.__getitem__)
    )
    width = statistics.mode(len(_split(line, delimiter)) for line in sample)
    full = [i for i, line in enumerate(lines) if line.strip() and len(_split(line, delimiter)) == width]
    first = next((i for i in full if numbers(lines[i], delimiter) and not lines[i].startswith("#")), None)
    if first is None or (width > 1 and first > full[0]):
        return _below_header(lines, max(i for i in full if first is None or i < first), delimiter)
    return _Layout(delimiter, [str(number + 1) for number in range(width)], "", first)


def _below_header(lines: list[str], position: int, delimiter: str) -> _Layout:
    """Rows of units join the header, and rules under it are passed."""
    header = _split(lines[position].rstrip("| ") if delimiter == " " else lines[position], delimiter)
    header[0] = header[0].lstrip("#% ")
    below = position + 1
    while below < min(len(lines), position + 4):
        cells = _split(lines[below], delimiter)
        if any(re.search(r"\d", re.sub(r"(?i)(utc|gmt) ?[+-][\d:]+|iso ?8601", "", cell)) for cell in cells):
            break
        if len(cells) == len(header):
            header = [f"{a} ({b})" if b.strip("-=: ") else a for a, b in zip(header, cells, strict=True)]
        below += 1
    return _Layout(delimiter, header, lines[position], below)


def _without_footer(text: str) -> str:
    """Totals and remarks below the data."""
    end = len(text)
    for _ in range(MAX_TITLE_LINES):
        start = text.rfind("\n", 0, end) + 1
        line = text[start:end]
        remark = re.match(r"\W*(source|notes?|fuente|fonte|generated|exported)\b", line, re.IGNORECASE)
        if re.search(r"\w", line) and not (remark or _TOTAL.match(line)):
            break
        end = max(start - 1, 0)
    return text[:end]


def _is_cut(text: str, delimiter: str) -> bool:
    """Whether the last row stops short, as when a logger loses its power."""
    *whole, last = text.rsplit("\n", 2)[-2:]
    return bool(whole and re.match(r"\W*\d", last)) and len(_split(last, delimiter)) < len(
        _split(whole[0], delimiter)
    )


def _is_data(cells: Sequence[str], heading: list[str]) -> bool:
    first = cells[0].strip().lstrip("\ufeff") if cells else ""
    if first.startswith(_COMMENT) and not re.fullmatch(r"#+|#[A-Z/0]+[!?]?|#\d+", first):
        return False
    repeated = heading[:1] == [first] and [cell.strip() for cell in cells] == heading
    return not repeated and bool(first or any(cell.strip() for cell in cells))


def _even_columns(text: str, delimiter: str, width: int, heading: list[str]) -> list[pa.Array] | None:
    """The quick way, for text in which every row is data and has `width` cells."""
    names = [str(number) for number in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text.encode() + b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=delimiter, quote_char=delimiter != "|" and '"', newlines_in_values='"' in text
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    columns = [column.combine_chunks() for column in table.columns]
    first = pc.utf8_trim(columns[0], " \t\ufeff")
    repeats = pc.equal(first, heading[0]) if heading and heading[0] else pc.starts_with(first, "#")
    blank = pc.and_(pc.equal(first, ""), pc.equal(pc.ascii_trim_whitespace(columns[width // 2]), ""))
    doubtful = pc.or_(pc.or_(repeats, blank), pc.starts_with(first, "#"))
    rows = zip(*(column.filter(doubtful).to_pylist() for column in columns), strict=True)
    return columns if all(_is_data(row, heading) for row in rows) and ' "' not in text else None


def _table(name: str, text: str, layout: _Layout, lines_above: int, options: ReadOptions) -> Table:
    header, delimiter = layout.header, layout.delimiter
    heading = [cell.strip() for cell in next(_reader(layout.header_line, delimiter), [])]
    if delimiter == " ":
        text, delimiter, heading = _tabbed(text), "\t", layout.header_line.split()
        if layout.header_line and _DATE_THEN_CLOCK.search(first := text.lstrip().partition("\n")[0]):
            position = _DATE_THEN_CLOCK.split(first)[0].count("\t")
            if not re.search(
                "time|^h|^o|^ut|saat|zaman|時|时", key_of("".join(header[position + 1 : position + 2]))
            ):
                text = _DATE_THEN_CLOCK.sub(r"\1 ", text)  # one header stands over both

    @cache
    def numbered_rows() -> tuple[list[int], list[list[str]]]:
        reader, lines, rows, line = _reader(text, delimiter), [], [], lines_above + 1
        try:
            for row in reader:
                if _is_data(row, heading):
                    lines.append(line)
                    rows.append(row)
                line = lines_above + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{name}, line {line}: a quotation mark is not closed, or a cell is huge"
            ) from None
        return lines, rows

    def place_of(row: int) -> str:
        if columns and '"' not in text and "\n\n" not in text and not text.startswith("\n"):
            return f"line {lines_above + 1 + row}"
        return f"line {numbered_rows()[0][row]}"

    width = len(header)
    if columns := _even_columns(text, delimiter, width, heading):
        table = Table(name, header, columns, place_of, options, delimiter)
    else:
        rows = numbered_rows()[1]
        padded = [row if len(row) == width else (row + [""] * width)[:width] for row in rows]
        table = Table.of_rows(name, header, padded, place_of, options)
        table.delimiter = delimiter
        _reject_uneven(table, rows, layout)
    if text.count('"') % 2 and len(table) and "\n" in table.columns[-1][-1].as_py():
        raise table.error(len(table) - 1, "a quotation mark is not closed")
    return table


def _reject_uneven(table: Table, rows: list[list[str]], layout: _Layout) -> None:
    """A row with too few or too many cells is damaged, unless the file's writer has that habit."""
    named = [i for i, name in enumerate(table.header) if name] or [0]
    width, prose = named[-1] + 1, is_free_text(table.header[named[-1]])
    lengths = np.array([len(row) for row in rows], dtype=np.int64)
    short = lengths < width - prose
    long = np.array([any(cell.strip() for cell in row[len(table.header) :]) for row in rows], dtype=bool)
    if short.sum() >= max(3, len(rows) / 10) and layout.delimiter != " ":  # empty last cells are not written
        short = lengths < min(np.percentile(lengths, 5, method="higher"), width)
    elif short.all():
        short = lengths < lengths.max(initial=0)
    if prose or [key_of(name) for name in table.header[-3:]] == ["author", "type", "mag"]:  # ISC's magnitudes
        long[:] = False
    table.reject(short | long, lambda row: f"the row has {lengths[row]} cells where {width} are expected")


def read_delimited(
    source: Source,
    options: ReadOptions,
    is_header: Callable[[str], bool],
    part_size: int | None = None,
    may_be_cut: bool = False,
) -> Iterator[Table]:
    """A file's table, whole or in parts of about `part_size` characters.

    `is_header` knows columns' names. If the file `may_be_cut`, an unfinished last row is left out with a note.
    """
    named = {key_of(name) for name in options.columns.values() if not name.isdecimal()}
    try:
        stream = io.TextIOWrapper(source.stream, options.encoding, "replace")
    except LookupError:
        raise InputError(f"{options.encoding!r} is not a text encoding; try big5, cp1252 or utf-16") from None
    if not part_size and source.path and source.path.stat().st_size > MAX_TEXT_BYTES:
        raise too_large(source.name, MAX_TEXT_BYTES)

    def part(size: int) -> str:
        try:
            text = stream.read(size) + (rest := stream.readline(MAX_LINE))
        except UnicodeError:
            raise InputError(f"{source.name} is not in the encoding {options.encoding}") from None
        if len(rest) == MAX_LINE:
            raise UnrecognisedError(
                f"{source.name} has a line of over {MAX_LINE:,} characters, so is no table"
            )
        return text

    text = part(1 << 18).lstrip("\ufeff")
    if text.count("\0", 0, 1000) > len(text[:1000]) / 5 or "\0" in text[:8]:
        raise UnrecognisedError(
            f"{source.name} is in no known format. If it is UTF-16 text, give --encoding utf-16"
        )
    if not text.strip():
        raise UnrecognisedError(f"{source.name} is empty")
    top = text.split("\n", MAX_TITLE_LINES)[:MAX_TITLE_LINES]
    layout = _layout(top, lambda cell: is_header(cell) or key_of(cell) in named)
    if len(layout.header) > MAX_COLUMNS:
        raise UnrecognisedError(f"{source.name} has over {MAX_COLUMNS:,} columns")
    lines_above = layout.lines_above
    text = text[sum(len(line) + 1 for line in top[:lines_above]) :] + part(part_size or MAX_TEXT_BYTES)
    while True:
        following = part(part_size or 1)
        if following and not part_size:
            raise too_large(source.name, MAX_TEXT_BYTES)
        cut = may_be_cut and not following and _is_cut(text, layout.delimiter)
        if not following:
            text = _without_footer(text.rpartition("\n")[0] if cut else text)
        table = _table(source.name, text, layout, lines_above, options)
        if cut:
            table.notes.append(
                f"{source.name}, line {lines_above + text.count(chr(10)) + 2}: cut short, and left out"
            )
        yield table
        if not following:
            return
        lines_above, text = lines_above + text.count("\n"), following


def too_large(name: str, limit_bytes: int) -> InputError:
    return InputError(
        f"{name} is larger than the limit of {limit_bytes >> 20} MB; split it into several files"
    )
