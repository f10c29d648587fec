"""Seasons, drift, steps in gain, tides and covariates are taken out, and regimes are left in."""

from dataclasses import replace

import numpy as np
import pytest

from telluria.models.geoelectric.course import recurs
from telluria.models.geoelectric.levels import Levels, seen_twice
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.training import train
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, YEAR_US
from validation.real_records import share_by_month, windows_of
from validation.real_years import ageing_station, agreement, whole_record

LENGTH_US = DAY_US // 4
DAYS = np.arange(4 * 1100) / 4
TRUTH = np.cumsum(np.random.default_rng(3).random(len(DAYS)) < 1 / (4 * 40)) % 2 == 1
REGIMES = np.log(4) * TRUTH


def station(log_v, channels=2, **covariates):
    indexes = np.random.default_rng(0).normal(size=(len(log_v), 8))
    indexes[:, 1::4] = np.exp(log_v[:, None] + 0.3 * indexes[:, 1::4])
    indexes[:, 4 * channels :] = np.nan
    pairs = {name: np.column_stack([mean, np.full(len(mean), np.nan)]) for name, mean in covariates.items()}
    return Windows(0, LENGTH_US, np.ones(len(log_v)), indexes, pairs)


def right(windows):
    return agreement(States.on(train(windows), windows).filtered, TRUTH[: len(windows)])


def ageing(seed, regimes):
    return ageing_station(np.random.default_rng(seed), regimes, length_us=LENGTH_US, noise=0.15)


def test_regimes_beside_a_season_a_monsoon_a_drift_and_two_steps():
    found = [whole_record(ageing(seed, True)) for seed in range(6)]
    assert all(model.persistent and model.knows_seasons for model, _ in found)
    assert np.mean([share for _, share in found]) > 0.95


def test_without_regimes_they_show_none():
    assert not any(train(ageing(seed, False).windows).persistent for seed in range(6))


def test_the_papers_recipe_takes_nothing_out():
    model = train(station(np.log(9) * (DAYS > 500)), method="paper")
    assert model.scaling.baseline is None and model.persistent and not model.steps_us


@pytest.mark.parametrize(
    "log_v",
    [
        np.sin(2 * np.pi * DAYS / 365.25),
        1.5 * (DAYS % 365.25 < 70),
        DAYS % 365.25 / 200,
        DAYS / 400,
        np.log(4) * (DAYS > 600),
        np.log(4) * ((DAYS > 300) & (DAYS < 700)),
        np.sin(2 * np.pi * DAYS / 14.765294),
    ],
    ids=["sine", "monsoon", "sawtooth", "drift", "step", "two steps", "spring tides"],
)
def test_each_alone_is_no_regime_and_hides_none(log_v):
    assert not train(station(log_v)).persistent
    assert right(station(1.5 * log_v + REGIMES)) > 0.95


@pytest.mark.parametrize("channels", [1, 2])
def test_a_step_is_dated_and_sized(channels):
    model = train(station(REGIMES + np.log(100) * (DAYS >= 777), channels))
    assert model.steps_us == [777 * DAY_US]
    assert model.scaling.baseline.variance_ratios(777 * DAY_US) == pytest.approx(100, rel=0.15)


def test_an_excursion_is_no_step():
    assert not train(station(REGIMES + 5.0 * ((DAYS >= 500) & (DAYS < 515)))).steps_us


def test_rain_that_soaks_in_for_days_is_taken_out():
    random = np.random.default_rng(0)
    rain = random.exponential(size=len(DAYS)) * (random.random(len(DAYS)) < 0.02)
    wet = np.convolve(rain, np.exp(-np.arange(400) / 60))[: len(DAYS)]
    assert train(station(wet)).persistent and not train(station(wet, rain=rain)).persistent
    assert right(station(wet + REGIMES, rain=rain)) > 0.95 > right(station(wet + REGIMES))


def test_a_stored_model_filters_the_same_and_uses_the_past_only():
    rain = np.random.default_rng(0).exponential(size=len(DAYS))
    windows = station(REGIMES + rain / 3 + np.sin(DAYS / 58.1), rain=rain)
    model = train(windows)
    early = Windows(
        0,
        LENGTH_US,
        windows.coverage[:3001],
        windows.indexes[:3001],
        {"rain": windows.covariates["rain"][:3001]},
    )
    assert (
        StationModel.from_json(model.to_json()).filter(early).tolist()
        == model.filter(windows)[:3001].tolist()
    )
    assert np.isfinite(model.filter(replace(windows, covariates={}))).all()


def test_one_year_says_that_it_does_not_know_its_seasons():
    assert "too little history" in train(station(REGIMES[: 4 * 500])).caveat
    assert train(station(REGIMES)).caveat == ""
    days_us = np.arange(1100) * DAY_US
    assert seen_twice(days_us[:730]) and not seen_twice(days_us[days_us % YEAR_US < 200 * DAY_US])


def test_what_counts_as_coming_and_going():
    yearly = (
        np.arange(5)[:, None] * 365 + [[100, 200], [108, 195], [95, 210], [99, 190], [104, 201]]
    ).ravel()
    assert not recurs(np.append(yearly, [300, 1500]) * DAY_US, 5 * YEAR_US, True)
    assert recurs(np.arange(30, 1800, 130) * DAY_US, 5 * YEAR_US, True)
    assert not recurs(np.array([90]) * DAY_US, YEAR_US, False)


def test_the_smoother_solves_its_least_squares():
    random, time_us = (
        np.random.default_rng(0),
        np.cumsum(np.random.default_rng(0).integers(1, 4, 50)) * DAY_US,
    )
    values, stepped = random.normal(size=(50, 4)), np.arange(50) == 20
    levels = Levels(time_us, DAY_US, values, np.ones(4), np.empty((50, 0)))
    differences, ties = np.diff(np.eye(50), axis=0), ~stepped[1:] / (0.01 * levels.gaps[1:])
    plain = np.linalg.solve(np.eye(50) + differences.T * ties @ differences, values)
    assert levels.smoothed(values, stepped, 0.01) == pytest.approx(plain)


@pytest.mark.parametrize("window", ["2d", "4d"])
def test_guzas_state_is_not_the_summer(shared, window):
    windows = windows_of(shared / "signals/guza_strain1_2007-2014.txt.gz", window=window)
    ours, paper = (States.on(train(windows, method=m), windows).filtered for m in ("default", "paper"))
    assert share_by_month(windows, ours) < 0.15 and share_by_month(windows, ours) < share_by_month(
        windows, paper
    )
