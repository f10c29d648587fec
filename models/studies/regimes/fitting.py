"""One distribution, mixtures and hidden Markov models for a short yearly series, in which NaN is missing.

A mixture is a chain whose rows are all its starting distribution, so one EM loop fits all three.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit

from telluria.models.arrays import Floats, Ints

Kind = Literal["gaussian", "poisson", "mixture", "hmm"]
STARTS = 40
MAX_STATES = 4
_ITERATIONS = 500
_TOLERANCE = 1e-5


@dataclass(frozen=True, eq=False)
class Fit:
    """States are numbered by rising mean. `sigmas` is None for counts, which are Poisson."""

    model: Kind
    start: Floats
    transitions: Floats
    means: Floats
    sigmas: Floats | None
    log_likelihood: float
    observations: int

    @property
    def states(self) -> int:
        return len(self.means)

    @property
    def parameters(self) -> int:
        chain = self.states * (self.states - 1) if self.model == "hmm" else 0
        return self.states * (1 if self.sigmas is None else 2) + self.states - 1 + chain

    @property
    def bic(self) -> float:
        """-2 log L + k ln T: the smallest wins."""
        return -2 * self.log_likelihood + self.parameters * math.log(self.observations)

    @property
    def shares(self) -> Floats:
        """The long-run share of years in each state."""
        return self.start @ np.linalg.matrix_power((self.transitions + np.eye(self.states)) / 2, 2**16)

    def log_densities(self, values: Floats) -> Floats:
        """For each value and state; zero for a missing value."""
        return _log_densities(values, self.means, np.empty(0) if self.sigmas is None else self.sigmas)

    def following(self, values: Floats) -> Floats:
        """The probability of each state in the year after `values`."""
        filtered, _ = _forward(np.exp(_from_peak(self.log_densities(values))), self.start, self.transitions)
        return filtered[-1] @ self.transitions

    def decode(self, values: Floats) -> tuple[Ints, Floats]:
        """The most likely path, and each year's state probabilities given the whole series."""
        from hmmlearn.base import BaseHMM

        class Chain(BaseHMM):
            def _compute_log_likelihood(self, log_densities: Floats) -> Floats:
                return log_densities

        chain = Chain(self.states)
        chain.startprob_, chain.transmat_ = self.start, self.transitions
        log_densities = self.log_densities(values)
        return chain.predict(log_densities), chain.predict_proba(log_densities)

    def sample(self, years: int, rng: np.random.Generator) -> Floats:
        path, row = np.empty(years, dtype=np.int64), self.start
        for year, draw in enumerate(rng.random(years)):
            path[year] = np.searchsorted(row.cumsum()[:-1], draw)
            row = self.transitions[path[year]]
        if self.sigmas is None:
            return rng.poisson(self.means[path]).astype(np.float64)
        return rng.normal(self.means[path], self.sigmas[path])


@njit(cache=True)
def _log_densities(values: Floats, means: Floats, sigmas: Floats) -> Floats:
    """Normal, or Poisson if `sigmas` is empty."""
    out = np.zeros((len(values), len(means)))
    for state, mean in enumerate(means):
        log_scale = math.log(sigmas[state] * math.sqrt(2 * math.pi) if len(sigmas) else mean)
        for year, value in enumerate(values):
            if math.isnan(value):
                continue
            if len(sigmas):
                out[year, state] = -0.5 * ((value - mean) / sigmas[state]) ** 2 - log_scale
            else:
                out[year, state] = value * log_scale - mean - math.lgamma(value + 1)
    return out


@njit(cache=True)
def _from_peak(log_densities: Floats) -> Floats:
    """Each row less its largest value, and floored, so that its exponential cannot underflow."""
    out = np.empty_like(log_densities)
    for year in range(len(out)):
        peak = log_densities[year].max()
        for state in range(out.shape[1]):
            out[year, state] = max(log_densities[year, state] - peak, -300.0)
    return out


@njit(cache=True)
def _forward(densities: Floats, start: Floats, transitions: Floats) -> tuple[Floats, Floats]:
    """The filtered probabilities, and the scale of each step."""
    years, states = densities.shape
    filtered, scales = np.zeros((years, states)), np.zeros(years)
    for year in range(years):
        for to in range(states):
            prior = start[to] if year == 0 else 0.0
            for origin in range(states if year else 0):
                prior += filtered[year - 1, origin] * transitions[origin, to]
            filtered[year, to] = prior * densities[year, to]
            scales[year] += filtered[year, to]
        for to in range(states):
            filtered[year, to] /= scales[year]
    return filtered, scales


