import itertools

import numpy as np
import pytest

from benchmarks.baum_welch import library_model, simulated_symbols
from telluria.models.geoelectric.markov import EMISSION_FLOOR, Chains, backward, baum_welch, forward
from telluria.models.geoelectric.training import sticky_starts, uniform_starts
from telluria.models.times import HOUR_US

SYMBOLS = simulated_symbols(3000, 12, 200, np.random.default_rng(0))


def test_filter_and_smoother_agree_with_hmmlearn():
    chains = sticky_starts(12, HOUR_US, np.random.default_rng(1))
    library, leave = library_model(chains, 3), chains.leave[:, 3].copy()
    filtered = forward(SYMBOLS, leave, chains.emissions[:, :, 3].copy(), 0.5)
    for t in (0, 1, 17, 500, 2999):  # only the last row of predict_proba is causal
        assert filtered[t] == pytest.approx(library.predict_proba(SYMBOLS[: t + 1, None])[-1, 1], abs=1e-10)
    assert backward(filtered, leave) == pytest.approx(
        library.predict_proba(SYMBOLS[:, None])[:, 1], abs=1e-10
    )


@pytest.mark.parametrize("sticky", [True, False])
def test_baum_welch_agrees_with_hmmlearn_from_the_same_start(sticky):
    random = np.random.default_rng(2)
    starts = sticky_starts(12, HOUR_US, random) if sticky else uniform_starts(12, random)
    fit = baum_welch(SYMBOLS, starts, iterations=12, tolerance=0, floor=0)
    for restart in range(len(starts.start)):
        library = library_model(starts, restart, n_iter=12, tol=-np.inf).fit(SYMBOLS[:, None])
        assert fit.log_likelihood[restart] == pytest.approx(library.monitor_.history[-1], rel=1e-10)
        assert fit.chains.leave[:, restart] == pytest.approx(library.transmat_[[0, 1], [1, 0]], abs=1e-8)
        assert fit.chains.emissions[:, :, restart] == pytest.approx(library.emissionprob_, abs=1e-8)
        assert fit.chains.start[restart] == pytest.approx(library.startprob_[1], abs=1e-8)
    assert not fit.converged.any()


def test_missing_symbols_take_the_transition_step_alone():
    symbols = np.array([0, -1, -1, 1, 1, -1, 0, 1])
    moves, emissions = np.array([[0.9, 0.1], [0.3, 0.7]]), np.array([[0.8, 0.2], [0.25, 0.75]])
    paths = np.array(list(itertools.product([0, 1], repeat=len(symbols))))
    weights = np.where(paths[:, 0], 0.25, 0.75) * moves[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    weights *= np.where(symbols < 0, 1, emissions[paths, symbols]).prod(axis=1)
    leave = np.array([0.1, 0.3])
    smoothed = weights @ paths / weights.sum()
    assert backward(forward(symbols, leave, emissions, 0.25), leave) == pytest.approx(smoothed)

    fit = baum_welch(symbols, Chains(np.array([0.25]), leave[:, None], emissions[:, :, None]), 1, 0)
    rises = weights @ (paths[:, 1:] > paths[:, :-1]).sum(axis=1) / weights.sum()
    assert fit.log_likelihood[0] == pytest.approx(np.log(weights.sum()))
    assert fit.chains.leave[0, 0] == pytest.approx(rises / (1 - smoothed[:-1]).sum())
    assert fit.chains.emissions[1, 0, 0] == pytest.approx(
        smoothed[symbols == 0].sum() / smoothed[symbols >= 0].sum()
    )


def test_a_symbol_never_seen_keeps_a_chance():
    fit = baum_welch(SYMBOLS, sticky_starts(13, HOUR_US, np.random.default_rng(3)), 200, 1e-3)
    assert fit.converged.all()
    assert fit.chains.emissions[:, 12] == pytest.approx(EMISSION_FLOOR, rel=0.01)
