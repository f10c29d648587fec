"""Forecasts of the real Taiwan catalogue: the back-test, and thin catalogues.

python -m validation.forecast_skill [PLOT]
"""

import sys
from dataclasses import replace

import numpy as np

from telluria.models.forecast import training
from telluria.models.forecast.issuing import issue
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, parse_time
from telluria.monitor.library.evaluation import evaluate
from validation.etas_published import load
from validation.station_trust import GRID, TAIWAN, taiwan_catalog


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
    report = evaluate(catalog, region="taiwan", test="2016/2025")
    print(report, flush=True)
    for path in sys.argv[1:]:
        report.plot(path)
    thin_endings(catalog)
