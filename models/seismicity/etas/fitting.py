"""Maximum likelihood, alternating with stochastic declustering for the background."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import blind_periods
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.declustering import TOLERANCE
from telluria.models.seismicity.etas.kernels import (
    CLASS_WIDTH,
    SYMBOLS,
    Parameters,
    class_shares,
    mean_offspring,
)
from telluria.models.seismicity.etas.likelihood import NO_PERIODS, Exposure, Likelihood
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import points, sample_pairs
from telluria.models.seismicity.etas.plane import area_km2
from telluria.models.seismicity.etas.priors import generic_parameters, log_prior
from telluria.models.seismicity.gutenberg_richter import fit_gutenberg_richter, forecast_law
from telluria.models.seismicity.resolution import with_times_of_day
from telluria.models.times import DAY_US

MIN_EVENTS = 100
MAX_BRANCHING = 0.98
MAX_GROWING_BRANCHING = 3.0
MAX_MAGNITUDE_SPAN = 12.0
SHORTEST_BLIND_DAYS = 0.005
APART_DAYS = 180.0
_ROUGH_TOLERANCE = 1.0
_FORECAST_TOLERANCE = 0.05
_MANY_EVENTS = 20_000  # beyond this many, each is given a noisier rate, to keep the time near linear
_MAX_ROUNDS = 12


class TooFewEvents(InputError):
    """The catalogue is too thin for ETAS."""


@dataclass(frozen=True)
class FitOptions:
    """Which model is fitted, and to what."""

    smoothed: bool = True  # the background; otherwise it is uniform
    tapered: bool = True  # the Omori law
    blind: bool = True  # leave out the time after large shocks in which small events are missed
    forecasting: bool = False  # add ruptures, depth, tapered magnitudes and the generic prior


@dataclass(frozen=True, eq=False)
class FitResult:
    """`errors` are standard errors, given the background's shape; NaN for a parameter at its limit."""

    model: EtasModel
    errors: dict[str, float]
    log_likelihood: float
    events: int
    converged: bool
    density: Floats  # of the background at each fitted event, leaving out the events near it in time


