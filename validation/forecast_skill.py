"""Forecasts of the real Taiwan catalogue: the back-test, the day after large shocks, and thin catalogues."""

from dataclasses import replace

import numpy as np

from models.forecast.issuing import issue
from models.forecast.scoring import Scoreboard
from models.forecast.training import train
from models.forecast.walk_forward import walk_forward
from models.seismicity.catalog import Catalog
from models.times import DAY_US, parse_time
from monitor.forecasting.backtest import back_test
from monitor.forecasting.reports import skill_text
from validation.etas_published import load
from validation.station_trust import GRID, TAIWAN, taiwan_catalog


def back_test_with_shocks(catalog, start_us, end_us):
    """The report, and the observed and expected ML >= 4 in the days from a minute after each ML >= 5."""
    after = np.zeros(2)

    def watched():
        for forecast in walk_forward(catalog, GRID, TAIWAN.mc, start_us, end_us, (1.0, 7.0), 5.0):
            if forecast.prompted:
                came = (
                    catalog.between(forecast.time_us, forecast.time_us + DAY_US).at_least(4).within(GRID.box)
                )
                after[:] += len(came), forecast.rate(1.0, 4).sum()
            yield forecast

    report = back_test(
        watched(), catalog, TAIWAN, (start_us, end_us), Scoreboard(4.0, 1.0), {}, lambda share: None
    )
    return report, after


def thin_endings(catalog, thin, least, times_us):
    """Each time's 7-day rate over that from the full catalogue, with only `thin` for the last 90 days.

    The columns are with its completeness `least` allowed for, and with its silence taken at face value.
    """
    ratios, model = [], None
    for time_us in times_us:
        cut_us = time_us - 90 * DAY_US
        model = train(catalog, GRID, TAIWAN.mc, cut_us, previous=model)
        known = Catalog.joined([catalog.between(None, cut_us), thin.between(cut_us, None)])
        cases = ((catalog, ()), (known, [(cut_us, least)]), (known, ()))
        full, *others = (issue(model, events, time_us, (7.0,), gaps).rates.sum() for events, gaps in cases)
        ratios.append(np.divide(others, full))
    return np.array(ratios)


if __name__ == "__main__":
    catalog = taiwan_catalog()
    report, (observed, expected) = back_test_with_shocks(catalog, parse_time("2016"), parse_time("2025"))
    print(skill_text(report))
    print(
        f"In the day from a minute after each ML >= 5: {observed:.0f} of ML >= 4, and {expected:.0f} expected"
    )
    usgs, felt = (
        load("taiwan/comcat_taiwan_1961-2025.csv.gz"),
        load("taiwan/scweb_felt_1995-2025_localtime.csv.gz"),
    )
    times_us = [parse_time(f"{year}-{month}") for year in range(2016, 2025) for month in ("01", "07")]
    print("Only thin data for the last 90 days, at 18 times: rate over the full catalogue's, median (range)")
    for name, thin, least in (
        ("USGS", replace(usgs, magnitude=usgs.magnitude + 0.34), 4.84),
        ("felt", felt, 5.0),
        ("nothing", felt[:0], np.inf),
    ):
        allowed, naive = (
            f"{np.median(r):.2f} ({r.min():.2f}-{r.max():.2f})"
            for r in thin_endings(catalog, thin, least, times_us).T
        )
        print(f"  {name:<8}{allowed}; taken at face value {naive}")
