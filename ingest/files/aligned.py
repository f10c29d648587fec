"""Columns between blanks. Where they are aligned under their header, a cell may be empty or hold blanks."""

import re
from itertools import pairwise

import numpy as np

from telluria.ingest.files.headers import is_free_text, key_of
from telluria.ingest.files.layout import MAX_LINE, TextLayout, header_spans, tabbed
from telluria.ingest.files.time_columns import TIME_FIELDS, is_time_header
from telluria.models.arrays import Bools

_DATE_THEN_CLOCK = re.compile(r"(\d[-/.]\d{1,2}[-/.]\d{1,4}|\x7f\d+)\t(?=\d\d?[:\x7f])")
_HEMISPHERE = re.compile(r"(?<=\d)\t(?=[NSEW]\t)")
_CLOCK_HEADER = re.compile("time|^[ho]|^ut|saat|zaman|時|时")
_DATE = r"\d{4} +(?:[A-Za-z]{3,9}|\d\d?) +\d\d?|\d\d? +(?:[A-Za-z]{3,9}|\d\d?) +\d{4}"
_SPACED_TIME = re.compile(
    rf"(?m)(?<!\S)({_DATE}|\d+[-/.]\w+[-/.]\d+)( +)(\d\d? +\d\d? +\d\d?(?:\.\d*)?|\d\d?:\S+)(?!\S)"
)
_INNER_BLANK = "\x7f"  # stands for a blank within a date or a time, while the columns are found
_WIDEST, _BATCH = 500, 5000
_FARTHEST = 6  # characters between a number and its header


def _filled(lines: list[str]) -> Bools:
    """The positions at which some line has a character."""
    filled = np.zeros(width := max(map(len, lines)), bool)
    for first in range(0, len(lines), _BATCH):
        characters = np.array(lines[first : first + _BATCH], f"U{width}").view(np.uint32)
        filled |= (characters.reshape(-1, width) > ord(" ")).any(axis=0)
    return filled


def _headers_of_runs(
    runs: list[list[int]], spans: list[tuple[int, int]], layout: TextLayout
) -> list[int] | None:
    """The header that stands over each run of filled positions. None if the text is not aligned."""
    owners: list[int] = []
    prose = list(map(is_free_text, layout.header))
    if len(runs) == len(spans) and not any(prose):
        return list(range(len(runs)))
    for start, end in runs:
        gaps = [max(left - end, start - right) for left, right in spans]
        over = [i for i, gap in enumerate(gaps) if gap < 0]
        known = [i for i in over if layout.known[i]]
        if len(known) > 1 and {key_of(layout.header[i]) for i in known} - {"origin", "date", "time"}:
            return None
        in_prose = owners and prose[owners[-1]]
        if not over and not in_prose and min(gaps) > _FARTHEST:
            return None
        owners.append((known or over)[0] if over else owners[-1] if in_prose else gaps.index(min(gaps)))
    shared = {a for a, b in pairwise(owners) if a == b and layout.known[a] and not prose[a]}
    return owners if all(is_time_header(layout.header[i]) for i in shared) else None


def _by_position(text: str, layout: TextLayout) -> str | None:
    """The text with tabs at the positions where its columns begin. None if it is not aligned."""
    spans, lines = header_spans(layout.header_line), text.split("\n")
    rows = [line for line in lines if re.match(r"[^#]*\d", line) and line != layout.header_line]
    if len(spans) != len(layout.header) or not rows or "\t" in text or max(map(len, rows)) > _WIDEST:
        return None
    runs = np.flatnonzero(np.diff(np.r_[False, _filled(rows), False])).reshape(-1, 2).tolist()
    if (owners := _headers_of_runs(runs, spans, layout)) is None:
        return None
    starts = np.r_[[start for start, _ in runs], _WIDEST][np.searchsorted(owners, range(len(spans)))].tolist()
    cells, data = list(pairwise([*starts, _WIDEST])), set(rows)
    return "\n".join(
        "\t".join(" ".join(line[start:end].split()) for start, end in cells) if line in data else tabbed(line)
        for line in lines
    )


def _joined_times(match: re.Match[str]) -> str:
    return match[1].replace(" ", _INNER_BLANK) + match[2] + match[3].replace(" ", _INNER_BLANK)


def in_tabs(text: str, layout: TextLayout) -> str:
    """Columns between blanks as columns between tabs. A date or a time may have blanks within it."""
    in_fields = any(re.fullmatch("|".join(TIME_FIELDS.values()), key_of(name)) for name in layout.header)
    first = _SPACED_TIME.search(text, 0, MAX_LINE)
    if layout.header_line and not in_fields and first and " " in first[1] + first[3]:
        return re.sub(_INNER_BLANK + "+", " ", _in_tabs(_SPACED_TIME.sub(_joined_times, text), layout))
    return _in_tabs(text, layout)


def _in_tabs(text: str, layout: TextLayout) -> str:
    """Split at blanks if that gives each row the header's width, and otherwise by position.

    A date and its time stay in one cell if they have one header.
    """
    plain, header = tabbed(text), layout.header
    first = plain[:MAX_LINE].lstrip().partition("\n")[0]
    if match := _DATE_THEN_CLOCK.search(first):
        following = header[first.count("\t", 0, match.end()) :][:1]
        if not _CLOCK_HEADER.search(key_of("".join(following))) and header[0] != "1":
            plain = _DATE_THEN_CLOCK.sub(r"\1 ", plain)
    for tabs in (plain, _HEMISPHERE.sub(" ", plain)):
        if all(line.count("\t") == len(header) - 1 for line in tabs.split("\n") if line):
            return (any(map(is_free_text, header)) and _by_position(text, layout)) or tabs
    return _by_position(text, layout) or plain
