"""`states`, `reliability` and `search`, through the console script."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from telluria.ingest.files.options import DEFAULT
from telluria.ingest.notes import collected_notes
from telluria.models.errors import InputError
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.training import train
from telluria.models.times import DAY_US
from telluria.monitor.library.reliability import reliability
from telluria.monitor.library.states import states
from telluria.monitor.library.station_inputs import positions_of
from telluria.monitor.library.station_tables import read_indexes, read_states
from telluria.monitor.library.tables import utc_times
from telluria.monitor.reports.index_table import INDEX_HEADER, index_columns
from telluria.monitor.reports.output import iso_times, write_csv
from validation import state_recovery as recovery
from validation import state_series as series

CATALOG = "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def save_indexes(path, network):
    with path.open("wb") as out:
        write_csv(INDEX_HEADER, (index_columns(code, windows) for code, windows in network.items()), out)
    return path


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


def states_table(station, level):
    found = series.states_of(level, 25)
    start_us = found.first_us + found.length_us * np.arange(len(found))
    times = {"start": iso_times(start_us), "end": iso_times(start_us + found.length_us)}
    return pd.DataFrame({"station": station, **times, "filtered": found.filtered})


def test_states_of_a_network_with_a_storm_a_gap_and_a_short_station(telluria, tmp_path):
    random = np.random.default_rng(0)
    levels = {code: series.markov(random, 15, 12_000) for code in "ABC"}
    network = {code: series.indexes_of(level, random)(2 * BLOCK_US) for code, level in levels.items()}
    for windows in network.values():
        windows.indexes[3000:3020, [1, 5]] *= 1e4
    network["A"].indexes[100:110] = np.nan
    network["SHORT"] = series.indexes_of(np.zeros(20), random)(2 * BLOCK_US)
    done = telluria("states", save_indexes(tmp_path / "i.csv", network), "--plot", tmp_path / "s.png")
    assert done.stdout.startswith("station,start,end,filtered,smoothed\n")
    assert "SHORT: 10 valid windows are too few" in done.stderr and "storm" in done.stderr
    assert (tmp_path / "s.png").stat().st_size > 10_000
    found = dict(list(table(done).groupby("station")))
    assert list(found) == ["A", "B", "C"]
    empty = set(np.flatnonzero(found["A"].filtered.isna()))
    assert empty >= {*range(100, 110), *range(3000, 3020)} and len(empty) < 40
    for code, rows in found.items():
        assert ((rows.smoothed > 0.5) == (levels[code][::2] > 0)).mean() > 0.98


def test_the_stuart_shelf_stations_train_and_show_no_regimes(telluria, shared, tmp_path):
    network = {code: recovery.stuart_shelf(code, shared) for code in ("ST61", "ST62", "ST63", "ST64")}
    path = save_indexes(tmp_path / "i.csv", network)
    done = telluria("states", path)
    assert done.stderr.count("no regimes found") == 4
    assert (table(done).groupby("station").filtered.count() > 110).all()
    paper = table(telluria("states", path, "--method", "paper")).dropna()
    assert (paper.groupby("station").smoothed.agg(lambda p: np.count_nonzero(np.diff(p > 0.5))) >= 4).all()
    assert "too few to train 400 clusters" in telluria("states", path, "--clusters", 400, ok=False).stderr


def test_a_year_like_st62(shared):
    real, random = recovery.stuart_shelf("ST62", shared), np.random.default_rng(0)
    year = recovery.year_like(real, random)
    assert recovery.recovered(*year) > 0.95
    assert recovery.recovered(*year, "paper") < 0.8
    assert not train(recovery.year_like(real, random, variance_ratio=1)[0]).persistent


def test_what_is_left_of_the_daily_cycle_does_not_outbid_the_regimes(shared):
    real, random = recovery.stuart_shelf("ST64", shared), np.random.default_rng(0)
    assert min(recovery.recovered(*recovery.year_like(real, random)) for _ in range(8)) > 0.95


def test_recovery_from_raw_samples():
    ((windows, truth),) = recovery.simulated_network(1, 120, dwell_days=20).values()
    assert windows.valid.mean() > 0.9 and recovery.recovered(windows, truth) > 0.95


def test_reliability_validates_only_the_coupled_station(telluria, shared, tmp_path):
    random = np.random.default_rng(0)
    level, catalog = series.markov(random), series.real_catalog(shared)
    events = catalog[np.isin(catalog.time_us, series.coupled(catalog, "SHCH", level, random).time_us)]
    columns = {name: getattr(events, name) for name in ("latitude", "longitude", "depth_km", "magnitude")}
    pd.DataFrame({"time": iso_times(events.time_us), **columns}).to_csv(tmp_path / "c.csv", index=False)
    tables = [states_table("SHCH", level), states_table("New one", series.annual(random))]
    pd.concat(tables).to_csv(tmp_path / "s.csv", index=False)
    command = ["reliability", tmp_path / "s.csv", tmp_path / "c.csv", "--region", "taiwan"]
    assert "--position" in telluria(*command, ok=False).stderr

    command += ["--position", "New one=22.7,120.4"]
    coupled, other = json.loads(telluria(*command, "--json", "--plot", tmp_path / "r.png").stdout)["stations"]
    assert (coupled["station"], coupled["validated"], other["validated"]) == ("SHCH", True, False)
    assert coupled["p_value"] < 0.01 and 0 < coupled["paper"]["r_eqs"] < 1 and coupled["paper"]["gcl"] > 0.5
    row, column = divmod(int(series.TAIWAN.grid.cell_of(*series.TAIWAN.stations["SHCH"])), 16)
    assert coupled["maps"]["reliable"][row][column] and coupled["maps"]["r_f"][row][column] > 0.6
    assert not np.any(other["maps"]["reliable"])
    assert (tmp_path / "r.png").stat().st_size > 10_000
    assert f"{coupled['p_value']:.4f}" in telluria(*command).stdout


def test_search_on_two_real_days(telluria, shared, tmp_path):
    waveforms = shared / "geoelectric/huzs/HUZS_1Hz_volts.mseed3"
    command = ["search", waveforms, "--catalog", shared / CATALOG, "--region", "taiwan"]
    done = telluria(*command, "--json", "--plot", tmp_path / "g.png")
    (station,) = json.loads(done.stdout)["stations"]
    assert station["chosen"] in station["settings"] and "were not tried" in done.stderr
    assert not station["validated"] and not any(s["persistent"] for s in station["settings"])
    assert station["p_value"] >= station["chosen"]["uncorrected_p_value"]
    assert (tmp_path / "g.png").stat().st_size > 10_000
    assert "chosen" in telluria(*command).stdout


ROWS = ["A,2020-01-01T00:00Z,2020-01-01T06:00Z,0.1", "A,2020-01-01T12:00Z,2020-01-01T18:00Z,0.9"]


def read(tmp_path, *rows):
    (tmp_path / "s.csv").write_text("\n".join(["station,start,end,filtered", *rows]))
    return read_states(tmp_path / "s.csv", DEFAULT)


def test_rows_may_be_absent_unsorted_or_repeated(tmp_path):
    found = read(tmp_path, ROWS[1], "B,2021-01-01,2021-01-02,", ROWS[0], ROWS[1])
    assert found["A"].filtered == pytest.approx([0.1, np.nan, 0.9], nan_ok=True)
    assert (found["A"].length_us, found["B"].length_us) == (DAY_US // 4, DAY_US)


@pytest.mark.parametrize(
    "row, cause",
    [
        ("A,2020-01-02T00:00Z,2020-01-02T06:00Z,90", "line 4.*between 0 and 1"),
        ("A,2020-01-02T00:00Z,2020-01-02T05:59Z,1", "line 4.*21600 s long.*dropped the seconds"),
        ("A,2020-01-01T13:00Z,2020-01-01T15:00Z,1", "line 4.*overlap"),
        ("A,2020-01-02T01:00Z,2020-01-02T07:00Z,1", "line 4.*not overlap"),
        ("A,2020-01-02T06:00Z,2020-01-02T00:00Z,1", "line 4.*end after"),
        ("A,2020-01-01T00:00Z,2020-01-01T06:00Z,0.2", "twice"),
        (",2020-01-02T00:00Z,2020-01-02T06:00Z,1", "line 4.*station is empty"),
        ("A,0020-01-02T00:00Z,0020-01-02T06:00Z,1", "too few for their span"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, *ROWS, row)


def test_damaged_rows_can_be_skipped(tmp_path):
    read(tmp_path, *ROWS)
    with (tmp_path / "s.csv").open("a") as file:
        file.write("\nA,soon,later,1\nA,2020-01-01T06:00Z,2020-01-01T12:00Z,90")
    with collected_notes() as notes:
        found = read_states(tmp_path / "s.csv", replace(DEFAULT, skip_damaged=True))
    assert found["A"].filtered == pytest.approx([0.1, np.nan, 0.9], nan_ok=True)
    assert "".join(notes).count("left out as damaged") == 2


def test_partial_and_flat_indexes_are_invalid_and_a_fill_value_is_refused(tmp_path):
    path, rows = (
        tmp_path / "HUZS.csv",
        ["1,1,0,3,1,1,0,3", "1,1,0,3,1,,0,3", "1,0,0,3,1,1,0,3", "1,-999,0,3,1,1,0,3"],
    )
    lines = [f"2020-01-0{day},2020-01-0{day + 1},{row}" for day, row in enumerate(rows, 1)]
    path.write_text("\n".join(["start,end,c1,v1,s1,k1,c2,v2,s2,k2", *lines[:3]]))
    (found,) = read_indexes(path, DEFAULT)
    assert (found.station, found.windows().valid.tolist()) == ("HUZS", [True, False, False])
    path.write_text(f"{path.read_text()}\n{lines[3]}")
    with pytest.raises(InputError, match=r"line 5.*negative"):
        read_indexes(path, DEFAULT)


@pytest.mark.parametrize("text", ["X=121,23", "X=23", "23,121", "X=nan,121", "X=10,10"])
def test_a_bad_position(text):
    with pytest.raises(InputError, match=r"position|from the region"):
        positions_of(["X"], series.TAIWAN, [text])


def test_the_library_takes_dataframes_and_prints_nothing(shared, capsys):
    level = series.markov(np.random.default_rng(0), 20, 24_000)
    windows = series.indexes_of(level, np.random.default_rng(0))(10 * BLOCK_US)
    found = states(pd.DataFrame(index_columns("SHCH", windows)))
    assert (
        list(found) == ["station", "start", "end", "filtered", "smoothed"] and str(found.end.dt.tz) == "UTC"
    )
    assert ((found.smoothed > 0.5) == (level[::10] > 0)).mean() > 0.98 and "states last" in found.notes[0]
    report = reliability(found, shared / CATALOG, region="taiwan", positions={"SHCH": (23.9, 121.5)})
    assert 0 < report["stations"][0]["p_value"] <= 1 and "SHCH" in str(report)
    assert found.plot().axes and report.plot().axes and capsys.readouterr() == ("", "")
    for mistake in ({"method": "best"}, {"clusters": 1}, {"seed": -1}, {"colour": 1}):
        with pytest.raises(InputError):
            states(found, **mistake)


def test_an_export_may_span_a_change_of_window(tmp_path):
    found = read(tmp_path, *ROWS, "A,2020-01-02T00:00Z,2020-01-02T12:00Z,0.7")["A"]
    assert found.length_us == DAY_US // 4  # each value holds from the end of its window, for one more
    assert found.filtered == pytest.approx([0.1, np.nan, 0.9, np.nan, np.nan, 0.7, 0.7], nan_ok=True)


def test_an_outside_method_is_tested_from_when_its_rows_arrived(shared):
    random = np.random.default_rng(0)
    level, catalog = series.markov(random, 5), series.real_catalog(shared)
    events = catalog[np.isin(catalog.time_us, series.coupled(catalog, "SHCH", level, random, 6).time_us)]
    times = utc_times(series.START_US + DAY_US * np.arange(len(level) // 100))
    claims = pd.DataFrame({"station": "SHCH", "time": times, "probability": (level[50::100] > 0) * 0.8})
    on_time, late = (
        reliability(table, events, region="taiwan")["stations"][0]["p_value"]
        for table in (claims, claims.assign(arrived=times + pd.Timedelta(days=30)))
    )
    assert on_time < 0.002 < late


def test_the_winner_of_a_search_keeps_its_correction(telluria, shared, tmp_path):
    record = shared / "signals/guza_hwl.txt.gz"
    options = ["--region", "taiwan", "--position", "guza_hwl=23.9,121.5", "--json"]
    done = telluria("search", record, "--catalog", shared / CATALOG, "--states", tmp_path / "w.csv", *options)
    (searched,) = json.loads(done.stdout)["stations"]
    (again,) = json.loads(telluria("reliability", tmp_path / "w.csv", shared / CATALOG, *options).stdout)[
        "stations"
    ]
    assert {setting["window_days"] for setting in searched["settings"]} == {2, 3, 4, 5, 10, 20, 25}
    assert again["p_value"] == pytest.approx(searched["p_value"], abs=1e-4)
    assert again["p_value"] > searched["chosen"]["uncorrected_p_value"]


def test_one_channel_and_covariates_come_from_the_table():
    level = series.markov(np.random.default_rng(0), 20, 40_000)
    windows = series.indexes_of(level, np.random.default_rng(0))(25 * BLOCK_US)
    pressure = np.repeat(np.random.default_rng(1).normal(size=100), 16)
    table = pd.DataFrame(index_columns("A", windows)).drop(columns=["c2", "v2", "s2", "k2"])
    table["v1"] *= np.exp(pressure)
    right = [
        ((states(t).smoothed > 0.5) == (level[::25] > 0)).mean()
        for t in (table, table.assign(pressure_mean=pressure))
    ]
    assert right[0] < 0.9 and right[1] > 0.97
