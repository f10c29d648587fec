from dataclasses import replace

import numpy as np
import pytest

from telluria.models.forecast import simulating
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.packing import pack_forecast, pack_model, unpack_forecast, unpack_model
from telluria.models.forecast.simulating import simulate
from telluria.models.forecast.training import train
from telluria.models.forecast.zones import Capsule
from telluria.models.geography import Box, Grid, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US
from tests.models.forecast.worlds import FULL_MODEL, GRID, earthquakes
from validation.plain_etas import as_etas, simulate_futures

SHOCK = Catalog.of([0], 23.03, 121.07, 10, 6.8)
NOTHING = Catalog.joined([])
MINUTE_US = HOUR_US // 60


@pytest.mark.parametrize("days", [1.0, 30.0])
def test_a_map_is_the_mean_of_the_futures(days):
    rates = issue(FULL_MODEL, SHOCK, MINUTE_US, (days,)).rates[0]
    futures = simulate(FULL_MODEL, SHOCK, MINUTE_US, days, 3.0)
    cells = GRID.cell_of(futures.latitude, futures.longitude)
    counts = np.bincount(cells[cells >= 0], futures.weight[cells >= 0], GRID.size) / futures.runs
    ring = np.searchsorted([8, 20, 50], distance_km(23.03, 121.07, *GRID.centres()))
    assert np.bincount(ring, rates) == pytest.approx(np.bincount(ring, counts), rel=0.15)
    zone = Capsule(23.03, 121.07, 50.0)
    in_zone = simulate(FULL_MODEL, SHOCK, MINUTE_US, days, 3.0, zone=zone).counts(3.0)
    assert in_zone.mean() == pytest.approx(rates[ring < 3].sum(), rel=0.12)


def test_the_compiled_futures_match_the_plain_simulation():
    model = replace(FULL_MODEL, parameters=replace(FULL_MODEL.parameters, halving_km=None))
    plain = simulate_futures(as_etas(model), 0, 30 * DAY_US, np.random.default_rng(0), runs=3000)
    inside = GRID.box.contains(plain.latitude, plain.longitude)
    fast = simulate(model, NOTHING, 0, 30.0, 3.0)
    for magnitude, days in ((3.0, 30), (3.0, 2), (4.5, 30)):
        chosen = inside & (plain.magnitude >= magnitude - 1e-6) & (plain.days < days)
        assert fast.counts(magnitude, days).mean() == pytest.approx(chosen.sum() / 3000, rel=0.06)


@pytest.mark.parametrize("catalog", [NOTHING, SHOCK])
def test_chances_are_those_of_the_futures(catalog):
    forecast = issue(FULL_MODEL, catalog, MINUTE_US, (7.0,))
    futures = simulate(FULL_MODEL, catalog, MINUTE_US, 7.0, 3.0, runs=20_000)
    cells = GRID.cell_of(futures.latitude, futures.longitude)
    near = distance_km(23.03, 121.07, *GRID.centres()) < 30
    for magnitude in (3.0, 4.0, 5.0):
        chosen = futures.chosen(magnitude) & (cells >= 0)
        hits = len(np.unique(futures.run[chosen].astype(int) * GRID.size + cells[chosen])) / futures.runs
        assert forecast.probability(7.0, magnitude).sum() == pytest.approx(hits, rel=0.15)
        for area in (near, np.ones(GRID.size, dtype=bool)):
            share = len(np.unique(futures.run[chosen & area[cells]])) / futures.runs
            assert forecast.area_probability(7.0, magnitude, area) == pytest.approx(share, rel=0.15)
    assert forecast.probability(7.0, 3.0).sum() < 0.9 * -np.expm1(-forecast.rate(7.0, 3.0)).sum()
    for site in ((23.05, 121.05), (23.45, 121.35)):
        simulated = futures.shaking(*site, [7.0])[0, 0]
        assert forecast.shaking_at(*site, 7.0) == pytest.approx(simulated, rel=0.3)


