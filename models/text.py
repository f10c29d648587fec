"""Places, intensities and tables as text, in the same form wherever Telluria writes them."""

import math
from collections.abc import Sequence

_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X+")


def format_position(latitude: float, longitude: float) -> str:
    """A point in degrees, with its hemispheres.

    >>> format_position(-17.5, 181.25)
    '17.50°S 178.75°W'
    """
    east = math.remainder(longitude, 360)
    return f"{abs(latitude):.2f}°{'S' if latitude < 0 else 'N'} {abs(east):.2f}°{'W' if east < 0 else 'E'}"


def format_intensity(mmi: float) -> str:
    """The nearest degree of the Mercalli scale, in Roman numerals.

    >>> [format_intensity(mmi) for mmi in (0.2, 6.4, 11)]
    ['I', 'VI', 'X+']
    """
    return _ROMAN[min(max(round(mmi), 1), len(_ROMAN)) - 1]


def aligned(rows: Sequence[Sequence[str]], right_from: int | None = None) -> list[str]:
    """The lines of a table for a terminal. Columns from position `right_from` on are set to the right.

    >>> aligned([["town", "km"], ["Hualien", "7"]], right_from=1)
    ['town     km', 'Hualien   7']
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        to_right = right_from is not None and column >= right_from
        return cell.rjust(widths[column]) if to_right else cell.ljust(widths[column])

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in rows]
