"""The training and reliability jobs, in replays of simulated blocks."""

import io
import shutil
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, HOUR_US
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.job import Task
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.jobs.stations import mapping, training
from telluria.monitor.jobs.stations.schedule import JOBS, problems
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.history import add_events
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store.events import apply_update
from telluria.monitor.store.posteriors import load_model, load_models, load_posteriors
from telluria.monitor.store.reliability import cell_counts, latest_run, latest_search, reliabilities
from telluria.monitor.store.stations import save_station, stays
from validation.state_recovery import stuart_shelf_blocks
from validation.state_series import START_US, TAIWAN

GRID = TAIWAN.grid
SCENARIO = scenario_of(TAIWAN, START_US, ["SHCH", "CHCH"], coupled=["SHCH"], factor=6.0, dwell_days=40)
BLOCKS = SimulatedBlocks(SCENARIO)
HOME = int(GRID.cell_of(*TAIWAN.stations["SHCH"]))


def day(number):
    return START_US + number * DAY_US


@contextmanager
def monitor(folder, settings=None):
    """A replaying hub that runs these jobs alone."""
    if settings is not None:
        (folder / "telluria.toml").write_text(f'[region]\npreset = "taiwan"\n[training]\n{settings}\n')
    with patch("telluria.monitor.jobs.replay.JOBS", JOBS), Hub(load_config(folder)) as hub:
        yield hub
        assert not hub.store.value("SELECT error FROM job_runs WHERE failures")


def replay(hub, days, source=BLOCKS):
    replay_blocks(hub, "test", START_US, day(days), source)


def one_station(first, end):
    return [next(BLOCKS(first, end))]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    with monitor(folder, "") as hub:
        add_events(hub, earthquakes(SCENARIO, START_US, day(900)), day(900))
        replay(hub, 800)
    return folder


@pytest.fixture
def folder(history, tmp_path):
    return shutil.copytree(history, tmp_path / "copy")


def test_the_calendar_and_the_recovered_states(history):
    with monitor(history) as hub:
        models, records = load_models(hub.store, "SHCH"), load_posteriors(hub.store, "SHCH")
        assert len(latest_search(hub.store, "SHCH")["settings"]) == 28
        assert latest_run(hub.store) <= len(models) + 1
    assert models[0].trained_us == day(366)
    assert [m.outcome for m in models] == ["first"] + ["continues"] * (len(models) - 1)
    assert set(np.diff([m.trained_us for m in models[1:]])) == {30 * DAY_US}
    (search,) = (m for m in models if m.detail.startswith("Grid search"))
    assert abs(search.trained_us - day(731)) <= 16 * DAY_US
    assert all(m.cutoff_us <= m.trained_us for m in models)
    right = (records["probability"] > 0.5) == SCENARIO.state("SHCH", records["start_us"])
    assert right[records["valid"]].mean() > 0.95


def test_only_the_coupled_station_is_reliable(history):
    with monitor(history) as hub:
        found = reliabilities(hub.store, GRID)
        assert reliabilities(hub.store, GRID, day(300)) == {}
        assert reliabilities(hub.store, GRID, day(500))["SHCH"].end_us <= day(500)
        assert reliabilities(hub.store, replace(GRID, rows=8)) == {}
    assert found["SHCH"].reliable[HOME] and found["SHCH"].maps.active_state[HOME] == 1
    assert not found["CHCH"].validated and not found["CHCH"].reliable.any()


def test_a_monthly_p_value_still_pays_for_the_search(history):
    with monitor(history) as hub:
        task = Task("", hub.now_us)
        corrected = mapping.compute(hub.store, hub.config, task)
        with patch.object(mapping, "search_correction", return_value=None):
            bare = mapping.compute(hub.store, hub.config, task)
    assert all(a["p_value"] >= b["p_value"] for a, b in zip(corrected, bare, strict=True))
    assert corrected[0]["p_value"] > bare[0]["p_value"]


def test_cell_counts_follow_the_flag_and_silence_is_not_quiet(folder):
    with monitor(folder) as hub:

        def at_home(flag, later_us=0):
            save_station(hub.store, replace(hub.station("SHCH"), flag=flag, assessed=True))
            counts = cell_counts(hub.store, GRID, hub.now_us + later_us, HOUR_US)
            return counts.reliable[HOME], counts.active[HOME], counts.unknown[HOME]

        assert [at_home(flag) for flag in (1, 0, NO_FLAG)] == [(1, 1, 0), (1, 0, 0), (1, 0, 0)]
        assert at_home(1, DAY_US) == (1, 0, 1)