def test_futures_are_seeded_whatever_the_number_of_runs():
    many, few, other = (
        simulate(FULL_MODEL, SHOCK, HOUR_US, 7.0, 3.0, seed, runs).counts(3.0)
        for seed, runs in ((1, 9000), (1, 50), (2, 50))
    )
    assert many[:50].tolist() == few.tolist() != other.tolist()


def test_sampling_the_small_events_keeps_the_mean_and_bounds_the_memory(monkeypatch):
    whole = simulate(FULL_MODEL, SHOCK, MINUTE_US, 7.0, 2.5, runs=2000)
    monkeypatch.setattr(simulating, "MOST_EVENTS", len(whole.run) // 5)
    sampled = simulate(FULL_MODEL, SHOCK, MINUTE_US, 7.0, 2.5, runs=2000)
    assert whole.whole_from == 2.5 < sampled.whole_from and len(sampled.run) < len(whole.run) / 4
    for magnitude in (2.5, 3.0, 4.5):
        assert sampled.counts(magnitude).mean() == pytest.approx(whole.counts(magnitude).mean(), rel=0.1)
    assert whole.counts(2.5).mean() / whole.counts(3.0).mean() == pytest.approx(10**0.5, rel=0.02)


def test_growing_activity_is_followed_for_a_while_and_then_settles():
    growing = replace(FULL_MODEL, parameters=replace(FULL_MODEL.parameters, A=0.8))
    rates = issue(growing, NOTHING, 0, (1.0, 7.0, 365.0)).rates.sum(axis=1)
    assert growing.branching_ratio > 1.3 and rates[1] > 14 * rates[0] and rates[1] < rates[2] < 1e6
    assert simulate(growing, NOTHING, 0, 7.0, 3.0, runs=500).counts(3.0).mean() == pytest.approx(
        rates[1], rel=0.3
    )


def test_futures_cross_the_date_line():
    grid = Grid.covering(Box(22, 24, 179, 181), 0.1)
    shock, zone = Catalog.of([0], 23.03, -179.93, 10, 6.8), Capsule(23.03, -179.93, 40.0)
    across = simulate(replace(FULL_MODEL, grid=grid), shock, MINUTE_US, 7.0, 3.0, runs=2000, zone=zone)
    plain = simulate(FULL_MODEL, SHOCK, MINUTE_US, 7.0, 3.0, runs=2000, zone=Capsule(23.03, 121.07, 40.0))
    assert across.counts(3.0).mean() == pytest.approx(plain.counts(3.0).mean(), rel=0.1)


def test_a_model_and_its_forecast_survive_packing():
    catalog = earthquakes(200)
    catalog = replace(catalog, depth_km=np.where(catalog.longitude > 121, 150.0, 8.0))
    model = train(catalog, GRID, 3.0, 200 * DAY_US)
    forecast = issue(model, catalog, 200 * DAY_US).with_gains(np.full((3, GRID.size), 2.0))
    again = unpack_model(*pack_model(model))
    assert np.array_equal(issue(again, catalog, 200 * DAY_US).rates, forecast.catalog_rates)
    read = unpack_forecast(again, forecast.time_us, *pack_forecast(forecast))
    for name in ("probability", "catalog_probability"):
        assert getattr(read, name)(7.0, 5.0) == pytest.approx(getattr(forecast, name)(7.0, 5.0), rel=1e-3)
    assert read.shaking(7.0) == pytest.approx(forecast.shaking(7.0), rel=0.02)
    west, east = read.shaking(7.0).reshape(20, 20)[10, [3, 16]]
    assert west > 4 * east


def test_a_few_runs_of_a_great_sequence_are_not_cut_short():
    great = replace(SHOCK, magnitude=np.array([9.5]))
    zone = Capsule(23.03, 121.07, 3000.0)
    few, many = (simulate(FULL_MODEL, great, MINUTE_US, 30.0, 2.0, runs=runs, zone=zone) for runs in (3, 40))
    assert few.counts(2.0).min() > 0 and few.counts(2.0) == pytest.approx(many.counts(2.0)[:3], rel=0.05)
    assert many.counts(2.0).max() > 1_000_000
