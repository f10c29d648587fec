import json
import shutil
import sqlite3
import threading
import time
from dataclasses import replace

import numpy as np
import pytest

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.errors import InputError
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.forecasts import issuing
from telluria.monitor.jobs.forecasts.schedule import JOBS, problems
from telluria.monitor.jobs.live import run_hub
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.jobs.runner import ProcessPool, outcomes, record
from telluria.monitor.store import forecast_readers as readers
from telluria.monitor.store import scores
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update, earthquakes
from telluria.monitor.store.forecasts import load_issue, verify
from telluria.monitor.store.known_events import catalog_at
from tests.models.forecast import worlds

FIRST_US = parse_time("2020")
START_US = FIRST_US + 300 * DAY_US
SHOCK_US = START_US + 5 * DAY_US + 7 * HOUR_US
END_US = START_US + 30 * DAY_US
FILE, LIVE, THIN = (
    CatalogSource("file", "ML", 3.0, final=True),
    CatalogSource("live", "ML", 3.0),
    CatalogSource("usgs", "mb", 4.2, 0.3),
)


def named(catalog, prefix):
    return replace(catalog, id=np.array([f"{prefix}{k}" for k in range(len(catalog))], dtype=object))


@pytest.fixture(scope="module")
def catalog():
    events = worlds.earthquakes(340)
    events = replace(events, time_us=events.time_us + FIRST_US, magnitude=np.minimum(events.magnitude, 4.9))
    return named(Catalog.joined([events, Catalog.of([SHOCK_US], 23.0, 121.0, 10, 6.5)]), "e")


def hub_in(folder, clock=None):
    folder.mkdir(exist_ok=True)
    text = '[region]\nbox = [22, 24, 120, 122]\nmc = 3\nscale = "ML"\n[web]\nenabled = false\n'
    (folder / "telluria.toml").write_text(text)
    return Hub(load_config(folder), clock=clock)


def learn(hub, source, events, until_us, withdrawn=()):
    with hub.store.transaction():
        apply_update(hub.store, CatalogUpdate(source, events, withdrawn, until_us), hub.now_us)


def replayed(folder, events, end_us=END_US):
    with hub_in(folder) as hub:
        learn(hub, FILE, events, int(events.time_us[-1]))
        replay_blocks(hub, "test", START_US, end_us, lambda first, end: ())
        assert not hub.store.rows("SELECT error FROM job_runs WHERE failures AND job LIKE '%forecast%'")
    return folder


def run_jobs(hub, now_us):
    hub.move_clock(now_us)
    for job in JOBS:
        results = list(outcomes(job, hub.store, hub.config, now_us, ProcessPool(), alone_inline=True))
        assert not [result for _, result in results if isinstance(result, Exception)]
        record(hub, job, results)
    return readers.latest(hub.store)


@pytest.fixture(scope="module")
def history(tmp_path_factory, catalog):
    return replayed(tmp_path_factory.mktemp("history"), catalog)


