"""A sentence that is written now, in English, and may be read later in another language."""

from collections.abc import Callable
from typing import Any, Self

Value = str | int | float


class Phrase(str):
    """English text that remembers its template and values, so that the pages can translate it.

    The template must be a literal string, with placeholders as in `str.format`. A value may be a `Phrase`.

    >>> text = Phrase("Station {code} has sent no data.", code="YULI")
    >>> text
    'Station YULI has sent no data.'
    >>> translated(stored(text), {"Station {code} has sent no data.": "{code} 沒有資料。"}.get)
    'YULI 沒有資料。'
    """

    template: str
    values: dict[str, Value]

    def __new__(cls, template: str, /, **values: Value) -> Self:
        """Fill the template in English."""
        text = super().__new__(cls, template.format_map(values))
        text.template, text.values = template, values
        return text

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Value]]:
        return (self.template,), self.values


def stored(text: Value) -> Any:
    """A phrase in a form that JSON can hold. Any other text or number stays as it is."""
    if not isinstance(text, Phrase):
        return text
    return {"template": text.template, "values": {name: stored(value) for name, value in text.values.items()}}


def translated(text: Any, gettext: Callable[[str], Any] = str) -> Any:
    """A phrase, or its stored form, in the language of `gettext`; in English by default."""
    if not isinstance(text := stored(text), dict):
        return text
    values = {name: translated(value, gettext) for name, value in text["values"].items()}
    return gettext(text["template"]).format_map(values)
