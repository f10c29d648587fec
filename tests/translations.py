"""Keeps the `.po` files in step with the source: `python -m tests.translations`."""

import contextlib
import io
from pathlib import Path

import polib
from babel.messages.extract import extract_from_dir

from telluria.alerts.text import MESSAGES

PACKAGES = [Path(__file__).parents[1] / name for name in ("alerts", "monitor", "ingest", "models")]
_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
_KEYWORDS = {"_": None, "translatable": None, "Phrase": None, "ngettext": (1, 2)}


def marked_phrases(folders=PACKAGES):
    """A template with every phrase that the code in `folders` marks for translation."""
    template = polib.POFile()
    with contextlib.redirect_stderr(io.StringIO()):  # Babel warns of f-strings among a phrase's values
        found = [
            one
            for folder in folders
            for one in extract_from_dir(folder, _SOURCES, keywords=_KEYWORDS, comment_tags=["Translators:"])
        ]
    for _, _, phrase, comments, _ in found:
        singular, plural = phrase if isinstance(phrase, tuple) else (phrase, "")
        if not template.find(singular):
            forms = {0: ""} if plural else {}
            comment = " ".join(comments)
            template.append(
                polib.POEntry(msgid=singular, msgid_plural=plural, msgstr_plural=forms, comment=comment)
            )
    return template


if __name__ == "__main__":
    for path in MESSAGES.folder.glob("*.po"):
        entries = polib.pofile(str(path), wrapwidth=0)
        entries.merge(marked_phrases())
        entries[:] = [entry for entry in entries if not entry.obsolete]
        entries.save()
        print(path, len(entries.untranslated_entries()), "to translate")
