import numpy as np
import pytest

from telluria.models.aftershocks.etas import counts_and_chances
from telluria.models.aftershocks.interface import RATE_EDGES_DAYS, WINDOW_DAYS
from telluria.models.aftershocks.issuing import MODELS, case_of, falls_under, forecast_sequence
from telluria.models.aftershocks.sequences import find_sequences
from telluria.models.forecast.futures import Futures
from telluria.models.forecast.training import train
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import HOUR_US, parse_time
from telluria.models.towns import Town, Towns

SHOCK_US = parse_time("2020")
TOWNS = Towns.of(
    [
        Town(name, "", "", 40 + north, 20.0, 5000)
        for name, north in (("Far", 0.6), ("Near", 0.02), ("Beyond", 5))
    ]
)


def forecast(magnitude, depth_km=10.0, mc=3.0, model="etas", later=(), **options):
    events = Catalog.joined([Catalog.of([SHOCK_US], 40.0, 20.0, depth_km, magnitude), *later])
    region = train(events[:0], Grid.covering(Box(39, 41, 19, 21), 0.1), mc, SHOCK_US)
    (sequence,) = find_sequences(events, SHOCK_US + HOUR_US // 10, mc + 2)
    case = case_of(sequence, events, SHOCK_US + HOUR_US // 10, region, **options)
    return forecast_sequence(case, model, TOWNS)


def test_rare_chances_are_precise_from_few_runs():
    rng, runs, magnitudes = np.random.default_rng(0), 500, np.array([3.0, 4.0, 5.0, 6.0, 7.0])
    run = np.repeat(np.arange(runs), rng.poisson(1000, runs))
    days, zeros, sizes = rng.uniform(0, 365, len(run)), np.zeros(len(run)), 3 - np.log10(rng.random(len(run)))
    futures = Futures(0, 365, runs, 3.0, 0.0, run, days, zeros, zeros, zeros, sizes, zeros + 1)
    _, chances, _ = counts_and_chances(futures, magnitudes, 10 ** (3 - magnitudes))
    exact = -np.expm1(-np.outer(WINDOW_DAYS * 1000 / 365, 10 ** (3 - magnitudes)))
    assert exact.min() < 1 / runs / 5
    assert chances == pytest.approx(exact, rel=0.06)


@pytest.mark.parametrize("model", MODELS)
def test_a_forecast_is_consistent_with_itself(model):
    windows = forecast(6.5, model=model).windows
    chances = np.array([[count.probability for count in window.counts] for window in windows])
    assert (np.diff(chances, axis=0) >= 0).all() and (np.diff(chances, axis=1) <= 0).all()
    for window in windows:
        assert window.count(7.0).probability < window.larger.probability < window.count(6.0).probability
        for count in window.counts:
            assert sum(count.shares) == pytest.approx(1, abs=1e-4) and min(count.shares) > 0
            assert np.mean(np.array(count.fractiles) > 0) == pytest.approx(count.probability, abs=0.05)


def test_the_seed_fixes_the_forecast_and_later_events_change_nothing():
    later = [Catalog.of([SHOCK_US + HOUR_US // 10 + 1], 40.0, 20.0, 10.0, 7.0)]
    assert forecast(5.5) == forecast(5.5, later=later) != forecast(5.5, seed=1)


def test_towns_go_by_risk_and_a_deep_shock_threatens_none():
    shallow, deep = forecast(7.0), forecast(7.0, depth_km=600.0)
    assert [town.name for town in shallow.towns] == ["Near", "Far"]
    assert shallow.towns[0].chances["week"] > 0.2 and shallow.towns[0].main_mmi > 7
    assert deep.towns[0].chances["year"] < 0.005 and deep.towns[0].main_mmi < 4.5


def test_a_small_shock_in_an_induced_field_is_forecast_from_small_magnitudes():
    small = forecast(2.8, depth_km=3.0, mc=0.5)
    assert [count.magnitude for count in small.window("day").counts] == [1, 2, 3, 4, 5, 6, 7]
    assert small.sequence.zone.radius_km < 5 and 0.005 < small.window("week").larger.probability < 0.2


def test_the_time_at_which_a_rate_falls_under_a_level():
    rates = np.diff(100 * np.log(RATE_EDGES_DAYS + 1)) / np.diff(RATE_EDGES_DAYS)  # 100 / (t + 1)
    assert [falls_under(rates, level) for level in (200, 0.1)] == [0, None]
    assert [falls_under(rates, level) for level in (20, 1)] == pytest.approx([4, 99], rel=0.05)
