import json

import numpy as np
import pytest

from telluria.monitor.reports.index_table import INDEX_HEADER, index_columns
from telluria.monitor.reports.output import iso_times, write_csv
from validation.tips import network


def test_sumatra_has_the_papers_two_regimes(telluria, shared, tmp_path):
    files = shared / "catalogs/global", shared / "catalogs/sumatra"
    options = "--region", "sumatra", "--years", "1970/2022", "--json", "--plot", tmp_path / "regimes.png"
    report = json.loads(telluria("regimes", *files, *options).stdout)
    model = report["selected"]
    assert (model["model"], model["states"], model["classes"]) == ("hmm", 2, ["strong", "major"])
    assert model["means"] == pytest.approx([6.46, 7.52], abs=0.05)
    assert model["sigmas"] == pytest.approx([0.46, 0.90], abs=0.05)
    assert np.diag(model["transitions"]) == pytest.approx([0.97, 0.92], abs=0.015)
    assert [row["year"] for row in report["years"] if row["state"]] == list(range(2000, 2013))
    assert [row["year"] for row in report["years"] if row["magnitude"] is None] == [1985]
    assert report["selected_for_mainshocks"]["model"] == "mixture"
    assert (len(report["candidates"]), len(report["segments"]), len(report["kendall"])) == (7, 5, 10)
    assert (tmp_path / "regimes.png").stat().st_size > 10_000


def test_ncel_has_no_skill_in_iberia_and_says_so(telluria, shared):
    done = telluria("next-event", shared / "catalogs/iberia", "--region", "iberia", "--since", "1852")
    words = " ".join(done.stdout.split())
    assert "over 43 events" in words
    assert "shows no skill over the naive baselines. A baseline wins on" in words


def test_amatrice_depends_only_through_the_hours_after_large_shocks(telluria, shared):
    box, period = "--box=42.45,43.2,12.9,13.55", "--period=2016-08-15/2017-08-15"
    done = telluria(
        "magnitude-test", shared / "catalogs/italy/horus.csv.gz", box, period, "--thresholds=2.5,3", "--json"
    )
    report = json.loads(done.stdout)
    highest = report["thresholds"][-1]
    assert highest["events"] == pytest.approx(1208, abs=2)
    assert highest["all"]["p_value"] < 0.01 < 0.05 < highest["complete"]["p_value"]
    assert report["verdict"] == "incomplete"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Daily indexes with a precursor, and their catalogue."""
    folder = tmp_path_factory.mktemp("tips")
    stations, catalog = network(np.random.default_rng(0), 1.0)
    for station in stations:
        station.days.indexes[:, [1, 5]] = 1.0
    with (folder / "days.csv").open("wb") as out:
        write_csv(INDEX_HEADER, (index_columns(one.name, one.days) for one in stations), out)
    columns = {name: getattr(catalog, name) for name in ("latitude", "longitude", "magnitude")}
    with (folder / "catalog.csv").open("wb") as out:
        write_csv(["time", *columns], [{"time": iso_times(catalog.time_us), **columns}], out)
    return folder / "days.csv", "--catalog", folder / "catalog.csv", "--region", "taiwan"


def test_tips_finds_the_precursor_in_a_table_of_daily_indexes(telluria, planted):
    report = json.loads(telluria("tips", *planted, "--json").stdout)
    assert report["test"]["area_skill"] > 0.7
    assert [(one["station"], len(one["models"])) for one in report["stations"]] == [
        ("SHCH", 10),
        ("YULI", 10),
        ("CHCH", 10),
    ]


def test_tips_refuses_windows_that_are_not_days(telluria, planted, tmp_path):
    (tmp_path / "hours.csv").write_text(
        ",".join(INDEX_HEADER) + "\nYULI,2020-01-01T00:00Z,2020-01-01T06:00Z,1,0.9,1,0,3,0.9,1,0,3\n"
    )
    assert "--window 1d" in telluria("tips", tmp_path / "hours.csv", *planted[1:], ok=False).stderr


def test_tips_reads_waveforms_and_says_that_two_days_are_too_few(telluria, shared):
    record, catalog = (
        shared / "geoelectric/huzs/HUZS_1Hz_volts.mseed3",
        shared / "catalogs/taiwan/comcat_taiwan_1961-2025.csv.gz",
    )
    done = telluria("tips", record, "--catalog", catalog, "--region", "taiwan", ok=False)
    assert "needs 730 days" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["regimes", "--years", "2022/1970"], "not a span of years"),
        (["regimes"], "20 whole years"),
        (["next-event", "--magnitude", "8"], "61 different days"),
        (["magnitude-test", "--thresholds", "2,nan"], "not a list of magnitudes"),
        (["tips"], "give --catalog"),
    ],
)
def test_mistakes_name_their_cause(telluria, planted, arguments, cause):
    assert cause in telluria(*arguments, planted[2], "--region", "taiwan", ok=False).stderr
