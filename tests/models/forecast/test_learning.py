import math
from dataclasses import replace

import numpy as np
import pytest

from telluria.models.forecast.issuing import issue
from telluria.models.forecast.simulating import simulate
from telluria.models.forecast.training import train
from telluria.models.forecast.triggering import rupture_of
from telluria.models.forecast.zones import Capsule, moved
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.gutenberg_richter import forecast_law
from telluria.models.times import DAY_US, HOUR_US
from tests.models.forecast.worlds import FULL_MODEL, GRID, earthquakes

SHOCK = Catalog.of([0], 23.0, 121.0, 10, 7.0)
ZONE = Capsule(23.0, 121.0, 80.0)


def sequence(count, length_km=60.0):
    """SHOCK, and the `count` aftershocks of its first day, on a rupture that runs north-east from it."""
    rng = np.random.default_rng(0)
    along, across = rng.uniform(0, length_km, count), rng.normal(0, 3, count)
    north, east = moved(23.0, 121.0, (along + across) / 2**0.5, (along - across) / 2**0.5)
    days = 0.02 * (51 ** rng.random(count) - 1)
    return Catalog.joined(
        [SHOCK, Catalog.of(days * DAY_US, north, east, 10, FULL_MODEL.magnitudes.sample(count, rng))]
    )


def week(catalog, at_us=DAY_US, model=FULL_MODEL, gaps=()):
    return simulate(model, catalog, at_us, 7.0, 3.0, runs=2000, zone=ZONE, gaps=gaps).counts(3.0)


def test_a_forecast_follows_its_sequences_productivity_and_narrows():
    quiet, busy = week(sequence(40)), week(sequence(800))
    assert 6 < np.median(busy) / np.median(quiet) < 25
    assert np.median(busy) == pytest.approx(800 * math.log(8) / math.log(51), rel=0.5)
    assert np.log1p(week(SHOCK, HOUR_US // 60)).std() > 1.3 * np.log1p(busy).std()


def test_events_that_are_missed_just_after_a_shock_are_not_taken_for_quiet():
    whole = sequence(800)
    seen = whole[(whole.time_us == 0) | (whole.magnitude >= 2.5 - 0.75 * np.log10(whole.days + 1e-9))]
    assert len(seen.between(None, 2 * HOUR_US)) < 0.3 * len(whole.between(None, 2 * HOUR_US))
    assert np.median(week(seen, 2 * HOUR_US)) > 0.7 * np.median(week(whole, 2 * HOUR_US))


def test_a_catalogue_that_stops_at_the_shock_teaches_nothing():
    assert week(SHOCK, gaps=[(1, math.inf)]).mean() > 5 * week(SHOCK).mean()


def test_the_rupture_is_learned_from_the_aftershocks():
    catalog = sequence(200)
    rupture = rupture_of(FULL_MODEL, catalog, DAY_US, SHOCK)
    assert rupture.strike == pytest.approx(45, abs=5) and rupture.length_km == pytest.approx(60, rel=0.2)
    assert rupture.contains(catalog.latitude, catalog.longitude).mean() > 0.9 and rupture.radius_km < 12
    rates = issue(FULL_MODEL, catalog, DAY_US, (7.0,)).rates[0]
    ahead, behind = (rates[GRID.cell_of(*moved(23.0, 121.0, km, km))] for km in (30, -30))
    assert ahead > 20 * behind
    assert rupture_of(FULL_MODEL, SHOCK, 1, SHOCK) == Capsule(23.0, 121.0, pytest.approx(49, abs=1))


def test_a_deep_shock_triggers_and_shakes_little():
    shallow, deep = (
        issue(FULL_MODEL, replace(SHOCK, depth_km=np.array([km])), 60_000_000, (7.0,)) for km in (10.0, 600.0)
    )
    usual = issue(FULL_MODEL, Catalog.joined([]), 0, (7.0,))
    added = [forecast.rates.sum() - usual.rates.sum() for forecast in (shallow, deep)]
    assert 0 < added[1] < 0.02 * added[0]
    assert deep.shaking(7.0) == pytest.approx(usual.shaking(7.0), rel=0.02)
    assert shallow.shaking(7.0).max() > 30 * usual.shaking(7.0).max()


@pytest.mark.parametrize("count", [0, 1, 3, 7, 30, 99, 101, 400])
def test_any_catalogue_responds_to_a_large_shock(count):
    past = earthquakes(200).within(GRID.box)[:count]
    at_us = int(past.time_us.max(initial=0)) + HOUR_US
    catalog = Catalog.joined([past, replace(SHOCK, time_us=np.array([at_us - 60_000_000]))])
    forecast = issue(train(catalog, GRID, 3.0, at_us), catalog, at_us, (7.0,))
    assert 80 < forecast.rates.sum() < 1000 and forecast.gain(7.0).max() > 100
    assert np.isfinite(forecast.shaking(7.0)).all() and forecast.rate(7.0, 9.0).sum() > 0


def test_one_more_event_moves_a_model_little():
    catalog = earthquakes(200).within(GRID.box)
    models = [train(catalog[:count], GRID, 3.0, int(catalog.time_us[count])) for count in range(108, 116)]
    ratios = np.array([model.branching_ratio for model in models])
    assert np.abs(np.diff(ratios)).max() < 0.08


def test_the_forecasts_magnitudes_are_drawn_as_their_law_says():
    rng = np.random.default_rng(0)
    law = replace(forecast_law(3 + rng.exponential(0.6, 3000), 3.0, 7.0), corner=6.5)
    assert law.b_value == pytest.approx(0.73, abs=0.04) and law.b_value < law.upper_b_value < 1
    drawn = law.sample(2_000_000, rng)
    for magnitude in (3.5, 5.0, 6.0, 6.6):
        assert (drawn >= magnitude).mean() == pytest.approx(law.share_above(magnitude), rel=0.1)


def test_one_distant_event_in_the_first_hour_makes_no_second_rupture():
    catalog, stray = sequence(200).between(None, HOUR_US), Catalog.of([HOUR_US // 2], 22.15, 120.15, 10, 4.0)
    corner = Capsule(22.15, 120.15, 20.0).contains(*GRID.centres())
    rates = issue(FULL_MODEL, Catalog.joined([catalog, stray]), HOUR_US, (7.0,)).rates[0]
    assert rates[corner].sum() < 0.005 * rates.sum()
