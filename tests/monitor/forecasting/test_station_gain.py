"""A whole monitor on a simulated network, in which one station is coupled to the earthquakes."""

import shutil

import numpy as np
import pytest

from telluria.models.forecast.gain import rings_of
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, YEAR_US, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.config.regions import preset
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.forecasts import issuing, shadows
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.folder import config_text
from telluria.monitor.simulation.history import add_events, replay_history
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store import scores
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import load_issue
from telluria.monitor.store.trust import trust, trust_history

TAIWAN = preset("taiwan")
START_US = parse_time("2012")
END_US = START_US + 640 * DAY_US
SETTINGS = """
[training]
search = false
minimum_history = "180d"
refit_every = "1y"
[forecast]
refit_every = "1y"
score_every = "20d"
significant_magnitude = 7
"""


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("coupled")
    scenario = scenario_of(
        TAIWAN, START_US - 2 * YEAR_US, ["SHCH", "FENL"], ["SHCH"], factor=8, dwell_days=25
    )
    text = config_text(TAIWAN, scenario, SETTINGS)
    (folder / "telluria.toml").write_text(text)
    with Hub(parse_config(text, folder)) as hub:
        add_events(hub, earthquakes(scenario, scenario.start_us, END_US), END_US)
        replay_history(hub, SimulatedBlocks(scenario), START_US, END_US, lambda share: None)
    return hub.config


def test_the_coupled_station_alone_earns_trust_and_only_then_moves_the_map(config):
    with Store(config.directory) as store:
        assert {code: record.trusted for code, record in trust(store).items()} == {
            "FENL": False,
            "SHCH": True,
        }
        since_us = min(record.time_us for _, record in trust_history(store) if record.trusted)
        issues = [load_issue(store, entry.number) for entry in readers.archive(store)]
        moved = [
            issue
            for issue in issues
            if not np.array_equal(issue.forecast.rates, issue.forecast.catalog_rates)
        ]
        assert moved[0].time_us == since_us and {issue.trusted for issue in moved} == {("SHCH",)}
        last, ring = moved[-1], rings_of(TAIWAN.forecast_grid, *TAIWAN.stations["SHCH"])[0]
        assert np.array_equal(last.forecast.rates[:, ring == 3], last.forecast.catalog_rates[:, ring == 3])
        assert "with the gain of SHCH" in last.basis and issuing.recompute(store, last, refit=False) == 0
        skill = scores.skill(store)
        assert "SHCH is trusted" in skill["sentence"] and skill["gain_over_etas"]["per_earthquake"] != 0


@pytest.mark.parametrize("change", ["newest_us = 0", "assessed = 0", f"flags_from_us = {END_US}"])
def test_a_silent_or_restarted_station_has_gain_one_at_once(config, tmp_path, change):
    with Store(shutil.copytree(config.directory, tmp_path / "copy")) as store:
        store.run("UPDATE stations SET assessed = 1, newest_us = ?", END_US)
        assert list(shadows.shadow_forecasts(store, config, END_US, None)[1]) == ["SHCH"]
        assert not list(issuing.due(store, config, END_US + 1))
        store.run(f"UPDATE stations SET {change}")
        (task,) = issuing.due(store, config, END_US + 1)
        forecast = issuing.compute(store, config, task)[0]
        assert task.detail == "station" and np.array_equal(forecast.rates, forecast.catalog_rates)
