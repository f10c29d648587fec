import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from telluria.models.forecast.coverage import Coverage, Span
from telluria.models.forecast.gridding import cell_shares
from telluria.models.forecast.intensity import allen_intensity, alves_background
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.training import train
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.background import Background
from telluria.models.times import DAY_US, HOUR_US
from tests.models.forecast.worlds import GRID, MODEL, earthquakes

SHOCK = Catalog.of([0], 23.03, 121.07, 10, 6.8)


def test_gridded_kernels_match_their_density():
    kernels = Background(
        GRID.box, np.array([22.55, 23.85]), np.array([120.55, 121.05]), np.array([20.0, 60.0]), np.ones(2)
    )
    assert cell_shares(kernels, GRID) == pytest.approx(
        kernels.density(*GRID.centres()) * GRID.areas_km2(), rel=0.12
    )


def test_a_thin_or_stale_catalogue_gives_the_right_rate_on_average_and_not_a_false_quiet():
    catalog, totals = earthquakes(6000), []
    for now_us in range(400 * DAY_US, 6000 * DAY_US, 50 * DAY_US):
        cut_us = now_us - 90 * DAY_US
        old = catalog.between(None, cut_us)
        thin = Catalog.joined([old, catalog.between(cut_us, None).at_least(4.5)])
        cases = ((catalog, ()), (catalog, [(cut_us, 4.5)]), (old, [(cut_us, math.inf)]), (thin, ()))
        totals.append([issue(MODEL, events, now_us, (7.0,), gaps).rates.sum() for events, gaps in cases])
    full, thinned, stale, naive = np.mean(totals, axis=0)
    assert [thinned, stale] == pytest.approx([full, full], rel=0.04)
    assert naive < 0.92 * full


def test_nothing_after_a_forecasts_time_changes_it():
    catalog, t = earthquakes(330), 315 * DAY_US
    revised = replace(catalog, magnitude=catalog.magnitude + 2 * (catalog.time_us >= t))
    first, *others = (
        issue(train(events, GRID, 3.0, t), events, t).rates
        for events in (catalog, catalog.between(None, t), revised)
    )
    assert all(np.array_equal(first, other) for other in others)


def test_a_completeness_that_the_magnitudes_belie_is_raised():
    law = train(earthquakes(400), GRID, 1.5, 400 * DAY_US).magnitudes
    assert 3.0 <= law.mc <= 3.3 and law.b_value == pytest.approx(1, abs=0.1)


def test_the_intensity_laws_give_known_values():
    assert allen_intensity(6.0, 10.0) == pytest.approx((7.249, 1.131), abs=0.002)
    assert allen_intensity(7.0, 100.0) == pytest.approx((5.663, 0.838), abs=0.002)
    reached = alves_background(Catalog.of([0, 1], 23.0, 121.0, np.nan, [6.0, 3.0]), GRID, 100.0)
    focal_km = np.hypot(distance_km(23, 121, *GRID.centres()), 10)
    assert reached.tolist() == ((focal_km <= 10**1.8) / 100).tolist()


def test_shaking_is_the_sum_over_cells_magnitudes_and_depths():
    model = replace(MODEL, depths_km=(5.0, 25.0), mw_offset=-0.3, revision=1)
    forecast, (north, east) = replace(issue(model, SHOCK, HOUR_US, (7.0,)), depth_km=None), GRID.centres()
    for site in (0, 150, 399):
        along_km, expected = np.maximum(distance_km(north[site], east[site], north, east), 4.2), 0
        for magnitude in np.arange(4.8, 7, 0.1):
            rates = forecast.rate(7.0, magnitude) - forecast.rate(7.0, magnitude + 0.1)
            for depth_km in model.depths_km:
                expected += (
                    rates @ norm.sf(6, *allen_intensity(magnitude - 0.3, np.hypot(along_km, depth_km))) / 2
                )
        assert forecast.shaking(7.0)[site] == pytest.approx(-math.expm1(-expected), rel=0.1)
        assert forecast.shaking_at(north[site], east[site], 7.0) == pytest.approx(
            forecast.shaking(7.0)[site], rel=0.03
        )


def days(*numbers):
    return [number * DAY_US for number in numbers]


def test_coverage_learns_from_the_full_source_and_names_the_thin_one():
    spans = [Span("gdms", 3.0, *days(0, 900, 900)), Span("usgs", 4.8, *days(-5000, 990, 990))]
    coverage = Coverage.of(spans, 3.0, 1000 * DAY_US)
    assert coverage.training_period(3650 * DAY_US) == (0, 900 * DAY_US)
    assert coverage.gaps == [(900 * DAY_US, 4.8), (990 * DAY_US, math.inf)] and coverage.stale
    assert coverage.holds(*days(5, 900)) and not coverage.holds(*days(5, 901))
    assert "90 days from 1972-06-19 only usgs, from ML 4.8 and for 10 days" in coverage.basis(MODEL, "ML")
    assert Coverage.of(spans[1:], 3.0, 990 * DAY_US).mc == 4.8


def test_a_hole_is_a_gap_that_ends_and_a_short_sequel_does_not_replace_the_history():
    coverage = Coverage.of(
        [Span("a", 3.0, *days(0, 900, 900)), Span("b", 3.0, *days(950, 1000, 1000))], 3.0, 1000 * DAY_US
    )
    assert coverage.gaps == [(900 * DAY_US, math.inf), (950 * DAY_US, 3.0)] and not coverage.stale
    assert coverage.training_period(3650 * DAY_US) == (0, 900 * DAY_US)
