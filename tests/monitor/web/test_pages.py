import csv
import io
import re
from html import unescape

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from telluria.models.times import DAY_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.health import report as health
from telluria.monitor.store.database import Store
from telluria.monitor.store.lock import claim
from telluria.monitor.web import pulse

PAGES = (
    "/",
    "/stations",
    "/stations/detail?code=SHCH",
    "/skill",
    "/alerts",
    "/bulletin",
    "/studies",
    "/health",
)


@pytest.fixture(scope="module")
def client(history, client_of):
    return client_of(history)


def words(reply):
    assert reply.status_code == 200, reply.text
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", reply.text)).split())


def table(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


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


def test_the_map_holds_the_exported_forecast(client, history, telluria):
    exported = table(telluria("export", history, "forecast", "--horizon", "30d", "--magnitude", 4))
    shown = client.get("/api/cells?horizon=30&magnitude=4").json()
    expected = [float(row["probability"]) for row in exported]
    np.testing.assert_allclose(10 ** np.array(shown["values"]), expected, rtol=1e-3)
    busiest = exported[np.argmax(expected)]
    place = {name: busiest[name] for name in ("latitude", "longitude")}
    past = client.get("/api/cell", params={**place, "horizon": 30, "magnitude": 4}).json()
    assert past["chance"][-1] == pytest.approx(max(expected), rel=1e-3)
    assert len(past["chance"]) == client.get("/api/marks").json()["issues"]


def test_the_archive_shows_what_was_known_then_apart_from_what_followed(client):
    marks = client.get("/api/marks?issue=30").json()
    assert max(marks["events"]["time_ms"]) <= marks["issue"]["time_ms"] < min(marks["followed"]["time_ms"])
    assert {station["label"] for station in marks["stations"]} == {"not assessed"}
    assert {station["tone"][:5] for station in client.get("/api/marks?issue=300").json()["stations"]} == {
        "state"
    }


def test_a_stations_chart_follows_its_true_states(client, history):
    series = client.get("/api/series?code=SHCH&days=200").json()
    stays = [row for row in csv.DictReader((history / "truth.csv").open()) if row["station"] == "SHCH"]
    stay = np.searchsorted(
        [parse_time(row["start"]) for row in stays[1:]], np.multiply(series["posterior"]["time_ms"], 1000)
    )
    truth = np.array([int(row["state"]) for row in stays])[stay]
    assert np.mean((np.array(series["posterior"]["probability"], float) > 0.5) == truth) > 0.93
    log_v = np.log(np.array(series["indexes"]["v1"], float))
    assert np.exp(np.nanmedian(log_v[truth == 1]) - np.nanmedian(log_v[truth == 0])) == pytest.approx(
        4, rel=0.25
    )


def test_the_skill_page_names_the_trusted_station(client):
    assert "SHCH is trusted" in words(client.get("/skill"))
    assert [r["station"] for r in client.get("/api/skill").json()["records"] if r["trusted"]] == ["SHCH"]


def test_silence_is_never_shown_as_quiet(copy, client_of):
    client = client_of(copy)
    before = client.get("/api/cells?layer=stations").json()
    assert sum(before["reliable"]) > 0 == sum(before["unknown"])
    assert ("telluria_station_flag", "SHCH") in samples(client)
    let_days_pass(copy, 3)
    assert client.get("/api/cells?layer=stations").json()["unknown"] == before["reliable"]
    assert {station["label"] for station in client.get("/api/marks").json()["stations"]} == {"silent"}
    page = words(client.get("/"))
    for warning in ("0 of 3", "overdue", "The catalogue is complete only until 2012-12-31"):
        assert warning in page
    assert "not assessed" in words(client.get("/stations/detail?code=SHCH"))
    assert client.get("/api/series?code=SHCH&days=90").json()["posterior"]["probability"][-2:] == [None, None]
    metrics = samples(client)
    assert metrics["telluria_station_ok", "SHCH"] == 0
    assert metrics["telluria_station_data_age_seconds", "SHCH"] == 3 * 86_400
    assert not {("telluria_station_flag", "SHCH"), ("telluria_station_state1_probability", "SHCH")} & set(
        metrics
    )


def test_a_monitor_that_has_never_run_has_pages_that_say_so(telluria, tmp_path, client_of):
    telluria("init", tmp_path, "--box=-22,-14,176,184")
    client = client_of(tmp_path)
    for path in set(PAGES) - {"/stations/detail?code=SHCH"}:
        page = words(client.get(path))
        assert "Not running" in page
        assert "Simulated" not in page
    assert "No catalogue has been read" in words(client.get("/"))
    assert client.get("/api/cells").json() is None
    assert client.get("/api/marks").json()["issues"] == 0
    longitudes = [point[0] for ring in client.get("/api/geography").json()["land"] for point in ring]
    assert min(longitudes) < 178 and max(longitudes) > 181


def test_healthz_tells_running_from_stalled_and_stopped(copy, client_of, monkeypatch):
    client = client_of(copy)

    def answer():
        reply = client.get("/healthz")
        return reply.status_code, reply.json()["status"], samples(client)["telluria_up",]

    assert answer() == (503, "stopped", 0)
    with claim(copy), Store(copy) as store:
        store.put("clock_us", store.clock_us + 1)
        assert answer() == (200, "ok", 1)
        monkeypatch.setattr(pulse, "STALLED_AFTER_S", 0)
        assert answer() == (503, "stalled", 0)
        assert "has stalled" in words(client.get("/"))


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/stations/detail?code=<b>NONE", 404, "no station &lt;b&gt;NONE"),
        ("/stations?page=0", 400, "page"),
        ("/api/cells?horizon=3", 400, "1d, 7d, 30d"),
        ("/api/cells?magnitude=nan", 400, "magnitude"),
        (f"/api/marks?issue={10**30}", 400, "no forecast number"),
        ("/api/series?code=SHCH&days=-1", 400, "days"),
    ],
)
def test_a_bad_request_is_told_its_cause(client, path, status, cause):
    reply = client.get(path)
    assert (reply.status_code, cause in reply.text) == (status, True)
