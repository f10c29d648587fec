import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import b_stability, blind_periods, max_curvature, mc_after_shocks
from telluria.models.seismicity.conversion import to_mw
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter, fit_gutenberg_richter
from telluria.models.seismicity.window_declustering import mainshocks, window_days, window_km
from telluria.models.times import DAY_US


def random_catalog(count, days, seed=0):
    rng = np.random.default_rng(seed)
    magnitudes = GutenbergRichter(3.0, 0.6).sample(count, rng)
    return Catalog.of(rng.integers(days * DAY_US, size=count), *rng.uniform(0, 3, (2, count)), 10, magnitudes)


@pytest.mark.parametrize("width", [0.0, 0.01, 0.1, 0.2])
def test_the_b_value_is_unbiased_and_its_error_is_its_scatter(width):
    rng = np.random.default_rng(1)
    law = GutenbergRichter(2.0, 1.1, bin_width=width)
    fits = [fit_gutenberg_richter(law.sample(1000, rng), 2.0) for _ in range(200)]
    values = [fit.b_value for fit in fits]
    assert {fit.bin_width for fit in fits} == {width}
    assert np.mean(values) == pytest.approx(1.1, abs=0.01)
    assert np.mean([fit.b_error for fit in fits]) == pytest.approx(np.std(values), rel=0.15)


def test_an_mc_between_bins_means_the_upper_bin():
    magnitudes = GutenbergRichter(2.0, 1.0, bin_width=0.1).sample(500, np.random.default_rng(0))
    between, upper = (fit_gutenberg_richter(magnitudes, mc).b_value for mc in (2.05, 2.1))
    assert between == pytest.approx(upper)


@pytest.mark.parametrize("magnitudes", [[], [np.nan] * 30, [2.0] * 30, [3.0] * 30])
def test_too_few_events_are_refused(magnitudes):
    with pytest.raises(InputError, match="too few events"):
        fit_gutenberg_richter(np.array(magnitudes), 3.0)


def test_completeness_is_found_where_detection_ends():
    rng = np.random.default_rng(2)
    magnitudes = GutenbergRichter(1.0, 1.0, bin_width=0.1).sample(200_000, rng)
    seen = magnitudes[rng.random(len(magnitudes)) < (magnitudes - 1.5) / 0.8]
    assert 2.0 <= max_curvature(seen) <= 2.4
    assert 2.2 <= b_stability(seen) <= 2.4


def test_thresholds_and_blind_periods_match_the_plain_loop():
    catalog = random_catalog(600, 20)
    days = catalog.days
    expected = np.array(
        [
            (catalog.magnitude[:j] - 4.5 - 0.75 * np.log10(days[j] - days[:j])).max(initial=3.0)
            for j in range(len(catalog))
        ]
    )
    assert mc_after_shocks(catalog, 3.0) == pytest.approx(expected)
    starts, ends = blind_periods(catalog, 3.0, 0.0)
    assert (expected > 3).sum() > 10
    assert (((days[:, None] > starts) & (days[:, None] < ends)).sum(axis=1) == (expected > 3)).all()


def test_surface_magnitudes_change_relation_at_6_2():
    converted = to_mw(Catalog.of([0, 1, 2], 0, 0, 0, [6.1, 6.2, 6.2], ["ms", "MS", "mww"]))
    assert converted.magnitude == pytest.approx([6.14576, 6.29528, 6.2])
    assert converted.magnitude_type.tolist() == ["Mw", "Mw", "mww"]


def test_exactly_the_events_in_a_larger_mainshocks_window_are_removed():
    c = random_catalog(400, 3000)
    main = mainshocks(c)
    apart = distance_km(c.latitude[:, None], c.longitude[:, None], c.latitude, c.longitude)
    inside = (apart <= window_km(c.magnitude)) & (abs(c.days[:, None] - c.days) <= window_days(c.magnitude))
    claimed = (inside & main & (c.magnitude > c.magnitude[:, None])).any(axis=1)
    assert 20 < claimed.sum() < 380
    assert (main == ~claimed).all()
