import re
from dataclasses import replace
from zoneinfo import ZoneInfo

import pytest
from lxml import etree

from telluria.alerts.advisory import notice
from telluria.alerts.cap import ATOM, Issuer, atom_feed, cap_document
from telluria.alerts.messages import ReportedProblem, Vote
from telluria.alerts.places import Name
from telluria.alerts.text import MESSAGES, odds, time_text
from telluria.alerts.wording import compose
from tests.alerts.cases import FOLDED, HOSTILE, NOW, NS, check_cap, finding, life

LANGUAGES = MESSAGES.languages()
ENGLISH, CHINESE = MESSAGES.translator("en"), MESSAGES.translator("zh-TW")
TAIPEI = ZoneInfo("Asia/Taipei")
ISSUER = Issuer("duty@observatory.example", "Observatory", TAIPEI, "https://observatory.example")


@pytest.mark.parametrize(
    ("probability", "words"),
    [
        (0.99, "more than 9 in 10"),
        (0.76, "about 3 in 4"),
        (0.52, "about 1 in 2"),
        (0.26, "about 1 in 4"),
        (0.0231, "about 1 in 45"),
        (0.00081, "about 1 in 1,200"),
        (0, "less than 1 in 100,000"),
    ],
)
def test_odds(probability, words):
    assert odds(ENGLISH, probability) == words


def test_local_times():
    assert time_text(ENGLISH, NOW, TAIPEI) == "3 Apr 2024, 08:10 (UTC+8)"
    assert time_text(CHINESE, NOW, ZoneInfo("Asia/Kolkata")) == "2024年4月3日 05:40（UTC+5:30）"
    assert time_text(ENGLISH, NOW, ZoneInfo("UTC")) == "3 Apr 2024, 00:10 (UTC)"


def test_an_advisory_names_its_kind_of_signal():
    vote = Vote(("W1",), 1, NOW, signals=("water level",))
    message = life(finding("advisory", vote=vote))[0]
    text = compose(message, "en")
    assert "Advisory from the groundwater level" in text.headline and "electric" not in " ".join(text.lines())
    assert "地下水位注意通報" in compose(message, "zh-TW").headline


def test_an_advisory_says_all_that_an_officer_needs():
    text = compose(life(finding("advisory"), status="Actual")[0], "en", TAIPEI)
    facts = dict(text.facts)
    assert text.headline == "Geoelectric advisory: Hualien"
    assert facts["Until"] == "10 Apr 2024, 08:10 (UTC+8)"
    assert "ML 5.0 or more" in facts["Chance"] and "About 1 in 4 (usually about 1 in 25)" in facts["Chance"]
    assert "20 to 70 days" in facts["How long"] and "ML 3.0" in facts["Magnitudes"]
    assert "SHCH, FENL (2 of the area's 3)" in facts["Based on"] and "5 of 12" in facts["Track record"]
    assert "not a prediction" in text.instruction and "not a call to evacuate" in text.instruction


def test_missing_data_is_not_worded_as_an_all_clear():
    text = compose(life(finding("advisory", assessed="none", chance=None), "assessment")[1], "en")
    assert "Cannot be assessed" in text.headline and "not an all-clear" in text.lead[-1]


def test_a_notice_says_that_the_station_is_not_trusted():
    assert "not trusted" in " ".join(compose(life(notice({"HUAL": NOW}, {}, NOW))[0], "en").lead)


@pytest.mark.parametrize("issuer", [ISSUER, Issuer("telluria@localhost", "Telluria", public=True)])
@pytest.mark.parametrize("status", ["Actual", "Exercise", "Test"])
def test_every_sort_of_message_is_valid_cap(shared, issuer, status):
    updates = ("grown", "increased", "shrunk", "renewed", "reissued")
    messages = [
        *life(finding("advisory"), *updates, "merged", "assessment", "withdrawn", status=status),
        *life(finding(level="high"), "ended", status=status),
        *life(finding("health"), *updates, "ended", status=status),
        *life(notice({"HUAL": NOW}, {}, NOW), "renewed", status=status),
    ]
    roots = check_cap([cap_document(message, issuer, LANGUAGES) for message in messages], shared)
    assert roots[-1].findtext("scope", None, NS) == "Restricted"
    for root in roots:
        english, chinese = (headline.text for headline in root.findall("info/headline", NS))
        assert ("SIMULATED" in english) == ("模擬" in chinese) == (status == "Exercise")
    words = roots[0].findall("info/description", NS)[1].text
    assert set(re.findall("[A-Za-z]+", words)) == {"UTC", "ML", "SHCH", "FENL"}


@pytest.mark.parametrize(
    "fault",
    [
        (b"<identifier>", b"<identifier>a b"),
        (b"<polygon>", b"<polygon>121,24 "),
        (b"<msgType>Alert", b"<msgType>Cancel"),
    ],
)
def test_the_rules_catch_what_the_schema_passes(shared, fault):
    with pytest.raises(AssertionError):
        check_cap([cap_document(life(finding())[0], ISSUER).replace(*fault)], shared)


@pytest.mark.parametrize("language", LANGUAGES)
def test_names_stay_text_in_cap_and_atom(shared, language):
    place = Name(HOSTILE, HOSTILE)
    messages = [
        *life(finding("advisory", place=place, vote=Vote((HOSTILE,), 1, NOW))),
        *life(finding("health", problems=(ReportedProblem(HOSTILE, HOSTILE),))),
    ]
    issuer = replace(ISSUER, name=HOSTILE, contact=HOSTILE)
    roots = check_cap([cap_document(message, issuer) for message in messages], shared)
    assert {name.text for name in roots[0].findall("info/area/areaDesc", NS)} == {FOLDED}
    feed = etree.fromstring(atom_feed(messages, issuer, language, NOW))
    entries = feed.findall(f"{{{ATOM}}}entry")
    assert [entry.findtext(f"{{{ATOM}}}title").rstrip(")）").endswith(FOLDED) for entry in entries] == [
        True,
        True,
    ]
    assert entries[1].find(f"{{{ATOM}}}link").get("href").endswith(f"/cap/{messages[0].identifier}.xml")
