"""ETAS against published fits: San Jacinto (EarthquakeNPP), and Italy and Iran (Jalilian 2019)."""

import math
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import shapely

from telluria.ingest.catalogs.files import read_catalogs
from telluria.models.geography import KM_PER_DEGREE, Box, distance_km
from telluria.models.seismicity.etas.fitting import FitOptions, ParameterSearch, fit_etas
from telluria.models.seismicity.etas.kernels import DELAYS, Parameters, class_shares
from telluria.models.seismicity.etas.likelihood import Exposure, Likelihood, score
from telluria.models.seismicity.etas.plane import area_km2, ladder_inside
from telluria.models.times import DAY_US, parse_time

CATALOGS = Path(__file__).parents[2] / "shared" / "data" / "catalogs"
SAN_JACINTO = Box(33, 34, -117, -116)
ITALY = {"A": 0.2115, "alpha": 1.5596, "c": 0.0123, "p": 1.1688, "D": 1.3185, "q": 1.8895, "gamma": 0.9123}
IRAN = {
    "A": 0.1862,
    "alpha": 2.7071,
    "c": 0.0471,
    "p": 1.1548,
    "D": 0.0160 * KM_PER_DEGREE**2,
    "q": 2.3234,
    "gamma": 0.0238,
}
PLAIN = FitOptions(tapered=False, blind=False)


def load(name):
    return read_catalogs([CATALOGS / name]).catalog


def benchmark_parameters():
    """EarthquakeNPP's fit of k0 exp(a m) exp(-t/tau) (t + c)^(-1-omega) (r² + d exp(gamma m))^(-1-rho)."""
    mu, k0, c, tau, d = 10 ** np.array([-4.12668, -3.47864, -4.38862, 3.00963, -2.49390])
    a, omega, gamma, rho = 1.25613, -0.18134, 0.83352, 0.47007
    in_time = np.trapezoid(np.exp(-DELAYS / tau) * (DELAYS + c) ** (-1 - omega), DELAYS)
    productivity = k0 * in_time * math.pi / rho * d**-rho
    return Parameters(
        mu * area_km2(SAN_JACINTO), productivity, a - gamma * rho, c, 1 + omega, tau, d, 1 + rho, gamma
    )


def san_jacinto():
    """Test log-likelihoods per event."""
    catalog = load("san_jacinto/SanJac_catalog.csv.gz")
    start_us, split_us, end_us = map(parse_time, ("2009", "2016", "2018"))
    uniform, default = (
        fit_etas(catalog, SAN_JACINTO, 1.0, start_us, split_us, options).model
        for options in (FitOptions(smoothed=False, blind=False), FitOptions())
    )
    models = {
        "published parameters": replace(uniform, parameters=benchmark_parameters()),
        "uniform": uniform,
        "default": default,
    }
    scores = {name: score(model, catalog, split_us, end_us) for name, model in models.items()}
    return {name: one.log_likelihood / one.events for name, one in scores.items()}


def italy():
    catalog = load("etas_published/italy.csv")
    return fit_etas(
        catalog, Box(35, 48, 6, 19), 3.0, parse_time("2005-04-16"), parse_time("2013-11-02"), PLAIN
    )


def iran():
    """The fit in the polygon's bounding box; and one with the polygon and a background built as Jalilian's.

    That background has Gaussian kernels, at least 0.05° wide, and counts each event's own kernel.
    """
    catalog, (start_us, end_us) = load("etas_published/iran.csv"), map(parse_time, ("1991", "2011"))
    box = Box(25, 38, 43, 59)
    boxed = fit_etas(catalog, box, 4.5, start_us, end_us, PLAIN)
    polygon = shapely.Polygon([(52, 26), (59, 25), (58, 29), (45, 38), (43, 35)])
    sources = catalog.between(None, end_us).at_least(4.5)
    north, east = sources.latitude, sources.longitude
    wanted = shapely.intersects_xy(polygon, east, north) & (sources.time_us >= start_us)
    exposure = Exposure(sources, box, start_us / DAY_US, end_us / DAY_US)
    exposure.inside[:] = 0
    for south in np.arange(25, 38, 0.1):
        west, _, far, _ = (polygon & shapely.LineString([(40, south + 0.05), (60, south + 0.05)])).bounds
        exposure.inside += ladder_inside(Box(south, south + 0.1, west, far), north, east)
    apart_km = distance_km(north[:, None], east[:, None], north, east)
    width_km = np.maximum(np.sort(apart_km, axis=1)[:, 5], 0.05 * KM_PER_DEGREE)
    kernels = np.exp(-0.5 * (apart_km / width_km) ** 2) / (2 * np.pi * width_km**2)
    steps = np.random.default_rng(0).normal(size=(2, 200, 1)) * width_km / KM_PER_DEGREE
    inside = shapely.intersects_xy(
        polygon, east + steps[0] / np.cos(np.radians(north)), north + steps[1]
    ).mean(axis=0)
    guide, weight = boxed.model.parameters, np.ones(len(sources))
    search = ParameterSearch(class_shares(boxed.model.magnitudes), False, guide)
    everywhere, targets = (
        Likelihood(sources, t, 4.5, exposure, weight, guide, 0.01) for t in (sources, sources[wanted])
    )
    for _ in range(10):
        everywhere.density = kernels @ weight / (weight @ inside)
        targets.density = everywhere.density[wanted]
        search.climb(targets, 1e-4)
        weight = search.parameters.mu * everywhere.density / everywhere.rates(search.parameters)[0]
    return boxed, search.parameters, int(wanted.sum())


def row(name, values):
    print(f"  {name:<28}" + "".join(f"{values[key]:>9.4g}" for key in ITALY))


if __name__ == "__main__":
    print("San Jacinto, test log-likelihood per event (published: -4.2656)")
    for name, value in san_jacinto().items():
        print(f"  {name:<22}{value:.4f}")
    print(f"{'Italy':<30}" + "".join(f"{key:>9}" for key in ITALY))
    fit = italy()
    row("Jalilian", ITALY), row("Telluria", asdict(fit.model.parameters)), row("standard error", fit.errors)
    print("Iran")
    fit, alike, events = iran()
    (
        row("Jalilian", IRAN),
        row("Telluria, in the box", asdict(fit.model.parameters)),
        row("standard error", fit.errors),
    )
    row(f"his set-up ({events} events)", asdict(alike))
