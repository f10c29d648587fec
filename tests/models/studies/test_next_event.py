import numpy as np
import pandas as pd
import pytest

from telluria.models.errors import InputError
from telluria.models.geography import Grid, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies.next_event import oscillators
from telluria.models.studies.next_event.network import measures, walk_forward
from telluria.models.studies.next_event.study import next_event
from telluria.models.times import DAY_US
from validation.next_event import GRID, catalog, wins


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_oscillators_equal_their_textbook_forms(rng):
    series = rng.normal(size=(80, 1))
    x = pd.Series(series[:, 0])
    line = x.ewm(span=12, adjust=False).mean() - x.ewm(span=26, adjust=False).mean()
    steps = x.diff().fillna(0)
    up, down = (part.clip(lower=0).ewm(alpha=1 / 14, adjust=False).mean() for part in (steps, -steps))
    low, high = x.rolling(14).min(), x.rolling(14).max()
    trend = x.rolling(20).apply(lambda last: np.polyval(np.polyfit(range(20), last, 1), 20))
    signal = line.ewm(span=9, adjust=False).mean()
    plain = [x, line, signal, 1 - 1 / (1 + up / down), (x - low) / (high - low), x.diff(10), trend]
    np.testing.assert_allclose(oscillators.inputs(series)[19:], np.column_stack(plain)[19:], atol=1e-9)


def test_error_measures():
    found = measures(np.array([1.0, 2.0, 3.0]), np.array([2.0, 2.0, 5.0]))
    assert found == pytest.approx(
        {"mad": 1, "mse": 5 / 3, "rmse": (5 / 3) ** 0.5, "theil_u": (5 / 14) ** 0.5, "r": 0.75**0.5}
    )


def test_no_forecast_depends_on_its_own_event_or_a_later_one(rng):
    series = rng.normal(size=(120, 4))
    changed = np.vstack([series[:90], 50 * rng.normal(size=(30, 4))])
    one, other = (walk_forward(values, np.random.default_rng(1)) for values in (series, changed))
    for method, made in one.forecasts.items():
        np.testing.assert_array_equal(made[:51], other.forecasts[method][:51])  # rows 40 to 90
        assert (made[51:] != other.forecasts[method][51:]).any()
    assert one.forecasts["averages"][-1] == pytest.approx(series.mean(axis=0))


def test_it_wins_on_planted_structure_and_not_on_poisson(rng):
    assert np.sum([wins(rng, planted=True) for _ in range(3)], axis=0).min() >= 2
    assert not np.any([wins(rng, planted=False) for _ in range(3)])


def test_ranges_nest_and_the_map_rises_only_near_the_forecast(rng):
    events = catalog(rng, planted=True)
    report = next_event(events, GRID, 5.0, int(events.time_us[-1]) + 1, rng)
    narrow, wide = report["intervals"][0], report["intervals"][-1]
    assert wide["time"][0] < narrow["time"][0] < narrow["time"][1] < wide["time"][1]
    assert narrow["semi_minor_km"] <= narrow["semi_major_km"] < wide["semi_major_km"]
    assert narrow["semi_major_km"] == pytest.approx(1.18 * 0.6 * 111, rel=0.4)  # the planted scatter
    rise = report["map"]["combined"] - report["map"]["background"]
    apart_km = distance_km(*GRID.centres(), report["forecast"]["latitude"], report["forecast"]["longitude"])
    assert rise.min() == 0 < rise.max()
    assert (rise[apart_km > 400] == 0).all()
    assert report["map"]["combined"].max() <= report["forecast"]["daily_chance"]


def test_across_the_date_line(rng):
    made = catalog(rng, planted=False, count=80)
    events = Catalog.of(
        made.time_us, made.latitude, (made.longitude + 9 + 360) % 360 - 180, 10, made.magnitude
    )
    report = next_event(events, Grid(36.0, 177.0, 0.5, 0.5, 12, 12), 5.0, int(events.time_us[-1]) + 1, rng)
    assert report["forecast"]["longitude"] == pytest.approx(180, abs=1.5)


def test_a_short_catalogue_says_how_many_days_it_has(rng):
    with pytest.raises(InputError, match=r"61 different days.* 3$"):
        next_event(Catalog.of(np.arange(300) * DAY_US // 100, 39, -9, 10, 5.5), GRID, 5.0, 9 * DAY_US, rng)
