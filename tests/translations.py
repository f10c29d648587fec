"""Keeps `.po` files in step with the source: `python -m tests.translations SOURCE_FOLDER LOCALE_FOLDER`."""

import sys
from pathlib import Path

import polib
from babel.messages.extract import extract_from_dir

_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract"), ("**.js", "javascript")]
_KEYWORDS = {"_": None, "translatable": None, "gettext": None, "ngettext": (1, 2)}


def phrases_in(source):
    """A template with every phrase that the code under `source` marks for translation."""
    template = polib.POFile()
    found = extract_from_dir(source, _SOURCES, keywords=_KEYWORDS, comment_tags=["Translators:"])
    for _, _, phrase, comments, _ in found:
        singular, plural = phrase if isinstance(phrase, tuple) else (phrase, "")
        if not template.find(singular):
            forms = {0: ""} if plural else {}
            comment = " ".join(comments)
            template.append(
                polib.POEntry(msgid=singular, msgid_plural=plural, msgstr_plural=forms, comment=comment)
            )
    return template


def out_of_step(source, po_file):
    """The phrases that the file lacks, and those that it holds in vain."""
    translated = {entry.msgid for entry in polib.pofile(str(po_file)).translated_entries()}
    return sorted(translated ^ {entry.msgid for entry in phrases_in(source)})


if __name__ == "__main__":
    for path in Path(sys.argv[2]).glob("*.po"):
        entries = polib.pofile(str(path), wrapwidth=0)
        entries.merge(phrases_in(sys.argv[1]))
        entries[:] = [entry for entry in entries if not entry.obsolete]
        entries.save()
        print(path, len(entries.untranslated_entries()), "to translate")
