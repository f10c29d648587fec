"""Where a table lies in a text: its delimiter and header, the titles above it and the remarks below."""

import csv
import io
import re
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from telluria.ingest.files.headers import key_of

MAX_COLUMNS = 1000
MAX_LINE = 100_000
MAX_TITLE_LINES = 300
BLANKS = " "  # as a delimiter, stands for any run of spaces and tabs
_DELIMITERS = ";\t|," + BLANKS
_NUMERIC = re.compile(r"[-+−]?[.,]?\d[-+\d.,:/TZEe ]*|(?i:nan)")
_TOTAL = re.compile(r"[\W_]*((grand )?totals?|sum|average|mean|count|合計|總計)\b", re.IGNORECASE)
_DIGITS_IN_UNITS = re.compile(r"(?i)(utc|gmt) ?[+-][\d:]+|iso ?8601|wgs ?84")
_BLANK_IN_HEADER = r"(?i)(?<=\w) (?=[(\[])|(?<=\bevent) (?=id\b)|(?<=\bdec) (?=y)|(?<=\b[neu]) (?=sig)"


@dataclass(frozen=True)
class TextLayout:
    """Where a text's table begins, and how it is delimited."""

    delimiter: str
    header: list[str]  # "1", "2" and so on where the file has none
    header_line: str  # as written; empty where the file has none
    lines_above: int  # above the first row of data
    known: tuple[bool, ...] = ()  # for each header, whether it is one that the reader knows


def tabbed(text: str) -> str:
    """The text with one tab for each run of blanks."""
    return "\n".join(["\t".join(line.split()) for line in text.split("\n")])


def row_reader(text: str, delimiter: str) -> Any:
    """A CSV reader over the text."""
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def split(line: str, delimiter: str) -> list[str]:
    """One line's cells. Between blanks, `Depth (km)` and `Event ID` are each one."""
    line = line[:MAX_LINE]
    if delimiter == BLANKS:
        line = re.sub(_BLANK_IN_HEADER, "", line.lstrip("#% ").rstrip("| "))
        line, delimiter = tabbed(line), "\t"
    return [cell.strip() for cell in next(row_reader(line, delimiter), [])]


def header_spans(line: str) -> list[tuple[int, int]]:
    """Where each header of `split(line, BLANKS)` starts and ends."""
    joined = re.sub(_BLANK_IN_HEADER, "_", line.lstrip("#% ").rjust(len(line)).rstrip("| "))
    return [word.span() for word in re.finditer(r"\S+", joined)]


def _usual_width(lines: list[str], delimiter: str) -> int:
    return statistics.mode([len(split(line, delimiter)) for line in lines] or [0])


def find_layout(lines: list[str], is_header: Callable[[str], bool]) -> TextLayout:
    """The header is the row with the most known names. Being as wide as the data counts as three more."""
    is_header = cache(is_header)
    numeric = [number for number, line in enumerate(lines) if re.match(r"[\s\"|]*-?\d", line)]
    sample = [line for line in lines if re.search(r"\d", line)][-15:]
    widths = {mark: _usual_width(sample, mark) for mark in _DELIMITERS}
    best, position, delimiter = (0, False, 0), -1, ","
    for number, line in enumerate(lines):
        if position >= 0 and len(numeric) > 20 and number > numeric[20]:
            break
        ways = {mark: split(line, mark) for mark in _DELIMITERS if mark in line}
        if any(len(cells) > 2 for mark, cells in ways.items() if not mark.isspace()):
            ways.pop(BLANKS, None)
        for mark, cells in ways.items():
            names = [cell for cell in cells[:MAX_COLUMNS] if cell and not _NUMERIC.fullmatch(cell)]
            known = len({key_of(name) for name in names if is_header(name)})
            fits = len(cells) == widths[mark] and 2 * len(names) > len(cells)
            score = (known + 3 * fits, mark != BLANKS, len(names))
            if len(names) > 1 and (known > 1 or (known and fits)) and score > best:
                best, position, delimiter = score, number, mark
    layout = _by_numbers(lines) if position < 0 else _under(lines, position, delimiter)
    return replace(layout, known=tuple(map(is_header, layout.header[:MAX_COLUMNS])))


