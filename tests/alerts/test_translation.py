import string

import polib
import pytest

from telluria.alerts.text import MESSAGES
from telluria.alerts.translation import Domain
from tests.translations import marked_phrases

ITALIAN = r"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nPlural-Forms: nplurals=2; plural=(n != 1);\n"

msgid "Near {town}"
msgstr "Vicino a {town}"

msgid "Until {time}"
msgstr "Fino a {ora}"

msgid "{count} town"
msgid_plural "{count} towns"
msgstr[0] "{count} località"
msgstr[1] "{count} paesi"
"""


def test_a_new_language_is_one_file(tmp_path):
    (tmp_path / "it.po").write_text(ITALIAN, encoding="utf-8")
    domain = Domain(tmp_path)
    _ = domain.translator("IT_it")
    assert domain.languages() == ("en", "it")
    assert domain.find("fr") is None
    assert _("Near {town}", town="Nor\ncia {x}") == "Vicino a Nor cia {x}"
    assert [_.ngettext("{count} town", "{count} towns", n) for n in (1, 2)] == ["1 località", "2 paesi"]


def test_a_missing_or_mistyped_translation_stays_in_english(tmp_path):
    (tmp_path / "it.po").write_text(ITALIAN, encoding="utf-8")
    _ = Domain(tmp_path).translator("it")
    assert _("Until {time}", time="noon") == "Until noon"
    assert _("Where") == "Where"


def test_phrases_are_found_in_code_and_templates(tmp_path):
    (tmp_path / "a.py").write_text('_.ngettext("A", "As", 2)\ntranslatable("B")\nPhrase("C {x}", x=f"{x}")')
    (tmp_path / "a.html").write_text('{{ _("D {town}", town=town) }}')
    assert sorted(entry.msgid for entry in marked_phrases([tmp_path])) == ["A", "B", "C {x}", "D {town}"]


def placeholders(text):
    return {(name, form) for _, name, form, _ in string.Formatter().parse(text) if name}


@pytest.mark.parametrize("path", sorted(MESSAGES.folder.glob("*.po")), ids=lambda path: path.stem)
def test_every_phrase_is_translated_with_all_its_values(path):
    """After a change, run `python -m tests.translations` and fill in the new entries."""
    entries = polib.pofile(str(path)).translated_entries()
    assert {entry.msgid for entry in entries} == {entry.msgid for entry in marked_phrases()}
    for entry in entries:
        text = entry.msgstr or entry.msgstr_plural[0]
        assert placeholders(text) == placeholders(entry.msgid), entry.msgid
        assert text.count(" | ") == entry.msgid.count(" | "), entry.msgid
