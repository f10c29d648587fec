"""What every study's summary is made of. Reports are in JSON's own types, so an unknown number is None."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from telluria.models.phrase import Phrase
from telluria.models.studies import Report
from telluria.models.text import aligned


@dataclass(frozen=True)
class TextTable:
    """A table of text. `heading` holds the columns' names, with " | " between them."""

    title: str
    heading: str
    rows: list[list[str]]

    @property
    def header(self) -> list[str]:
        """The columns' names."""
        return self.heading.split(" | ")

    def __str__(self) -> str:
        return "\n  ".join([self.title, *aligned([self.header, *self.rows])])


@dataclass(frozen=True)
class Summary:
    """What a study found, how well it has done so far, and its figures."""

    finding: str
    track_record: str
    tables: list[TextTable]

    def __str__(self) -> str:
        sentences = (
            textwrap.fill(text, 110) for text in (self.finding, f"Track record: {self.track_record}")
        )
        return "\n\n".join([*sentences, *(str(table) for table in self.tables if table.rows)])


def _cell(value: object) -> str:
    if isinstance(value, list):
        return " to ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.2f}"
    return "-" if value is None else value if isinstance(value, str) else str(value)


def table(title: str, heading: str, rows: Iterable[Iterable[object]]) -> TextTable:
    """A table whose numbers are written to two decimals."""
    return TextTable(title, heading, [[_cell(value) for value in row] for row in rows])


def joined(parts: Iterable[str], between: str = " ") -> str:
    """Phrases one after another, each of which can still be translated."""
    return reduce(lambda a, b: Phrase("{a}{between}{b}", a=a, between=between, b=b), parts)


def p_text(test: Report | None) -> str:
    """A test's p-value, or a dash."""
    p_value = test and test["p_value"]
    return "-" if not isinstance(p_value, float) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def pick(report: Report | None, keys: str) -> list[object]:
    """The values of the keys, which are separated by spaces; all None without a report."""
    return [report[key] if report else None for key in keys.split()]
