from dataclasses import replace

import numpy as np
import pytest

from telluria.models.forecast.issuing import issue
from telluria.models.forecast.molchan import molchan
from telluria.models.forecast.scoring import Scoreboard, gain_per_earthquake, verdict
from telluria.models.times import DAY_US
from tests.models.forecast.worlds import MODEL, earthquakes


def scored(model, catalog, weeks):
    board = Scoreboard(3.0, 7.0)
    for week in range(10, 10 + weeks):
        forecast = issue(model, catalog, 7 * week * DAY_US, (7.0,))
        board.add(forecast, catalog)
        board.test(forecast, catalog)
    return board.summary()


def test_the_true_model_passes_every_test_and_wrong_ones_fail():
    catalog = earthquakes(1500)
    right = scored(MODEL, catalog, 200)
    assert right["number_test"]["p_value"] > 0.01 and right["spatial_test"]["p_value"] > 0.01
    assert right["gain_over_smoothed"]["interval"][0] > 0 and right["brier"]["skill"] > 0
    assert right["gain_over_etas"]["per_earthquake"] == 0
    assert right["molchan"]["published"]["area_skill"] > right["molchan"]["smoothed"]["area_skill"] > 0.5
    assert right["reliability"]["worst_factor"] < 1.5 and min(right["reliability"]["hits"]) >= 10
    assert right["expected"]["published"] == pytest.approx(right["earthquakes"], rel=0.1)
    halved = replace(MODEL, parameters=replace(MODEL.parameters, mu=1.0), background=MODEL.background / 2)
    assert scored(halved, catalog, 60)["number_test"]["p_value"] < 1e-4
    assert (
        scored(replace(MODEL, background=MODEL.background[::-1]), catalog, 60)["spatial_test"]["p_value"]
        < 1e-4
    )


def test_overlapping_and_prompted_forecasts_are_not_scored():
    catalog, board = earthquakes(40), Scoreboard(3.0, 7.0)
    board.add(replace(issue(MODEL, catalog, -DAY_US), prompted=True), catalog)
    for day in range(28):
        board.add(issue(MODEL, catalog, day * DAY_US), catalog)
    summary = board.summary()
    assert summary["forecasts"] == 4 and summary["gain_over_smoothed"]["interval"] is None
    assert summary["earthquakes"] == len(catalog.between(0, 28 * DAY_US).within(MODEL.grid.box))


def test_the_interval_covers_the_truth_when_gains_come_in_runs():
    rng, times, covered = np.random.default_rng(0), np.arange(1500.0) * DAY_US, 0
    for _ in range(100):
        low, high = gain_per_earthquake(times, np.repeat(rng.normal(1, 3, 100), 15), np.ones(1500))[
            "interval"
        ]
        covered += low < 1 < high
    assert 88 <= covered <= 99


def test_guessing_has_no_molchan_skill():
    rng = np.random.default_rng(0)
    weights = rng.random(50_000)
    assert molchan(rng.random(50_000), rng.poisson(weights), weights).area_skill == pytest.approx(
        0.5, abs=0.01
    )


@pytest.mark.parametrize(
    ("stations", "trusted", "interval", "start"),
    [
        (0, [], [0, 0], "Not known"),
        (20, [], [0, 0], "Not so far: none of 20"),
        (20, ["A"], None, "Too early"),
        (20, ["A"], [-0.1, 0.2], "Not proven"),
        (20, ["A", "B"], [0.1, 0.2], "Yes: A, B are"),
        (20, ["A"], [-0.2, -0.1], "No:"),
    ],
)
def test_the_verdict_says_yes_only_on_an_interval_above_zero(stations, trusted, interval, start):
    assert verdict(
        {"gain_over_etas": {"per_earthquake": 0.1, "interval": interval}}, stations, trusted
    ).startswith(start)
