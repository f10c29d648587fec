"""A table of cells, whose columns are read as numbers, times or text on request."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from telluria.ingest.files.arrow import from_numpy, from_texts, to_numpy
from telluria.ingest.files.dates import (
    NO_TIME,
    AmbiguousDateError,
    WrittenTimes,
    from_numbers,
    parse_clock,
    parse_zone,
    to_utc,
)
from telluria.ingest.files.headers import key_of, zone_of
from telluria.ingest.files.numbers import (
    NO_VALUE,
    NUMBER,
    SURELY_DECIMAL_COMMA,
    SURELY_DECIMAL_POINT,
    Spelled,
    matches,
    written_numbers,
)
from telluria.ingest.files.options import DEFAULT, ReadOptions
from telluria.ingest.files.sources import open_sources
from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.errors import InputError

MAX_ROWS, MAX_CELLS = 5_000_000, 100_000_000
_GIVE_ZONE = "give --time-zone, like Asia/Kolkata or +05:30"
_BATCH_CELLS = 200_000

Column = int | str  # a position, or a header


def _as_text(column: pa.Array) -> pa.Array:
    """Trimmed cells. A DataFrame's columns of numbers or times come with their own types."""
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = column.cast(pa.timestamp(column.type.unit, "UTC"))
    if not pa.types.is_string(column.type):
        column = column.cast(pa.string()).fill_null("")
    return pc.ascii_trim_whitespace(column)


def refuse_if_huge(name: str, rows: int, width: int) -> None:
    """Keep a table within what memory can hold."""
    if rows > MAX_ROWS or rows * width > MAX_CELLS:
        raise InputError(
            f"{name} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells; "
            "split it into several files"
        )


def zone_note(name: str) -> str:
    """What to say of times that name no zone."""
    return f"{name}: the times name no zone, and are taken as UTC; --time-zone says which they are in"


