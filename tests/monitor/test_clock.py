import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.models.times import HOUR_US, MINUTE_US, SECOND_US, YEAR_US
from telluria.monitor.clock import SteadyClock

START_US = 55 * YEAR_US


class Machine:
    def __init__(self):
        self.uptime_us, self.error_us = 0, 0
        self.clock = SteadyClock(lambda: self.true_us + self.error_us, lambda: self.uptime_us)

    @property
    def true_us(self):
        return START_US + self.uptime_us

    def after(self, span_us):
        self.uptime_us += span_us
        return self.clock()


@pytest.mark.parametrize("step_us", [8 * HOUR_US, -8 * HOUR_US, 20 * YEAR_US, -START_US])
def test_a_leap_is_reported_and_not_followed(step_us):
    machine = Machine()
    machine.error_us = step_us
    assert (machine.after(HOUR_US), machine.clock.step_us) == (START_US + HOUR_US, step_us)
    machine.error_us = 0
    assert (machine.after(HOUR_US), machine.clock.step_us) == (START_US + 2 * HOUR_US, 0)


@pytest.mark.parametrize("step_us", [10 * MINUTE_US, -10 * MINUTE_US])
def test_a_small_correction_is_followed(step_us):
    machine = Machine()
    machine.error_us = step_us
    times_us = [machine.after(MINUTE_US) for _ in range(21)]
    assert times_us[-1] == machine.true_us + step_us and machine.clock.step_us == 0


@given(st.lists(st.tuples(st.integers(2, HOUR_US), st.integers(-9 * HOUR_US, 9 * HOUR_US)), min_size=2))
def test_time_always_moves_on(steps):
    machine, before_us = Machine(), START_US
    for span_us, machine.error_us in steps:
        assert before_us < (before_us := machine.after(span_us))


def test_a_restart_does_not_go_back():
    machine = Machine()
    machine.clock.resume_from(START_US + MINUTE_US)
    assert machine.after(SECOND_US) > START_US + MINUTE_US
