"""Excel workbooks, whose sheets are written out as CSV and then read like any other table."""

import csv
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

from telluria.models.errors import InputError

XLS_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
MAX_TAGS = 20_000_000  # of an .xlsx file's XML; a cell has four
MAX_CSV_BYTES = 1 << 28
_EXCEL_ROWS = 1 << 20

Rows = Iterable[Sequence[Any]]


def _xlsx_sheets(name: str, data: bytes) -> Iterator[tuple[str, Rows]]:
    import openpyxl

    tags = size = 0
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for entry in archive.infolist():
            with archive.open(entry) as stream:
                while part := stream.read(1 << 20):
                    tags, size = tags + part.count(b"<") + part.count(b"=") // 4, size + len(part)
                    if tags > MAX_TAGS or size > MAX_CSV_BYTES:
                        raise InputError(f"{name} is too large a workbook; save it as CSV")
    for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # other programs than Excel state them wrongly
        yield sheet.title, itertools.islice(sheet.values, _EXCEL_ROWS)


def _xls_sheets(data: bytes) -> Iterator[tuple[str, Rows]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, logfile=io.StringIO(), on_demand=True, ragged_rows=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment.time() if 0 <= cell.value < 1 else moment
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        return (
            int(cell.value) if cell.ctype == xlrd.XL_CELL_NUMBER and cell.value.is_integer() else cell.value
        )

    for title in book.sheet_names():
        yield title, ([value(cell) for cell in row] for row in book.sheet_by_name(title).get_rows())
        book.unload_sheet(title)


def _write_csv(name: str, rows: Rows, file: IO[bytes]) -> bool:
    """Says whether the sheet has a cell. Each row is as wide as the widest above it."""
    line, width = io.StringIO(), 0
    writer = csv.writer(line, lineterminator="\n")
    for row in rows:
        cells = list(row)
        while cells and cells[-1] in (None, ""):
            cells.pop()
        width = max(width, len(cells))
        writer.writerow(cells and cells + [None] * (width - len(cells)))
        file.write(line.getvalue().encode())
        line.truncate(line.seek(0))
        if file.tell() > MAX_CSV_BYTES:
            raise InputError(f"{name} is too large a workbook; save it as CSV")
    return width > 0


def sheets_as_csv(name: str, data: bytes) -> dict[str, bytes]:
    """Each sheet that has a cell, by its title, as CSV in UTF-8."""
    sheets, file = {}, io.BytesIO()
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it does not know
            for title, rows in (
                _xls_sheets(data) if data.startswith(XLS_SIGNATURE) else _xlsx_sheets(name, data)
            ):
                start = file.tell()
                if _write_csv(name, rows, file):
                    sheets[title] = start, file.tell()
    except InputError:
        raise
    except Exception as error:  # both libraries raise many kinds
        raise InputError(f"{name} is damaged, has a password, or is no Excel workbook ({error})") from None
    return {title: bytes(file.getbuffer()[start:end]) for title, (start, end) in sheets.items()}