def test_a_forecast_comes_each_day_and_within_a_minute_of_a_large_shock(history):
    with Store(history) as store:
        entries = readers.archive(store)
        assert [e.time_us for e in entries if e.reason == "scheduled"] == list(
            range(START_US + DAY_US, END_US + 1, DAY_US)
        )
        assert [e.time_us for e in entries if e.reason != "scheduled"] == [SHOCK_US + MINUTE_US // 2]
        cell = int(worlds.GRID.cell_of(23.0, 121.0))
        after = readers.latest(store, SHOCK_US + HOUR_US)
        assert after.forecast.gain(7.0)[cell] > 100
        assert readers.neighbours(store, after.time_us + 1) == (
            START_US + DAY_US,
            START_US + 5 * DAY_US,
            START_US + 6 * DAY_US,
        )
        assert after.basis == "ETAS, on a catalogue complete from ML 3." and not after.stale


def test_the_job_scores_what_was_issued(history, catalog):
    with Store(history) as store:
        skill = scores.skill(store)
    start_us, end_us = parse_time(skill["start"]), parse_time(skill["end"])
    assert (
        skill["forecasts"] == (end_us - start_us) // DAY_US >= 20 and skill["number_test"]["forecasts"] >= 2
    )
    assert skill["earthquakes"] == len(catalog.between(start_us, end_us).within(worlds.GRID.box).at_least(4))
    assert skill["sentence"].startswith("Not known")


def test_changing_or_removing_later_events_changes_no_earlier_forecast(history, catalog, tmp_path):
    t = START_US + 4 * DAY_US
    revised = replace(catalog, magnitude=catalog.magnitude + (catalog.time_us >= t))
    folders = [history] + [
        replayed(tmp_path / name, events, t + DAY_US)
        for name, events in (("cut", catalog.between(None, t)), ("revised", revised))
    ]
    then, later = set(), set()
    for folder in folders:
        with Store(folder) as store:
            then.add(readers.latest(store, t).hash), later.add(readers.latest(store, t + DAY_US).hash)
    assert (len(then), len(later)) == (1, 3)


def test_a_revised_magnitude_brings_a_new_forecast_and_the_old_one_still_follows(catalog, tmp_path):
    shock = catalog[catalog.time_us == SHOCK_US]
    with hub_in(tmp_path) as hub:
        hub.move_clock(SHOCK_US + MINUTE_US)
        learn(hub, LIVE, catalog.between(None, SHOCK_US + 1), hub.now_us)
        first = run_jobs(hub, hub.now_us + 1)
        assert run_jobs(hub, hub.now_us + MINUTE_US).number == first.number
        learn(hub, LIVE, replace(shock, magnitude=np.array([5.5])), hub.now_us)
        second = run_jobs(hub, hub.now_us + 1)
        learn(hub, LIVE, shock[:0], hub.now_us, tuple(shock.id))
        third = run_jobs(hub, hub.now_us + 1)
        totals = [issue.forecast.rates[0].sum() for issue in (first, second, third)]
        assert totals[0] > 2 * totals[1] > 2 * totals[2] and second.reason == third.reason == "earthquake"
        for issue in (first, third, second):
            assert issuing.recompute(hub.store, issue, refit=issue is first) == 0
        hub.store.run("UPDATE events SET magnitude = 7 WHERE magnitude = 5.5")
    with (
        Store(shutil.copytree(tmp_path, tmp_path / "copy")) as store,
        pytest.raises(InputError, match="stored events"),
    ):
        issuing.recompute(store, second, refit=False)


def test_a_live_monitor_fits_by_itself_and_answers_a_large_shock(catalog, tmp_path):
    began, stop = time.monotonic(), threading.Event()

    def wait_for(reason):
        deadline = time.monotonic() + 300
        with Store(tmp_path) as store:
            while not (found := [entry for entry in readers.archive(store) if entry.reason == reason]):
                assert time.monotonic() < deadline and running.is_alive()
                time.sleep(0.2)
            return load_issue(store, found[0].number)

    with hub_in(tmp_path, lambda: SHOCK_US + int(1e6 * (time.monotonic() - began))) as hub:
        learn(hub, LIVE, catalog.between(None, SHOCK_US), SHOCK_US)
        running = threading.Thread(target=run_hub, args=(hub, ()), kwargs={"stop": stop})
        running.start()
        try:
            before = wait_for("scheduled")
            learn(hub, LIVE, catalog.between(SHOCK_US, SHOCK_US + 1), hub.now_us)
            after = wait_for("earthquake")
        finally:
            stop.set()
            running.join()
        assert after.forecast.gain(1.0).max() > 50 * before.forecast.gain(1.0).mean()
        assert issuing.recompute(hub.store, after, refit=False) == 0


def test_a_thin_or_stale_catalogue_is_named_and_is_neither_quiet_nor_scored(catalog, tmp_path):
    cut_us, now_us = START_US - 90 * DAY_US, START_US
    recent = catalog.between(None, now_us).at_least(4.5)
    with hub_in(tmp_path) as hub:
        hub.move_clock(cut_us)
        learn(hub, LIVE, catalog.between(None, cut_us), cut_us)
        usual = run_jobs(hub, cut_us + 1).forecast.usual_rate(7.0, 5.0).sum()
        stale = run_jobs(hub, now_us)
        assert stale.stale and "for 90 days from 2020-07-29 no catalogue" in stale.basis
        with hub.store.transaction():
            events = named(replace(recent, magnitude=recent.magnitude - 0.3), "us")
            apply_update(hub.store, CatalogUpdate(THIN, events, (), now_us, FIRST_US), now_us)
        thin = run_jobs(hub, now_us + 1)
        assert not thin.stale and "for 90 days from 2020-07-29 only usgs, from ML 4.5" in thin.basis
        assert all(issue.forecast.rate(7.0, 5.0).sum() > 0.9 * usual for issue in (stale, thin))
        assert thin.forecast.model.end_us == cut_us and scores.skill(hub.store) is None


def test_a_thin_catalogue_gives_a_forecast_and_a_late_one_is_a_problem(catalog, tmp_path):
    with hub_in(tmp_path) as hub:
        hub.move_clock(START_US)
        learn(hub, LIVE, catalog.between(None, START_US)[::200], START_US)
        assert "no forecast yet" in next(problems(hub.store, hub.config, START_US)).text
        assert run_jobs(hub, START_US + 1).forecast.model.name == "ETAS"
        assert not list(problems(hub.store, hub.config, hub.now_us))
        assert next(problems(hub.store, hub.config, hub.now_us + 3 * DAY_US)).severity == "error"


def test_the_cached_catalogue_is_always_the_stored_one(catalog, tmp_path):
    rng = np.random.default_rng(0)
    with hub_in(tmp_path) as hub:
        for now_us in range(FIRST_US + 20 * DAY_US, FIRST_US + 100 * DAY_US, 2 * DAY_US):
            hub.move_clock(now_us)
            past = catalog.between(None, now_us)
            some = past[rng.random(len(past)) < rng.choice([0, 0.02, 0.3])]
            some = replace(some, magnitude=some.magnitude + rng.choice([0, 0.1]))
            learn(
                hub, [LIVE, THIN][rng.integers(2)], some, now_us, tuple(rng.choice(past.id, rng.integers(2)))
            )
            for at_us in (now_us - int(rng.integers(9)) * DAY_US, now_us):
                cached, stored = catalog_at(hub.store, at_us), earthquakes(hub.store, at_us)
                assert (cached.id.tolist(), cached.magnitude.tolist()) == (
                    stored.id.tolist(),
                    stored.magnitude.tolist(),
                )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("UPDATE forecasts SET maps = zeroblob(length(maps)) WHERE number = 3", "forecast 3, or its model"),
        ("UPDATE forecasts SET time_us = time_us - 1 WHERE number = 4", "forecast 4, or its model"),
        (
            "UPDATE forecast_models SET header = replace(header, 'alpha\":1', 'alpha\":2') || ' '",
            "forecast 1, or its model",
        ),
        ("DELETE FROM forecasts WHERE number = 5", "forecast 5 is missing"),
        ("DELETE FROM forecasts WHERE number > 9", "after number 9"),
    ],
)
def test_the_archive_refuses_changes_and_shows_forced_ones(history, tmp_path, change, cause):
    with Store(shutil.copytree(history, tmp_path / "copy")) as store:
        assert verify(store) == (31, readers.latest(store).hash)
        with pytest.raises(sqlite3.IntegrityError, match="never"):
            store.run(change)
        for (name,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
            store.run(f"DROP TRIGGER {name}")
        store.run(change)
        with pytest.raises(InputError, match=cause):
            verify(store)


def test_the_archive_and_export_commands(history, telluria):
    assert len(telluria("archive", history, "list").stdout.splitlines()) == 32
    listed = json.loads(telluria("archive", history, "list", "--json").stdout)["forecasts"]
    assert [entry["number"] for entry in listed] == list(range(1, 32))
    assert "only for verify" in telluria("archive", history, "recompute", "--hash", "00", ok=False).stderr
    assert "only for recompute" in telluria("archive", history, "verify", "--number", 3, ok=False).stderr
    assert json.loads(telluria("archive", history, "verify", "--json").stdout)["forecasts"] == 31
    with Store(history) as store:
        telluria("archive", history, "verify", "--hash", load_issue(store, 7).hash)
    assert "rewritten" in telluria("archive", history, "verify", "--hash", "00", ok=False).stderr
    assert (
        "Forecast 6 of 2020-11-01T07:00:30Z"
        in telluria("archive", history, "recompute", "--at", "2020-11-01T12:00").stdout
    )
    exported = json.loads(telluria("export", history, "forecast", "--format=geojson", "--horizon=30d").stdout)
    with Store(history) as store:
        rates = readers.latest(store).forecast.rate(30.0, 5.0)
    assert [feature["properties"]["rate"] for feature in exported["features"]] == rates.tolist()
    assert exported["features"][0]["geometry"]["coordinates"][0][:3] == [
        [120, 22],
        [120.1, 22],
        [120.1, 22.1],
    ]
    assert "1d, 7d, 30d" in telluria("export", history, "forecast", "--horizon=2d", ok=False).stderr
    assert "by then" in telluria("export", history, "forecast", "--at=2019", ok=False).stderr
    assert "in force then" in telluria("export", history, "forecast", "--at=2030", ok=False).stderr
