"""The front page, places and sequences, as the server gives them."""

import re

import numpy as np
import pytest

from telluria.alerts.messages import ReportedProblem, Vote
from telluria.alerts.places import Name
from telluria.alerts.text import MESSAGES
from telluria.models.aftershocks.forecast import LARGER_SHOCK_NOTE
from telluria.models.geography import Box
from telluria.models.times import DAY_US
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store.database import Store
from telluria.monitor.store.sequences import latest_forecast
from telluria.monitor.web.layers import _chance_classes
from telluria.monitor.web.towns import find_towns
from telluria.monitor.web.words import Words
from tests.alerts.cases import FOLDED, HOSTILE, NOW
from tests.monitor.alerting.desk import Desk
from tests.monitor.web.monitors import HUALIEN, client_of, quiet_years, words

TAIWAN = Box(20.8, 26.3, 118.4, 123.7)
EVE = "at=2024-04-02T12:00Z"
say = Words(MESSAGES.translator("en"), None, TAIWAN, "ML")


@pytest.fixture(scope="module")
def client(aftermath):
    return client_of(aftermath.directory)


@pytest.fixture(scope="module")
def forecast(aftermath):
    with Store(aftermath.directory) as store:
        return readers.latest(store).forecast


@pytest.mark.parametrize(
    ("chance", "text"),
    [
        (1, ">99%"),
        (0.78, "78%"),
        (0.0096, "1%"),
        (0.0094, "1 in 110"),
        (3e-5, "1 in 33,000"),
        (0, "under 1 in 1,000,000"),
    ],
)
def test_a_chance_is_never_certain_or_impossible(chance, text):
    assert say.chance(chance) == text


@pytest.mark.parametrize("usual", [1e-12, 1e-7, 3e-6, 1e-5, 1e-4, 1e-3, 0.02, 0.9])
def test_large_chances_are_told_apart_however_quiet_the_region(usual):
    classes = _chance_classes(np.full(9, usual))
    assert len(set(np.digitize([0.02, 0.05, 0.12, 0.25, 0.6, 0.78], list(classes)))) == 6
    assert len(set(classes.values())) == len(classes) and min(classes) <= max(usual, 1e-6)


@pytest.mark.parametrize("layer", ["probability", "shaking"])
def test_a_cell_on_the_map_and_a_place_in_it_give_the_forecasts_own_chance(client, forecast, layer):
    chances = forecast.shaking(30) if layer == "shaking" else forecast.probability(30, 6)
    query = f"layer={layer}&horizon=30&magnitude=6"
    cells = client.get(f"/api/cells?{query}").json()
    assert [cells["texts"][text] for text in cells["text_of"][0]] == list(map(say.chance, chances))
    cell = int(forecast.grid.cell_of(23.9769, 121.6044))
    what = "Strong shaking" if layer == "shaking" else "ML 6+"
    told = words(client.get(f"/?{query}&place={HUALIEN}"), "cell")
    assert told.startswith(f"{what} in this cell within 30 days: {say.chance(chances[cell])}; usually")


def test_a_town_has_its_chances_beside_the_usual_ones_and_their_history(client, forecast):
    page = client.get(f"/?place={HUALIEN}")
    assert words(page, "place").startswith("Hualien City 23.98°N 121.60°E")
    assert words(page, "chances").count("usually") == 6
    nearby, shaking = client.get(f"/api/place?place={HUALIEN}").json()
    for chart in (nearby, shaking):
        usual, issued = chart["series"]
        assert f"{issued['texts'][-1]} usually {usual['texts'][-1]}" in words(page, "chances")
        assert max(issued["y"]) > 5 * issued["y"][0]
    assert "No forecast covers this place" in words(client.get("/?place=35.7,139.7"), "place")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("hualien", "Hualien City"),
        ("花蓮", "Hualien City"),
        ("台北", "Taipei"),
        ("臺北市", "Taipei"),
        (" TAI-PEI", "Taipei"),
    ],
)
def test_a_town_is_found_as_people_type_it(typed, name):
    assert find_towns(TAIWAN, typed)[0].name == name


def test_the_search_takes_accents_and_coordinates_and_says_when_it_finds_nothing(client):
    assert [find_towns(Box(41, 45, 11, 15), typed)[0].name for typed in ("l'aquila", "forli")] == [
        "L'Aquila",
        "Forlì",
    ]
    assert "23.90°N 121.50°E" in words(client.get("/towns?q=23.9, 121.5"))
    assert "No town in the region" in words(client.get("/towns?q=<b>Paris"))


