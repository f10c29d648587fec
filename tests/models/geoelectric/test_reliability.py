from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from benchmarks.grid_search import script_gcl, script_shifts
from telluria.models.geoelectric.assessment import NearbyEvents
from telluria.models.geoelectric.grid_search import Correction, grid_search
from telluria.models.geoelectric.reliability import Events, paper_test
from telluria.models.geoelectric.shift_test import SHIFTS, ShiftTest, aftermath, discoveries, shift_test
from telluria.models.geoelectric.states import States
from telluria.models.geography import Grid
from telluria.models.times import DAY_US
from validation import reliability as study
from validation import state_series as series

GRID = Grid(20, 120, 1, 1, 2, 2)
NEAR = np.array([True, True, False, True])


def daily(probabilities):
    values = np.asarray(probabilities, dtype=float)
    return States(0, DAY_US, values, values)


def events_on(days, cell=0, magnitude=3.0):
    times_us = (np.asarray(days) * DAY_US).astype(np.int64)
    cell, magnitude = (np.broadcast_to(column, len(days)) for column in (cell, magnitude))
    return Events(GRID, times_us, cell, magnitude, np.ones(len(days), bool))


def random_case(windows, seed=0):
    random = np.random.default_rng(seed)
    state = np.cumsum(random.random(windows) < 0.02) % 2
    return state, events_on(np.sort(random.uniform(1, windows, 300)), random.integers(0, 4, 300))


@pytest.fixture(scope="module")
def catalog(shared):
    return series.real_catalog(shared)


def test_equations_6_to_8_leave_out_invalid_time():
    states = daily([0.9, 0.1, np.nan, 0.2, 0.3])
    events = events_on([-0.5, 0, 0.5, 0.7, 1, 2.5, 3.5, 5], [0, 0, 0, 1, 0, 0, 2, 0])
    maps = paper_test(states, events).maps
    assert maps.events.tolist() == [3, 1, 1, 0]
    assert maps.r_f == pytest.approx([2 / (2 + 1 / 3), 1, 0, np.nan], nan_ok=True)
    assert maps.d[:3] == pytest.approx([6 / 7 - 0.5, 0.5, 0.5])
    assert maps.active_state.tolist() == [1, 1, 0, -1]


def test_an_event_meets_the_last_closed_window():
    maps = shift_test(daily([0, 1, 0, 0]), events_on([0.5, 1.5, 2.0, 2.9], [0, 1, 2, 3]), NEAR).maps
    assert (maps.events.tolist(), maps.events_in_1.tolist()) == ([0, 1, 1, 1], [0, 0, 1, 1])


