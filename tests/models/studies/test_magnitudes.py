import numpy as np
import pytest
from scipy.stats import spearmanr

from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies.magnitudes.ecdf_test import BINS, differences, ecdf_test
from telluria.models.studies.magnitudes.study import magnitude_test
from telluria.models.times import DAY_US
from validation.magnitude_test import BOX, TRUTH, etas_catalog, with_early_aftershocks_hidden


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_an_even_square_gives_the_triangle():
    gaps = np.arange(1 - BINS, BINS) / BINS
    assert differences(np.full((BINS, BINS), 1 / BINS**2)) * BINS == pytest.approx(1 - np.abs(gaps))


def test_with_equal_weights_the_correlation_is_spearmans(rng):
    triggers = rng.normal(size=2000)
    offspring = 0.3 * triggers + rng.normal(size=2000)
    pairs = np.arange(2000), np.arange(2000, 4000), np.ones(2000)
    found = ecdf_test(np.append(triggers, offspring), *pairs, rng)
    assert found.correlation == pytest.approx(spearmanr(triggers, offspring).statistic, abs=0.01)
    assert found.p_value == 0.001


def test_margins_are_even_despite_ties_and_one_dominant_trigger(rng):
    magnitudes = np.append(7.0, rng.exponential(0.43, 5000).round(1))
    triggers = np.where(rng.random(5000) < 0.4, 0, rng.integers(1, 5001, 5000))
    found = ecdf_test(magnitudes, triggers, np.arange(1, 5001), rng.random(5000), rng)
    for axis in (0, 1):
        assert found.square.sum(axis=axis) == pytest.approx(1 / BINS, abs=1e-3)


def test_independent_magnitudes_give_even_p_values(rng):
    reports = (magnitude_test(etas_catalog(rng), BOX, [2.0], rng, TRUTH) for _ in range(40))
    p_values = np.array([report["thresholds"][0]["all"]["p_value"] for report in reports])
    assert (p_values <= 0.05).sum() <= 5
    assert p_values.mean() == pytest.approx(0.5, abs=0.13)


def test_planted_dependence_is_found(rng):
    report = magnitude_test(etas_catalog(rng, copying=0.4), BOX, [2.0], rng)
    assert report["verdict"] == "dependent"
    assert report["thresholds"][0]["all"]["correlation"] > 0.1


def test_hidden_aftershocks_give_a_dependence_that_goes_with_completeness(rng):
    whole = etas_catalog(rng, mainshock=7.0)
    assert magnitude_test(whole, BOX, [2.0, 3.5], rng, TRUTH)["verdict"] == "independent"
    report = magnitude_test(with_early_aftershocks_hidden(whole), BOX, [2.0, 3.5], rng, TRUTH)
    low = report["thresholds"][0]
    assert (report["verdict"], report["independent_from"]) == ("incomplete", 3.5)
    assert low["all"]["p_value"] <= 0.002 < 0.05 < low["complete"]["p_value"]
    decay = report["completeness"]["after_largest_shock"]
    assert decay[0]["mc"] > decay[-1]["mc"] + 0.8


def test_catalogues_without_triggering_or_events_say_so(rng):
    lone = Catalog.of(
        np.arange(300) * 5 * DAY_US,
        *rng.uniform([42, 12], [44, 14], (300, 2)).T,
        10,
        TRUTH.magnitudes.sample(300, rng),
    )
    with pytest.raises(InputError, match="triggered events"):
        magnitude_test(lone, BOX, [2.0], rng, TRUTH)
    with pytest.raises(InputError, match="there are 0"):
        magnitude_test(lone, BOX, [9.0], rng)
