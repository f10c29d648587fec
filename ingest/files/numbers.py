"""Columns of numbers as people write them: with decimal commas, thousands marks, or a word for no value."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from telluria.ingest.files.arrow import to_numpy
from telluria.models.arrays import Bools, Floats

NO_VALUE = ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "-", "--", "---", "-.-", ".", "?", "\\n"]
NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
SURELY_DECIMAL_COMMA = r"^[-+]?([\d.]*,(\d\d?|\d{4,})|(0|\d{4,}),\d+|\d,\d+[eE][-+]?\d+)$"
SURELY_DECIMAL_POINT = r"^[-+]?[\d,]*\.\d+$"
_IN_THOUSANDS = re.compile(r"([-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)([.,]\d+)?")

Spelled = Callable[[str], float | None]  # reads what else a column may hold, such as `23.5N`


def matches(cells: pa.Array, pattern: str) -> Bools:
    """Which cells match a regular expression."""
    return to_numpy(pc.match_substring_regex(cells, pattern))


def _number(cell: str, decimal_mark: str | None, spelled: Spelled | None) -> float | None:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-").strip("\0 '")
    if cell.lower() in NO_VALUE:
        return np.nan
    if match := _IN_THOUSANDS.fullmatch(cell):
        if match[3] or match[2] in " '" or decimal_mark not in (match[2], None):
            cell = re.sub(r"[,. ']", "", match[1]) + (match[3] or "")
        elif match[2] == "," and decimal_mark is None:
            return None
    cell = cell.replace(",", ".")
    return float(cell) if re.match(NUMBER, cell) else spelled(cell) if spelled else None


def written_numbers(cells: pa.Array, decimal_mark: str | None, spelled: Spelled | None) -> Floats:
    """NaN is a cell without a value, and infinity one that is no number."""
    grouped = np.zeros(len(cells), bool)
    if decimal_mark == "," and pc.any(pc.match_substring(cells, ",")).as_py():
        grouped = matches(cells, r"^[-+]?[1-9]\d{0,2}\.\d{3}$")
        cells = pc.replace_substring_regex(cells, r"^([-+]?\d*),(\d+)$", r"\1.\2")
    plain = matches(cells, NUMBER) & ~grouped
    values = np.empty(len(cells))
    values[plain] = cells.filter(plain).cast(pa.float64()).to_numpy()
    others = cells.filter(~plain).dictionary_encode()
    read = [_number(cell[:100], decimal_mark, spelled) for cell in others.dictionary.to_pylist()]
    values[~plain] = np.array([np.inf if x is None else x for x in read])[others.indices.to_numpy()]
    return values