@dataclass(eq=False)
class CellTable:
    """Columns of cells under their headers.

    A damaged cell stops the reading, unless the options say to skip it. Then `damaged` marks its row.
    """

    name: str
    header: list[str]
    columns: list[pa.Array]
    place_of: Callable[[int], str]  # where a row is in the file: "line 12"
    options: ReadOptions = DEFAULT
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    row_checks: list[Callable[[], None]] = field(default_factory=list)
    zone_us: int | None = None  # the offset from UTC that the format gives to times that state none
    zone_assumed: bool = False  # some times name no zone, and have been taken as UTC
    faults: list[tuple[Bools, Callable[[int], str]]] = field(default_factory=list)  # damaged rows, and why

    @classmethod
    def of_rows(
        cls,
        name: str,
        header: Iterable[str],
        rows: Iterable[Sequence[str]],
        place_of: Callable[[int], str],
        options: ReadOptions,
    ) -> "CellTable":
        """A table from rows of text, each as wide as the header. Only a few are held as Python objects."""
        names, rest, count = list(header), iter(rows), 0
        chunks = [[from_texts([])] for _ in names]
        while batch := list(itertools.islice(rest, _BATCH_CELLS // max(len(names), 1))):
            refuse_if_huge(name, count := count + len(batch), len(names))
            try:
                for chunk, cells in zip(chunks, zip(*batch, strict=True), strict=True):
                    chunk.append(from_texts(cells))
            except UnicodeError:  # JSON can escape half of a character
                raise InputError(f"{name} has text that is not valid Unicode") from None
        return cls(name, names, [pa.concat_arrays(chunk) for chunk in chunks], place_of, options)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def damaged(self) -> Bools:
        """The rows that have been left out, for whatever cause."""
        return np.zeros(len(self), bool)

    def check_rows(self) -> None:
        """Report broken rows. It waits for the first read, so that a file of another kind is told first."""
        while self.row_checks:
            self.row_checks.pop(0)()

    def error(self, row: int, text: str) -> InputError:
        """An error that names the file and the place of `row`."""
        return InputError(f"{self.name}, {self.place_of(int(row))}: {text}")

    def remark(self, rows: Bools, text: str) -> None:
        """Note something that holds for `rows`, if there are any."""
        if count := int(rows.sum()):
            where = f"{'first at ' if count > 1 else ''}{self.place_of(int(rows.argmax()))}"
            self.notes.append(f"{self.name}: {count:,} {'row' if count == 1 else 'rows'} {text} ({where})")

    def reject(self, rows: Bools, cause: Callable[[int], str]) -> None:
        """Report damaged rows. `cause` says what is wrong with one."""
        rows = rows & ~self.damaged
        if not rows.any():
            return
        first, count = int(rows.argmax()), int(rows.sum())
        if count == len(self) and (count > 1 or not self.options.skip_damaged):
            raise self.error(first, cause(first))
        if not self.options.skip_damaged:
            others = f" ({count:,} rows are like this)" if count > 1 else ""
            raise self.error(first, f"{cause(first)}{others}. Mend the file, or give --skip-damaged")
        self.remark(rows, f"left out as damaged: {cause(first)}")
        self.faults.append((rows, cause))
        self.damaged[rows] = True

    def leave_out(self, rows: Bools, why: str = "") -> Bools:
        """Drop rows, so that nothing else in them stops the reading. Returns those newly dropped."""
        rows = rows & ~self.damaged
        if why:
            self.remark(rows, f"{why} left out")
        self.damaged[rows] = True
        return rows

    def reject_cells(self, column: Column, rows: Bools, what_is_wrong: str) -> None:
        """Report damaged rows, quoting the first one's cell."""
        self.reject(rows, lambda row: f"{self.quote(column, row)} {what_is_wrong}")

    def find(self, name: str) -> int | None:
        """The column with this header, whatever its case and punctuation, or the one the options name so."""
        keys = [key_of(header) for header in self.header]
        given = self.options.columns.get(name)
        wanted = given or name
        if wanted in self.header:
            return self.header.index(wanted)
        if key_of(wanted) in keys:
            return keys.index(key_of(wanted))
        if given and given.isdecimal() and 1 <= int(given[:9]) <= len(keys):
            return int(given) - 1
        if given:
            raise self.lacks(f"column {given!r}")
        return None

    def lacks(self, what: str, kind: type[InputError] = InputError) -> InputError:
        """The error for a missing column, which lists those that exist."""
        shown = ", ".join(repr(name[:30])[1:-1] for name in self.header[:30] if name)
        numeric = sum(self.share_like(i, r"^\W?\d") > 0.5 for i in range(len(self.columns)))
        advice = ". --columns can name them" if numeric > 1 else ""
        return kind(f"{self.name} has no {what}; its columns are {shown or 'none'}{advice}")

    def position(self, column: Column) -> int:
        """Where a column is, from 0. One that is missing is an error."""
        found = column if isinstance(column, int) else self.find(column)
        if found is None:
            raise self.lacks(f"column {column!r}")
        return found

    def cells(self, column: Column) -> pa.Array:
        """A column as trimmed text."""
        self.check_rows()
        return _as_text(self.columns[self.position(column)])

    def quote(self, column: Column, row: int) -> str:
        """A cell, for a message."""
        position = self.position(column)
        cell = _as_text(self.columns[position][row : row + 1])[0].as_py()
        return f"{self.header[position][:30]} {cell[:60]!r}"

    def labels(self, column: Column) -> tuple[list[str], Array]:
        """A column's distinct texts, and which of them each row has."""
        cells = pc.utf8_trim(self.cells(column), "\0\xa0\u3000")
        # Our own tables put an apostrophe before text that a spreadsheet would run as a formula.
        encoded = pc.replace_substring_regex(cells, r"^'([=+\-@\t\r])", r"\1").dictionary_encode()
        names = list(map(partial(unicodedata.normalize, "NFC"), encoded.dictionary.to_pylist()))
        return names, to_numpy(encoded.indices)

    def text(self, column: Column) -> Array:
        """A column as Python strings."""
        names, which = self.labels(column)
        return np.array(names, dtype=object)[which]

    def share_like(self, column: int, pattern: str) -> float:
        """The share of a column's filled cells that match, in a sample of them."""
        sample = from_numpy(np.arange(0, len(self), len(self) // 500 + 1))
        cells = _as_text(self.columns[column].take(sample))
        return matches(cells, pattern).sum() / max(matches(cells, ".").sum(), 1)

    def like(self, column: Column, pattern: str) -> Bools:
        """The rows whose cell matches."""
        return matches(self.cells(column), pattern)

    def mask(self, rows: Ints) -> Bools:
        """A mask in which these rows are set."""
        return np.isin(np.arange(len(self)), rows)

    def empty(self, column: Column) -> Bools:
        """The rows that give no value."""
        return to_numpy(pc.is_in(pc.ascii_lower(self.cells(column)), from_texts(NO_VALUE)))

    @cached_property
    def _decimal_mark(self) -> str | None:
        """What most of the table's unambiguous numbers use."""
        commas, points = (
            sum(self.share_like(i, pattern) for i in range(len(self.columns)))
            for pattern in (SURELY_DECIMAL_COMMA, SURELY_DECIMAL_POINT)
        )
        if commas or points:
            return "," if commas > points else "."
        return "," if self.delimiter == ";" else None

    def numbers(self, column: Column, spelled: Spelled | None = None) -> Floats:
        """NaN is no value. `spelled` reads what else the column may hold, such as `23.5N`."""
        cells = self.columns[self.position(column)]
        if cells.type in (pa.float64(), pa.int32()):  # of a DataFrame
            values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
        else:
            cells = self.cells(column)
            try:
                values = to_numpy(cells.cast(pa.float64())).copy()
            except pa.ArrowInvalid:
                values = written_numbers(cells, self._decimal_mark, spelled)

        def cause(row: int) -> str:
            if re.fullmatch(r"[-+]?\d{1,3},\d{3}", str(cells[row].as_py())):
                return f"the comma in {self.quote(column, row)} may mark decimals or thousands; use a point"
            return f"{self.quote(column, row)} is not a number"

        self.reject(np.isinf(values), cause)
        values[np.isinf(values)] = np.nan
        return values

    def clock(self, cells: pa.Array, header: str) -> WrittenTimes:
        """Cells of times, as they are written."""
        if pa.types.is_timestamp(cells.type):
            stamps = cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64())
            time_us = stamps.fill_null(NO_TIME).to_numpy(zero_copy_only=False, writable=True)
            return WrittenTimes(time_us, np.full(len(cells), bool(cells.type.tz)), np.zeros(len(cells), bool))
        try:
            clock = parse_clock(cells, self.options.day_order)
        except AmbiguousDateError as error:
            text = f"the date {cells[error.row].as_py()!r} can be read in more than one way"
            raise self.error(error.row, f"{text}; give --day-order dmy, mdy or ymd") from None
        unread = clock.time_us == NO_TIME
        if unread.any():
            cells = pc.replace_substring(cells, ",", ".")
            numeric = matches(cells, NUMBER)
            if 2 * (unread & numeric).sum() > numeric.sum():
                values = np.full(len(cells), np.nan)
                values[numeric] = cells.filter(numeric).cast(pa.float64()).to_numpy()
                counted = from_numbers(values, "date" in key_of(header))
                if (counted.time_us == NO_TIME).sum() < unread.sum():
                    return counted
        return clock

    def in_utc(self, clock: WrittenTimes, header: str) -> Ints:
        """A cell's own zone counts first, then its header's, the option, the format's zone, and UTC."""
        self.remark(clock.rolled, "with hour 24, or a minute or second past 59, rolled over")
        chosen: int | str | None = zone_of(header)
        if chosen is None:
            chosen = parse_zone(self.options.time_zone) if self.options.time_zone else self.zone_us
        local = (clock.time_us != NO_TIME) & ~clock.zoned
        if clock.unknown_zone and not (self.options.time_zone or chosen):
            raise InputError(
                f"{self.name}: {clock.unknown_zone} does not tell the zone of its times; {_GIVE_ZONE}"
            )
        if chosen is None and local.any():
            if re.search(r"local|lokal|\b(lt|msk|[a-z][sd]t)\b", header.lower()):
                raise InputError(f"{self.name}: {header!r} is a local time; {_GIVE_ZONE}")
            self.zone_assumed = True
        if chosen:
            clock.time_us[local] = to_utc(clock.time_us[local], chosen)
        return clock.time_us

    def times(self, column: Column) -> Ints:
        """Microseconds since 1970, UTC."""
        header = self.header[self.position(column)]
        time_us = self.in_utc(self.clock(self.cells(column), header), header)
        self.reject_cells(column, time_us == NO_TIME, "is not a date and time")
        return time_us


def read_table(path: Path, options: ReadOptions = DEFAULT, expected: Collection[str] = ()) -> CellTable:
    """The one table in a file. Its header is the row that has most of the `expected` names."""
    from telluria.ingest.files.delimited import read_delimited

    keys = {key_of(name) for name in expected}
    tables = [
        table
        for source in open_sources([path])
        for table in read_delimited(source, options, lambda header: key_of(header) in keys)
    ]
    if len(tables) != 1:
        raise InputError(f"{path} holds {len(tables)} tables; name one file")
    return tables[0]
