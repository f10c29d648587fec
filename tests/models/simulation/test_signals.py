from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

from telluria.models.geography import Box
from telluria.models.simulation import conditions
from telluria.models.simulation.scenario import CLEAN, SLOT_US, Faults, Scenario, SimulatedStation
from telluria.models.simulation.signals import FULL_SCALE, day_samples
from telluria.models.times import DAY_US

DAY = 15_000
SCENARIO = Scenario(
    Box(20, 26, 118, 124), (SimulatedStation("A", 23, 121), SimulatedStation("B", 24, 121)), (), DAY * DAY_US
)
BAND = signal.butter(3, [1e-4, 10**-1.75], "band", fs=0.5, output="sos")


def record(scenario, days, station="A"):
    return np.hstack([day_samples(scenario, station, DAY + day) for day in range(days)])


def windows(samples):
    """The band-passed half hours of a 1 Hz channel, after six hours' warm-up."""
    bridged = pd.Series(np.where(np.abs(samples) < FULL_SCALE, samples, np.nan)).interpolate().to_numpy()
    means = bridged[: len(bridged) // 1728 * 1728].reshape(-1, 2).mean(axis=1)
    return signal.sosfilt(BAND, means - means[0]).reshape(-1, 864)[12:]


def character(samples):
    filtered = windows(samples)
    log_v = np.log(filtered.var(axis=1))
    turn = 2 * np.pi * np.arange(len(log_v)) / 50
    wave = np.linalg.lstsq(np.c_[np.cos(turn), np.sin(turn), np.ones_like(turn)], log_v)[0]
    return {
        "daily_cycle": 2 * np.hypot(*wave[:2]),
        "scatter": np.std(log_v[50:] - log_v[:-50]) / np.sqrt(2),
        "c": np.median([np.corrcoef(steps[1:], steps[:-1])[0, 1] for steps in np.diff(filtered)]),
        "k": np.median(stats.kurtosis(filtered, axis=1, fisher=False)),
    }


def test_a_station_has_the_character_of_the_real_st62(shared):
    real = character(pd.read_csv(shared / "geoelectric/stuart_shelf/ST62_1Hz.csv.gz")["ey_mV_km"].to_numpy())
    calm = replace(SCENARIO, variance_ratio=1, faults=Faults(outages_per_year=0, storms_per_year=0))
    simulated = character(record(calm, 40)[1])
    print(real, simulated)
    assert real["daily_cycle"] <= simulated["daily_cycle"] <= 1.15 * real["daily_cycle"]
    assert simulated["scatter"] == pytest.approx(real["scatter"], rel=0.2)
    assert simulated["c"] == pytest.approx(real["c"], abs=0.003)
    assert simulated["k"] == pytest.approx(real["k"], rel=0.1)


def test_v_is_four_times_larger_in_state_1():
    scenario = replace(SCENARIO, faults=CLEAN, dwell_days=3)
    log_v = np.log(windows(record(scenario, 30)[0]).var(axis=1))
    state = scenario.state("A", DAY * DAY_US + 2 * SLOT_US * np.arange(12, 12 + len(log_v)))
    assert np.exp(log_v[state == 1].mean() - log_v[state == 0].mean()) == pytest.approx(4, rel=0.12)


def test_states_last_as_long_as_asked_and_differ_between_stations():
    end_us = SCENARIO.start_us + 60_000 * DAY_US
    assert np.diff(SCENARIO.switches_us("A", end_us)).mean() / DAY_US == pytest.approx(61, rel=0.1)
    times_us = np.linspace(SCENARIO.start_us, end_us, 5000).astype(np.int64)
    assert abs(np.corrcoef(SCENARIO.state("A", times_us), SCENARIO.state("B", times_us))[0, 1]) < 0.1


def test_a_day_follows_from_its_seed_alone():
    alone = day_samples(SCENARIO, "A", DAY + 2)
    np.testing.assert_array_equal(record(SCENARIO, 3)[:, -86_400:], alone)
    assert not np.allclose(day_samples(replace(SCENARIO, seed=1), "A", DAY + 2), alone, equal_nan=True)


def test_days_join_without_a_step():
    steps = np.diff(record(replace(SCENARIO, variance_ratio=1, faults=replace(CLEAN, drift=100)), 12))
    assert np.abs(steps[:, 86_399::86_400]).max() < 4 * steps.std()


def test_each_day_has_one_dropout_and_bursts_reach_full_scale():
    samples = record(replace(SCENARIO, faults=replace(CLEAN, dropouts_per_day=1, bursts_per_day=1)), 5)
    for day in np.split(samples[0], 5):
        assert np.count_nonzero(np.diff(np.isnan(day), prepend=False, append=False)) == 2
        assert np.nanmax(np.abs(day)) == FULL_SCALE


def test_storms_come_at_their_rate_and_raise_every_station():
    slots = (DAY * 100, 50 * 36_500)
    stormy = conditions.storms(SCENARIO, *slots) > 0
    assert np.count_nonzero(np.diff(stormy)) / 2 / 50 == pytest.approx(6, rel=0.2)
    for station in "AB":
        levels = conditions.levels(SCENARIO, station, *slots)
        assert np.median(levels[stormy]) > 5 * np.median(levels[~stormy])
