"""Maximum likelihood, alternating with stochastic declustering for the background."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import blind_periods
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.declustering import TOLERANCE
from telluria.models.seismicity.etas.kernels import Parameters, class_shares, mean_offspring
from telluria.models.seismicity.etas.likelihood import NO_PERIODS, Exposure, Likelihood
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import points, sample_pairs
from telluria.models.seismicity.etas.plane import area_km2, with_margin
from telluria.models.seismicity.gutenberg_richter import fit_gutenberg_richter
from telluria.models.times import DAY_US

MIN_EVENTS = 100
MAX_BRANCHING = 0.98
MAX_MAGNITUDE_SPAN = 12.0
SHORTEST_BLIND_DAYS = 0.005
APART_DAYS = 180.0
_ROUGH_TOLERANCE = 1.0
_MAX_ROUNDS = 12


class TooFewEvents(InputError):
    """The catalogue is too thin for ETAS."""


@dataclass(frozen=True)
class Options:
    smoothed: bool = True  # the background; otherwise it is uniform
    tapered: bool = True  # the Omori law
    blind: bool = True  # leave out the time after large shocks in which small events are missed
    least_alpha: float = 0.0  # as a share of beta, the magnitudes' own exponent


@dataclass(frozen=True, eq=False)
class Fit:
    """`errors` are standard errors, given the background's shape; NaN for a parameter at its limit."""

    model: EtasModel
    errors: dict[str, float]
    log_likelihood: float
    events: int
    converged: bool


class Search:
    """The parameters as a vector of like scales. The branching ratio stands for A, to be bounded."""

    def __init__(self, shares: Floats, tapered: bool, start: Parameters, least_alpha: float = 0.0) -> None:
        self.shares, self.tapered = shares, tapered
        limits = [
            (-25, 15),  # ln mu
            (math.log(1e-4), math.log(MAX_BRANCHING)),
            (min(least_alpha, 2.0), 3.5),  # alpha
            (math.log(1e-6), math.log(10)),  # ln c
            (3 if tapered else 10.05, 30),  # 10 p
            (math.log(1e-4), math.log(1e5)),  # ln D
            (math.log(0.1), math.log(5)),  # ln (q - 1)
            (0, 3),  # gamma
            (0, math.log(5e4)),  # ln tau
        ]
        self.limits = np.array(limits[: 8 + tapered])
        logs = np.log([start.mu, mean_offspring(start, shares), start.c, start.D, start.q - 1, start.tau])
        x = [logs[0], logs[1], start.alpha, logs[2], 10 * start.p, logs[3], logs[4], start.gamma, logs[5]]
        self.x = np.clip(x[: 8 + tapered], *self.limits.T)
        self.converged = False

    def parameters_at(self, x: Floats) -> Parameters:
        raw, grown = x.tolist(), np.exp(x).tolist()
        tau = grown[8] if self.tapered else math.inf
        unit = Parameters(grown[0], 1.0, raw[2], grown[3], raw[4] / 10, tau, grown[5], 1 + grown[6], raw[7])
        return replace(unit, A=grown[1] / mean_offspring(unit, self.shares))

    @property
    def parameters(self) -> Parameters:
        return self.parameters_at(self.x)

    def climb(self, likelihood: Likelihood, precision: float) -> float:
        """Move to the maximum, to within about `precision` in the log-likelihood, and return it."""
        from scipy.optimize import minimize

        scale = 0.3 * len(likelihood.density)

        def loss(x: Floats) -> tuple[float, Floats]:
            value, gradient = likelihood.with_gradient(self.parameters_at, x)
            return -value / scale, -gradient / scale

        options = {"ftol": precision / scale, "maxiter": 300}
        result = minimize(loss, self.x, jac=True, method="SLSQP", bounds=self.limits, options=options)
        self.x, self.converged = result.x, bool(result.success)
        return float(-result.fun * scale)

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
        for name, value in asdict(self.parameters).items():
            change = np.array([getattr(self.parameters_at(x), name) - value for x in nudged]) / step
            variance = float(change @ covariance @ change)
            errors[name] = math.sqrt(variance) if variance > 0 else math.nan
        return errors


