"""One distribution, mixtures and hidden Markov models for a short yearly series. NaN is a missing year."""

import math
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import numpy as np

from telluria.models.arrays import Floats, Ints
from telluria.models.studies.regimes.chain import YearlyChain

Kind = Literal["gaussian", "poisson", "mixture", "hmm"]
STARTS = 40
MAX_STATES = 4
_ITERATIONS = 500
_FIRST_ITERATIONS = 30  # of every start; the best quarter of them then run to convergence


@dataclass(frozen=True, eq=False)
class RegimeFit:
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
        """The number of states."""
        return len(self.means)

    @property
    def parameters(self) -> int:
        """The number of free parameters."""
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

    def following(self, values: Floats) -> Floats:
        """The probability of each state in the year after `values`."""
        return self.decode(values)[1][-1] @ self.transitions

    def decode(self, values: Floats) -> tuple[Ints, Floats]:
        """The most likely path, and each year's state probabilities given the whole series."""
        chain = YearlyChain(values, self.start, self.transitions, self.means, self.sigmas)
        return chain.predict(chain.years), chain.predict_proba(chain.years)

    def sample(self, years: int, rng: np.random.Generator) -> Floats:
        """A series drawn from the model."""
        path, row = np.empty(years, dtype=np.int64), self.start
        for year, draw in enumerate(rng.random(years)):
            path[year] = np.searchsorted(row.cumsum()[:-1], draw)
            row = self.transitions[path[year]]
        if self.sigmas is None:
            return rng.poisson(self.means[path]).astype(np.float64)
        return rng.normal(self.means[path], self.sigmas[path])


def refine(values: Floats, guess: RegimeFit, least_sigma: float, iterations: int = _ITERATIONS) -> RegimeFit:
    """The maximum of the likelihood that EM reaches from `guess`."""
    start, markov = (guess.start + 1e-3) / (guess.start + 1e-3).sum(), guess.model == "hmm"
    moves = guess.transitions if markov else np.tile(start, (guess.states, 1))
    chain = YearlyChain(values, start, moves, guess.means, guess.sigmas, least_sigma, markov)
    chain.n_iter = chain.monitor_.n_iter = iterations
    chain.fit(chain.years)
    order = np.argsort(chain.means)
    return RegimeFit(
        guess.model,
        chain.startprob_[order],
        chain.transmat_[np.ix_(order, order)],
        chain.means[order],
        None if guess.sigmas is None else chain.sigmas[order],
        chain.monitor_.history[-1],
        int(np.isfinite(values).sum()),
    )


def fit(
    values: Floats,
    model: Kind,
    states: int,
    least_sigma: float | None,
    rng: np.random.Generator,
    starts: int = STARTS,
) -> RegimeFit:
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
        guess = RegimeFit(model, even, stay * np.eye(states) + (1 - stay) * even, means, sigmas, math.nan, 0)
        fits.append(refine(values, guess, least_sigma or 0.0, _FIRST_ITERATIONS))
    by_likelihood = attrgetter("log_likelihood")
    promising = sorted(fits, key=by_likelihood)[-math.ceil(len(fits) / 4) :]
    return max((refine(values, one, least_sigma or 0.0) for one in promising), key=by_likelihood)


def candidates(
    values: Floats, least_sigma: float | None, rng: np.random.Generator, starts: int = STARTS
) -> list[RegimeFit]:
    """One distribution, then mixtures and chains of 2 to 4 states that have fewer parameters than data."""
    kinds: tuple[Kind, ...] = ("mixture", "hmm")
    several = [
        fit(values, kind, states, least_sigma, rng, starts)
        for kind in kinds
        for states in range(2, MAX_STATES + 1)
    ]
    single = fit(values, "poisson" if least_sigma is None else "gaussian", 1, least_sigma, rng)
    return [single, *(one for one in several if one.parameters < one.observations)]


def select(fits: list[RegimeFit]) -> RegimeFit:
    """The fit with the smallest BIC."""
    return min(fits, key=lambda one: one.bic)