@njit(cache=True)
def _climb(
    values: Floats, start: Floats, moves: Floats, means: Floats, sigmas: Floats, floor: float, markov: bool
) -> float:
    """Baum-Welch in place. Returns the log-likelihood of the parameters that it leaves."""
    years, states = len(values), len(means)
    likelihood = -np.inf
    for iteration in range(_ITERATIONS + 1):
        logs = _log_densities(values, means, sigmas)
        relative = _from_peak(logs)
        densities = np.exp(relative)
        filtered, scales = _forward(densities, start, moves)
        before, likelihood = likelihood, 0.0
        for year in range(years):
            likelihood += math.log(scales[year]) + logs[year].max()
        if likelihood - before < _TOLERANCE or iteration == _ITERATIONS:
            break
        backward, flows = np.zeros((years, states)), np.full((states, states), 1e-12)
        backward[-1] = 1.0
        for year in range(years - 1, 0, -1):
            for origin in range(states):
                for to in range(states):
                    onward = moves[origin, to] * densities[year, to] * backward[year, to] / scales[year]
                    backward[year - 1, origin] += onward
                    flows[origin, to] += filtered[year - 1, origin] * onward
        for state in range(states):
            weight, first, second = 1e-12, 0.0, 0.0
            for year in range(years):
                if not math.isnan(values[year]):
                    share, offset = filtered[year, state] * backward[year, state], values[year] - means[state]
                    weight, first, second = weight + share, first + share * offset, second + share * offset**2
            means[state] += first / weight
            if len(sigmas):
                sigmas[state] = math.sqrt(max(second / weight - (first / weight) ** 2, floor**2))
            else:
                means[state] = max(means[state], 1e-6)
            start[state] = filtered[0, state] * backward[0, state] + 1e-12 if markov else weight
        start /= start.sum()
        for state in range(states):
            moves[state] = flows[state] / flows[state].sum() if markov else start
    return likelihood


def climb(values: Floats, guess: Fit, least_sigma: float) -> Fit:
    """The maximum of the likelihood that EM reaches from `guess`."""
    start = (guess.start + 1e-3) / (guess.start + 1e-3).sum()
    markov = guess.model == "hmm"
    moves = guess.transitions.copy() if markov else np.tile(start, (guess.states, 1))
    means, sigmas = guess.means.copy(), np.empty(0) if guess.sigmas is None else guess.sigmas.copy()
    likelihood = _climb(values, start, moves, means, sigmas, least_sigma, markov)
    order = np.argsort(means)
    return Fit(
        guess.model,
        start[order],
        moves[np.ix_(order, order)],
        means[order],
        sigmas[order] if len(sigmas) else None,
        likelihood,
        int(np.isfinite(values).sum()),
    )


def fit(
    values: Floats,
    model: Kind,
    states: int,
    least_sigma: float | None,
    rng: np.random.Generator,
    starts: int = STARTS,
) -> Fit:
    """The best of several starts. Sigmas stay at or above `least_sigma`; with None, the values are counts."""
    known = values[np.isfinite(values)]
    even = np.full(states, 1 / states)
    fits = []
    for _ in range(starts if states > 1 else 1):
        stay = rng.uniform(0, 0.95)
        means = np.quantile(known, rng.random(states)) + 0.01 * rng.random(states)
        sigmas = None
        if least_sigma is not None:
            sigmas = np.maximum(known.std() * rng.uniform(0.3, 1.2, states), least_sigma)
        guess = Fit(model, even, stay * np.eye(states) + (1 - stay) * even, means, sigmas, math.nan, 0)
        fits.append(climb(values, guess, least_sigma or 0.0))
    return max(fits, key=lambda one: one.log_likelihood)


def candidates(
    values: Floats, least_sigma: float | None, rng: np.random.Generator, starts: int = STARTS
) -> list[Fit]:
    """One distribution, then mixtures and chains of 2 to 4 states that have fewer parameters than data."""
    kinds: tuple[Kind, ...] = ("mixture", "hmm")
    several = [
        fit(values, kind, states, least_sigma, rng, starts)
        for kind in kinds
        for states in range(2, MAX_STATES + 1)
    ]
    single = fit(values, "poisson" if least_sigma is None else "gaussian", 1, least_sigma, rng)
    return [single, *(one for one in several if one.parameters < one.observations)]


def select(fits: list[Fit]) -> Fit:
    return min(fits, key=lambda one: one.bic)