class ParameterSearch:
    """The parameters as a vector of like scales. The branching ratio stands for A, to be bounded.

    With a `prior`, the search includes the rupture's part, and finds the posterior's mode.
    """

    def __init__(
        self, shares: Floats, tapered: bool, start: Parameters, prior: Parameters | None = None
    ) -> None:
        self.shares, self.tapered, self.prior = shares, tapered, prior
        self._above = CLASS_WIDTH * np.arange(len(shares))
        ratio, log = mean_offspring(start, shares), math.log
        rows = [  # the start, and the lower and upper limits
            (log(start.mu), -25, 15),
            (log(ratio), log(1e-4), log(MAX_BRANCHING)),
            (start.alpha, 0, 3.5),
            (log(start.c), log(1e-6), log(10)),
            (10 * start.p, 3 if tapered else 10.05, 30),
            (log(start.D), log(1e-4), log(1e5)),
            (log(start.q - 1), log(0.1), log(5)),
            (start.gamma, 0, 3),
        ]
        if tapered:
            rows.append((log(start.tau), 0, log(5e4)))
        if prior:
            on_rupture = start.B * shares @ 10**self._above
            rows += [(log(on_rupture / (ratio - on_rupture)), -8, 5), (log(start.R), log(1e-9), log(1e5))]
        table = np.array(rows)
        self.limits = table[:, 1:]
        self.x = np.clip(table[:, 0], *self.limits.T)
        self.converged, self._curvature = False, np.eye(len(rows))

    def parameters_at(self, x: Floats) -> Parameters:
        """The parameters that a vector stands for."""
        raw, grown = x.tolist(), np.exp(x).tolist()
        odds = grown[-2] if self.prior else 0.0  # that an offspring belongs to the rupture's part
        near = grown[1] / (1 + odds)
        return Parameters(
            mu=grown[0],
            A=near / float(self.shares @ np.exp(raw[2] * self._above)),
            alpha=raw[2],
            c=grown[3],
            p=raw[4] / 10,
            tau=grown[8] if self.tapered else math.inf,
            D=grown[5],
            q=1 + grown[6],
            gamma=raw[7],
            B=near * odds / float(self.shares @ 10**self._above),
            R=grown[-1] if self.prior else 0.0,
            halving_km=self.prior.halving_km if self.prior else None,
        )

    @property
    def parameters(self) -> Parameters:
        """Where the search stands."""
        return self.parameters_at(self.x)

    def climb(self, likelihood: Likelihood, precision: float) -> float:
        """Move to the maximum, to within about `precision` in the log-likelihood, and return it.

        The axes are those in which earlier climbs found the surface round, so a later one takes few steps.
        """
        from scipy.optimize import approx_fprime, minimize

        scale, origin, (lowest, highest) = 0.3 * len(likelihood.density) + 10, self.x, self.limits.T
        axes = np.linalg.inv(np.linalg.cholesky(self._curvature)).T
        seen: list[tuple[Floats, Floats]] = []

        def loss(step: Floats) -> tuple[float, Floats]:
            x = np.clip(origin + axes @ step, lowest, highest)
            value, gradient = likelihood.with_gradient(self.parameters_at, x)
            if self.prior:
                value, gradient = value + self._log_prior(x), gradient + approx_fprime(x, self._log_prior)
            seen.append((x, -gradient / scale))
            return -value / scale, -gradient @ axes / scale

        room, sides = np.concatenate([origin - lowest, highest - origin]), np.vstack([axes, -axes])
        within = {"type": "ineq", "fun": lambda step: room + sides @ step, "jac": lambda _: sides}
        options = {"ftol": precision / scale, "maxiter": 300}
        result = minimize(loss, 0 * origin, jac=True, method="SLSQP", constraints=within, options=options)
        self.x, self.converged = np.clip(origin + axes @ result.x, lowest, highest), bool(result.success)
        for (x, slope), (next_x, next_slope) in pairwise(seen):
            self._learn_curvature(next_x - x, next_slope - slope)
        return float(-result.fun * scale)

    def _learn_curvature(self, step: Floats, change: Floats) -> None:
        """The BFGS update, from a step and the change in the gradient along it."""
        expected = self._curvature @ step
        if step @ change > 1e-3 * step @ expected > 1e-14:
            self._curvature += np.outer(change, change) / (step @ change)
            self._curvature -= np.outer(expected, expected) / (step @ expected)

    def _log_prior(self, x: Floats) -> float:
        assert self.prior
        return log_prior(self.parameters_at(x), self.prior)

    def allow_growth(self) -> bool:
        """Let the branching ratio pass one. Returns whether its limit had been holding it back."""
        held = self.x[1] > self.limits[1, 1] - 1e-3
        self.limits[1, 1] = math.log(MAX_GROWING_BRANCHING)
        return bool(held)

    def errors(self, likelihood: Likelihood) -> dict[str, float]:
        """From the curvature at the maximum, over the parameters that are not at a limit."""
        free = np.flatnonzero(np.abs(self.x[:, None] - self.limits).min(axis=1) > 1e-3)
        step = 1e-4
        nudged = self.x + step * np.eye(len(self.x))[free]
        slopes = np.array(
            [likelihood.with_gradient(self.parameters_at, x)[1][free] for x in (self.x, *nudged)]
        )
        curvature = (slopes[0] - slopes[1:]) / step
        covariance = np.linalg.pinv((curvature + curvature.T) / 2)
        errors = {}
        for name in SYMBOLS:
            value = getattr(self.parameters, name)
            change = np.array([getattr(self.parameters_at(x), name) - value for x in nudged]) / step
            variance = float(change @ covariance @ change)
            errors[name] = math.sqrt(variance) if variance > 0 else math.nan
        return errors


def _smoother(
    background: Background, targets: Catalog, guess: Floats, tolerance: float
) -> Callable[[Floats], Floats]:
    """From the targets' weights to the density at each, leaving out the events near it in time.

    Otherwise an event, or its own cluster, would count as evidence for background at its place.
    """
    from scipy.sparse import csr_array

    span_days = float(np.ptp(targets.days))
    apart_days = min(APART_DAYS, span_days / 20)
    places, width = points(targets.latitude, targets.longitude, targets.days), background.bandwidth_km
    batches, count = [], len(targets)
    for pairs in sample_pairs(
        places, (guess + 0.02) * width, width**2, places, 2 * tolerance, None, apart_days
    ):
        if len(pairs.target):
            rows = np.arange(pairs.target[0], pairs.target[-1] + 2, dtype=np.int32)
            firsts = np.searchsorted(pairs.target, rows).astype(np.int32)
            entries = background.kernel(pairs).astype(np.float32), pairs.source.astype(np.int32), firsts
            batches.append((slice(rows[0], rows[-1]), csr_array(entries, shape=(len(rows) - 1, count))))
    kept = 1 - 2 * apart_days / (span_days or 1)

    def density(weight: Floats) -> Floats:
        single, sums = weight.astype(np.float32), np.zeros(count)
        for rows, matrix in batches:
            sums[rows] = matrix @ single
        return background.normalised(sums / kept, weight)

    return density


