"""hmmlearn's chain, taught about missing years, a floor on sigma, and mixtures."""

from typing import Any

import numpy as np
from hmmlearn.base import BaseHMM
from scipy.special import gammaln

from telluria.models.arrays import Array, Floats

_TINY = 1e-12  # keeps a state that no year supports from dividing by zero


def log_densities(values: Floats, means: Floats, sigmas: Floats | None) -> Floats:
    """For each value and state: normal, or Poisson if `sigmas` is None. A missing value gives zero."""
    column = values[:, None]
    if sigmas is None:
        logs = column * np.log(means) - means - gammaln(column + 1)
    else:
        logs = -0.5 * ((column - means) / sigmas) ** 2 - np.log(sigmas * np.sqrt(2 * np.pi))
    return np.where(np.isnan(column), 0.0, logs)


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
        self.values, self.years, self.known = values, np.arange(len(values))[:, None], np.isfinite(values)
        self.startprob_, self.transmat_, self.means, self.sigmas = start, transitions, means, sigmas
        self.least_sigma, self.markov = least_sigma, markov

    def _init(self, years: Array, lengths: Array | None = None) -> None:
        """Keep the parameters that were given."""

    def _check(self) -> None:
        """They are valid by construction, and checking them would take longer than a short fit."""

    def _compute_log_likelihood(self, years: Array) -> Floats:
        """Each row less its peak, and floored, so that its exponential cannot underflow."""
        logs = log_densities(self.values, self.means, self.sigmas)
        self.peaks = logs.max(axis=1, keepdims=True)
        return np.maximum(logs - self.peaks, -300.0)

    def _compute_lower_bound(self, log_likelihood: float) -> float:
        return log_likelihood + float(self.peaks.sum())

    def _accumulate_sufficient_statistics(
        self, stats: dict[str, Any], years: Array, lattice: Floats, posteriors: Floats, *lattices: Floats
    ) -> None:
        if self.markov:
            super()._accumulate_sufficient_statistics(stats, years, lattice, posteriors, *lattices)
        stats["shares"] = posteriors[self.known]

    def _do_mstep(self, stats: dict[str, Any]) -> None:
        shares, known = stats["shares"], self.values[self.known]
        weights = shares.sum(axis=0) + _TINY
        self.means = self.means + (known @ shares - self.means * (weights - _TINY)) / weights
        if self.sigmas is None:
            self.means = np.maximum(self.means, 1e-6)
        else:
            variances = (shares * (known[:, None] - self.means) ** 2).sum(axis=0) / weights
            self.sigmas = np.maximum(np.sqrt(variances), self.least_sigma)
        start = stats["start"] + _TINY if self.markov else weights
        flows = stats["trans"] + _TINY if self.markov else np.tile(weights, (len(weights), 1))
        self.startprob_, self.transmat_ = start / start.sum(), flows / flows.sum(axis=1, keepdims=True)
