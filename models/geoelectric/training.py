"""Training a station's model: scaling, k-means, then Baum-Welch from several starts."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geoelectric.alphabet import (
    VARIANCES,
    Method,
    daily_scaling,
    nearest_centres,
    paper_scaling,
)
from telluria.models.geoelectric.markov import ChainFit, Chains, baum_welch
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US

RESTARTS = 15
PAPER_ITERATIONS = 30
TOLERANCE_PER_WINDOW = 1e-6
_RACE_ITERATIONS = 10
_MAX_ITERATIONS = 300
_SAMPLE_PER_CLUSTER = 60
_LLOYD_ITERATIONS = 20


def train(windows: Windows, clusters: int = 30, method: Method = "default", seed: int = 0) -> StationModel:
    """A model from scratch. State 1 is the one with the higher variance."""
    for model, _ in train_each(windows, [clusters], method, seed):
        return model
    count = int(windows.valid.sum())
    raise InputError(f"{count} valid windows are too few to train {clusters} clusters")


def train_each(
    windows: Windows, sizes: Iterable[int], method: Method = "default", seed: int = 0
) -> Iterator[tuple[StationModel, Ints]]:
    """A model and its symbols for each number of clusters that the windows suffice for."""
    if not windows.valid.any():
        return
    scaling = paper_scaling(windows) if method == "paper" else daily_scaling(windows)
    features = scaling.features(windows)
    usable = np.flatnonzero(~np.isnan(features[0]))
    for clusters in sizes:
        if len(usable) < clusters:
            continue
        random = np.random.default_rng(seed)
        sample = random.choice(usable, min(len(usable), _SAMPLE_PER_CLUSTER * clusters), replace=False)
        centres = _k_means(features[:, sample].T, clusters, random)
        symbols = nearest_centres(features, centres)
        model = _best_restart(
            partial(StationModel, windows.length_us, method, scaling, centres), symbols, random
        )
        low, high = model.emissions @ centres[:, VARIANCES].sum(axis=1)
        yield model if high >= low else model.swapped(), symbols


def refit(model: StationModel, symbols: Ints) -> StationModel:
    """A warm refit: the same alphabet, and Baum-Welch from the model's own parameters."""
    chain = Chains(np.array([model.stationary]), model.leave[:, None], model.emissions[:, :, None])
    fit = baum_welch(symbols, chain, _MAX_ITERATIONS, _tolerance(symbols))
    return replace(model, **_parameters(fit, symbols)[0])


def sticky_starts(alphabet: int, length_us: int, random: np.random.Generator) -> Chains:
    """Random emissions, and stays from a day to three months."""
    leave = np.minimum(length_us / (np.geomspace(1, 90, RESTARTS) * DAY_US), 0.3)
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


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _k_means(sample: Floats, clusters: int, random: np.random.Generator) -> Floats:
    """On one thread, since the order of a parallel sum would change the centres' last digits."""
    from sklearn.cluster import KMeans

    if len(np.unique(sample[:, 1])) <= clusters and len(distinct := np.unique(sample, axis=0)) <= clusters:
        return np.ascontiguousarray(distinct)
    seed = int(random.integers(2**31))
    with _thread_pools().limit(limits=1):
        fitted = KMeans(clusters, n_init=1, max_iter=_LLOYD_ITERATIONS, random_state=seed).fit(sample)
    return np.ascontiguousarray(fitted.cluster_centers_)
