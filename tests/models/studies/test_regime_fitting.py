import numpy as np
import pytest
from hmmlearn.hmm import GaussianHMM, PoissonHMM
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from telluria.models.studies.regimes.fitting import RegimeFit, candidates, fit, select

STICKY = np.array([[0.93, 0.07], [0.12, 0.88]])
TRUTH = RegimeFit("hmm", np.array([0.6, 0.4]), STICKY, np.array([6.0, 7.4]), np.array([0.3, 0.5]), 0.0, 0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_chain_agrees_with_hmmlearn_and_recovers_the_truth(rng):
    values = TRUTH.sample(600, rng)
    ours = fit(values, "hmm", 2, 0.1, rng, starts=5)
    theirs = GaussianHMM(2, n_iter=500, tol=1e-7, covars_prior=0, random_state=0, init_params="mc")
    theirs.startprob_, theirs.transmat_ = TRUTH.start, STICKY
    theirs.fit(values[:, None])
    assert ours.log_likelihood == pytest.approx(theirs.score(values[:, None]), abs=1e-3)
    assert ours.bic == pytest.approx(theirs.bic(values[:, None]), abs=1e-2)
    assert ours.means == pytest.approx(TRUTH.means, abs=0.1)
    assert ours.transitions == pytest.approx(STICKY, abs=0.05)
    assert ours.shares @ ours.transitions == pytest.approx(ours.shares)


def test_mixture_agrees_with_scikit_learn(rng):
    values = TRUTH.sample(300, rng)
    theirs = GaussianMixture(2, tol=1e-9, max_iter=2000, random_state=0).fit(values[:, None])
    assert fit(values, "mixture", 2, 0.1, rng).bic == pytest.approx(theirs.bic(values[:, None]), abs=1e-2)


def test_counts_agree_with_hmmlearn(rng):
    counts = RegimeFit("hmm", TRUTH.start, STICKY, np.array([4.0, 300.0]), None, 0.0, 0).sample(200, rng)
    ours = fit(counts, "hmm", 2, None, rng, starts=5)
    theirs = PoissonHMM(2)
    theirs.startprob_, theirs.transmat_, theirs.lambdas_ = ours.start, ours.transitions, ours.means[:, None]
    assert ours.log_likelihood == pytest.approx(theirs.score(counts[:, None].astype(int)))
    assert ours.means == pytest.approx([4, 300], rel=0.15)


def test_bic_tells_the_three_kinds_apart(rng):
    values = TRUTH.sample(150, rng)
    series = {"hmm": values, "mixture": rng.permutation(values), "gaussian": rng.normal(6, 0.5, 150)}
    for kind, one in series.items():
        assert select(candidates(one, 0.1, rng, starts=8)).model == kind


def test_equal_values_do_not_make_a_needle(rng):
    values = np.round(rng.normal(6.5, 0.5, 50), 1)
    assert min(one.sigmas.min() for one in candidates(values, 0.1, rng)) >= 0.1


def test_a_missing_year_is_a_step_of_the_chain_and_no_observation(rng):
    values = np.array([6.1, np.nan, 7.3])
    density = norm.pdf(values[:, None], TRUTH.means, TRUTH.sigmas)
    joint = (TRUTH.start * density[0]) @ STICKY @ STICKY * density[2]
    assert TRUTH.following(values) == pytest.approx(joint / joint.sum() @ STICKY)
    assert TRUTH.decode(values)[1][-1] == pytest.approx(joint / joint.sum())
    single = fit(values, "gaussian", 1, 0.1, rng)
    assert (single.observations, single.means[0], single.sigmas[0]) == pytest.approx((2, 6.7, 0.6))