def fit_etas(
    catalog: Catalog,
    box: Box,
    mc: float,
    start_us: int,
    end_us: int,
    options: FitOptions = FitOptions(),
    warm: Parameters | None = None,
) -> FitResult:
    """Fit the events in `box` from `start_us` to `end_us`. Earlier and nearby events count as triggers.

    The branching ratio stays below one, unless the number of events grows through the period.
    """
    sources = with_times_of_day(catalog.between(None, end_us).at_least(mc).within(box.widened()), end_us)
    blind = blind_periods(sources, mc, SHORTEST_BLIND_DAYS) if options.blind else NO_PERIODS
    targets = sources.between(start_us, None).within(box)
    targets = targets[np.searchsorted(blind[0], targets.days) == np.searchsorted(blind[1], targets.days)]
    largest = float(sources.magnitude.max(initial=mc))
    if largest - mc > MAX_MAGNITUDE_SPAN:
        raise InputError(f"magnitude {largest:g} is more than {MAX_MAGNITUDE_SPAN:g} above mc")
    if options.forecasting:
        law, prior = forecast_law(targets.magnitude, mc, largest), generic_parameters(box, mc)
        if not len(targets):
            return FitResult(EtasModel(prior, law, Background(box)), {}, 0.0, 0, True, np.zeros(0))
    elif len(targets) < MIN_EVENTS:
        raise TooFewEvents(
            f"too few events to fit ETAS: {len(targets)} at magnitude {mc:g} or more in the box and period, "
            f"and it needs {MIN_EVENTS}"
        )
    else:
        law, prior = fit_gutenberg_richter(targets.magnitude, mc), None
        law = replace(law, maximum=max(law.maximum, largest + 0.5))
    exposure = Exposure(sources, box, start_us / DAY_US, end_us / DAY_US, blind)
    first_guess = prior or Parameters(1.0, 0.3, 1.2, 0.005, 1.1, 2e3, 10 ** (0.8 * (mc - 3)), 1.6, 1)
    start = warm or replace(first_guess, mu=len(targets) / max(exposure.days, 1) / 3)
    search = ParameterSearch(class_shares(law), options.tapered, start, prior)
    density = np.full(len(targets), 1 / area_km2(box))
    tolerance, precision = (_FORECAST_TOLERANCE, 0.01) if options.forecasting else (TOLERANCE, 1e-4)
    tolerance *= max(len(targets) / _MANY_EVENTS, 1) ** 0.7
    if warm is None:  # a rough fit to the first events gives the guide for sampling the pairs
        few = targets[:_MANY_EVENTS]
        until_us = int(targets.time_us[_MANY_EVENTS]) if len(targets) > _MANY_EVENTS else end_us
        earlier, brief = sources.between(None, until_us + 1), exposure
        if until_us < end_us:
            brief = Exposure(earlier, box, start_us / DAY_US, until_us / DAY_US, blind)
        search.climb(Likelihood(earlier, few, mc, brief, density[: len(few)], start, _ROUGH_TOLERANCE), 0.1)
    likelihood = Likelihood(sources, targets, mc, exposure, density, search.parameters, tolerance)
    background, settled = Background.around(targets, box) if options.smoothed else Background(box), True
    if len(background.weight):
        background, settled = _alternate(search, likelihood, targets, background, tolerance)
    best = search.climb(likelihood, precision)
    if _is_growing(targets, start_us, end_us) and search.allow_growth():
        best = search.climb(likelihood, precision)
    errors = {} if options.forecasting else search.errors(likelihood)
    model = EtasModel(search.parameters, law, background)
    return FitResult(model, errors, best, len(targets), settled and search.converged, likelihood.density)


def _is_growing(targets: Catalog, start_us: int, end_us: int) -> bool:
    """Whether each third of the period has clearly more events than the third before."""
    counts = np.histogram(targets.time_us, 3, (start_us, end_us))[0]
    return bool((counts[1:] > 1.3 * counts[:-1] + 2 * np.sqrt(counts[1:])).all())


def _alternate(
    search: ParameterSearch,
    likelihood: Likelihood,
    targets: Catalog,
    background: Background,
    tolerance: float,
) -> tuple[Background, bool]:
    """Smooth the events by their probability of being background, refit, and repeat until nothing moves."""
    smoother, last = None, math.inf
    for _ in range(_MAX_ROUNDS):
        mu = search.parameters.mu
        rates = likelihood.rates(search.parameters)[0]
        weight = mu * likelihood.density / rates
        triggered = rates * (1 - weight)
        smoother = smoother or _smoother(background, targets, weight, tolerance)
        for _ in range(5):
            likelihood.density = smoother(weight)
            weight = mu * likelihood.density / (mu * likelihood.density + triggered)
        search.climb(likelihood, 0.01)
        if settled := abs(math.log(search.parameters.mu / last or 1e-9)) < 0.005:
            break
        last = search.parameters.mu
    return replace(background, weight=weight), settled
