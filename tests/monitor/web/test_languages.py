"""Traditional Chinese throughout, and the switch."""

import json
import re

from telluria.ingest.towns import towns_around
from tests.monitor.web.monitors import ANALYST, HUALIEN, client_of, configured, words


def test_the_language_comes_from_the_address_then_the_last_choice_then_the_browser(aftermath):
    client = client_of(aftermath.directory)

    def language(path="/skill", accepted=""):
        return re.search(r'<html lang="(.+?)"', client.get(path, headers={"Accept-Language": accepted}).text)[
            1
        ]

    assert [language(accepted=tags) for tags in ("", "fr, zh-Hant-TW;q=0.8", "en-GB,zh-TW")] == [
        "en",
        "zh-TW",
        "en",
    ]
    assert language("/skill?language=klingon") == "en"
    assert [language("/skill?language=zh-tw"), language(accepted="en")] == ["zh-TW", "zh-TW"]
    assert [language("/skill?language=EN"), language(accepted="zh-TW")] == ["en", "en"]


def english_in(client, paths, names):
    """Runs of lower-case English words on pages and in charts, apart from names and code."""
    found = set()
    for path in paths:
        reply = client.get(path, headers={"Accept-Language": "zh-TW"})
        if path.startswith("/api/"):
            strings = re.findall(
                r'"(?:title|note|name|text)": "(.*?)"', json.dumps(reply.json(), ensure_ascii=False)
            )
            text = "。".join(strings)
        else:
            reply._text = re.sub(r"<code>.*?</code>|`.*?`", "", reply.text)
            text = words(reply)
        for name in names:
            text = text.replace(name, "")
        found |= set(re.findall(r"(?<![\w\[.-])[A-Z]?[a-z]{3,}(?: [a-z]+)*", text, re.ASCII))
    return found - {
        "nat",
        "Molchan",
        "Brier",
        "Atom",
        "Telluria",
        "Reasenberg",
        "Rizal",
        "Alves",
        "Petrillo",
        "Zhuang",
    }


def test_the_pages_after_an_earthquake_are_wholly_in_chinese(aftermath):
    sequence = aftermath.released.finding.cause.sequence
    paths = [
        *(
            "/",
            f"/?place={HUALIEN}&at=2024-04-05",
            "/sequences",
            f"/sequences/{sequence}",
            "/alerts",
            "/bulletin",
        ),
        *(
            f"/alerts?alert={aftermath.awaited.alert}",
            "/skill",
            "/studies",
            "/health",
            "/sign-in",
            "/towns?q=x",
        ),
        *(f"/api/place?place={HUALIEN}", f"/api/sequences/{sequence}/charts", "/api/cells?layer=gain"),
    ]
    towns = towns_around(configured(aftermath.directory).region.box)
    names = sorted(
        {"Analyst", "agency", *(town.name for town in towns if not town.chinese_name)}, key=len, reverse=True
    )
    assert english_in(client_of(aftermath.directory, ANALYST), paths, names) == set()


def test_the_pages_of_stations_are_wholly_in_chinese(history):
    paths = [
        *("/", "/stations", "/stations/detail?code=SHCH", "/skill", "/studies", "/health", "/api/skill"),
        *("/api/series?code=SHCH", "/api/signal?code=SHCH", "/api/cells?layer=stations", "/api/marks"),
    ]
    towns = towns_around(configured(history).region.box)
    names = sorted(
        {"simulation", *(town.name for town in towns if not town.chinese_name)}, key=len, reverse=True
    )
    assert english_in(client_of(history), paths, names) == set()
