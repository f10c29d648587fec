import json
from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

from telluria.models.geoelectric.sampling import BLOCKS_A_DAY
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, HOUR_US, YEAR_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.config.regions import preset
from telluria.monitor.config.studies import STUDIES
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.jobs.runner import outcomes, record
from telluria.monitor.jobs.studies.schedule import JOB
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.history import add_events
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store.blocks import save_blocks
from telluria.monitor.store.stations import Station, save_station
from telluria.monitor.web.app import new_app

NOW_US = parse_time("2020-01-01T06:00")
SCENARIO = scenario_of(preset("taiwan"), NOW_US - 25 * YEAR_US, stations=["SHCH"])
MARKUP = "<b>SHCH</b>"


def new_hub(folder, studies=""):
    (folder / "telluria.toml").write_text(
        f'simulated = true\n[region]\npreset = "taiwan"\n[studies]\n{studies}'
    )
    return Hub(load_config(folder))


def run_due(hub, now_us):
    """Run what is due in this process, and name it."""
    hub.move_clock(now_us)
    hub.accept()
    job = replace(JOB, heavy=False)
    results = list(outcomes(job, hub.store, hub.config, now_us, None, alone_inline=True))
    record(hub, job, results)
    assert not hub.store.rows("SELECT error FROM job_runs WHERE failures")
    return [task.key for task, _ in results]


def findings(hub):
    return dict(hub.store.rows("SELECT name, finding FROM studies ORDER BY id"))


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    """A monitor with 25 years of earthquakes and four of one station's blocks, after its studies."""
    folder = tmp_path_factory.mktemp("studied")
    with new_hub(folder) as hub:
        catalog = earthquakes(SCENARIO, NOW_US - 25 * YEAR_US, NOW_US + YEAR_US)
        add_events(
            hub,
            catalog[(catalog.magnitude >= 4.5) | (catalog.time_us > NOW_US - 3 * YEAR_US)],
            NOW_US + YEAR_US,
        )
        end = NOW_US // DAY_US * BLOCKS_A_DAY
        first = end - 1460 * BLOCKS_A_DAY
        with hub.store.transaction():
            save_blocks(hub.store, MARKUP, next(SimulatedBlocks(SCENARIO)(first, end))[1])
            save_station(hub.store, Station(MARKUP, 24.1, 121.6, first_block=first, screened_block=end))
        assert run_due(hub, NOW_US) == list(STUDIES)
        yield hub


def report_of(hub, name):
    return json.loads(hub.store.value("SELECT report FROM studies WHERE name = ? ORDER BY id DESC", name))


def test_the_page_shows_each_study_with_its_track_record_and_figure(studied):
    client = TestClient(new_app(studied.config), base_url="http://127.0.0.1")
    page = client.get("/studies").text
    assert page.count("Track record") == 4
    assert MARKUP not in page
    assert "&lt;b&gt;SHCH" in page
    for name, run in studied.store.rows("SELECT name, id FROM studies"):
        assert f'src="/studies/{name}/{run}.png"' in page
        assert client.get(f"/studies/{name}/{run}.png").content.startswith(b"\x89PNG")
        assert client.get(f"/studies/{name}/{run}.json").json()["simulated"]
    assert client.get("/studies/draw/1.png").status_code == 404
    assert client.get(f"/studies/tips/{10**30}.png").status_code == 400


def test_no_study_sees_the_future_that_a_replay_has_loaded(studied):
    assert report_of(studied, "regimes")["years"][-1]["year"] == 2019
    assert parse_time(report_of(studied, "next_event")["last_event"]) <= NOW_US
    assert parse_time(report_of(studied, "magnitude_test")["periods"][-1]["end"]) <= NOW_US
    assert report_of(studied, "tips")["trained_until"].startswith("2020-01-01")


def test_the_tips_command_gives_the_monitors_own_result(studied, telluria):
    report = json.loads(telluria("tips", studied.config.directory, "--json").stdout)
    assert report["stations"][0]["models"]
    assert report.items() <= report_of(studied, "tips").items()


def test_ncel_forecasts_again_after_a_new_event_and_each_day_and_keeps_what_it_said(tmp_path):
    with new_hub(tmp_path, 'run = ["next_event"]') as hub:
        rng = np.random.default_rng(0)
        times = NOW_US - 9 * DAY_US * np.arange(1, 71)
        add_events(
            hub, Catalog.of(times, rng.uniform(22, 25, 70), 121, 10, 5.5, id=times.astype(str)), NOW_US
        )
        assert run_due(hub, NOW_US) == ["next_event"]
        add_events(hub, Catalog.of([NOW_US + 1], 23, 121, 10, 4.0, id="small"), NOW_US)
        assert run_due(hub, NOW_US + HOUR_US) == []
        add_events(hub, Catalog.of([NOW_US + 2 * HOUR_US], 24, 121, 10, 5.2, id="large"), NOW_US)
        assert run_due(hub, NOW_US + 3 * HOUR_US) == ["next_event"]
        assert run_due(hub, NOW_US + DAY_US) == ["next_event"]
        runs = hub.store.rows("SELECT substr(finding, 20, 10), report NOT NULL FROM studies ORDER BY id")
        assert list(map(tuple, runs)) == [("2019-12-23", 0), ("2020-01-01", 0), ("2020-01-01", 1)]
        run_due(hub, NOW_US + 300 * DAY_US)
        assert "has passed without it" not in findings(hub)["next_event"]  # the catalogue is stale
        hub.move_clock(NOW_US + 305 * DAY_US)
        hub.accept()
        assert (
            "Out of date" in TestClient(new_app(hub.config), base_url="http://127.0.0.1").get("/studies").text
        )


def test_a_thin_catalogue_is_a_finding_and_not_a_failure(tmp_path):
    with new_hub(tmp_path) as hub:
        assert run_due(hub, NOW_US) == []
        add_events(hub, earthquakes(SCENARIO, NOW_US - 30 * DAY_US, NOW_US)[:40], NOW_US)
        run_due(hub, NOW_US)
        found = findings(hub)
        assert [text.startswith("Not available: ") for text in found.values()] == [True] * 4
        assert (
            found["regimes"]
            in TestClient(new_app(hub.config), base_url="http://127.0.0.1").get("/studies").text
        )


def test_a_replay_runs_the_studies_once_at_its_end(tmp_path):
    with new_hub(tmp_path, 'run = ["regimes"]') as hub:
        add_events(hub, earthquakes(SCENARIO, NOW_US - 30 * DAY_US, NOW_US)[:40], NOW_US)
        replay_blocks(hub, "test", NOW_US - 5 * DAY_US, NOW_US, lambda first, end: ())
        assert [row[0] for row in hub.store.rows("SELECT time_us FROM studies")] == [NOW_US]
