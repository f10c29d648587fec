from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from telluria.models.geography import Box, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.simulation.scenario import Belt, Scenario, SimulatedStation
from telluria.models.times import DAY_US, YEAR_US

SITES = (SimulatedStation("A", 22, 121, coupled=True), SimulatedStation("B", 24, 121))
SCENARIO = Scenario(Box(18, 28, 116, 126), SITES, (Belt((21, 121), (25, 121), 10, 2.0),), 0)
END_US = 20 * YEAR_US


@pytest.fixture(scope="module")
def catalog():
    return earthquakes(SCENARIO, 0, END_US)


def is_background(catalog):
    """Which events were triggered by no other. Their ids tell."""
    return np.array(["b" in name for name in catalog.id])


def rate_ratio(events, site):
    near = events[distance_km(site.latitude, site.longitude, events.latitude, events.longitude) < 50]
    share = SCENARIO.state(site.name, np.arange(0, END_US, DAY_US)).mean()
    in_1 = SCENARIO.state(site.name, near.time_us).mean()
    return in_1 / share / ((1 - in_1) / (1 - share))


def test_only_a_coupled_station_moves_the_background_rate(catalog):
    background = catalog[is_background(catalog)]
    assert rate_ratio(background, SITES[0]) == pytest.approx(3, rel=0.1)
    assert rate_ratio(background, SITES[1]) == pytest.approx(1, rel=0.1)
    assert len(background) == pytest.approx(2 * END_US / DAY_US, rel=0.05)


def test_the_catalogue_follows_gutenberg_richter_and_is_clustered(catalog):
    assert np.log10(np.e) / (catalog.magnitude.mean() - 3) == pytest.approx(1, abs=0.03)
    assert 0.45 < 1 - is_background(catalog).mean() < 0.6
    daily = np.bincount(catalog.time_us // DAY_US)
    assert daily.var() > 3 * daily.mean()
    assert len(set(catalog.id)) == len(catalog)


def test_a_period_holds_the_same_events_however_it_is_split(catalog):
    edges_us = [2 * YEAR_US + days * DAY_US for days in (0, 1, 45, 46, 400)]
    parts = Catalog.joined([earthquakes(SCENARIO, *span) for span in pairwise(edges_us)])
    whole = catalog.between(edges_us[0], edges_us[-1])
    assert list(parts.id) == list(whole.id)
    np.testing.assert_array_equal(parts.magnitude, whole.magnitude)


def test_a_box_across_the_date_line_has_events_on_both_sides():
    across = replace(SCENARIO, box=Box(-22, -14, 176, 184), belts=(Belt((-18, 177), (-18, 183), 20, 2.0),))
    longitude = earthquakes(across, 0, YEAR_US).longitude
    assert 0.2 < (longitude < 0).mean() < 0.8
    assert np.abs(longitude).max() <= 180