def _smoother(background: Background, targets: Catalog, guess: Floats) -> Callable[[Floats], Floats]:
    """From the targets' weights to the density at each, leaving out the events near it in time.

    Otherwise an event, or its own cluster, would count as evidence for background at its place.
    """
    from scipy.sparse import coo_array, csr_array

    span_days = float(np.ptp(targets.days))
    apart_days = min(APART_DAYS, span_days / 20)
    places, width = points(targets.latitude, targets.longitude, targets.days), background.bandwidth_km
    kernels = csr_array((len(targets), len(targets)), dtype=np.float32)
    for pairs in sample_pairs(
        places, (guess + 0.02) * width, width**2, places, 2 * TOLERANCE, None, apart_days
    ):
        values = background.kernel(pairs).astype(np.float32)
        kernels += coo_array((values, (pairs.target, pairs.source)), shape=kernels.shape).tocsr()
    kept = 1 - 2 * apart_days / (span_days or 1)
    return lambda weight: background.normalised(kernels @ weight.astype(np.float32) / kept, weight)


def fit_etas(
    catalog: Catalog,
    box: Box,
    mc: float,
    start_us: int,
    end_us: int,
    options: Options = Options(),
    warm: Parameters | None = None,
) -> Fit:
    """Fit the events in `box` from `start_us` to `end_us`. Earlier and nearby events count as triggers."""
    sources = catalog.between(None, end_us).at_least(mc).within(with_margin(box))
    blind = blind_periods(sources, mc, SHORTEST_BLIND_DAYS) if options.blind else NO_PERIODS
    targets = sources.between(start_us, None).within(box)
    targets = targets[np.searchsorted(blind[0], targets.days) == np.searchsorted(blind[1], targets.days)]
    if len(targets) < MIN_EVENTS:
        raise TooFewEvents(
            f"too few events to fit ETAS: {len(targets)} at magnitude {mc:g} or more in the box and period, "
            f"and it needs {MIN_EVENTS}"
        )
    if sources.magnitude.max() - mc > MAX_MAGNITUDE_SPAN:
        raise InputError(
            f"magnitude {sources.magnitude.max():g} is more than {MAX_MAGNITUDE_SPAN:g} above mc"
        )
    law = fit_gutenberg_richter(targets.magnitude, mc)
    law = replace(law, maximum=max(law.maximum, float(sources.magnitude.max()) + 0.5))
    exposure = Exposure(sources, box, start_us / DAY_US, end_us / DAY_US, blind)
    spread_km2 = 10 ** (0.8 * (mc - 3))
    start = warm or Parameters(
        len(targets) / exposure.days / 3, 0.3, 1.2, 0.005, 1.1, 2e3, spread_km2, 1.6, 1
    )
    search = Search(class_shares(law), options.tapered, start, options.least_alpha * law.beta)
    density = np.full(len(targets), 1 / area_km2(box))
    if warm is None:
        search.climb(Likelihood(sources, targets, mc, exposure, density, start, _ROUGH_TOLERANCE), 0.1)
    likelihood = Likelihood(sources, targets, mc, exposure, density, search.parameters, TOLERANCE)
    background, settled = Background(box), True
    if options.smoothed:
        background, settled = _alternate(search, likelihood, targets, box)
    best = search.climb(likelihood, 1e-4)
    model = EtasModel(search.parameters, law, background)
    return Fit(model, search.errors(likelihood), best, len(targets), settled and search.converged)


def _alternate(search: Search, likelihood: Likelihood, targets: Catalog, box: Box) -> tuple[Background, bool]:
    """Smooth the events by their probability of being background, refit, and repeat until nothing moves."""
    background = Background.around(targets, box)
    smoother, last = None, math.inf
    for _ in range(_MAX_ROUNDS):
        mu = search.parameters.mu
        rates = likelihood.rates(search.parameters)[0]
        weight = mu * likelihood.density / rates
        triggered = rates * (1 - weight)
        smoother = smoother or _smoother(background, targets, weight)
        for _ in range(5):
            likelihood.density = smoother(weight)
            weight = mu * likelihood.density / (mu * likelihood.density + triggered)
        search.climb(likelihood, 0.01)
        if settled := abs(math.log(search.parameters.mu / last or 1e-9)) < 0.005:
            break
        last = search.parameters.mu
    return replace(background, weight=weight), settled
