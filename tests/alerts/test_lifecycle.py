from dataclasses import replace

import numpy as np
import pytest

from telluria.alerts.advisory import Voter, confirmed, notice, remaining_stay, survey_voters
from telluria.alerts.lifecycle import follow_areas, follow_conditions
from telluria.alerts.messages import Fault
from telluria.alerts.places import District, Name
from telluria.alerts.probability import ProbabilityPolicy, survey_outlook
from telluria.models.times import DAY_US, HOUR_US
from tests.alerts.cases import GRID, NOW, block, finding, outlook

POLICY = ProbabilityPolicy(probability=0.2, gain=3, radius_km=50, high_probability=0.5)
EAST = block(23.5, 24.5, 121.2, 122.1)


def run(steps, follow):
    """One step a day. Returns (day, event) for each message, the messages, and the alerts left open."""
    alerts, messages = [], []
    for day, step in enumerate(steps):
        changes = follow(alerts, step, NOW + day * DAY_US)
        alerts = changes.open_after(alerts)
        messages += changes.messages
    return [((m.sent_us - NOW) // DAY_US, m.event) for m in messages], messages, alerts


def forecasts(days, districts=(), usual=1e-4):
    """Each day is a list of spots, a rate at Hualien, or None for a stale forecast."""

    def follow(alerts, spots, now_us):
        places = [(24.0, 121.6, spots)] if isinstance(spots, float) else spots or []
        survey = survey_outlook(outlook(now_us, places, usual), POLICY, districts, stale=spots is None)
        return follow_areas(alerts, survey, now_us)

    return run(days, follow)


def test_both_the_level_and_the_gain_are_needed():
    assert forecasts([0.15])[0] == []
    assert forecasts([0.3], usual=0.01)[0] == []
    assert forecasts([0.3])[0] == [(0, "raised")]


def test_a_forecast_that_wavers_about_the_threshold_does_not_flap():
    events, messages, alerts = forecasts([0.25, 0.18, 0.26, 0.05, 0.24, 0.17, 0.2, 0.05, 0.05, 0.05, 0.2])
    assert events == [(0, "raised"), (6, "renewed"), (9, "ended")]
    assert [m.type for m in messages] == ["Alert", "Update", "Cancel"] and not alerts
    assert [r.identifier for r in messages[2].references] == [m.identifier for m in messages[:2]]


def test_bad_news_is_told_at_once():
    events, messages, _ = forecasts([0.25, 0.8, 0.9, 3.0, [(24.0, 121.6, 3.0), (23.4, 121.4, 0.3)]])
    assert events == [(0, "raised"), (1, "increased"), (3, "increased"), (4, "grown")]
    assert [m.finding.level for m in messages[:2]] == ["elevated", "high"]


def test_slight_growth_is_told_only_if_it_reaches_a_new_district():
    days = [0.3, [(24.0, 121.6, 0.3), (24.1, 121.6, 0.3)]]
    north = District(Name("North", "北"), ((24.5, 121), (25, 121), (25, 122), (24.5, 122)))
    assert forecasts(days)[0] == [(0, "raised")]
    assert forecasts(days, (north,))[0] == [(0, "raised"), (1, "grown")]


def test_alerts_that_meet_become_one():
    apart = [(24.6, 121.6, 0.3), (23.0, 121.2, 0.3)]
    events, messages, alerts = forecasts([apart, [*apart, (23.8, 121.4, 0.3)]])
    assert events == [(0, "raised"), (0, "raised"), (1, "increased")] and len(alerts) == 1
    assert {r.identifier for r in messages[2].references} == {m.identifier for m in messages[:2]}


def test_a_stale_forecast_neither_raises_nor_ends():
    events, messages, alerts = forecasts([0.3, *[None] * 9])
    assert events == [(0, "raised"), (2, "assessment")] and not alerts
    assert messages[1].finding.assessed == "none" and messages[1].finding.chance is None


def voter(state, code="A", reliable=True, active=1, area=EAST):
    return Voter(code, state, NOW, np.where(area.mask, active, -1), area.mask & reliable)


def votes(days):
    def follow(alerts, voters, now_us):
        return follow_areas(alerts, survey_voters(voters, GRID, now_us, lambda area: None), now_us)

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
    assert votes([[voter(1)]] * 3 + [[voter(0, active=0)]] * 5)[0] == [(0, "raised")]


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
        problems = tuple(Fault(subject, f"silent at {now_us}") for subject in subjects)
        found = [finding("health", problems=problems, until_us=now_us + 30 * DAY_US)] if subjects else []
        return follow_conditions(alerts, found, now_us, HOUR_US)

    events, _, _ = run(["AB", "AB", "", "AB", "ABC", "C", "C", "", ""], follow)
    assert events == [(0, "raised"), (4, "grown"), (6, "shrunk"), (8, "ended")]


def test_a_notice_is_not_for_authorities():
    assert not notice("A", NOW).for_authorities
