"""The model of Reasenberg and Jones (1989), updated as in Page et al. (2016): the method of USGS's forecasts.

Aftershocks of magnitude M or more come at the rate 10^(a + b (Mm - M)) (t + c)^-p, t days after a main shock
of magnitude Mm. They trigger none of their own. The sequence so far updates a prior on a and p.
"""

import math
from dataclasses import dataclass

import numpy as np

from telluria.models.aftershocks.interface import RATE_EDGES_DAYS, WINDOW_DAYS, Case, Prediction
from telluria.models.arrays import Floats
from telluria.models.forecast.coverage import Gaps
from telluria.models.times import DAY_US

_A_VALUES = np.linspace(-4.5, -0.5, 201)
_FIRST_DAYS = 1e-5


@dataclass(frozen=True)
class Prior:
    """Normal priors on a and p; a `p_sigma` of zero fixes p. The defaults lie among Page et al.'s regimes."""

    a_mean: float = -2.3
    a_sigma: float = 0.6
    p_mean: float = 0.98
    p_sigma: float = 0.12
    b: float = 1.0
    c_days: float = 0.018


@dataclass(frozen=True, eq=False)
class Posterior:
    """The probability `weight` of each pair of `p` (rows) and `a` (columns)."""

    prior: Prior
    main: float
    p: Floats
    a: Floats
    weight: Floats

    def expected(self, start_days: float, end_days: Floats, magnitudes: Floats) -> Floats:
        """The mean counts from `start_days` after the main shock, by end, magnitude, p and a."""
        in_time = _omori(self.p, self.prior.c_days, start_days, end_days[:, None])
        in_size = 10 ** (self.a + self.prior.b * (self.main - magnitudes[:, None]))
        return in_time[:, None, :, None] * in_size[None, :, None, :]

    def average(self, values: Floats) -> Floats:
        """The posterior mean of values whose last two axes go by p and a."""
        return np.tensordot(values, self.weight, 2)


def _omori(p: Floats, c_days: float, start_days: Floats | float, end_days: Floats) -> Floats:
    """The integral of (t + c)^-p."""
    power = np.where(p == 1, 1e-9, 1 - p)
    return ((end_days + c_days) ** power - (start_days + c_days) ** power) / power


def update(
    prior: Prior,
    main: float,
    ages_days: Floats,
    magnitudes: Floats,
    now_days: float,
    mc: float,
    gaps: Gaps = (),
) -> Posterior:
    """Learn from the aftershocks of the first `now_days`. The times of `gaps` count from the main shock.

    Small events are missed at first, so only those above Mc(t) = max(mc, Mm / 2 - 0.25 - log10 t) are used.
    """

    def completeness(days: Floats) -> Floats:
        step = np.searchsorted([time_us / DAY_US for time_us, _ in gaps], days, side="right")
        catalogue = np.maximum(mc, np.array([mc, *(level for _, level in gaps)])[step])
        return np.maximum(catalogue, main / 2 - 0.25 - np.log10(np.maximum(days, _FIRST_DAYS)))

    steps = np.linspace(-2.5, 2.5, 11) if prior.p_sigma else np.zeros(1)
    p = prior.p_mean + prior.p_sigma * steps
    seen = ages_days[magnitudes >= completeness(ages_days) - 1e-6]
    edges = np.geomspace(_FIRST_DAYS, max(now_days, _FIRST_DAYS), 400)
    visible = 10 ** (prior.b * (main - completeness(np.sqrt(edges[:-1] * edges[1:]))))
    exposure = _omori(p[:, None], prior.c_days, edges[:-1], edges[1:]) @ visible
    log_weight = len(seen) * math.log(10) * _A_VALUES - np.outer(exposure, 10**_A_VALUES)
    log_weight -= (p * np.log(seen + prior.c_days).sum() + steps**2 / 2)[:, None]
    log_weight -= ((_A_VALUES - prior.a_mean) / prior.a_sigma) ** 2 / 2
    weight = np.exp(log_weight - log_weight.max())
    return Posterior(prior, main, p, _A_VALUES, weight / weight.sum())


def predict(case: Case) -> Prediction:
    """The main shock's aftershocks under the default prior, and the zone's usual earthquakes."""
    prior, main, events, magnitudes = Prior(), case.sequence.main, case.aftershocks, case.magnitudes
    ages_days, now_days = (events.time_us - main.time_us) / DAY_US, (case.time_us - main.time_us) / DAY_US
    gaps = [(time_us - main.time_us, level) for time_us, level in case.gaps]
    posterior = update(prior, main.magnitude, ages_days, events.magnitude, now_days, case.mc, gaps)
    usual = (case.usual_per_day or 0.0) * 10 ** (prior.b * (case.mc - magnitudes))
    expected = posterior.expected(now_days, now_days + WINDOW_DAYS, magnitudes)
    expected += np.outer(WINDOW_DAYS, usual)[..., None, None]
    evenly = (np.arange(case.runs) + 0.5) / case.runs
    drawn = expected.reshape(*expected.shape[:2], -1)[..., np.searchsorted(posterior.weight.cumsum(), evenly)]
    so_far = posterior.average(posterior.expected(now_days, now_days + RATE_EDGES_DAYS, magnitudes[:1]))
    by_p, by_a = posterior.weight.sum(axis=1), posterior.weight.sum(axis=0)
    a, p = float(by_a @ posterior.a), float(by_p @ posterior.p)
    return Prediction(
        np.random.default_rng(case.seed).poisson(drawn),
        posterior.average(-np.expm1(-expected)),
        posterior.average(expected),
        np.diff(so_far[:, 0]) / np.diff(RATE_EDGES_DAYS) + usual[0],
        {
            "a": a,
            "aSigma": math.sqrt(by_a @ (posterior.a - a) ** 2),
            "p": p,
            "pSigma": math.sqrt(by_p @ (posterior.p - p) ** 2),
            "b": prior.b,
            "c": prior.c_days,
        },
    )
