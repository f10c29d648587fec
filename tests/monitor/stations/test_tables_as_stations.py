"""Stations that come as indexes or as an outside method's probabilities, through the monitor's own jobs."""

import json
from dataclasses import replace

import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.training import train
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, HOUR_US, format_time
from telluria.monitor.jobs.stations.outside import put_indexes, put_states
from telluria.monitor.jobs.stations.schedule import problems
from telluria.monitor.simulation.history import add_events
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.store.posteriors import load_model, load_models, load_posteriors, state_caveat
from telluria.monitor.store.reliability import reliabilities
from telluria.monitor.store.rewinding import rewind
from telluria.monitor.store.stations import stays
from validation.real_years import ageing_station, monitor_in, run_days
from validation.state_series import START_US, TAIWAN

TIMES_US = START_US + DAY_US * np.arange(1, 121)
CLAIMS = np.where(np.arange(120) // 30 % 2, 0.9, 0.1)


def day(number):
    return START_US + round(number * DAY_US)


def notices(hub):
    return [tuple(row) for row in hub.store.rows("SELECT time_us, text FROM notices")]


def regular_station(days, length_us=DAY_US // 4):
    """Regimes of 25 days, and nothing else."""
    windows = ageing_station(np.random.default_rng(0), years=5, length_us=length_us).windows
    windows = replace(windows, indexes=windows.indexes[: days * DAY_US // length_us].copy())
    windows = replace(windows, coverage=windows.coverage[: len(windows.indexes)])
    truth = (windows.start_us - START_US) // (25 * DAY_US) % 2 == 1
    noise = np.random.default_rng(1).normal(0, 0.3, (len(truth), 2))
    windows.indexes[:, [1, 5]] = np.exp(np.log(4) * truth[:, None] + noise)
    return windows.without(~windows.valid), truth


def test_a_step_is_found_within_days_and_restarts_the_flag_alone(tmp_path):
    windows, truth = regular_station(500)
    windows.indexes[windows.start_us >= day(442), 1] *= 20
    with monitor_in(tmp_path) as hub:
        put_indexes(hub, "A", windows)
        run_days(hub, 441)
        before = hub.station("A")
        assert before.flag == 1 and not notices(hub)
        run_days(hub, 448)
        assert (hub.station("A").flag, hub.station("A").assessed) == (NO_FLAG, False)
        run_days(hub, 500)
        ((told_us, text),), after = notices(hub), hub.station("A")
        issued = load_posteriors(hub.store, "A", told_us)
        assert "too little history to know its seasons" in state_caveat(hub.store, after)
    assert told_us <= day(448) and f'epochs]] with start = "{format_time(day(442))[:10]}"' in text
    assert after.flags_from_us == before.flags_from_us and after.flag == 1
    assert ((issued["probability"] > 0.5) == truth[-len(issued) :])[issued["valid"]].mean() > 0.97


def test_what_is_issued_does_not_depend_on_later_windows(tmp_path):
    windows, issued = regular_station(460)[0], []
    for name, factor in (("same", 1), ("other", 50)):
        windows.indexes[windows.start_us >= day(420), 1] *= factor
        with monitor_in(tmp_path / name) as hub:
            put_indexes(hub, "A", windows)
            run_days(hub, 430)
            issued.append(load_posteriors(hub.store, "A", 0, day(420))["probability"].tolist())
    assert issued[0] == issued[1] and len(issued[0]) > 200


def test_a_model_of_format_1_filters_and_is_replaced_at_the_next_refit(tmp_path):
    windows, truth = regular_station(420)
    fields = json.loads(train(windows).to_json())
    level = np.mean(fields["scaling"].pop("baseline")["level"], axis=0)
    fields["scaling"]["offset"] = (fields["scaling"]["offset"] + level).tolist()
    del fields["regime_like"]
    with monitor_in(tmp_path) as hub:
        put_indexes(hub, "A", windows)
        run_days(hub, 367)
        hub.store.run("UPDATE models SET body = ?, trained_us = trained_us - 1", json.dumps(fields))
    with monitor_in(tmp_path) as hub:
        assert "does not allow for seasons" in state_caveat(hub.store, hub.station("A"))
        run_days(hub, 420)
        old, new, *_ = load_models(hub.store, "A")
        issued = load_posteriors(hub.store, "A")
    assert (new.detail.split(":")[0], new.outcome) == (
        "Retraining",
        "continues",
    ) and new.model.scaling.baseline
    assert (issued["model"] == old.number).sum() > 8
    assert ((issued["probability"] > 0.5) == truth[-len(issued) :])[issued["valid"]].mean() > 0.97


def test_week_long_windows_raise_flags_after_four_of_them(tmp_path):
    week_us, random = 7 * DAY_US, np.random.default_rng(0)
    windows = ageing_station(random, years=5, length_us=week_us).windows
    windows = replace(windows, first_us=START_US // week_us * week_us, indexes=random.normal(size=(260, 8)))
    truth = np.arange(260) // 11 % 2
    windows.indexes[:, 1], windows.indexes[:, 4:] = np.exp(2 * truth + 0.4 * windows.indexes[:, 1]), np.nan
    with monitor_in(tmp_path) as hub:
        put_indexes(hub, "A", windows)
        run_days(hub, 1300)
        flags, model = stays(hub.store, "A"), load_models(hub.store, "A")[-1].model
        assert not state_caveat(hub.store, hub.station("A"))
    assert model.persistent and model.clusters == 6 and len(flags) >= 6
    for flag in flags[-5:]:
        week = (flag.start_us - windows.first_us) // week_us - 1
        assert truth[week] == flag.state and week % 11 in (3, 4)


def test_an_outside_method_counts_from_its_arrival(tmp_path):
    with monitor_in(tmp_path) as hub:
        for _ in range(2):
            put_states(hub, "CLAIM", TIMES_US, CLAIMS, TIMES_US + 30 * HOUR_US)
        run_days(hub, 32)
        assert hub.station("CLAIM").probability == 0.1  # the row of day 31 says 0.9, but has not arrived
        put_states(hub, "CLAIM", TIMES_US, CLAIMS, TIMES_US + 30 * HOUR_US)
        run_days(hub, 122)
        station, issued = hub.station("CLAIM"), load_posteriors(hub.store, "CLAIM")
        model = load_model(hub.store, "CLAIM", station.model).model
        assert [stay.state for stay in stays(hub.store, "CLAIM")] == [0, 1, 0, 1]
        assert "outside method" in state_caveat(hub.store, station)
    assert issued["end_us"].tolist() == (TIMES_US + 30 * HOUR_US).tolist()
    assert issued["probability"].tolist() == CLAIMS.tolist()
    assert (
        station.persistent_state(day(122), HOUR_US) == 1
        and station.persistent_state(day(130), HOUR_US) is None
    )
    assert 0.4 < model.stationary < 0.6 and 20 < model.dwell_us[0] / DAY_US < 90


def test_a_watched_folder_gives_no_credit_for_the_past(tmp_path):
    def write(name, *rows):
        lines = [f"{format_time(day(number))},{value}\n" for number, value in rows]
        (tmp_path / "claims" / name).write_text("time,probability\n" + "".join(lines))

    (tmp_path / "claims").mkdir()
    with monitor_in(tmp_path, '[stations.CLAIM]\nstates = "claims"') as hub:
        run_days(hub, 10)
        write("a.csv", *((number, number / 100) for number in range(11)), (12.5, 0.7))
        write("b.csv", (10, 90))
        write("c.csv.part", (10.5, 1))
        run_days(hub, 13)
        write("a.csv", *((number, 1) for number in range(11)), (12.5, 0.7), (14, 0.8))
        run_days(hub, 14)
        issued = load_posteriors(hub.store, "CLAIM")
        error = next(problems(hub.store, hub.config, hub.now_us)).text
        write("b.csv", (10, 0.9))
        run_days(hub, 15)
        assert "b.csv" not in str(list(problems(hub.store, hub.config, hub.now_us)))
    assert issued[["end_us", "probability"]].tolist() == [(day(11), 0.1), (day(12.5), 0.7), (day(14), 0.8)]
    assert "b.csv" in error and "between 0 and 1" in error


def test_an_outside_method_goes_on_after_the_clock_was_far_ahead(tmp_path):
    with monitor_in(tmp_path) as hub:
        put_states(hub, "CLAIM", TIMES_US[[0, 1, 2, 50]], CLAIMS[[0, 1, 2, 50]])
        run_days(hub, 60)
        rewind(hub.store, day(4))
    with monitor_in(tmp_path) as hub:
        put_states(hub, "CLAIM", TIMES_US[5:7], CLAIMS[5:7])
        run_days(hub, 7)
        assert load_posteriors(hub.store, "CLAIM")["end_us"].tolist() == TIMES_US[[0, 1, 2, 5, 6]].tolist()


def test_a_station_with_samples_takes_no_outside_states(tmp_path):
    with monitor_in(tmp_path) as hub, pytest.raises(InputError, match="another code"):
        put_indexes(hub, "A", regular_station(10)[0])
        put_states(hub, "A", TIMES_US, CLAIMS)


def test_an_outside_method_is_tested_against_the_catalogue_like_any_station(tmp_path):
    scenario = scenario_of(TAIWAN, START_US, ["SHCH"], coupled=["SHCH"], factor=8.0, dwell_days=10, seed=1)
    times_us = START_US + DAY_US * np.arange(400)
    with monitor_in(tmp_path) as hub:
        put_states(hub, "SHCH", times_us, scenario.state("SHCH", times_us) * 1.0)
        run_days(hub, 399)
        add_events(hub, earthquakes(scenario, START_US, day(399)), day(399))
        run_days(hub, 400)
        assert reliabilities(hub.store, TAIWAN.grid)["SHCH"].p_value < 0.01
