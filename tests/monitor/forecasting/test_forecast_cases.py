"""Real and simulated catalogues on which a simpler model goes wrong."""

from functools import cache

import numpy as np
import pytest

import telluria
from telluria.models.forecast.triggering import rupture_of

BOX = (-31, -29, 169, 171)
read = cache(telluria.read_catalog)


@pytest.fixture
def case(shared):
    return lambda name: read(shared.parent / "cases" / f"{name}.csv.gz")


def holds(counts, came):
    low, high = np.quantile(counts, [0.025, 0.975])
    return low <= came <= high


def test_hualien_is_known_to_be_productive_after_an_hour(shared):
    catalog = read(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
    forecast = telluria.forecast(catalog, region="taiwan", at="2024-04-03T00:58")
    counts = forecast.counts(magnitude=4, centre=(23.86, 121.58), radius_km=84)
    assert holds(counts, 353) and 353 / 2 < np.median(counts) < 353 * 2
    assert forecast.map(magnitude=8).rate.sum() > 0


def test_sumatras_aftershocks_are_expected_along_its_whole_rupture(shared):
    catalog = read(shared / "catalogs/global/neic_significant_1965-2016_M5.5.csv.gz")
    forecast = telluria.forecast(catalog, box=(-6, 16, 88, 104), mc=5.5, at="2004-12-26T07:00")
    cells = forecast.map(magnitude=5.5)
    assert cells.rate[cells.latitude > 7].sum() > 0.35 * cells.rate.sum()
    assert holds(forecast.counts(magnitude=5.5), 50)
    events = forecast.catalog
    rupture = rupture_of(forecast.maps.model, events, forecast.maps.time_us, events.at_least(9))
    assert rupture.length_km > 800 and rupture.radius_km < 250 and 150 < rupture.strike < 180
    assert rupture.contains([3.3, 7.0, 13.0], [96.0, 93.5, 93.0]).all()


def test_a_shock_627_km_deep_brings_no_aftershocks_and_no_damage(shared):
    catalog = read(*sorted((shared / "catalogs/sumatra").iterdir())[1:])
    forecast = telluria.forecast(catalog, box=(0, 9, 118, 127), mc=4.7, at="2017-01-10T07:14")
    shock = forecast.catalog.at_least(7.3)[-1:]
    centre = shock.latitude[0], shock.longitude[0]
    assert shock.depth_km[0] > 600 and forecast.counts(5, centre, 100).mean() < 0.2
    assert forecast.maps.shaking_at(*centre, 7.0) < 0.001


@pytest.mark.parametrize("since", ["2006", "2016-10-01", "2016-10-30"])
def test_norcia_brings_hundreds_of_small_events_in_a_thin_catalogue(shared, since):
    events = read(shared / "catalogs/italy/horus.csv.gz", box=(41, 44, 11.5, 15)).to_frame()
    events = events[(events.magnitude >= 4.5) & (events.time >= since)]
    forecast = telluria.forecast(events, box=(41, 44, 11.5, 15), mc=4.5, at="2016-10-30T07:41")
    assert len(forecast.catalog) < 100 and 100 < forecast.map(magnitude=3).rate.sum() < 1000
    assert holds(forecast.counts(magnitude=3), 364) and forecast.map(magnitude=8).rate.sum() > 0


@pytest.mark.parametrize("name", ["base", "bin05", "templates", "dayonly"])
def test_coarse_magnitudes_shared_epicentres_and_bare_dates_change_little(case, name):
    fit = telluria.etas(case(name), box=BOX, train="2015-06-01/2019", mc=3)
    assert fit["branching_ratio"] == pytest.approx(0.44, abs=0.06) and not fit["growing"]
    assert fit["b_value"] == pytest.approx(0.95, abs=0.02)
    assert any("date but no time" in note for note in fit.notes) == (name == "dayonly")
    assert telluria.forecast(case(name), box=BOX, mc=3).map().rate.sum() == pytest.approx(0.094, rel=0.12)


def test_an_induced_source_keeps_its_rate_and_its_size(case):
    forecast = telluria.forecast(case("induced"), box=(47.5, 47.7, 7.5, 7.7), at="2015-02-20")
    assert forecast.map(magnitude=-1).rate.sum() == pytest.approx(212, rel=0.15)
    centre = forecast.catalog.latitude.mean(), forecast.catalog.longitude.mean()
    assert holds(forecast.counts(-1, centre, 1.5), 230)


def test_a_growing_sequence_is_called_that(case):
    fit = telluria.etas(case("supercritical"), box=BOX, train="2015-01-10/2015-09-01")
    assert fit["growing"] and "The sequence is growing" in str(fit)
    forecast = telluria.forecast(case("supercritical"), box=BOX, at="2015-09-01")
    assert "The sequence is growing" in str(forecast) and holds(forecast.counts(magnitude=3), 1030)


@pytest.mark.parametrize("at", ["2018-02-06T17:00", "2019-04-19", "2024-04-03T01:00", "2024-05-20"])
def test_a_sequences_forecast_agrees_with_the_map(shared, at):
    catalog = read(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
    model = fit_taiwan(shared)
    sequence = telluria.aftershocks(catalog, at=at, fit=model, runs=2000).forecast
    maps, week, town = model.forecast(catalog, at=at).maps, sequence.window("week"), sequence.towns[0]
    cells = sequence.sequence.zone.contains(*maps.grid.centres())
    assert maps.rate(7.0, 4.0)[cells].sum() == pytest.approx(week.count(4.0).mean, rel=0.07)
    for magnitude in (5.0, 6.0):
        chance = week.count(magnitude).probability
        assert maps.area_probability(7.0, magnitude, cells) == pytest.approx(chance, rel=0.15)
    assert maps.shaking_at(town.latitude, town.longitude, 7.0) == pytest.approx(
        town.chances["week"], rel=0.15
    )


@cache
def fit_taiwan(shared):
    catalog = read(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
    return telluria.fit(catalog, region="taiwan", until="2018")
