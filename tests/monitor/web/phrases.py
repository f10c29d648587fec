"""Keeps the pages' `.po` files in step with the source: `python -m tests.monitor.web.phrases`.

They hold the pages' own words, and every `Phrase` of the program, since a page may show any of those.
"""

from pathlib import Path

import polib
from babel.messages.extract import extract_from_dir

from telluria.monitor.web.languages import PAGES
from tests.translations import phrases_in

ROOT = Path(__file__).parents[3]


def template():
    entries = phrases_in(ROOT / "monitor/web")
    for package in ("monitor", "ingest", "alerts", "models"):
        for _, _, phrase, _, _ in extract_from_dir(ROOT / package, keywords={"Phrase": None}):
            if not entries.find(phrase):
                entries.append(polib.POEntry(msgid=phrase))
    return entries


if __name__ == "__main__":
    for path in PAGES.folder.glob("*.po"):
        entries = polib.pofile(str(path), wrapwidth=0)
        entries.merge(template())
        entries[:] = [entry for entry in entries if not entry.obsolete]
        entries.save()
        print(path, len(entries.untranslated_entries()), "to translate")
