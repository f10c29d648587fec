"""What the library's functions return: results that print and draw themselves. This loads no pandas."""

import html
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from telluria.models.plain import json_text, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Draw = Callable[[], "Figure"]


class Result:
    """A result that prints as text, shows in a notebook and draws itself.

    A subclass gives `__str__` and `_draw`. `notes` holds the remarks on the input.
    """

    notes: tuple[str, ...] = ()

    def _draw(self) -> "Figure":
        raise NotImplementedError

    def plot(self, path: str | PathLike[str] | None = None) -> "Figure":
        """The result as a matplotlib figure, which is also saved if a path is given."""
        return saved(self._draw(), path)

    def __repr__(self) -> str:
        return "\n".join([str(self), *(f"Note: {text}" for text in self.notes)])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def saved(figure: "Figure", path: str | PathLike[str] | None) -> "Figure":
    """`figure`, written to `path` if there is one."""
    from telluria.monitor.reports.plots.canvas import save

    if path is not None:
        save(figure, Path(path))
    return figure


class Report(Result, Mapping[str, Any]):
    """A command's report. It prints as the command does, and is a mapping of what `--json` gives."""

    def __init__(self, document: Mapping[str, Any], text: str, draw: Draw) -> None:
        self._document, self._text, self._figure = plain(document), text, draw

    def __getitem__(self, key: str) -> Any:
        return self._document[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._document)

    def __len__(self) -> int:
        return len(self._document)

    def __str__(self) -> str:
        return self._text

    def _draw(self) -> "Figure":
        return self._figure()

    def to_json(self) -> str:
        """The document that the command's `--json` prints."""
        return json_text(self._document)
