import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.studies.block_model import Fault, block_catalog, ruptures
from telluria.models.times import YEAR_US
from validation.block_model import b_values, omori_p


@pytest.fixture(scope="module")
def made():
    return ruptures(Fault(250, 100), 60_000, np.random.default_rng(0))


def test_sizes_follow_gutenberg_richter(made):
    assert b_values(made, [10, 100, 1000]) == pytest.approx(1, abs=0.15)


def test_aftershocks_follow_omori(made):
    assert omori_p(made, 300)[:3] == pytest.approx(1, abs=0.15)


def test_one_layer_has_no_aftershocks():
    assert not ruptures(Fault(60, 40, coupling=0), 1000, np.random.default_rng(0)).afterslip.any()


def test_time_runs_forward_within_a_sequence(made):
    assert (np.diff(made.load) >= 0).all()
    assert (np.diff(made.afterslip)[np.diff(made.load) == 0] >= -1e-12).all()


def test_catalogue_fills_its_box_and_period_at_the_rate_asked():
    box = Box(-20, -15, 175, 185)
    first, again = (
        block_catalog(box, YEAR_US, 6 * YEAR_US, 3.0, 1000, np.random.default_rng(1), Fault(100, 60))
        for _ in "ab"
    )
    assert len(first) == pytest.approx(5000, rel=0.15)
    assert (
        len(first.within(box).between(YEAR_US, 6 * YEAR_US).at_least(3.0)) == len(set(first.id)) == len(first)
    )
    assert (first.time_us == again.time_us).all()


@pytest.mark.parametrize(
    "wrong", [{"length": 5}, {"length": 10**6}, {"dissipation": 0}, {"coupling": np.nan}]
)
def test_impossible_faults_are_refused(wrong):
    with pytest.raises(InputError):
        Fault(**wrong)
