"""Training a station's model: scaling, k-means, then Baum-Welch from several starts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import (
    VARIANCES,
    Method,
    Scaling,
    default_scaling,
    nearest_centres,
    paper_scaling,
)
from telluria.models.geoelectric.course import Course, recurs
from telluria.models.geoelectric.markov import ChainFit, Chains, baum_welch
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.station_model import MIN_CONTRAST, StationModel, least_dwell_us
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

RESTARTS = 15
PAPER_ITERATIONS = 30
TOLERANCE_PER_WINDOW = 1e-6
_RACE_ITERATIONS = 10
_MAX_ITERATIONS = 300
_SAMPLE_PER_CLUSTER = 60


def clusters_for(length_us: int, clusters: int = 30) -> int:
    """`clusters` for windows of up to six hours, and fewer for longer windows, of which there are fewer.

    >>> [clusters_for(days * DAY_US) for days in (1, 4, 7, 16)]
    [15, 8, 6, 4]
    """
    return max(round(clusters * min(math.sqrt(DAY_US / 4 / length_us), 1)), min(clusters, 4))


def default_clusters(length_us: int, method: Method) -> int:
    """The number of clusters if none is asked for. The paper's recipe has 30 at every length."""
    return 30 if method == "paper" else clusters_for(length_us)


def train(
    windows: Windows, clusters: int | None = None, method: Method = "default", seed: int = 0
) -> StationModel:
    """A model from scratch. State 1 is the one with the higher variance."""
    clusters = clusters or default_clusters(windows.length_us, method)
    if windows.valid.sum() < clusters:
        raise InputError(f"{windows.valid.sum()} valid windows are too few to train {clusters} clusters")
    scaling = paper_scaling(windows) if method == "paper" else default_scaling(windows)[0]
    for model, _ in train_each(windows, scaling, [clusters], seed):
        return model
    raise InputError("the windows' indexes are not finite")


def train_each(
    windows: Windows, scaling: Scaling, sizes: Iterable[int], seed: int = 0
) -> Iterator[tuple[StationModel, States]]:
    """A model and its states for each number of clusters that the windows suffice for."""
    method: Method = "default" if scaling.log_variance else "paper"
    features = scaling.features(windows)
    usable = np.flatnonzero(~np.isnan(features[0]))
    for clusters in sizes:
        if len(usable) < clusters:
            continue
        random = np.random.default_rng(seed)
        sample = random.choice(usable, min(len(usable), _SAMPLE_PER_CLUSTER * clusters), replace=False)
        centres = k_means(features.take(sample, axis=1), clusters, method, int(random.integers(2**31)))
        symbols = nearest_centres(features, centres)
        model = _best_restart(
            partial(StationModel, windows.length_us, method, scaling, centres), symbols, random
        )
        yield _examined(_higher_variance_last(model), symbols, windows.first_us)


def _higher_variance_last(model: StationModel) -> StationModel:
    low, high = model.emissions @ model.centres[:, VARIANCES].sum(axis=1)
    return model if high >= low else model.swapped()


def refit(model: StationModel, windows: Windows, before: States) -> tuple[StationModel, States]:
    """A warm refit: a new baseline, the same centres, and Baum-Welch from the model's own parameters.

    `before` are the states that the model finds in these windows.
    """
    if model.method == "default":
        known = ~np.isnan(before.smoothed)
        earlier = Course(
            windows.start_us[known], before.smoothed[known] > 0.5, np.array(model.steps_us, np.int64)
        )
        model = replace(model, scaling=default_scaling(windows, earlier=earlier)[0])
    symbols = model.symbols(windows)
    chain = Chains(np.array([model.stationary]), model.leave[:, None], model.emissions[:, :, None])
    fit = baum_welch(symbols, chain, _MAX_ITERATIONS, _tolerance(symbols))
    model = replace(model, **_parameters(fit, symbols)[0])
    return _examined(
        model if model.method == "paper" else _higher_variance_last(model), symbols, windows.first_us
    )


def _examined(model: StationModel, symbols: Ints, first_us: int) -> tuple[StationModel, States]:
    """The model with its verdict on whether the states are like regimes. The paper asks no such thing."""
    states = States.of(model, symbols, first_us)
    if model.method == "paper":
        return model, states
    switches_us = states.switches_us(least_dwell_us(model.length_us))
    span_us = int(np.count_nonzero(symbols >= 0)) * model.length_us
    regime_like = model.contrast >= MIN_CONTRAST and recurs(switches_us, span_us, model.knows_seasons)
    return replace(model, regime_like=regime_like), states


