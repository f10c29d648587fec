"""ETAS and forecasts through their commands, and how the fit's time grows with the catalogue."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import telluria
from benchmarks.timing import TELLURIA, best_seconds, run_command
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.training import train
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.etas.background import Background
from telluria.models.seismicity.etas.fitting import fit_etas
from telluria.models.seismicity.etas.kernels import Parameters, classes_of
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.seismicity.etas.pairs import points
from telluria.models.seismicity.gutenberg_richter import GutenbergRichter
from telluria.models.times import DAY_US, YEAR_US, format_day, parse_time
from validation.etas_published import CATALOGS, load
from validation.plain_etas import simulate

SAN_JACINTO = "san_jacinto/SanJac_catalog.csv.gz"
GDMS = CATALOGS / "taiwan/GDMScatalog_2000-2025_ML3.csv.gz"
SMALL_BOX = Box(33, 34, -117, -116)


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


def small_region(years):
    """A simulated catalogue of one square degree, with 3,300 events a year."""
    parameters = Parameters(3.8, 0.3, 1.1, 1e-3, 1.05, 500, 0.01, 1.6, 0.8)
    truth = EtasModel(parameters, GutenbergRichter(1.0, 1.0), Background(SMALL_BOX))
    return simulate(truth, 0, round(years * YEAR_US), np.random.default_rng(0))


def fit_seconds(years):
    """The number of events in the small region, and the seconds that their fit takes."""
    events = small_region(years)
    return len(events), best_seconds(fit_etas, events, SMALL_BOX, 1.0, 0, round(years * YEAR_US), repeats=1)


def written(events, path):
    telluria.read_catalog(events).to_frame().drop(columns="id").to_csv(path, index=False, float_format="%.4f")
    return path


def small_region_catalog(folder, years):
    """Write the small region's catalogue, and return the arguments with which `etas` fits all of it."""
    path = written(small_region(years), Path(folder) / f"small-{years}.csv")
    return [
        path,
        "--box=33,34,-117,-116",
        "--mc=1",
        f"--train=1970/{format_day(round(years * YEAR_US))}",
    ]


def national_catalog(folder):
    """Write 237,000 events in ten years of a box of 51,200 cells, and return the arguments of `forecast`."""
    parameters = Parameters(28.0, 0.3, 1.1, 1e-3, 1.05, 500, 1.0, 1.6, 0.8)
    rng = np.random.default_rng(0)
    spots = rng.uniform(30, 46, 300), rng.uniform(128, 160, 300), np.full(300, 15.0), np.ones(300)
    truth = EtasModel(parameters, GutenbergRichter(2.5, 1.0), Background(Box(30, 46, 128, 160), *spots))
    path = written(simulate(truth, 0, 10 * YEAR_US, rng), Path(folder) / "national.csv")
    return [path, "--box=30,46,128,160", "--mc=2.5"]


def taiwan():
    """Issuing a forecast, and the whole command: as usual, and with nothing compiled."""
    catalog, at_us = telluria.read_catalog(GDMS).events, parse_time("2024-04-04")
    model = train(catalog, Grid.covering(Box(20.8, 26.3, 118.4, 123.7), 0.1), 3.0, at_us - 400 * DAY_US)
    usual, busy = (
        best_seconds(lambda t=t: issue(model, catalog[:], t), repeats=10)
        for t in (at_us - 100 * DAY_US, at_us)
    )
    print(f"Taiwan forecast: {1000 * usual:.1f} ms to issue, {1000 * busy:.1f} ms a day after Hualien")
    command = TELLURIA, "forecast", GDMS, "--region=taiwan", "--at=2024-04-04"
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
        first, *later = (run_command(*command)[0] for _ in range(4))
    print(f"  the command, with its fit: {min(later):.1f} s (target 2 s); its first use {first:.1f} s (6 s)")


if __name__ == "__main__":
    fit_seconds(0.2)  # compiles
    options = "--box=33,34,-117,-116", "--mc=1", "--train=2009/2016", "--test=2016/2018"
    seconds, megabytes = run_command(TELLURIA, "etas", CATALOGS / SAN_JACINTO, *options)
    print(f"etas, San Jacinto: {seconds:.1f} s, {megabytes:.0f} MB")
    seconds = best_seconds(all_pairs, load(SAN_JACINTO).between(None, parse_time("2016")), repeats=1)
    print(f"  one evaluation over all pairs in NumPy, of the hundred that a fit takes: {seconds:.1f} s")
    (few, short), (many, long) = fit_seconds(5.3), fit_seconds(53)
    power = np.log(long / short) / np.log(many / few)
    print(f"fit: {few:,} events {short:.1f} s, {many:,} events {long:.1f} s: N^{power:.2f} (target 12 s)")
    taiwan()
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = run_command(TELLURIA, "forecast", *national_catalog(folder))
    print(
        f"forecast, 237,000 events on 51,200 cells: {seconds:.1f} s, {megabytes:.0f} MB (target 29 s, 1 GB)"
    )
