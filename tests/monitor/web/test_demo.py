import subprocess
import time

import httpx
import pytest

from telluria.models.times import DAY_US
from telluria.monitor.simulation.demo import END_US, START_US
from telluria.monitor.store.database import STORE_FILE, Store
from telluria.monitor.store.trust import trust
from tests.alerts.cases import check_cap


def until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


def clock_us(directory):
    if not (directory / STORE_FILE).exists():
        return 0
    with Store(directory) as store:
        return store.clock_us


@pytest.fixture(scope="module")
def demo(telluria, tmp_path_factory):
    """The demo's history, killed on the way and run again."""
    folder = tmp_path_factory.mktemp("demo")
    directory = folder / "telluria-demo"
    with subprocess.Popen([*telluria.command, "demo", "--once"], cwd=folder) as first:
        try:
            until(lambda: first.poll() is not None or clock_us(directory) > START_US + 20 * DAY_US)
        finally:
            first.kill()
    assert START_US < clock_us(directory) < END_US
    telluria("demo", "--once", cwd=folder)
    return directory


def test_the_history_leads_to_cap_alerts_that_are_only_exercises(demo, shared, telluria, tmp_path):
    telluria("export", demo, "alerts", "--out", tmp_path)
    messages = check_cap([path.read_bytes() for path in tmp_path.glob("*.xml")], shared)
    assert {message.findtext("{*}msgType") for message in messages} >= {"Alert", "Update"}
    assert {message.findtext("{*}status") for message in messages} == {"Exercise"}


def test_it_then_serves_twenty_trained_stations_and_goes_on_live(demo, serving):
    with (
        serving("demo", demo, "--port", 0, "--speed", 40_000) as (address, _),
        httpx.Client(base_url=address, timeout=120, trust_env=False) as client,
    ):
        marks = client.get("/api/marks").json()
        assert len(marks["stations"]) == 20
        assert sum(station["flagged"] for station in marks["stations"]) >= 10
        assert all(
            client.get("/api/reliability", params={"code": s["code"]}).json() for s in marks["stations"]
        )
        with Store(demo) as store:
            trusted = {code for code, record in trust(store).items() if record.trusted}
        assert {"SHCH"} <= trusted <= {"SHCH", "YULI"}
        assert any(outline["dashed"] for outline in marks["outlines"])
        until(
            lambda: (
                client.get("/api/place?place=24,121.6").json()[0]["series"][1]["x"][-1] * 1000
                >= END_US + DAY_US
            )
        )
        assert client.get("/healthz").json() == {"status": "ok", "simulated": True, "problems": 0}
        newest_ms = client.get("/api/series?code=SHCH&days=3").json()[0]["series"][-1]["x"][-1]
        assert newest_ms * 1000 > END_US + DAY_US // 2
