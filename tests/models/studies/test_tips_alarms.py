import numpy as np
import pytest

from benchmarks.tips import example, plain_scores
from telluria.models.studies.tips import alarms
from telluria.models.studies.tips.votes import Voter, joint_votes


@pytest.fixture(scope="module")
def station():
    return example(1200, np.random.default_rng(0))


def test_departures_use_the_thousand_days_before():
    rng = np.random.default_rng(0)
    indexes = rng.standard_t(3, (1400, 4)).round(1) + np.arange(1400)[:, None] / 500
    indexes[rng.random(1400) < 0.1] = np.nan
    found = alarms.departures(indexes)
    assert np.isnan(found[:100]).all()
    for day in range(200, 1400, 37):
        low, median, high = np.nanpercentile(indexes[max(day - 1000, 0) : day], [25, 50, 75], axis=0)
        np.testing.assert_allclose(found[day], -np.sort(-np.abs(indexes[day] - median) / (high - low)))


@pytest.mark.parametrize("predicted", [1, 7])
def test_search_equals_the_definitions(station, predicted):
    scores = alarms.all_scores(*station, predicted)
    assert scores.size == 756_000
    rng = np.random.default_rng(1)
    for at in [(0, 0, 0, 0), (9, 3, 19, 4), *rng.integers(scores.shape[:4], size=(40, 4))]:
        rule = [axis[i] for axis, i in zip(alarms.GRID, at, strict=False)]
        np.testing.assert_allclose(scores[tuple(at)], plain_scores(*station, *rule, predicted), atol=1e-12)


def test_best_models_are_the_top_ten_and_their_alarms_give_their_scores(station):
    sizes, nearest_km = station
    models = alarms.best_models(sizes, nearest_km)
    assert [m.score for m in models] == np.sort(alarms.all_scores(*station).ravel())[:-11:-1].tolist()
    for model in models:
        assert model.hit_rate - np.nanmean(alarms.alarm_days(model, sizes, len(sizes))) == pytest.approx(
            model.score
        )


def test_an_alarm_needs_only_earlier_days_and_a_gap_is_not_quiet(station):
    sizes = station[0]
    model = alarms.AlarmModel(1, 1, 10, 5, 0, 50, 3, 0.0, 1.0)
    whole = alarms.alarm_days(model, sizes, 1200)
    np.testing.assert_array_equal(alarms.alarm_days(model, sizes[:800], 801), whole[:801])
    assert np.isnan(whole[610:640]).all()
    assert set(whole[700:]) == {0, 1}


def test_too_few_targets_give_no_model(station):
    assert alarms.best_models(station[0], np.where(np.arange(1200) % 400 == 399, 10.0, np.inf)) == []


def test_votes_are_weighted_by_hit_rate_within_each_models_radius():
    def voter(longitude, size, hit_rate):
        return Voter(
            0.0, longitude, np.full((20, 4), size), [alarms.AlarmModel(2, 1, 5, 1, 0, 50, 1, 0.5, hit_rate)]
        )

    voters = [voter(0.0, 9.0, 0.9), voter(0.6, 0.0, 0.3), voter(0.3, np.nan, 1.0)]
    places = np.array([-0.2, 0.3, 0.8, 2.0])
    votes = joint_votes(voters, np.zeros(4), places, range(20, 21), np.random.default_rng(0))
    np.testing.assert_allclose(votes[0], [1, 0.75, 0, np.nan])
