from dataclasses import replace

import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.studies.tips.study import ScoredPeriod, score, tips
from telluria.models.times import DAY_US
from validation.tips import DAYS, GRID, network, study


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_planted_precursor_is_found_out_of_sample(rng):
    report = study(rng, 1.0)
    assert report["test"]["area_skill"] > 0.7
    assert report["test"]["p_value"] < 0.01
    for station in report["stations"]:
        model = station["models"][0]
        assert model["lead_days"] <= 30 <= model["lead_days"] + model["observed_days"] + 10


def test_without_one_training_looks_good_and_the_test_scores_about_zero(rng):
    reports = [study(rng, 0.0) for _ in range(10)]
    assert np.mean([report["stations"][0]["models"][0]["score"] for report in reports]) > 0.4
    assert np.mean([report["test"]["score"] for report in reports]) == pytest.approx(0, abs=0.07)
    assert np.mean([report["test"]["area_skill"] for report in reports]) == pytest.approx(0.5, abs=0.05)


def test_knowing_where_earthquakes_happen_earns_nothing(rng):
    always_and_never = np.tile([1.0, 1.0, 1.0, 0.0], (100, 1))
    found = score([ScoredPeriod(always_and_never, np.array([5, 20, 60, 70]))], rng)
    assert (found["score"], found["area_skill"], found["p_value"]) == pytest.approx((0, 0.5, 1))


def test_days_beyond_the_catalogue_are_not_trained_on(rng):
    stations, catalog = network(rng, 1.0)
    known_us = 0, 1500 * DAY_US
    whole, cut = (
        tips(stations, one, known_us, GRID, np.random.default_rng(1))
        for one in (catalog, catalog.between(*known_us))
    )
    assert [one["models"] for one in whole["stations"]] == [one["models"] for one in cut["stations"]]
    assert whole["test_periods"] == 3


def test_a_silent_station_is_not_quiet_and_casts_no_vote(rng):
    stations, catalog = network(rng, 1.0)
    silent = [replace(one, days=one.days.without(np.arange(DAYS) > DAYS - 200)) for one in stations]
    report = tips(silent, catalog, (0, DAYS * DAY_US), GRID, rng)
    assert {one["status"] for one in report["stations"]} == {"no recent data"}
    assert np.isnan(report["map"]["vote"]).all()


def test_a_short_overlap_says_how_long_it_is(rng):
    with pytest.raises(InputError, match="there are 400"):
        tips(*network(rng, 0.0), (0, 400 * DAY_US), GRID, rng)
