"""ETAS and forecasts through their commands, and how the fit's time grows with the catalogue."""

import time

import numpy as np

from benchmarks.timing import TELLURIA, best_seconds, run_command
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.training import train
from telluria.models.geography import Box
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.fitting import fit_etas
from telluria.models.seismicity.etas.kernels import Parameters, classes_of
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import points
from telluria.models.seismicity.etas.simulation import simulate
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import YEAR_US, parse_time
from validation.etas_published import CATALOGS, load
from validation.station_trust import GRID, taiwan_catalog

SAN_JACINTO = "san_jacinto/SanJac_catalog.csv.gz"
GDMS = CATALOGS / "taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def all_pairs(catalog):
    """The usual NumPy recipe for one evaluation of the rates. A fit takes a hundred or more."""
    places, classes = (
        points(catalog.latitude, catalog.longitude, catalog.days),
        classes_of(catalog.magnitude, 1.0),
    )
    productivity, spread = np.exp(0.1 * classes), 0.002 * np.exp(0.08 * classes)
    for j in range(1, len(catalog)):
        apart = places[j] - places[:j]
        km2 = (apart[:, :3] ** 2).sum(axis=1)
        (
            productivity[:j]
            * (1 + apart[:, 3] / 1e-4) ** -0.85
            * (1 + km2 / spread[:j]) ** -1.55
            / spread[:j]
        ).sum()


def fit_seconds(years):
    box = Box(33, 34, -117, -116)
    truth = EtasModel(
        Parameters(3.8, 0.3, 1.1, 1e-3, 1.05, 500, 0.01, 1.6, 0.8),
        GutenbergRichter(1.0, 1.0),
        Background(box),
    )
    catalog = simulate(truth, 0, round(years * YEAR_US), np.random.default_rng(0))
    start = time.perf_counter()
    fit_etas(catalog, box, 1.0, 0, round(years * YEAR_US))
    return len(catalog), time.perf_counter() - start


if __name__ == "__main__":
    fit_seconds(0.2)  # compiles
    seconds, megabytes = run_command(
        TELLURIA,
        "etas",
        CATALOGS / SAN_JACINTO,
        "--box=33,34,-117,-116",
        "--mc=1",
        "--train=2009/2016",
        "--test=2016/2018",
    )
    print(f"etas, San Jacinto: {seconds:.1f} s, {megabytes:.0f} MB (target: about 30 s, under 1 GB)")
    seconds = best_seconds(all_pairs, load(SAN_JACINTO).between(None, parse_time("2016")), repeats=1)
    print(f"  one evaluation over all pairs in NumPy, of the hundred that a fit takes: {seconds:.1f} s")
    (few, short), (many, long) = fit_seconds(5.3), fit_seconds(53)
    power = np.log(long / short) / np.log(many / few)
    print(
        f"fit: {few:,} events {short:.1f} s, {many:,} events {long:.1f} s: "
        f"N^{power:.2f} (target: far below 2)"
    )
    catalog, at_us = taiwan_catalog(), parse_time("2024-04-04")
    seconds = best_seconds(issue, train(catalog, GRID, 3.0, at_us), catalog, at_us)
    whole, _ = run_command(TELLURIA, "forecast", GDMS, "--region=taiwan", "--at=2024-04-04")
    print(
        f"Taiwan forecast: {1000 * seconds:.1f} ms to issue; "
        f"{whole:.1f} s for the command, with its fit (target: 5 s)"
    )
    seconds, megabytes = run_command(TELLURIA, "evaluate", GDMS, "--region=taiwan", "--test=2016/2025")
    print(f"evaluate, Taiwan 2016-2024: {seconds:.0f} s, {megabytes:.0f} MB (target: 15 minutes)")