def test_the_past_shows_nothing_of_what_came_later_but_as_what_followed(client, aftermath):
    with Store(aftermath.directory) as store:
        then = readers.latest(store, aftermath.released.sent_us - DAY_US // 4).forecast
    page = client.get(f"/?{EVE}&horizon=30")
    assert "as it was on 2024-04-02 20:00" in words(page, "archived") and "7.2" not in words(
        page, "headlines"
    )
    summary = words(page, "summary")
    assert say.chance(then.area_probability(30, 5, slice(None))) in summary and "Alerts in force 0" in summary
    assert "0 known in 7 days" in words(page, "events")
    followed = words(page, "followed")
    assert "4 earthquakes of ML 5+ within 30 days. 12 of 30 days so far." in followed
    assert re.search(r"7\.2 \d+ km S of Hualien City", followed)
    marks = client.get(f"/api/marks?{EVE}").json()
    assert (marks["events"], marks["outlines"], marks["followed"][-1]["label"]) == ([], [], "ML 7.2")
    history = client.get(f"/api/place?{EVE}&place={HUALIEN}").json()[0]["series"][1]
    assert max(history["x"]) * 1000 == then.time_us
    assert client.get(f"/sequences/{aftermath.released.finding.cause.sequence}?{EVE}").status_code == 404


def test_times_before_the_archive_and_after_now(client):
    assert "None had been issued by then" in words(client.get("/?at=2001"))
    assert "From the archive" not in words(client.get("/?at=2999"))


def test_the_front_page_leads_with_the_most_pressing_sequence_and_has_no_room_for_stations(client):
    page = client.get("/")
    assert re.match(
        r"Earthquake sequence under way ML 6\.6, \d+ km SW of Tainan .* Also: ML 7\.2", words(page)
    )
    assert "station" not in words(page).lower() and "/stations" not in page.text


def test_a_sequences_page_gives_its_forecast_and_what_came(client, aftermath):
    name = aftermath.released.finding.cause.sequence
    with Store(aftermath.directory) as store:
        forecast = latest_forecast(store, name)
    page, week = client.get(f"/sequences/{name}"), forecast.window("week")
    assert f"{say.chance(week.larger.probability)} chance of ML 7.2 or larger" in words(page, "lead")
    assert LARGER_SHOCK_NOTE in words(page, "lead") and LARGER_SHOCK_NOTE in words(client.get("/"))
    count = week.count(4.0)
    assert f"{say.chance(count.probability)} {count.low}–{count.high}" in words(page, "chances")
    assert words(page, "towns").split("Month ")[1].startswith(forecast.towns[0].name)
    so_far, record = client.get(f"/api/sequences/{name}/charts?window=day&size=5").json()
    assert so_far["series"][-1]["y"][-1] == 3
    ranges, came, _ = record["series"]
    assert came["y"][0] == 2 and ranges["high"][0] > ranges["y"][0]
    marks = client.get(f"/api/sequences/{name}/marks").json()
    assert [event.get("label") for event in marks["events"]] == [None] * 4 + ["ML 7.2"]


def test_a_deleted_earthquake_takes_its_forecast_off_the_pages(own_aftermath):
    with Store(own_aftermath.directory) as store:
        now_us = store.clock_us
    with Desk(own_aftermath.directory, now_us=now_us + 10**6) as desk:
        desk.report(withdrawn=("south",))
        desk.respond()
    client = client_of(own_aftermath.directory)
    page = words(client.get(f"/sequences/{own_aftermath.awaited.finding.cause.sequence}"))
    assert "Its forecasts are withdrawn" in page and "chance of" not in page
    assert "6.6" not in words(client.get("/")) and "withdrawn" in words(client.get("/sequences"), "ended")


def test_the_bulletin_shows_an_alert_that_was_approved_after_it(own_aftermath):
    client = client_of(own_aftermath.directory)
    assert "Tainan" not in words(client.get("/bulletin"))
    with Store(own_aftermath.directory) as store:
        actions.decide(store, own_aftermath.awaited.alert, True, "Analyst")
    page = client.get("/bulletin")
    assert "Tainan" in words(page, "now") and "All below is as of 2024-04-" in words(page, "bulletin")
    assert client.get("/bulletin/map.png").content.startswith(b"\x89PNG")


def test_a_region_across_the_date_line(tmp_path):
    with Desk(tmp_path, region="box = [-19, -15, 178, 182]\nmc = 3") as desk:
        desk.report(quiet_years(desk.now_us, (-19, -15), (178, 180)))
        desk.wait(DAY_US)
        desk.quake("east", -16.5, -179.6, 6.9)
    client = client_of(tmp_path)
    longitudes = [point[0] for ring in client.get("/api/geography").json()["land"] for point in ring]
    assert min(longitudes) < 178 and max(longitudes) > 181
    marks = client.get("/api/marks?place=-16.5,-179.6").json()
    assert marks["events"][0]["longitude"] == marks["place"][1] == 180.4
    assert all(178 <= longitude <= 182 for line in marks["outlines"][0]["lines"] for longitude, _ in line)
    place = words(client.get("/?place=-16.5,180.4"), "place")
    assert "16.50°S 179.60°W" in place and "usually" in place


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_names_in_alerts_stay_text(tmp_path, language):
    place = Name(HOSTILE, HOSTILE)
    with Desk(tmp_path) as desk:
        raised = desk.start("advisory", place=place, vote=Vote((HOSTILE,), 1, NOW))
        desk.start("health", place=place, problems=(ReportedProblem(HOSTILE, HOSTILE),))
    client = client_of(tmp_path)
    for path in ("/?", "/alerts?", f"/alerts?alert={raised.identifier}&", "/bulletin?"):
        page = client.get(f"{path}language={language}")
        assert FOLDED in words(page) and "<b>&#34;A" not in page.text and '<b>"A' not in page.text
    assert client.get(f"/alerts/map/{raised.identifier}.png").content.startswith(b"\x89PNG")
