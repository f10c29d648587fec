"""Translations, read straight from gettext `.po` files.

The code is written in English. Each other language is one file, named by its tag (`zh-TW.po`).
Placeholders are those of `str.format`.
"""

import gettext
import io
import re
import string
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

ENGLISH = "en"
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


def one_line(text: str) -> str:
    """Users' text, with line breaks and the characters that XML forbids folded into spaces."""
    return _UNPRINTABLE.sub(" ", text).strip()


def translatable(text: str) -> str:
    """Mark an English phrase for extraction, where it is written down first and translated later."""
    return text


@dataclass(frozen=True)
class Translator:
    """Phrases in one language. Name it `_`, so that extraction finds `_("Until {time}", time=...)`.

    A phrase with no translation stays in English. Each text value is folded into one line.
    """

    language: str
    catalog: gettext.NullTranslations

    def __call__(self, phrase: str, /, **values: object) -> str:
        """A phrase in this language, with its placeholders filled."""
        return _filled(self.catalog.gettext(phrase), values)

    def ngettext(self, singular: str, plural: str, count: int, /, **values: object) -> str:
        """The form of a phrase that suits `count`, which also fills the placeholder `{count}`."""
        return _filled(self.catalog.ngettext(singular, plural, count), {"count": count} | values)


@dataclass(frozen=True)
class Domain:
    """A folder with a `.po` file for each language."""

    folder: Path

    def languages(self) -> tuple[str, ...]:
        """The tags of English and of every language that has a file."""
        return (ENGLISH, *sorted(path.stem for path in self.folder.glob("*.po")))

    def find(self, tag: str) -> str | None:
        """The language that a user means by `tag`, or None: `zh_tw` is `zh-TW`, and `en-GB` is `en`."""
        known = {language.lower(): language for language in self.languages()}
        wanted = tag.strip().lower().replace("_", "-")
        return known.get(wanted) or known.get(wanted.partition("-")[0])

    @lru_cache(maxsize=64)  # noqa: B019 (the program has one domain, which lasts)
    def translator(self, language: str) -> Translator:
        """The phrases of `language`, or the English ones if it has no file."""
        found = self.find(language) or ENGLISH
        if found == ENGLISH:
            return Translator(ENGLISH, gettext.NullTranslations())
        return Translator(found, _read(self.folder / f"{found}.po"))


def _filled(phrase: str, values: dict[str, object]) -> str:
    return phrase.format_map({name: one_line(v) if isinstance(v, str) else v for name, v in values.items()})


def _placeholders(phrase: str) -> set[tuple[str | None, str | None]]:
    try:
        return {(name, form) for _, name, form, _ in string.Formatter().parse(phrase) if name is not None}
    except ValueError:
        return {(None, None)}


def _read(path: Path) -> gettext.GNUTranslations:
    """Compile a file in memory. A mistyped placeholder leaves its phrase in English, so no message fails."""
    import polib

    entries = polib.pofile(str(path))
    for entry in entries:
        allowed = _placeholders(entry.msgid + entry.msgid_plural)
        if any(_placeholders(text) - allowed for text in (entry.msgstr, *entry.msgstr_plural.values())):
            entry.flags.append("fuzzy")  # which leaves it out
    return gettext.GNUTranslations(io.BytesIO(entries.to_binary()))