@pytest.mark.parametrize("windows", [SHIFTS, 3 * SHIFTS, 700, 10_001])
def test_the_shifts_are_those_of_the_fft(windows):
    state, events = random_case(windows)
    found = shift_test(daily(state), events, NEAR)
    statistics, r_d = script_shifts(state, events.time_us // DAY_US - 1, events.cell, NEAR)
    assert found.statistic == pytest.approx(statistics[0], rel=1e-4)
    assert found.p_value == pytest.approx((statistics >= statistics[0] - 1e-9).mean(), abs=0.02)
    assert found.maps.r_d == pytest.approx(list(r_d.values()), abs=0.02)
    if windows % SHIFTS == 0:
        assert found.statistics == pytest.approx(statistics[:: windows // SHIFTS], abs=1e-3)


def test_gcl_is_that_of_a_plain_script(catalog):
    events, random = Events.of(catalog, series.TAIWAN.grid), np.random.default_rng(0)
    leave, window = np.array([1 / 500, 1 / 700]), (events.time_us - series.START_US) // (DAY_US // 10)
    differences = []
    for _ in range(10):
        states = series.states_of(series.markov(random))
        plain = script_gcl(states.smoothed, leave, window, events.cell, random)
        differences.append(paper_test(states, events, leave=leave).gcl - plain)
    assert np.median(np.abs(differences)) < 0.06


def test_r_eqs_is_the_share_of_events_in_satisfactory_cells():
    state, events = random_case(2000)
    events = events[(events.cell != 0) | (state[events.time_us // DAY_US] == 1)]
    found = paper_test(daily(state), events)
    assert found.maps.r_d[0] == 1
    assert found.r_eqs == pytest.approx(found.maps.events[found.maps.r_d >= 0.95].sum() / len(events.cell))


def test_state_numbers_do_not_matter():
    state, events = random_case(3000)
    one, other = (shift_test(daily(s), events, NEAR) for s in (state, 1 - state))
    assert one.p_value == pytest.approx(other.p_value, abs=2 / SHIFTS)
    assert (one.maps.active_state == 1 - other.maps.active_state).all()


@pytest.mark.parametrize("values", [[], [np.nan] * 9, [1] * 9, [0] * 9])
def test_nothing_to_tell_apart_is_no_skill(values):
    found = NearbyEvents(events_on([2, 3]), 0, 9 * DAY_US, NEAR).assess(daily(values))
    assert (found.shift.p_value, found.paper.gcl) == (1, 0)
    assert not found.shift.passing.any()


def test_time_beyond_the_catalogue_is_not_quiet():
    nearby = NearbyEvents(events_on([1.5, 2.5]), 0, 4 * DAY_US, NEAR)
    found = nearby.assess(daily([0, 1, 0, 1] + [1] * 50))
    assert (found.paper.maps.share, found.shift.maps.share) == (1 / 2, 1 / 3)
    found = replace(nearby, holes=[(DAY_US + 1, 2 * DAY_US)]).assess(daily([0, 1, 0, 1]))
    assert (found.paper.maps.share, found.shift.maps.share) == (1 / 3, 1 / 2)


def test_the_aftermath_is_two_days_and_at_most_half_the_time():
    events = events_on([1.5, 4.5, 6.5], [0, 2, 1], [4.0, 6.0, 3.9])
    assert np.flatnonzero(aftermath(daily([0] * 10), events, NEAR)).tolist() == [1, 2]
    assert aftermath(daily([0] * 100), events_on(np.arange(0, 100, 2), magnitude=5), NEAR).mean() == 0.5


def test_a_state_that_only_tells_the_time_since_a_shock_earns_nothing():
    shocks = np.arange(5.5, 2000, 50)
    days = np.sort(np.concatenate([shocks, *(shocks + lag for lag in range(20, 45, 5))]))
    events = events_on(days, magnitude=np.where(np.isin(days, shocks), 5.5, 3))
    after_a_shock = (np.arange(2000) - 5) % 50 < 16
    assert shift_test(daily(after_a_shock), events, NEAR).p_value == 1
    assert shift_test(daily(after_a_shock), replace(events, magnitude=0 * days), NEAR).p_value < 0.1


def test_false_discovery_control_is_scipys():
    for p_values in np.random.default_rng(0).random((50, 20)) ** 4:
        assert (discoveries(p_values) == (false_discovery_control(p_values) <= 0.05)).all()


def test_the_correction_grows_with_the_number_of_unlike_settings():
    tests = [ShiftTest(None, NEAR, row) for row in np.random.default_rng(0).random((28, SHIFTS))]
    assert Correction.of(tests[:1] * 28)(0.01) == 0.01
    assert Correction.of(tests)(0.01) == pytest.approx(1 - 0.99**28, abs=0.02)


def test_slow_series_fool_only_the_papers_test(catalog):
    random = np.random.default_rng(0)
    shift, paper = np.transpose([study.false_alarms(kind, catalog, 40, random) for kind in series.KINDS])
    assert shift.mean() <= 0.09
    assert paper[0] <= 0.15 < paper[1:].min()


@pytest.mark.parametrize("kind", study.REACTIONS)
def test_reacting_is_not_forecasting(catalog, kind):
    assert study.false_alarms(kind, catalog, 20, np.random.default_rng(0))[0] <= 0.1


@pytest.mark.parametrize("station", ["SHCH", "YULI"])
def test_a_threefold_rate_is_found(catalog, station):
    assert study.power(station, catalog, 10, np.random.default_rng(0))[0] >= 0.9


def test_the_search_finds_a_coupling_and_pays_for_its_choice(catalog):
    random = np.random.default_rng(0)
    level = series.markov(random)
    nearby = series.nearby_events("SHCH", series.coupled(catalog, "SHCH", level, random))
    search = grid_search(series.indexes_of(level, random), nearby)
    assert len(search.settings) == 28 and search.chosen.model.persistent
    assert search.chosen.assessment.shift.p_value <= search.p_value < 0.01
    tested = search.chosen.assessment.shift
    home = series.TAIWAN.grid.cell_of(*series.TAIWAN.stations["SHCH"])
    assert tested.passing[home] and tested.maps.active_state[home] == 1
    assert not replace(tested, near=~tested.near).passing[home]


def test_a_search_of_unrelated_states_is_corrected(catalog):
    shares = study.false_alarms_of_search(
        "regimes with flickers", catalog, 1, np.random.default_rng(0), places=6
    )
    assert shares[0] <= 0.2 and shares[3] <= 0.2
    assert shares[2] > 0.5
