"""`evaluate` is a replay of the monitor's own jobs."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from telluria.ingest.files.options import DEFAULT
from telluria.models.errors import InputError
from telluria.models.geoelectric.windows import INDEX_NAMES
from telluria.models.geography import Box, distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, SECOND_US, format_time, parse_time
from telluria.monitor.config.regions import region_of
from telluria.monitor.library.catalog_sources import file_sources
from telluria.monitor.library.earthquakes import Earthquakes
from telluria.monitor.library.evaluation import evaluate
from telluria.monitor.library.forecasts import forecast
from telluria.monitor.reports.output import iso_times
from telluria.monitor.store import alerts
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest, listing
from telluria.monitor.store.trust import trust_history
from tests.models.forecast import worlds

FIRST_US = parse_time("2020")
DAYS = 480
TEST = "2020-11-01/2021-04-01"
MONTH = "2020-11-01/2020-12-01"
SHOCK_US = parse_time("2021-03-10T07:00")
PLACES = {"GOOD": (23.5, 121.0), "IDLE": (22.5, 121.0)}
STATE = {"GOOD": np.arange(DAYS) // 9 % 2, "IDLE": np.arange(DAYS) // 13 % 2}
WHERE = {"box": (22, 24, 120, 122), "mc": 3.0}
CONFIG = """
[region]
box = [22, 24, 120, 122]
mc = 3
scale = "ML"
[forecast]
score_every = "5d"
significant_magnitude = 5.5
[stations]
GOOD = {latitude = 23.5, longitude = 121}
IDLE = {latitude = 22.5, longitude = 121}
"""


@pytest.fixture(scope="module")
def events():
    """Within 100 km of GOOD, earthquakes come almost only in its state 1. One large shock comes late."""
    found = worlds.earthquakes(DAYS)
    near = distance_km(*PLACES["GOOD"], found.latitude, found.longitude) < 100
    found = found[~near | (STATE["GOOD"][found.time_us // DAY_US - 1] == 1)]
    found = replace(found, time_us=found.time_us + FIRST_US, magnitude=np.minimum(found.magnitude, 4.9))
    found = Catalog.joined([found, Catalog.of([SHOCK_US], 23.0, 120.5, 10, 6.8)])
    ids = np.array([f"event{k}" for k in range(len(found))], dtype=object)
    return replace(found, id=ids, magnitude_type=np.full(len(found), "ML", dtype=object))


def windows_table(code, length_us, **columns):
    starts_us = FIRST_US + length_us * np.arange(len(next(iter(columns.values()))))
    times = {"start": iso_times(starts_us), "end": iso_times(starts_us + length_us)}
    return pd.DataFrame({"station": code, **times, **columns})


@pytest.fixture(scope="module")
def folder(tmp_path_factory, events):
    folder = tmp_path_factory.mktemp("monitor")
    (folder / "telluria.toml").write_text(CONFIG)
    Earthquakes(events).to_frame().to_csv(folder / "events.csv", index=False)
    tables = [windows_table(code, DAY_US, filtered=state) for code, state in STATE.items()]
    pd.concat(tables).to_csv(folder / "states.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def evaluation(folder):
    return evaluate(folder / "events.csv", config=folder, states=folder / "states.csv", test=TEST)


def test_a_back_test_and_a_replay_give_the_same_forecasts_trust_and_alerts(telluria, folder, evaluation):
    start, end = TEST.split("/")
    inputs = ("--catalog", folder / "events.csv", "--states", folder / "states.csv")
    telluria("replay", folder, *inputs, "--start", start, "--end", end)
    with Store(folder) as store:
        archive, records = listing(store), trust_history(store, end_us=parse_time(end))
        messages = alerts.messages(store, topic="probability")
    assert [hash for *_, hash in archive] == evaluation.archive.hash.tolist()
    assert {"scheduled", "earthquake"} <= set(evaluation.archive.reason)
    before_the_end = evaluation.trust[evaluation.trust.time < end]
    assert [(code, r.log_ratio) for code, r in records] == list(
        zip(before_the_end.station, before_the_end.log_ratio, strict=True)
    )
    assert evaluation.stations.trusted.tolist() == [True, False]
    told = [
        [(m.sent_us, m.event, m.finding.area, m.finding.level, m.finding.chance) for m in sent]
        for sent in (messages, evaluation.messages)
    ]
    assert told[0] == told[1] and SHOCK_US < told[0][0][0] < SHOCK_US + 61_000_000


@pytest.mark.parametrize("early", [{}, {"magnitude": 2.0}, {"latitude": 24.2}, {"latitude": 30.0}])
def test_the_library_forecasts_as_the_monitor_does(telluria, tmp_path, events, early):
    """Also if the file's first months hold only events that are too small, or outside the region."""
    first_months = events.time_us < FIRST_US + 150 * DAY_US
    moved = replace(events, **{k: np.where(first_months, v, getattr(events, k)) for k, v in early.items()})
    Earthquakes(moved).to_frame().to_csv(file := tmp_path / "events.csv", index=False)
    (tmp_path / "telluria.toml").write_text(CONFIG)
    # The library reads nothing after `at`, so its fit ends at the last event. The monitor's must too.
    last_us = int(events.between(None, parse_time("2020-11-01")).time_us[-1])
    start, end = (format_time((last_us // SECOND_US + later) * SECOND_US) for later in (1, 2))
    telluria("replay", tmp_path, "--catalog", file, "--start", start, "--end", end)
    with Store(tmp_path) as store:
        issued = latest(store).forecast
    own = forecast(file, **WHERE, at=format_time(issued.time_us), horizon="7d").maps
    assert (own.time_us, own.model.start_us) == (issued.time_us, issued.model.start_us)
    np.testing.assert_allclose(own.rate(7, 4), issued.rate(7, 4), rtol=1e-3)


def test_the_report_scores_every_day_and_says_what_it_cannot_know(evaluation, events, tmp_path):
    scored = events.between(*map(parse_time, TEST.split("/"))).within(worlds.GRID.box).at_least(4)
    assert (evaluation["forecasts"], evaluation["earthquakes"]) == (151, len(scored))
    assert evaluation["gain_over_etas"]["per_earthquake"] > 0 and evaluation.stations.days[0] == 151
    assert "GOOD is trusted" in evaluation["sentence"] and "cannot know" in evaluation["sentence"]
    assert evaluation["alerts"]["policy"]["alerts"] == 1 and "no latency" in str(evaluation)
    evaluation.plot(tmp_path / "skill.png")
    assert (tmp_path / "skill.png").stat().st_size > 10_000


def test_the_command_takes_another_magnitude_and_horizon(telluria, folder):
    options = (
        "--box=22,24,120,122",
        "--mc=3",
        "--test",
        MONTH,
        "--magnitude=3",
        "--horizon=3d",
        "--refit=10d",
    )
    report = json.loads(telluria("evaluate", folder / "events.csv", *options, "--json").stdout)
    assert (report["forecasts"], report["horizon_days"], report["magnitude"]) == (10, 3, 3)
    assert report["expected"]["published"] == pytest.approx(report["earthquakes"], rel=0.5)


def test_states_are_trained_from_indexes_on_the_past_only(events):
    random, length_us = np.random.default_rng(0), 6 * HOUR_US
    level = np.repeat(np.arange(DAYS) // 20 % 2, 4)
    values = random.normal(size=(len(level), 8))
    values[:, [1, 5]] = np.exp(0.3 * values[:, [1, 5]] + 2 * level[:, None])
    changed = values.copy()
    changed[4 * 420 :, [1, 5]] *= 30
    runs = [
        evaluate(
            events,
            indexes=windows_table("GOOD", length_us, **dict(zip(INDEX_NAMES, table.T, strict=True))),
            positions=PLACES,
            test="2021-01-20/2021-03-09",
            **WHERE,
        )
        for table in (values, changed)
    ]
    same = runs[0].archive.hash == runs[1].archive.hash
    changed_at = pd.Timestamp(FIRST_US + 420 * DAY_US, unit="us", tz="UTC")
    assert same[runs[0].archive.time <= changed_at].all() and not same.all()
    # The first model comes on the first of the 48 days. A station issues shadow forecasts once three quarters
    # of the 14 days of its flag are measured, which is from the eleventh midnight.
    assert runs[0].stations.days[0] == 48 - 11 and "cannot know" not in runs[0]["sentence"]


def write_csep(path, rate_of):
    """Cells of half a degree, that leave out the region's northern quarter. `rate_of(latitude)` is for M4."""
    rows = [
        (west, west + 0.5, south, south + 0.5, 0, 30, low, low + 1, rate_of(south + 0.25) * share, 1)
        for west in np.arange(119.5, 122, 0.5)
        for south in np.arange(22, 23.5, 0.5)
        for low, share in ((2.95, 9), (3.95, 0.9), (4.95, 0.1))
    ]
    np.savetxt(path, rows)


def test_a_users_own_forecasts_are_scored_on_the_cells_and_days_that_they_cover(events, tmp_path):
    (tmp_path / "daily").mkdir()
    for day in range(1, 21):
        write_csep(tmp_path / f"daily/mine_2020-11-{day:02}.dat", lambda _: 0.01)
    write_csep(tmp_path / "flat_2020-11-01_2020-11-21.dat", lambda _: 0.2)
    write_csep(tmp_path / "none_20201101T0000_20211101.dat", lambda _: 0.0)
    paths = sorted(tmp_path.iterdir())
    report = evaluate(events, test=MONTH, forecasts=paths, **WHERE)
    daily, flat, none = (report["own_forecasts"][str(path)] for path in paths)
    came = events.between(parse_time("2020-11-01"), parse_time("2020-11-21")).at_least(4)
    assert (daily["forecasts"], daily["earthquakes"]) == (20, len(came.within(Box(22, 23.4999, 120, 122))))
    assert daily["expected"]["own"] == pytest.approx(20 * 12 * 0.01)
    assert flat["log_likelihood"] == pytest.approx(daily["log_likelihood"])
    assert none["gain_over_published"]["per_earthquake"] < -10 and "Gain over Telluria's" in str(report)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mine.dat", "", "Put its start in its name"),
        ("mine_2020-11-02.dat", "latitude,longitude,rate\n23,121,1", "not in CSEP's gridded format"),
        ("mine_2020-11-02.dat", "23 24 120 121 0 30 4 9 1 1", "longitudes given first"),
        ("mine_2020-11-02.dat", "120 121 23 24 0 30 5 9 1 1", "no magnitude bin that starts at 4"),
        ("mine_2020-11-02.dat", "120 121 23 24 0 30 4 9 nan 1", "negative or no number"),
        ("mine_2010-11-02.dat", "120 121 23 24 0 30 4 9 1 1", "covers a whole scored window"),
    ],
)
def test_a_forecast_file_that_cannot_be_scored_is_refused_with_its_cause(events, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=cause):
        evaluate(events, test="2020-11-01/2020-11-04", forecasts=tmp_path / name, **WHERE)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"test": "2019/2021"}, "something to learn from"),
        ({"test": "2030/2031"}, "misses the test period"),
        ({"horizon": "36h"}, "whole number of days"),
        ({"magnitude": 2.0}, "from the completeness"),
        ({"config": "."}, "leave out --region"),
        ({"catalog_source": "usgs"}, "give --config too"),
    ],
)
def test_a_mistake_is_named(events, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(events, **WHERE, **options)


def test_a_back_test_takes_its_completeness_from_before_the_test_period():
    days = np.arange(4000)
    magnitudes = np.where(days < 2000, 3.5, 2.5) + np.random.default_rng(0).exponential(0.43, len(days))
    events = Catalog.of(days * DAY_US, 42.5, 13.1, 10, magnitudes.round(2))
    given = events, DEFAULT, region_of(Box(41, 44, 12, 15)), None
    assert file_sources(*given)[1].mc < 3.2
    assert file_sources(*given, test_start=lambda _: 2000 * DAY_US)[1].mc >= 3.5


def test_sequence_forecasts_are_scored_on_request(events):
    report = evaluate(events, test="2021-03-09/2021-04-13", aftershocks=True, **WHERE)
    rows = [row for row in report["aftershocks"] if row["magnitude"] == 3]
    assert [(row["window"], row["model"]) for row in rows] == [
        (window, model) for window in ("day", "week", "month") for model in ("etas", "reasenberg-jones")
    ]
    assert all(row["sequences"] == 1 and row["came"] > 0 for row in rows)
    assert [row["came"] for row in rows[::2]] == [row["came"] for row in rows[1::2]]
    assert "reasenberg-jones" in str(report)