def sticky_starts(alphabet: int, length_us: int, random: np.random.Generator) -> Chains:
    """Random emissions, and stays from a day to three months, or from 3 to 30 windows if that is longer."""
    stays_us = np.geomspace(max(DAY_US, 3 * length_us), max(90 * DAY_US, 30 * length_us), RESTARTS)
    leave = length_us / stays_us
    return Chains(np.full(RESTARTS, 0.5), np.array([leave, leave]), _random_emissions(alphabet, random))


def uniform_starts(alphabet: int, random: np.random.Generator) -> Chains:
    """The paper's starts: every parameter at random."""
    chances = random.uniform(0.01, 0.99, (3, RESTARTS))
    return Chains(chances[0], chances[1:], _random_emissions(alphabet, random))


def _random_emissions(alphabet: int, random: np.random.Generator) -> Floats:
    weights = random.uniform(0.05, 1, (2, alphabet, RESTARTS))
    return weights / weights.sum(axis=1, keepdims=True)


def _tolerance(symbols: Ints) -> float:
    return TOLERANCE_PER_WINDOW * max(int((symbols >= 0).sum()), 1000)


def _best_restart(build: partial[StationModel], symbols: Ints, random: np.random.Generator) -> StationModel:
    """By default the restarts race for a few iterations, and the leader runs on to the tolerance.

    A restart that found regimes leads any that did not: what is left of the daily cycle, in the shapes of
    the indexes' distributions, can be likelier than true regimes.
    """
    length_us, method, _, centres = build.args
    if method == "paper":
        starts, race, finish = uniform_starts(len(centres), random), PAPER_ITERATIONS - 2, 2
    else:
        starts, race, finish = (
            sticky_starts(len(centres), length_us, random),
            _RACE_ITERATIONS,
            _MAX_ITERATIONS,
        )
    field = baum_welch(symbols, starts, race, _tolerance(symbols))
    runners = [build(**parameters) for parameters in _parameters(field, symbols)]
    leader = max(runners, key=lambda model: (model.persistent and method != "paper", model.evidence))
    fit = baum_welch(symbols, field.chains[[runners.index(leader)]], finish, _tolerance(symbols))
    return build(**_parameters(fit, symbols)[0])


def _parameters(fit: ChainFit, symbols: Ints) -> list[dict[str, Any]]:
    """For each chain, the model's fields that come from the fit."""
    counts = np.bincount(symbols[symbols >= 0])
    counts, total = counts[counts > 0], int(counts.sum())
    one_state = float((counts * np.log(counts / total)).sum())
    penalty = (len(counts) + 1) / 2 * math.log(total)
    # A state that was never seen to end is not eternal: no stay is longer than all its measured time.
    leave = np.maximum(fit.chains.leave, 1 / (fit.occupancy + 2))
    return [
        {
            "leave": leave[:, chain].copy(),
            "emissions": fit.chains.emissions[:, :, chain].copy(),
            "converged": bool(fit.converged[chain]),
            "evidence": float(score) - one_state - penalty,
        }
        for chain, score in enumerate(fit.log_likelihood)
    ]


def k_means(sample: Floats, clusters: int, method: Method, seed: int) -> Floats:
    """The centres (clusters, 8) of features (8, windows), by Lloyd's rule.

    They are those of scikit-learn's `KMeans`, which takes longer to load than a station takes to train.
    The default's features are held within bounds, so rough centres that start on random windows serve as
    well as those of k-means++, which would take a quarter of a grid search's time.
    """
    points = sample.T
    if len(np.unique(sample[1])) <= clusters and len(distinct := np.unique(points, axis=0)) <= clusters:
        return np.ascontiguousarray(distinct)
    if method == "paper":
        from sklearn.cluster import kmeans_plusplus

        starts, rounds = kmeans_plusplus(points, clusters, random_state=seed)[1], 20
    else:
        chances = np.full(len(points), 1 / len(points))
        starts, rounds = np.random.RandomState(seed).choice(len(points), clusters, False, chances), 8
    centres = np.ascontiguousarray(points[starts])
    for _ in range(rounds):
        nearest = nearest_centres(sample, centres)
        counts = np.bincount(nearest, minlength=clusters)[:, None]
        sums = np.column_stack([np.bincount(nearest, feature, clusters) for feature in sample])
        np.divide(sums, counts, out=centres, where=counts > 0)
    return centres
