from telluria.alerts.translation import Domain
from tests.translations import out_of_step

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
    (tmp_path / "it.po").write_text(ITALIAN, encoding="utf-8")
    (tmp_path / "a.py").write_text('_.ngettext("{count} town", "{count} towns", 2)\ntranslatable("New")')
    (tmp_path / "a.html").write_text('{{ _("Near {town}", town=town) }}')
    assert out_of_step(tmp_path, tmp_path / "it.po") == ["New", "Until {time}"]
