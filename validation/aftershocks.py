"""Both models' sequence forecasts after real main shocks, beside what came.

    python -m validation.aftershocks [taiwan] [italy] [indonesia]

Each shock is forecast an hour, a day and a week later, from a fit that ends before it.
"""

import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from telluria.ingest.catalogs.files import read_catalogs
from telluria.models.aftershocks.issuing import MODELS, case_of, forecast_sequence
from telluria.models.aftershocks.scoring import WindowOutcome, outcomes
from telluria.models.aftershocks.sequences import find_sequences
from telluria.models.forecast.training import train
from telluria.models.geography import Box, Grid
from telluria.models.times import DAY_US, HOUR_US, parse_time

CATALOGS = Path(__file__).parents[2] / "shared" / "data" / "catalogs"
LAGS_US = (HOUR_US, DAY_US, 7 * DAY_US)
REFIT_YEARS = 4


@dataclass(frozen=True)
class Region:
    files: str
    box: Box
    mc: float
    main: float  # the least magnitude of a main shock
    counted: float
    years: range


REGIONS = {
    "taiwan": Region(
        "taiwan/GDMS*ML3.csv.gz", Box(20.8, 26.3, 118.4, 123.7), 3.0, 5.8, 4.0, range(2005, 2024 + 1)
    ),
    "italy": Region("italy/horus.csv.gz", Box(36, 47.5, 6, 19), 3.0, 5.0, 4.0, range(1990, 2019)),
    "indonesia": Region("sumatra/*", Box(-11, 7, 94, 141), 4.7, 7.0, 5.0, range(2004, 2021)),
}


@cache
def catalog_of(region):
    return read_catalogs(sorted(CATALOGS.glob(region.files))).catalog.at_least(region.mc)


@cache
def fit_of(region, year):
    return train(catalog_of(region), Grid.covering(region.box, 0.1), region.mc, parse_time(str(year)))


def cases(region):
    """A case for each lag after each shallow shock that is the largest of its sequence at that time."""
    catalog = catalog_of(region)
    for year in region.years:
        shocks = catalog.between(parse_time(str(year)), parse_time(str(year + 1))).at_least(region.main)
        for at_us, shock_us in (
            (time_us + lag, time_us) for time_us in shocks.time_us.tolist() for lag in LAGS_US
        ):
            for sequence in find_sequences(catalog, at_us - 1, region.main - 0.5, box=region.box):
                if sequence.main.time_us == shock_us and not sequence.deep:
                    fit = fit_of(region, year - (year - region.years[0]) % REFIT_YEARS)
                    yield case_of(sequence, catalog, at_us, fit, runs=500)


def rows(name):
    region = REGIONS[name]
    catalog = catalog_of(region)
    for case in cases(region):
        main = case.sequence.main
        for model in MODELS:
            forecast = forecast_sequence(case, model)
            for window in forecast.windows:
                found = outcomes(forecast, catalog, int(catalog.time_us[-1]), window.name)
                came = case.sequence.zone.events(catalog.between(case.time_us, found[0].end_us))
                larger = WindowOutcome(
                    0, 0, window.larger, len(came.at_least(main.magnitude)), found[0].finished
                )
                for size, one in (*((f"{one.count.magnitude:g}", one) for one in found), ("larger", larger)):
                    if one.finished:
                        yield {
                            **{"region": name, "shock": main.time_us, "main": main.magnitude, "model": model},
                            **{"window": window.name, "size": size, "counted": size == f"{region.counted:g}"},
                            **{"came": one.came, "median": one.median, "chance": one.count.probability},
                            **{"covered": one.covered, "log_score": one.log_score},
                        }


def report(table):
    counted, larger = table[table.counted], table[table["size"] == "larger"].assign(any=lambda t: t.came > 0)
    print(f"{table.groupby(['region', 'shock']).ngroups} main shocks\n\nCounts of M4, or M5 in Indonesia")
    factor = np.log((counted.came + 1) / (counted["median"] + 1))
    by_window = counted.assign(factor=factor).groupby(["window", "model"], sort=False)
    print(
        by_window.agg(
            forecasts=("came", "size"),
            covered=("covered", "mean"),
            log_score=("log_score", "mean"),
            came_over_median=("factor", lambda logs: np.exp(logs.mean())),
        ).round(2)
    )
    sums = {"forecasts": ("any", "size"), "expected": ("chance", "sum"), "came": ("any", "sum")}
    print("\nA shock as large or larger")
    print(larger.groupby(["window", "model"], sort=False).agg(**sums).round(1))
    week = larger[larger.window == "week"]
    print("\nThe same in a week, by the chance that was given")
    levels = pd.cut(week.chance, [0, 0.02, 0.05, 0.1, 0.2, 1])
    print(week.groupby(["model", levels], observed=True).agg(**sums).round(1))


if __name__ == "__main__":
    report(pd.DataFrame([row for name in sys.argv[1:] or REGIONS for row in rows(name)]))
