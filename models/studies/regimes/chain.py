"""hmmlearn's chain, extended to missing years, a lower limit on sigma, and mixtures.

The series are short, so NumPy would spend most of its time in calls. The emissions' two steps are compiled.
"""

import math
from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM
from numba import njit

from telluria.models.arrays import Array, Floats

_TINY = 1e-12  # keeps a state that no year supports from dividing by zero
_LEAST_RATE = 1e-6


@njit(cache=True)
def _fill_densities(values: Floats, means: Floats, sigmas: Floats, out: Floats) -> float:
    """Write each state's density over the year's highest, and return the sum of the highest ones' logs.

    The densities are normal, or Poisson if `sigmas` is empty. A missing year favours no state.
    """
    total = 0.0
    for year in range(len(values)):
        value, peak = values[year], -math.inf
        for state in range(len(means)):
            if math.isnan(value):
                log = 0.0
            elif len(sigmas):
                log = -0.5 * ((value - means[state]) / sigmas[state]) ** 2
                log -= math.log(sigmas[state] * math.sqrt(2 * math.pi))
            else:
                log = value * math.log(means[state]) - means[state] - math.lgamma(value + 1)
            out[year, state], peak = log, max(peak, log)
        for state in range(len(means)):
            out[year, state] = math.exp(max(out[year, state] - peak, -300.0))
        total += peak
    return total


@njit(cache=True)
def _update(values: Floats, shares: Floats, means: Floats, sigmas: Floats, least: float, out: Floats) -> None:
    """Re-estimate `means` and `sigmas` in place, and write each state's number of known years to `out`."""
    for state in range(len(means)):
        years, first, second = _TINY, 0.0, 0.0
        for year in range(len(values)):
            if not math.isnan(values[year]):
                share, apart = shares[year, state], values[year] - means[state]
                years, first, second = years + share, first + share * apart, second + share * apart**2
        out[state] = years
        means[state] += first / years
        if len(sigmas):
            sigmas[state] = math.sqrt(max(second / years - (first / years) ** 2, least**2))
        else:
            means[state] = max(means[state], _LEAST_RATE)


class YearlyChain(BaseHMM):
    """A chain over one series. hmmlearn refuses NaN, so its methods are given `years` in place of the values.

    A mixture is a chain whose rows all equal its starting distribution.
    """

    def __init__(
        self,
        values: Floats,
        start: Floats,
        transitions: Floats,
        means: Floats,
        sigmas: Floats | None,
        least_sigma: float = 0.0,
        markov: bool = True,
    ) -> None:
        super().__init__(len(means), tol=1e-4, implementation="scaling")
        self.values, self.years = values, np.arange(len(values))[:, None]
        self.startprob_, self.transmat_ = start, transitions
        self.means, self.sigmas = means.copy(), np.empty(0) if sigmas is None else sigmas.copy()
        self.least_sigma, self.markov = least_sigma, markov

    def _init(self, years: Array, lengths: Array | None = None) -> None:
        """Keep the parameters that were given."""

    def _check(self) -> None:
        """The parameters are always valid, and checking them would take longer than a short fit."""

    def _do_estep(self, years: Array, lengths: Array) -> Any:
        """There is one series, so no time need go to splitting it."""
        return super()._do_estep(years, None)

    def _compute_likelihood(self, years: Array) -> Floats:
        densities = np.empty((len(years), self.n_components))
        self.log_scale = _fill_densities(self.values, self.means, self.sigmas, densities)
        return densities

    def _compute_lower_bound(self, log_likelihood: float) -> float:
        return log_likelihood + self.log_scale

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], years: Array, lattice: Floats, posteriors: Floats, *lattices: Floats
    ) -> None:
        if self.markov:
            super()._accumulate_sufficient_statistics(stats, years, lattice, posteriors, *lattices)
        stats["shares"] = posteriors

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        weights = np.empty(self.n_components)
        _update(self.values, stats["shares"], self.means, self.sigmas, self.least_sigma, weights)
        if self.markov:
            flows = stats["trans"] + _TINY
            self.startprob_, self.transmat_ = stats["start"] + _TINY, flows / flows.sum(axis=1, keepdims=True)
        else:
            self.startprob_ = self.transmat_[:] = weights / weights.sum()