def _by_numbers(lines: list[str]) -> TextLayout:
    """With no name known, the header is the row above the numbers, if there is one."""

    def numbers(line: str, mark: str) -> int:
        return sum(bool(_NUMERIC.fullmatch(cell)) for cell in split(line, mark))

    sample = [line for line in lines if line.strip()][-20:]
    scores = {mark: sum(numbers(line, mark) for line in sample) for mark in _DELIMITERS}
    delimiter = next((mark for mark in _DELIMITERS if scores[mark] > len(sample)), ",")
    width = _usual_width(sample, delimiter)
    full = [i for i, line in enumerate(lines) if width and len(split(line, delimiter)) == width]
    first = next((i for i in full if numbers(lines[i], delimiter) and not lines[i].startswith("#")), None)
    if full and (first is None or (width > 1 and first > full[0])):
        return _under(lines, full[0] if first is None else full[full.index(first) - 1], delimiter)
    return TextLayout(delimiter, [str(number + 1) for number in range(max(width, 1))], "", first or 0)


def _under(lines: list[str], position: int, delimiter: str) -> TextLayout:
    """Rows of units join the header, and rules under it are passed."""
    header = split(lines[position], delimiter)
    header[0] = header[0].lstrip("#% ")
    below = position + 1
    for line in lines[below : below + 3]:
        units = split(line, delimiter)
        if re.search(r"\d", _DIGITS_IN_UNITS.sub("", line)):
            break
        if delimiter == BLANKS and len(units) < len(header) == len(spans := header_spans(lines[position])):
            units = [""] * len(header)
            for unit in re.finditer(r"[(\[].*?[)\]]", line):  # each belongs to the header nearest above it
                away = [abs(sum(span) - sum(unit.span())) for span in spans]
                units[away.index(min(away))] = unit[0][1:-1]
        if len(units) == len(header):
            header = [f"{a} ({b})" if b.strip("-=: ") else a for a, b in zip(header, units, strict=True)]
        elif re.search(r"\w", line) and delimiter != BLANKS:
            break
        below += 1
    return TextLayout(delimiter, header, lines[position], below)


def _is_remark(line: str, layout: TextLayout) -> bool:
    if layout.delimiter == BLANKS:
        return len(layout.header) > 1 and bool(re.match(r"\W*[^\W\d]+(\W*$|\W+[^\W\d]{2})", line))
    cells = [cell for cell in split(line, layout.delimiter) if cell]
    prose = re.match(r"\W*[^\W\d]+(\W*$|:? +\S)", cells[0] if cells else "")
    return (
        bool(prose) and 2 * len(cells) <= len(layout.header) and not any(map(_NUMERIC.fullmatch, cells[1:]))
    )


def without_footer(text: str, layout: TextLayout) -> tuple[str, bool]:
    """The text up to its last row of data, and whether totals or remarks follow that."""
    end = stop if (stop := text.find("\nSTOP\n", -MAX_LINE)) > 0 else len(text)  # as ISC ends its tables
    remarks = False
    for _ in range(MAX_TITLE_LINES):
        start = text.rfind("\n", 0, end) + 1
        line = text[start:end]
        if re.search(r"\w", line) and not line.startswith(("# ", "</")):
            if not ((_TOTAL.match(line) and not re.search(r"\d:\d\d", line)) or _is_remark(line, layout)):
                break
            remarks = True
        end = max(start - 1, 0)
    return text[:end], remarks


def is_unfinished(text: str) -> bool:
    """Whether the last line may yet grow. One that ends with as many decimals as the line above is whole."""
    above, last = ["", *text.rsplit("\n", 2)][-2:]
    decimals = [len(match[1]) if (match := re.search(r"\.(\d+)$", x[-30:])) else 0 for x in (above, last)]
    return not 0 < decimals[0] == decimals[1]


def is_cut(text: str, layout: TextLayout) -> bool:
    """Whether the last row stops short, as when a logger loses its power."""
    last = text[text.rfind("\n") + 1 :]
    return bool(re.match(r"\W*\d", last)) and len(split(last, layout.delimiter)) < len(layout.header)