def test_a_restart_voids_the_maps_until_they_are_made_again(folder):
    with monitor(folder) as hub:
        station = hub.station("SHCH")
        swapped = load_model(hub.store, "SHCH", station.model).model.swapped()
        hub.adopt("SHCH", swapped, *station.history_us, "restarts")
        assert "SHCH" not in reliabilities(hub.store, GRID)
        assert "SHCH" in reliabilities(hub.store, GRID, hub.now_us - 1)
        replay(hub, 801)
        assert reliabilities(hub.store, GRID)["SHCH"].maps.active_state[HOME] == 0


def test_a_rolling_feed_does_not_displace_the_long_catalogue(folder):
    with monitor(folder) as hub:
        week = earthquakes(SCENARIO, day(793), day(800))
        feed = CatalogUpdate(
            CatalogSource("feed", "ML", 2.0), week, complete_from_us=day(793), complete_until_us=day(800)
        )
        apply_update(hub.store, feed, hub.now_us)
        rows = mapping.compute(hub.store, hub.config, Task("", hub.now_us))
    assert rows[1]["start_us"] < day(10) and rows[1]["validated"]


def test_exports(telluria, history):
    rows = pd.read_csv(io.StringIO(telluria("export", history, "reliability").stdout))
    assert set(rows.station) == {"SHCH", "CHCH"} and set(rows.station[rows.reliable]) == {"SHCH"}
    assert rows.r_d.between(0, 1).any() and rows.paper_r_d.between(0, 1).any()
    cells = pd.read_csv(io.StringIO(telluria("export", history, "cells").stdout))
    assert len(cells) == GRID.size and cells.reliable.sum() == rows.reliable.sum()


def test_without_the_search_the_year_brings_a_retraining_and_settings_apply(tmp_path):
    settings = 'minimum_history = "240d"\nretrain_every = "90d"\nsearch = false\n'
    with monitor(tmp_path, settings) as hub:
        add_events(hub, earthquakes(SCENARIO, START_US, day(410)), day(410))
        replay(hub, 370, one_station)
        kinds = [m.detail.split(":")[0] for m in load_models(hub.store, "SHCH")]
        assert kinds.count("Retraining") == 1 and "Grid search" not in kinds
    with monitor(tmp_path, settings + 'window = "0.1d"') as hub:
        replay(hub, 400, one_station)
        last = load_models(hub.store, "SHCH")[-1]
        assert (last.length_us, last.outcome) == (10 * BLOCK_US, "continues")


def test_a_model_is_dropped_if_its_station_was_sent_back_meanwhile(folder):
    with monitor(folder) as hub:
        task = Task("SHCH", hub.now_us, hub.station("SHCH"))
        trained = training.compute(hub.store, hub.config, task)
        hub.retire(station := hub.station("SHCH"), "Its gains were corrected")
        save_station(hub.store, station)
        training.commit(hub, task, trained)
        assert hub.station("SHCH").model is None


def test_the_stuart_shelf_stations_train_filter_and_raise_no_flag(shared, tmp_path):
    """With a persistence of only six hours, which the daily cycle would meet."""
    network = {code: stuart_shelf_blocks(code, shared) for code in ("ST61", "ST62", "ST63", "ST64")}
    start, end = min(b.first for b in network.values()), max(b.end for b in network.values())

    def source(first, end):
        return [(code, part) for code, blocks in network.items() if len(part := blocks.between(first, end))]

    with monitor(
        tmp_path, 'minimum_history = "1d"\nrefit_every = "1d"\n[monitor]\npersistence = "6h"'
    ) as hub:
        replay_blocks(hub, "test", start * BLOCK_US, end * BLOCK_US, source)
        for code in network:
            assert load_posteriors(hub.store, code)["valid"].sum() > 50
            assert not stays(hub.store, code)
            assert not any(m.persistent for m in load_models(hub.store, code))
        assert len(list(problems(hub.store, hub.config, hub.now_us))) == 4
