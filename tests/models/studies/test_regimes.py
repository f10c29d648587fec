import numpy as np
import pytest
from scipy.stats import norm

from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies.regimes import outlook
from telluria.models.studies.regimes.study import regimes, whole_years
from telluria.models.times import DAY_US, YEAR_US, parse_time
from tests.models.studies.test_regime_fitting import TRUTH

BOX = Box(0, 10, 0, 10)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def daily(start, end):
    return Catalog.of(np.arange(parse_time(start), parse_time(end), DAY_US), 5, 5, 10, 5)


def test_a_year_covered_in_part_is_left_out():
    assert whole_years(daily("1990-01-03", "2000-12-29")) == range(1990, 2001)
    assert whole_years(daily("1990-06-01", "2000-03-01")) == range(1991, 2000)
    assert whole_years(daily("1990-01-03", "2000-12-29"), parse_time("2000-12-30")) == range(1990, 2000)


def test_next_year_is_the_mixture_that_the_chain_leads_to():
    coming = outlook.next_year(TRUTH, np.array([6.0, 8.2]))
    assert coming["states"] == pytest.approx([0.12, 0.88], abs=1e-3)
    assert sum(coming["classes"].values()) == pytest.approx(1)
    assert coming["classes"]["great"] == pytest.approx(0.88 * norm.sf(8, 7.4, 0.5), abs=1e-3)
    assert norm.cdf(coming["median"], TRUTH.means, TRUTH.sigmas) @ coming["states"] == pytest.approx(
        0.5, abs=1e-3
    )


def test_true_regimes_earn_a_track_record_and_noise_does_not(rng):
    assert (
        outlook.track_record(rng.normal(np.tile(np.repeat([6, 7.4], 10), 3), 0.3), 0.1, rng)["gain_per_year"]
        > 0.15
    )
    assert outlook.track_record(rng.normal(6.5, 0.5, 60), 0.1, rng)["gain_per_year"] < 0.05


def test_a_catalogue_with_regimes_a_gap_and_a_thin_segment(rng):
    maxima = np.where((np.arange(60) // 15) % 2, rng.normal(7.6, 0.2, 60), rng.normal(6.0, 0.2, 60))
    years = np.delete(np.arange(60), 7)
    catalog = Catalog.of((years + 0.5) * YEAR_US, 0.5 + years % 4 * 3, 0.5 + years % 3 * 4, 10, maxima[years])
    report = regimes(catalog, BOX, range(1970, 2030), {"corner": Box(0, 1, 0, 1)}, rng)
    model = report["selected"]
    assert (model["model"], model["classes"][1]) == ("hmm", "major")
    assert [row["state"] for row in report["years"]] == ((np.arange(60) // 15) % 2).tolist()
    assert np.isnan(report["years"][7]["magnitude"])
    low, high = model["intervals_95"]["means"].T
    assert ((low < model["means"]) & (model["means"] < high)).all()
    assert (np.abs(np.log((high - low) / (4 * 0.2 / 30**0.5))) < np.log(2)).all()
    assert report["tests"]["ljung_box"]["p_value"] < 0.001
    assert "there are 5" in report["segments"]["corner"]["unavailable"]


def test_too_few_years_and_none(rng):
    for catalog in (daily("1990", "1997"), Catalog.joined([])):
        with pytest.raises(InputError, match="20 whole years"):
            regimes(catalog, BOX, whole_years(catalog), {}, rng)
