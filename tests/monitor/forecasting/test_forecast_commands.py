import io
import json

import numpy as np
import pandas as pd
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.scoring import Scoreboard
from telluria.models.forecast.training import train
from telluria.models.times import DAY_US, format_time, parse_time
from telluria.monitor.config.regions import preset
from telluria.monitor.reports.output import iso_times
from tests.models.forecast import worlds

BOX = ("--box=22,24,120,122", "--mc=3")


def write(path, events):
    columns = {
        name: getattr(events, name)
        for name in ("latitude", "longitude", "depth_km", "magnitude", "magnitude_type")
    }
    pd.DataFrame({"time": iso_times(events.time_us), **columns}).to_csv(path, index=False)
    return path


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return write(tmp_path_factory.mktemp("simulated") / "events.csv", worlds.earthquakes(730))


@pytest.fixture(scope="module")
def gdms(shared):
    return read_catalogs([shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"]).catalog.between(
        parse_time("2016"), None
    )


def test_etas_reports_a_fit_its_test_and_the_declustered_events(telluria, simulated, tmp_path):
    outputs = ("--declustered", tmp_path / "events.csv", "--plot", tmp_path / "fit.png")
    done = telluria(
        "etas", simulated, *BOX, "--train=1970-02/1971-07", "--test=1971-07/1980", "--json", *outputs
    )
    report = json.loads(done.stdout)
    assert "the rest of the test period is left out" in done.stderr
    assert report["b_value"] == pytest.approx(1, abs=0.06) and report["branching_ratio"] == pytest.approx(
        0.5, abs=0.15
    )
    test = report["test"]
    assert test["expected"] == pytest.approx(test["events"], rel=0.15)
    assert test["log_likelihood_per_event"] > test["poisson_log_likelihood_per_event"] + 0.5
    assert pd.read_csv(tmp_path / "events.csv").background.sum() == pytest.approx(
        report["parameters"]["mu"] * 515, rel=0.1
    )
    assert (tmp_path / "fit.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("etas", "--train=1970/1971", "--test=1970-06/1972"), "must not start before"),
        (("etas", "--train=1990/1991"), "misses the training period"),
        (("etas", "--train=1970/1970-01-05"), "too few events"),
        (("forecast", "--at=1969"), "no earthquake in the region before 1969"),
        (("forecast", "--horizon=0d"), "a horizon is"),
        (("forecast", "--magnitude=nan"), "--magnitude must be a number"),
        (("forecast", "--magnitude=11"), "not a magnitude"),
        (("forecast", "--format=xml"), "csv, geojson, csep"),
        (("evaluate", "--test=1969/1971"), "something to learn from"),
        (("evaluate", "--horizon=36h"), "whole number of days"),
    ],
)
def test_a_mistake_is_named(telluria, simulated, arguments, cause):
    done = telluria(*arguments, simulated, *BOX, ok=False)
    assert cause in done.stderr and not done.stdout


def test_files_join_up_and_a_hole_between_them_is_named(telluria, simulated, tmp_path):
    events = worlds.earthquakes(730)
    spans = {"a.csv": (0, 300), "b.csv": (300, 600), "c.csv": (720, 730)}
    files = [write(tmp_path / name, events.between(a * DAY_US, b * DAY_US)) for name, (a, b) in spans.items()]
    joined, whole = (telluria("forecast", *paths, *BOX, "--at=1971-08") for paths in (files, [simulated]))
    assert joined.stdout == whole.stdout and "but for" not in joined.stderr
    assert "days from 1971-08-23 no catalogue" in telluria("forecast", *files, *BOX).stderr


def test_pycsep_loads_an_export_and_gives_the_same_scores(telluria, gdms, tmp_path):
    import csep
    from csep.core import poisson_evaluations
    from csep.core.catalogs import CSEPCatalog
    from csep.core.forecasts import GriddedForecast
    from csep.utils.stats import poisson_log_likelihood

    at_us, grid = parse_time("2018-02-07"), preset("taiwan").forecast_grid
    options = ("--region=taiwan", "--at", format_time(at_us), "--magnitude=4", "--format=csep")
    (tmp_path / "map.dat").write_text(
        telluria("forecast", write(tmp_path / "gdms.csv", gdms), *options).stdout
    )
    loaded = csep.load_gridded_forecast(str(tmp_path / "map.dat"))
    ours, board = (
        issue(train(gdms, grid, 3.0, at_us), gdms, at_us),
        Scoreboard(4.0, 7.0),
    )
    board.add(ours, gdms)
    scores, week = board.summary(), gdms.between(at_us, at_us + 7 * DAY_US).at_least(4)
    rows = zip(
        week.id,
        week.time_us // 1000,
        week.latitude,
        week.longitude,
        week.depth_km,
        week.magnitude,
        strict=True,
    )
    observed = CSEPCatalog(data=list(rows), region=loaded.region).filter_spatial(loaded.region)
    assert observed.event_count == scores["earthquakes"] > 20
    assert loaded.event_count == pytest.approx(scores["expected"]["published"], rel=2e-3)
    likelihood = poisson_log_likelihood(observed.spatial_counts(), loaded.spatial_counts()).sum()
    assert likelihood == pytest.approx(scores["log_likelihood"]["published"], rel=2e-3)
    east, north = loaded.region.midpoints().T
    smoothed = loaded.data / ours.gain(7.0)[grid.cell_of(north, east)][:, None]
    reference = GriddedForecast(
        data=smoothed, region=loaded.region, magnitudes=loaded.magnitudes, name="smoothed"
    )
    gain = poisson_evaluations.paired_t_test(loaded, reference, observed).observed_statistic
    assert gain == pytest.approx(scores["gain_over_smoothed"]["per_earthquake"], rel=2e-3)


def test_usgs_or_felt_events_for_the_last_90_days_give_no_false_quiet(telluria, shared, gdms, tmp_path):
    options = ("--region=taiwan", "--at=2019-03-01")
    old = write(tmp_path / "old.csv", gdms.between(None, parse_time("2018-12-01")))
    full = table(
        telluria(
            "forecast", write(tmp_path / "all.csv", gdms), *options, "--alves", "--plot", tmp_path / "map.png"
        )
    )
    assert list(full)[:4] == ["latitude", "longitude", "rate", "probability"] and full.alves_daily.max() > 0
    assert (full.probability / (1 - np.exp(-full.rate))).between(0.6, 1).all()
    for name in ("comcat_taiwan_1961-2025.csv.gz", "scweb_felt_1995-2025_localtime.csv.gz", None):
        done = telluria("forecast", old, *([shared / "catalogs/taiwan" / name] if name else []), *options)
        assert 0.9 < table(done).rate.sum() / full.rate.sum() < (1.15 if name else 1.3)
        assert (f"only {name}, from ML" if name else "no catalogue") in done.stderr


def test_a_plain_box_learns_from_the_small_events_of_a_national_catalogue(telluria, shared):
    sequence = shared / "catalogs/etas_published/italy.csv"  # from magnitude 3
    done = telluria("forecast", sequence, "--box=41,44,11.5,15", "--at=2012-01-01")
    assert "ETAS, on a catalogue complete from magnitude 3" in done.stderr
    assert table(done).gain.max() > 1.5
