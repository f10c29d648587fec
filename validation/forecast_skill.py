"""Forecasts of the real Taiwan catalogue: the choice of alpha, the back-test, and thin catalogues."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from telluria.models.forecast import training
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.scoring import Scoreboard
from telluria.models.forecast.walk_forward import walk_forward
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.fitting import Options
from telluria.models.times import DAY_US, YEAR_US, parse_time
from telluria.monitor.library.backtest import back_test
from telluria.monitor.reports.skill import skill_text
from validation.etas_published import load
from validation.station_trust import GRID, TAIWAN, taiwan_catalog


def back_test_with_shocks(catalog, start, end, refit_us=YEAR_US):
    """The report, and a line on the days that start a minute after each ML >= 5. These overlap."""
    period, after = (parse_time(start), parse_time(end)), np.zeros(2)

    def watched():
        for forecast in walk_forward(catalog, GRID, TAIWAN.mc, *period, (1.0, 7.0), 5.0, refit_us):
            if forecast.prompted:
                day = catalog.between(forecast.time_us, forecast.time_us + DAY_US)
                after[:] += len(day.at_least(4).within(GRID.box)), forecast.rate(1.0, 4).sum()
            yield forecast

    report = back_test(watched(), catalog, TAIWAN, period, Scoreboard(4.0, 1.0), {}, lambda share: None)
    return report, "in the day after each ML >= 5, {:,.0f} of ML >= 4 came and {:,.0f} were expected".format(
        *after
    )


def choice_of_alpha(catalog):
    for least in (0.0, 0.75, 0.9):
        with patch.object(training, "FIT_OPTIONS", Options(least_alpha=least)):
            report, shocks = back_test_with_shocks(catalog, "2002", "2015-12-20", 2 * YEAR_US)
        gain = report["gain_over_smoothed"]["per_earthquake"]
        print(f"2002-2015, alpha >= {least} beta: daily gain {gain:.3f}; {shocks}", flush=True)


def thin_endings(catalog):
    """The 7-day rate with only a thin source for the last 90 days, over that from the full catalogue."""
    usgs = load("taiwan/comcat_taiwan_1961-2025.csv.gz")
    sources = {
        "USGS": (replace(usgs, magnitude=usgs.magnitude + 0.34), 4.84),
        "felt": (load("taiwan/scweb_felt_1995-2025_localtime.csv.gz"), 5.0),
        "nothing": (usgs[:0], np.inf),
    }
    ratios, model = {name: [] for name in sources}, None
    for time_us in [parse_time(f"{year}-{month}") for year in range(2016, 2025) for month in ("01", "07")]:
        cut_us = time_us - 90 * DAY_US
        model = training.train(catalog, GRID, TAIWAN.mc, cut_us, previous=model)
        full = issue(model, catalog, time_us, (7.0,)).rates.sum()
        for name, (thin, least) in sources.items():
            known = Catalog.joined([catalog.between(None, cut_us), thin.between(cut_us, None)])
            rates = [
                issue(model, known, time_us, (7.0,), gaps).rates.sum() for gaps in ([(cut_us, least)], ())
            ]
            ratios[name].append(np.divide(rates, full))
    print("Thin data for the last 90 days, at 18 times: rate over the full catalogue's, median (range)")
    for name, found in ratios.items():
        filled, naive = (f"{np.median(r):.2f} ({r.min():.2f}-{r.max():.2f})" for r in np.transpose(found))
        print(f"  {name:<8}{filled}; taken at face value {naive}")


if __name__ == "__main__":
    catalog = taiwan_catalog()
    choice_of_alpha(catalog)
    report, shocks = back_test_with_shocks(catalog, "2016", "2025")
    print(skill_text(report), f"Also, {shocks}", sep="\n", flush=True)
    thin_endings(catalog)
