import csv
import json

import numpy as np
import pandas as pd
import pytest

from telluria.models.aftershocks.reasenberg_jones import Prior, update
from telluria.models.geography import distance_km
from telluria.models.times import DAY_US

REGIMES = {"ACR (deep)": "ANSR-DEEPCON", "SZ (generic)": "SZ-GENERIC"}
RUNS = [(0, "bayesian"), (2, "bayesian"), (3, "bayesian"), (4, "bayesian"), (1, "generic"), (4, "generic")]


@pytest.mark.parametrize(("row", "kind"), RUNS)
def test_usgs_priors_and_circles_give_usgs_probabilities_for_nepal_and_illapel(shared, row, kind):
    folder = shared / "aftershocks"
    case = pd.read_csv(folder / "usgs_runs/index.csv").iloc[row]
    theirs = json.loads((folder / f"usgs_runs/{case.case}.{kind}.json").read_text())
    with (folder / "PageEtAlGenericParams_032116.csv").open() as file:
        (page,) = (line for line in csv.DictReader(file) if line["regionName"] == REGIMES[case.regime])
    sigma = np.hypot(float(page["aValue_Sigma0"]), float(page["aValue_Sigma1"]) / 10 ** (case.mag / 2))
    prior = Prior(float(page["aValue_Mean"]), sigma, float(page["pValue_MaxLike"]), 0.0)
    ms, magnitude, latitude, longitude = np.loadtxt(
        folder / "usgs_runs/comcat_2015_m4.txt.gz", usecols=(2, 3, 4, 5), unpack=True
    )
    origin_ms = pd.Timestamp(case.time).value // 10**6 + 1000  # the index drops the fraction of a second
    ages = (ms - origin_ms) / 86_400_000
    lag = case.lag_days if kind == "bayesian" else 0.0
    near = distance_km(case.centre_lat, case.centre_lon, latitude, longitude) <= case.radius_km
    seen = near & (ages > 0) & (ages < lag)
    posterior = update(prior, case.mag, ages[seen], magnitude[seen], lag, 4.6)
    for window in theirs["forecast"]:
        start, end = ((window[key] - origin_ms) / 86_400_000 for key in ("timeStart", "timeEnd"))
        bins = [*window["bins"], window["aboveMainshockMag"]]
        expected = posterior.expected(start, np.array([end]), np.array([b["magnitude"] for b in bins]))
        ours = posterior.average(-np.expm1(-expected))[0]
        assert ours == pytest.approx([b["probability"] for b in bins], rel=0.02)


def test_silence_counts_as_quiet_only_while_the_catalogue_is_complete():
    def mean_a(gaps):
        posterior = update(Prior(), 7.0, np.empty(0), np.empty(0), 5.0, 3.0, gaps)
        return posterior.weight.sum(axis=0) @ posterior.a

    assert mean_a([(-DAY_US, np.inf)]) == pytest.approx(Prior().a_mean, abs=0.01)
    assert mean_a(()) < -3.5
