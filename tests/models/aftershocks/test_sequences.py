from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.models.aftershocks.sequences import find_sequences
from telluria.models.aftershocks.timing import next_issue_us
from telluria.models.aftershocks.zones import Zone, enclosing
from telluria.models.forecast.zones import moved
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, parse_time

START = parse_time("2020-01-01")


def catalog(*events):
    """Each event is (id, day, latitude, longitude, depth, magnitude)."""
    if not events:
        return Catalog.joined([])
    ids, days, *columns = zip(*events, strict=True)
    return Catalog.of(START + np.rint(np.array(days) * DAY_US), *columns, "ML", ids)


def find(day, *events, previous=()):
    return find_sequences(catalog(*events), START + round(day * DAY_US), 5.0, previous)


FIRST = ("a", 0, 24.0, 121.0, 10, 6.2)


def test_a_larger_shock_in_the_zone_becomes_the_main_shock_of_the_same_sequence():
    (before,) = find(1, FIRST)
    (after,) = find(61, FIRST, ("b", 60, 24.2, 121.0, 10, 6.6), previous=[before])
    assert (after.id, after.first.id, after.main.id) == ("20200101T000000", "a", "b")
    assert after.zone.contains(*before.zone.outline()).mean() > 0.8


def test_a_shock_well_outside_the_zone_opens_its_own():
    found = find(5, FIRST, ("b", 4, 25.4, 121.0, 10, 6.5))
    assert [sequence.main.id for sequence in found] == ["b", "a"]


@pytest.mark.parametrize(
    "revised",
    [
        ("a", 0.01, 24.6, 121.3, 25, 5.8),
        ("other id", 0.0001, 24.1, 121.0, 10, 6.0),
        ("a", 0, 24, 121, 10, 4.8),
    ],
)
def test_the_id_survives_a_revision(revised):
    before = find(0.1, FIRST)
    (after,) = find(0.2, revised, previous=before)
    assert (after.id, after.status, after.main.magnitude) == (before[0].id, "open", revised[-1])


def test_the_id_survives_a_foreshock_that_is_listed_late():
    before = find(0.1, FIRST)
    (after,) = find(0.2, ("early", -1, 24.0, 121.0, 10, 5.1), FIRST, previous=before)
    assert after.id == before[0].id


@pytest.mark.parametrize("left", [(), (("a", 0, 24.0, 121.0, 10, 3.2),)])
def test_a_withdrawn_shock_ends_its_sequence(left):
    (after,) = find(0.2, *left, previous=find(0.1, FIRST))
    assert after.status == "withdrawn"


def test_a_real_shock_under_a_false_one_gets_its_own_sequence_when_that_is_withdrawn():
    false, real = ("false", 0, 25.0, 121.5, 10, 8.0), ("real", 0.005, 24.0, 121.6, 10, 6.8)
    (both,) = find(0.006, false, real)
    own, ended = find(0.007, real, previous=[both])
    assert (own.main.id, own.status, ended.id, ended.status) == ("real", "open", both.id, "withdrawn")
    assert own.id != both.id


def test_a_sequence_swallowed_by_a_false_shock_comes_back_under_its_id():
    other, false = ("b", 0.5, 22.9, 121.0, 10, 5.5), ("false", 1, 24.0, 121.0, 10, 8.0)
    before = find(0.9, FIRST, other)
    during = find(1.1, FIRST, other, false, previous=before)
    assert [(s.id, s.status, s.merged_into) for s in during] == [
        (before[0].id, "open", None),
        (before[1].id, "merged", before[0].id),
    ]
    assert find(1.2, FIRST, other, previous=during) == before


def test_deep_and_shallow_shocks_are_kept_apart():
    found = find(2, ("deep", 0, 24.0, 121.0, 90, 7.0), ("shallow", 1, 24.0, 121.0, 60, 6.0))
    assert [(sequence.main.id, sequence.deep) for sequence in found] == [("deep", True), ("shallow", False)]


def test_a_small_sequence_is_over_in_ten_days_and_later_events_are_not_seen():
    small = ("a", 0, 24.0, 121.0, np.nan, 5.0)
    assert find(-0.001, small) == []
    (open_,) = find(9.9, small)
    assert find(10.1, small, previous=[open_]) == [replace(open_, status="over")]


def test_a_long_rupture_has_a_long_zone_across_the_date_line():
    rng = np.random.default_rng(0)
    latitude, longitude = moved(-20.0, 179.0, rng.normal(0, 40, 40), np.linspace(0, 900, 40))
    after = [(f"{i}", 0.01, latitude[i], (longitude[i] + 180) % 360 - 180, 20, 5.5) for i in range(40)]
    (found,) = find(0.1, ("main", 0, -20.0, 179.0, 20, 9.0), *after)
    assert found.zone.length_km > 800 and found.zone.radius_km < 250
    assert found.zone.contains(latitude, longitude).all()


@given(st.lists(st.tuples(*[st.floats(0, 1)] * 5), min_size=2, max_size=5))
def test_an_enclosing_zone_holds_every_part(numbers):
    zones = [Zone(60 + a, 179.5 + b, 5 + 50 * c, 100 * d, 180 * e) for a, b, c, d, e in numbers]
    whole = enclosing(*zones)
    assert max(whole.distance_km(*zone.outline()).max() for zone in zones) < whole.radius_km + 0.3


def test_a_shock_outside_the_box_counts_if_its_rupture_could_reach_it():
    events = catalog(("small", 0, 24.0, 120.8, 10, 5.5), ("great", 0.1, 24.0, 123.0, 10, 8.0))
    assert [s.main.id for s in find_sequences(events, START + DAY_US, 5.0, box=Box(23, 25, 121, 122))] == [
        "great"
    ]


def test_forecasts_follow_usgs_lags_and_then_come_weekly_until_the_end():
    (sequence,) = find(1, FIRST)
    times_us = [START]
    while next_us := next_issue_us(sequence, times_us[-1]):
        times_us.append(next_us)
    minutes = [(time_us - START) * 1440 // DAY_US for time_us in times_us[1:]]
    assert minutes[:8] == [10, 30, 50, 120, 240, 360, 720, 1080]
    assert [lag / 1440 for lag in minutes[8:]] == [*range(1, 15), *range(21, 69, 7)]


def test_a_sequence_that_a_new_setting_leaves_out_is_over_and_not_withdrawn():
    before = find(0.1, FIRST)
    for least, box in ((7.0, None), (5.0, Box(0, 1, 0, 1))):
        assert [s.status for s in find_sequences(catalog(FIRST), START + DAY_US, least, before, box)] == [
            "over"
        ]
