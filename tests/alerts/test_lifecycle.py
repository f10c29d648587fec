from dataclasses import replace

import numpy as np
import pytest

from telluria.alerts.advisory import VotingStation, confirmed, notice, remaining_stay, survey_voters
from telluria.alerts.lifecycle import follow_areas, follow_conditions
from telluria.alerts.messages import Chance, ReportedProblem
from telluria.models.times import DAY_US, HOUR_US
from telluria.models.towns import Town, Towns
from tests.alerts.cases import GRID, NOW, block, finding

TOWNS = Towns.of([Town("Hualien", "花蓮", "TW", 23.98, 121.6, 100_000)])
EAST = block(23.5, 24.5, 121.2, 122.1)


def run(steps, follow):
    """One step a day. Returns (day, event) for each message, the messages, and the alerts left open."""
    alerts, messages = [], []
    for day, step in enumerate(steps):
        changes = follow(alerts, step, NOW + day * DAY_US)
        alerts = changes.open_after(alerts)
        messages += changes.messages
    return [((m.sent_us - NOW) // DAY_US, m.event) for m in messages], messages, alerts


def voter(state, code="A", reliable=True, active=1, area=EAST):
    return VotingStation(code, state, NOW, np.where(area.mask, active, -1), area.mask & reliable)


def votes(days):
    def follow(alerts, voters, now_us):
        return follow_areas(
            alerts, survey_voters(voters, GRID, now_us, lambda area: None, lambda: TOWNS), now_us
        )

    return run(days, follow)


@pytest.mark.parametrize(
    ("states", "raised"),
    [
        ([1], True),
        ([1, 0], False),
        ([1, 1, 0], True),
        ([1, 1, None], True),
        ([1, None, None], False),
        ([], False),
    ],
)
def test_an_advisory_needs_a_majority_of_all_voters(states, raised):
    _, messages, _ = votes([[voter(state, str(n)) for n, state in enumerate(states)]])
    assert [m.finding.area for m in messages] == [EAST] * raised


def test_a_station_that_is_no_longer_reliable_holds_an_advisory_but_raises_none():
    assert votes([[voter(1, reliable=False)]])[0] == []
    assert votes([[voter(1), voter(0, "B", False), voter(0, "C", False)]])[0] == [(0, "raised")]
    days = [[voter(1)]] + [[voter(state, reliable=False)] for state in (1, 1, 1, 1, -1, -1, -1)]
    assert votes(days)[0] == [(0, "raised"), (7, "ended")]


def test_one_reliable_cell_brings_its_neighbours_and_no_others():
    apart = block(21, 21.5, 119, 120)
    station = replace(voter(1), active_state=np.where(EAST.mask | apart.mask, 1, -1))
    (message,) = votes([[replace(station, reliable=np.arange(GRID.size) == EAST.cells[0])]])[1]
    assert message.finding.area == EAST


def test_a_cell_needs_the_backing_of_the_stations_forecasts():
    gain_in_1 = np.array([1.5, 1.5, 0.5, 0.5, 1.01, 1.5])
    assert confirmed(np.array([1, 0, 0, 1, 1, -1]), gain_in_1).tolist() == [1, -1, 0, -1, -1, -1]


def test_renumbered_states_raise_nothing_and_end_nothing():
    assert votes([[voter(0)]] * 3 + [[voter(1, active=0)]] * 5)[0] == []
    assert votes([[voter(1)]] * 3 + [[voter(0, active=0)]] * 4)[0] == [(0, "raised")]


def test_missing_data_is_reported_and_never_ends_an_advisory():
    events, messages, _ = votes([[voter(s)] for s in [1, None, 1, None, None, None, None, 1, 1, 0, 0, 0]])
    assert events == [(0, "raised"), (4, "assessment"), (8, "assessment"), (11, "ended")]
    assert [m.finding.assessed for m in messages[1:3]] == ["none", "all"]


def test_part_of_an_area_cannot_be_assessed():
    south = block(23, 23.5, 121.2, 122.1)
    events, messages, _ = votes([[voter(1), voter(s, "B", area=south)] for s in [1, None, None]])
    assert events == [(0, "raised"), (2, "assessment")]
    assert messages[1].finding.assessed == "part" and messages[1].finding.area == messages[0].finding.area


def test_lost_trust_withdraws():
    assert votes([[voter(1)]] + [[]] * 3)[0] == [(0, "raised"), (3, "withdrawn")]


def test_trust_that_wavers_about_its_threshold_does_not_flap():
    barely = [replace(voter(1), firm=False)]
    assert votes([barely, [], [], [], barely])[0] == []
    assert votes([[voter(1)], *[barely] * 4])[0] == [(0, "raised")]


def test_the_time_window_comes_from_the_stays_that_got_this_far():
    station = replace(voter(1), stays_us=tuple(days * DAY_US for days in (4, 30, 50, 70)))
    stay = remaining_stay([station], NOW + 10 * DAY_US)
    assert (stay.count, stay.low_us, stay.median_us, stay.high_us) == (3, *(d * DAY_US for d in (30, 40, 50)))
    assert remaining_stay([station], NOW + 40 * DAY_US) is None
    assert votes([[station]])[1][0].finding.until_us == (NOW // DAY_US + 40) * DAY_US


def test_problems_of_one_sort_share_an_alert():
    def follow(alerts, subjects, now_us):
        problems = tuple(ReportedProblem(subject, f"silent at {now_us}") for subject in subjects)
        found = [finding("health", problems=problems, until_us=now_us + 30 * DAY_US)] if subjects else []
        return follow_conditions(alerts, found, now_us, HOUR_US)

    events, _, _ = run(["AB", "AB", "", "AB", "ABC", "C", "C", "", ""], follow)
    assert events == [(0, "raised"), (4, "grown"), (6, "shrunk"), (8, "ended")]


def test_a_notice_is_not_for_authorities():
    assert not notice({"A": NOW}, {}, NOW).for_authorities


def test_an_advisory_never_keeps_the_chance_of_a_week_that_has_passed():
    def follow(alerts, voters, now_us):
        chance = Chance(0.1, 0.05, 5.0, now_us - HOUR_US, 7 * DAY_US)
        return follow_areas(
            alerts, survey_voters(voters, GRID, now_us, lambda _: chance, lambda: TOWNS), now_us
        )

    events, messages, _ = run([[voter(1)]] * 16, follow)
    assert events == [(0, "raised"), (7, "renewed"), (14, "renewed")]
    assert all(message.finding.chance.start_us == message.sent_us - HOUR_US for message in messages)
