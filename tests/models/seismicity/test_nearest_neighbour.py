import numpy as np
import pytest

from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.nearest_neighbour import MIN_DISTANCE_KM, is_background
from telluria.models.times import YEAR_US
from validation.state_series import real_catalog


def plain(catalog):
    years = (catalog.time_us[:, None] - catalog.time_us) / YEAR_US
    km = distance_km(
        catalog.latitude[:, None], catalog.longitude[:, None], catalog.latitude, catalog.longitude
    )
    eta = years * np.maximum(km, MIN_DISTANCE_KM) ** 1.6 * 10**-catalog.magnitude
    return np.where(years > 0, eta, np.inf).min(axis=1) > 1e-5


@pytest.mark.parametrize("latitude, longitude", [(23, 121), (-17, 180), (89.5, 0)])
def test_equals_the_search_of_all_pairs(latitude, longitude):
    random, count = np.random.default_rng(0), 1000
    north, east = random.uniform(-0.4, 0.4, (2, count)).round(2)
    times_us = random.integers(0, 2000, count) * (YEAR_US // 400)
    magnitudes = 3 + random.exponential(0.43, count)
    catalog = Catalog.of(times_us, latitude + north, (longitude + east + 180) % 360 - 180, 10, magnitudes)
    assert 0.02 < plain(catalog).mean() < 0.98
    assert (is_background(catalog) == plain(catalog)).all()


def test_real_labels_never_change_when_later_events_arrive(shared):
    catalog = real_catalog(shared)
    assert (is_background(catalog)[:1500] == plain(catalog[:1500])).all()


def test_no_events():
    assert is_background(Catalog.joined([])).tolist() == []
