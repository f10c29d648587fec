import csv
import re
from datetime import UTC

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from telluria.alerts.text import MESSAGES
from telluria.models.times import DAY_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.health import report as health
from telluria.monitor.store import health as stored_health
from telluria.monitor.store.database import Store
from telluria.monitor.store.lock import claim
from telluria.monitor.store.scores import skill
from telluria.monitor.web.words import Words
from tests.monitor.web.monitors import client_of, words

PAGES = (
    "/",
    "/sequences",
    "/stations",
    "/stations/detail?code=SHCH",
    "/skill",
    "/alerts",
    "/bulletin",
    "/studies",
    "/health",
)


@pytest.fixture(scope="module")
def client(history):
    return client_of(history)


def samples(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def let_days_pass(directory, days):
    with Hub(load_config(directory)) as hub:
        hub.move_clock(hub.now_us + days * DAY_US)
        hub.accept()
        health.publish(hub)


@pytest.mark.parametrize("path", [*PAGES, "/nowhere"])
def test_every_page_is_marked_as_simulated_and_needs_no_other_host(client, path):
    reply = client.get(path)
    assert reply.status_code == (404 if path == "/nowhere" else 200)
    assert "simulated" in re.sub(r"<title>.*</title>|<[^>]*>", "", reply.text).lower()
    assert "default-src 'self'" in reply.headers["content-security-policy"]
    assert not re.search(r'src="(https?:)?//', reply.text)


def test_the_archive_shows_the_stations_as_they_were(client):
    early, late = (client.get(f"/api/marks?at={day}").json() for day in ("2012-02-01", "2012-11-01"))
    assert {station["text"].partition(" · ")[2] for station in early["stations"]} == {"not assessed"}
    assert {station["tone"][:5] for station in late["stations"]} == {"state"}
    assert "not assessed" in words(client.get("/?at=2012-02-01"), "stations")


def test_a_state_never_stands_without_its_caveat(client):
    for path in ("/", "/?place=24.1,121.6", "/stations", "/stations/detail?code=SHCH"):
        assert "too little history to know its seasons" in words(client.get(path))


def test_a_page_past_the_last_is_the_last(client):
    assert "SHCH" in words(client.get("/stations?page=9"))


def test_a_long_history_of_a_place_is_a_sample_that_says_so(client):
    chart = client.get("/api/place?place=24,121.6&span=all").json()[-1]
    assert 70 <= len(chart["series"][1]["x"]) <= 81 and re.fullmatch(
        r"This shows \d+ of \d+ forecasts.", chart["note"]
    )


def test_a_stations_chart_follows_its_true_states(client, history):
    posterior, _, variance, *_ = client.get("/api/series?code=SHCH&days=200").json()
    line = posterior["series"][-1]
    stays = [row for row in csv.DictReader((history / "truth.csv").open()) if row["station"] == "SHCH"]
    stay = np.searchsorted([parse_time(row["start"]) for row in stays[1:]], np.multiply(line["x"], 1000))
    truth = np.array([int(row["state"]) for row in stays])[stay]
    assert np.mean((np.array(line["y"], float) > 0.5) == truth) > 0.93
    log_v = np.log(np.array(variance["series"][0]["y"], float))
    assert np.exp(np.nanmedian(log_v[truth == 1]) - np.nanmedian(log_v[truth == 0])) == pytest.approx(
        4, rel=0.25
    )


def test_the_skill_page_opens_with_its_verdict_and_names_the_trusted_station(client, history):
    with Store(history) as store:
        low, high = skill(store)["gain_over_smoothed"]["interval"]
    verdict = "Yes." if low > 0 else "No." if high < 0 else "Not proven"
    page = words(client.get("/skill"))
    assert page.startswith(f"Does the forecast beat the usual map? {verdict}") and "SHCH is trusted" in page
    assert all(chart["series"] for chart in client.get("/api/skill").json())


def test_silence_is_never_shown_as_quiet(copy):
    client = client_of(copy)

    def classes():
        layer = client.get("/api/cells?layer=stations").json()
        return {layer["legend"][kind]["text"] for kind in layer["classes"] if kind >= 0}

    assert classes() and "cannot be assessed" not in classes()
    assert ("telluria_station_flag", "SHCH") in samples(client)
    let_days_pass(copy, 3)
    assert classes() == {"cannot be assessed"}
    assert {station["tone"] for station in client.get("/api/marks").json()["stations"]} == {"bad"}
    page = words(client.get("/"))
    for warning in ("0 of 3", "overdue", "The catalogue is complete only until 2012-12-31"):
        assert warning in page
    for path in ("/stations", "/stations/detail?code=SHCH"):
        assert "Check its power" in words(client.get(path)) and "not assessed" in words(client.get(path))
    problems = words(client.get("/health"), "problems")  # in the zone of the page's other times
    assert "SHCH has been silent since 2012-12-31 14:00." in problems and "Z" not in problems
    assert client.get("/api/series?code=SHCH&days=90").json()[0]["series"][-1]["y"][-2:] == [None, None]
    metrics = samples(client)
    assert metrics["telluria_station_ok", "SHCH"] == 0
    assert metrics["telluria_station_data_age_seconds", "SHCH"] == 3 * 86_400
    assert not {("telluria_station_flag", "SHCH"), ("telluria_station_state1_probability", "SHCH")} & set(
        metrics
    )


def test_a_monitor_that_has_never_run_has_pages_that_say_so(telluria, tmp_path):
    telluria("init", tmp_path, "--box=-22,-14,176,184")
    client = client_of(tmp_path)
    for path in set(PAGES) - {"/stations/detail?code=SHCH"}:
        assert words(client.get(path), "status") == "Not running: shown as it last was"
    assert "No problems" not in words(client.get("/health"))
    assert "No catalogue has been read" in words(client.get("/"))
    assert client.get("/api/cells").json() is None
    assert "No forecast covers this place" in words(client.get("/?place=-18,178"))
    assert client.get("/api/marks").json()["events"] == client.get("/api/skill").json() == []


def test_advice_shows_commands_as_code_and_other_markup_as_text():
    say = Words(MESSAGES.translator("en"), UTC, None, "ML")
    assert (
        say.advice("<b> ran `a <c>` at 2024-04-03T01:00:00Z")
        == "&lt;b&gt; ran <code>a &lt;c&gt;</code> at 2024-04-03 01:00"
    )
    assert say.advice("2024-13-45T99:00Z") == "2024-13-45T99:00Z"


def test_healthz_tells_running_from_stalled_and_stopped(copy, monkeypatch):
    client = client_of(copy)

    def answer():
        reply = client.get("/healthz")
        return reply.status_code, reply.json()["status"], samples(client)["telluria_up",]

    assert answer() == (503, "stopped", 0)
    with claim(copy), Store(copy) as store:
        stored_health.save_report(store, store.get("health") | {"problems": []}, replayed=False)
        assert answer() == (200, "ok", 1)
        monkeypatch.setattr(stored_health, "STALLED_AFTER_US", 0)
        assert answer() == (503, "stalled", 0)
        assert "has stalled" in words(client.get("/"), "status")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/stations/detail?code=<b>NONE", 404, "no station &lt;b&gt;NONE"),
        ("/api/signal?code=NONE&until=2012-06-01", 404, "no station NONE"),
        ("/stations?page=0", 400, "page"),
        ("/api/cells?horizon=3", 400, "1d, 7d, 30d"),
        ("/api/cells?magnitude=nan", 400, "magnitude"),
        ("/?at=yesterday", 400, "like 2024-04-03"),
        ("/?at=0001-01-01", 400, "after 1970"),
        ("/?place=nan,1", 400, "latitude and longitude"),
        ("/sequences/none", 404, "no such sequence"),
        ("/alerts?alert=x", 404, "no such alert"),
        ("/alerts/cap/x.xml", 404, "no such file"),
        ("/api/series?code=SHCH&days=-1", 400, "days"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, path, status, cause):
    reply = client.get(path)
    assert (reply.status_code, cause in reply.text) == (status, True)


def test_a_slow_station_of_one_channel_has_its_charts(telluria, tmp_path):
    telluria("init", tmp_path, "--region", "taiwan")
    with (tmp_path / "telluria.toml").open("a") as config:
        config.write('[stations.WELL]\nlatitude = 23.5\nlongitude = 121.3\nkind = "water level"\n')
    hours = np.datetime64("2020-01-01T00") + np.arange(24 * 90)
    levels = np.random.default_rng(1).normal(size=len(hours)).cumsum()
    rows = "".join(f"{hour}:00Z,{level:.3f}\n" for hour, level in zip(hours, levels, strict=True))
    (tmp_path / "well.csv").write_text(f"time,level\n{rows}")
    telluria("replay", tmp_path, "--waveforms", tmp_path / "well.csv", "--station", "WELL")
    client = client_of(tmp_path)
    assert words(client.get("/stations/detail?code=WELL")).startswith("Station water level WELL")
    _, *indexes = client.get("/api/series?code=WELL").json()
    assert [len(chart["series"]) for chart in indexes] == [1] * 4
    assert sum(value is not None for value in indexes[1]["series"][0]["y"]) > 20
    waveform, spectrum = client.get("/api/signal?code=WELL&length=365").json()
    assert max(filter(None, waveform["series"][-1]["high"])) == pytest.approx(levels.max(), abs=0.01)
    assert spectrum["series"][0]["y"][0] > 100 * spectrum["series"][0]["y"][-1]


def test_the_foot_credits_an_agency_but_not_the_files_of_a_replay(client, aftermath):
    assert "Earthquakes:" not in words(client.get("/"), "credits")
    assert "Earthquakes: agency." in words(client_of(aftermath.directory).get("/"), "credits")
