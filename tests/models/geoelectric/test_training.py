from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import MISSING, nearest_centres, paper_scaling
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.takeover import expected_absolute_difference, judge
from telluria.models.geoelectric.training import k_means, refit, train
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US
from validation.state_series import indexes_of, markov

MAX_EAD = 0.1
LENGTH_US = 2 * BLOCK_US
LEVEL = markov(np.random.default_rng(0), 30, 36_600)
TRUTH = LEVEL[::2] > 0


def station(level=LEVEL, seed=1, length_us=LENGTH_US):
    random = np.random.default_rng(seed)
    windows = indexes_of(level, random)(length_us)
    return windows.without(random.random(len(windows)) < 0.05)


def part(windows, first, end):
    first_us = windows.first_us + first * windows.length_us
    return Windows(first_us, windows.length_us, windows.coverage[first:end], windows.indexes[first:end])


def states(model, windows):
    return States.of(model, model.symbols(windows), windows.first_us)


@pytest.fixture(scope="module")
def windows():
    return station()


@pytest.fixture(scope="module")
def model(windows):
    return train(windows)


def test_finds_the_regimes_under_a_daily_cycle(windows, model):
    assert model.converged and model.persistent
    assert ((model.filter(windows) > 0.5) == TRUTH).mean() > 0.98
    true_dwell_us = len(LEVEL) * BLOCK_US / np.count_nonzero(np.diff(LEVEL))
    assert np.mean(model.dwell_us) == pytest.approx(true_dwell_us, rel=0.25)


def test_the_papers_recipe_learns_the_daily_cycle(windows):
    paper = train(windows, method="paper")
    assert max(paper.dwell_us) < 1.5 * DAY_US and ((paper.filter(windows) > 0.5) == TRUTH).mean() < 0.8
    assert not paper.persistent


def test_the_papers_features_are_equation_5(windows):
    values = windows.indexes[windows.valid]
    values[:, [1, 5]] = np.minimum(values[:, [1, 5]], np.percentile(values[:, [1, 5]], 99, axis=0))
    features = paper_scaling(windows).features(windows).T[windows.valid]
    np.testing.assert_allclose(features, values / values.std(axis=0), rtol=1e-12)


def test_symbols_are_the_nearest_centres(windows, model):
    features = model.scaling.features(windows)
    nearest = ((features.T[:, None] - model.centres) ** 2).sum(axis=2).argmin(axis=1)
    assert (nearest_centres(features, model.centres) == np.where(windows.valid, nearest, MISSING)).all()


@pytest.mark.parametrize("blocks", [283, 3000, 36_600])
def test_noise_and_a_daily_cycle_are_no_regimes(blocks):
    assert not any(train(station(np.zeros(blocks), seed)).persistent for seed in range(3))


def test_regimes_of_a_day_are_not_persistent():
    model = train(station(markov(np.random.default_rng(0), 1, 10_000)))
    assert model.evidence > 0 and not model.persistent


def test_a_state_seen_only_in_the_last_day_is_not_eternal():
    model = train(station(np.repeat([-1.0, 1.0], [3000, 100])))
    assert not model.persistent


def test_wild_values_and_units_change_little(windows):
    indexes = windows.indexes * [1, 1e-14, 1, 1, 1, 1e9, 1, 1]
    indexes[::97] *= [1, 1e12, 50, 300, 1, 1e12, 50, 300]
    indexes[:, 6] = 0
    wild = replace(windows, indexes=indexes)
    assert ((train(wild).filter(wild) > 0.5) == TRUTH).mean() > 0.98


def test_identical_windows_are_no_regimes(windows):
    same = replace(windows, indexes=np.ones_like(windows.indexes))
    for method in ("default", "paper"):
        model = train(same, method=method)
        assert not model.persistent and np.isfinite(model.filter(same)).all()


def test_too_few_windows(windows):
    for few in (part(windows, 0, 20), part(windows, 0, 0), windows.without(windows.valid)):
        with pytest.raises(InputError, match="too few"):
            train(few)


def test_the_same_model_on_any_number_of_threads(windows, model):
    with threadpool_limits(4):
        assert train(windows).to_json() == model.to_json()
    assert train(windows, seed=1).to_json() != model.to_json()


@given(cuts=st.lists(st.integers(0, 1200), max_size=12))
def test_the_filter_is_bit_identical_in_any_split(windows, model, cuts):
    edges, stored, pieces = [0, *sorted(cuts), 1200], StationModel.from_json(model.to_json()), []
    for first, end in pairwise(edges):
        pieces += stored.filter(part(windows, first, end), pieces[-1] if pieces else None).tolist()
    assert pieces == model.filter(windows)[:1200].tolist()


def test_a_gap_relaxes_by_the_transition_matrix(windows, model):
    gap = part(windows.without(windows.valid), 0, 500)
    rise, fall = model.leave
    moves = np.linalg.matrix_power([[1 - rise, rise], [fall, 1 - fall]], 500)
    assert model.filter(gap, 1.0)[-1] == pytest.approx(moves[1, 1])


@pytest.mark.parametrize(("method", "init", "rounds"), [("default", "random", 8), ("paper", "k-means++", 20)])
def test_the_centres_are_scikit_learns(method, init, rounds):
    sample = np.random.default_rng(0).normal(size=(8, 1800))
    expected = KMeans(30, init=init, n_init=1, max_iter=rounds, random_state=5).fit(sample.T).cluster_centers_
    np.testing.assert_allclose(k_means(sample, 30, method, 5), expected, atol=1e-12)


def test_a_warm_refit_continues(windows):
    early = train(part(windows, 0, 12_000))
    later, _ = refit(early, windows, States.on(early, windows))
    verdict = judge(later, states(later, windows), early, states(early, windows), MAX_EAD)
    assert (verdict.outcome, verdict.swap) == ("continues", False)
    assert later.evidence > early.evidence


def test_renumbered_states_are_aligned_across_window_lengths(windows, model):
    coarse = station(length_us=25 * BLOCK_US)
    other = train(coarse).swapped()
    verdict = judge(other, states(other, coarse), model, states(model, windows), MAX_EAD)
    assert (verdict.outcome, verdict.swap) == ("continues", True)
    aligned = states(other.swapped(), coarse)
    assert f"EAD {expected_absolute_difference(aligned, states(model, windows)):.3f}" in verdict.reason


def test_the_takeover_rule(windows, model):
    own = states(model, windows)
    shifted = replace(own, first_us=own.first_us + 20 * DAY_US)
    apart = replace(own, first_us=own.end_us)
    fleeting = replace(model, leave=np.array([0.1, 0.1]))
    assert judge(model, shifted, model, own, MAX_EAD).outcome == "restarts"
    assert judge(model, apart, model, own, MAX_EAD).outcome == "restarts"
    assert judge(model, own, fleeting, own, MAX_EAD).outcome == "restarts"
    assert judge(fleeting, own, model, own, MAX_EAD).outcome == "restarts"
    assert judge(fleeting, own, fleeting, own, MAX_EAD).outcome == "continues"
    assert judge(replace(fleeting, method="paper"), own, model, own, MAX_EAD).outcome == "rejected"
    assert judge(replace(model, converged=False), own, model, own, MAX_EAD).outcome == "rejected"
