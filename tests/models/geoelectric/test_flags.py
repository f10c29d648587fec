import numpy as np

from telluria.models.geoelectric.flags import NO_FLAG, persistent_flags
from telluria.models.times import DAY_US

STEP_US = DAY_US // 10


def flags_of(states, known=0, flag=NO_FLAG):
    """Ten windows a day; NaN is an invalid one."""
    states = np.asarray(states, dtype=float)
    start = np.arange(len(states)) * STEP_US
    return persistent_flags(
        start, start + STEP_US, np.nan_to_num(states), ~np.isnan(states), known, flag, 14 * DAY_US
    )


def changes(flags):
    return [((i + 2) / 10, int(flags[i + 1])) for i in np.flatnonzero(np.diff(flags))]


def test_a_flag_rises_within_two_weeks_and_falls_after_one():
    assert changes(flags_of([0] * 300 + [1] * 300)[0]) == [(14, 0), (37.1, NO_FLAG), (42.6, 1)]


def test_a_daily_cycle_raises_no_flag():
    assert (flags_of(([0] * 3 + [1] * 7) * 100)[0] == NO_FLAG).all()


def test_flickers_do_not_lower_a_flag():
    assert changes(flags_of([1] * 150 + ([0] * 30 + [1] * 70) * 9)[0]) == [(14, 1)]


def test_missing_time_neither_raises_nor_lowers():
    flags, assessed = flags_of([1] * 200 + [np.nan] * 300 + [0] * 50)
    assert changes(flags) == [(14, 1)]
    assert assessed[199] and not assessed[240:].any()
    assert (flags_of([1, np.nan] * 300)[0] == NO_FLAG).all()


def test_flags_carry_on_from_their_history():
    states = np.repeat(np.random.default_rng(0).choice([0, 1, np.nan], 40, p=[0.45, 0.45, 0.1]), 80)
    whole = flags_of(states)[0]
    assert len(changes(whole)) > 5
    for cut in range(200, 3000, 311):
        np.testing.assert_array_equal(flags_of(states[cut - 150 :], 150, int(whole[cut - 1]))[0], whole[cut:])
