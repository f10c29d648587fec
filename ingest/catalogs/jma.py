"""JMA's hypocentre records: 96 characters to an event, with no delimiter, in Japan's time."""

import re
from collections.abc import Iterator

from telluria.ingest.files.input_file import MAX_WHOLE_BYTES, InputFile
from telluria.ingest.files.options import ReadOptions
from telluria.ingest.files.tables import CellTable, refuse_if_huge

SIGNATURE = re.compile(rb"(\xef\xbb\xbf)?\s*[JUI][12]\d{3}[ 01]\d[ 0-3]\d[ \d]{12}[-\d ]{31}")
_HEADER = ["year", "month", "day", "hour", "minute", "second (JST)", "latitude", "longitude", "depth"]
_HEADER += ["mag", "magType", "eventType"]
_SCALES = {"J": "Mj", "D": "Mj", "d": "Mj", "V": "Mj", "v": "Mj", "W": "Mw", "B": "mb", "S": "Ms"}
_TYPES = {"3": "anthropogenic event", "4": "eruption or other event"}
_BELOW_ZERO = {"-": "-0", "A": "-1", "B": "-2", "C": "-3"}


def _hundredths(field: str) -> str:
    """A number whose last two characters are its decimals. Those may be blank."""
    return f"{field[:-2].strip() or 0}.{field[-2:].replace(' ', '0')}" if field.strip() else ""


def _angle(degrees: str, minutes: str) -> str:
    return f"{degrees.replace(' ', '')}°{_hundredths(minutes)}" if degrees.strip() else ""


def _row(line: str) -> list[str]:
    line = line.ljust(96)
    size, scale = (line[52:54], line[54]) if line[52:54].strip() else (line[55:57], line[57])
    return [
        *(line[1:5], line[5:7], line[7:9], line[9:11], line[11:13], _hundredths(line[13:17])),
        *(_angle(line[21:24], line[24:28]), _angle(line[32:36], line[36:40]), _hundredths(line[44:49])),
        f"{_BELOW_ZERO.get(size[0], size[0].strip())}.{size[1]}" if size.strip() else "",
        _SCALES.get(scale, ""),
        _TYPES.get(line[60], ""),
    ]


def jma_table(source: InputFile, options: ReadOptions) -> CellTable:
    """The records of a file that begins with SIGNATURE."""
    text = "".join(source.text(options.encoding, MAX_WHOLE_BYTES))
    refuse_if_huge(source.name, text.count("\n"), len(_HEADER))

    def records() -> Iterator[re.Match[str]]:
        return re.finditer(r"(?m)^.*\w.*", text)

    def place_of(row: int) -> str:
        start = next(record.start() for number, record in enumerate(records()) if number == row)
        return f"line {text.count(chr(10), 0, start) + 1}"

    return CellTable.of_rows(
        source.name, _HEADER, (_row(record[0]) for record in records()), place_of, options
    )
