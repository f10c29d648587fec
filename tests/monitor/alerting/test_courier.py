"""A message that does not go out is noticed, whatever the cause."""

import sqlite3
import threading

import pytest

from telluria.models.times import MINUTE_US
from telluria.monitor.delivery import courier, sending
from telluria.monitor.jobs.alerts.schedule import problems
from telluria.monitor.jobs.service import Live
from tests.monitor.alerting.desk import Desk, recipient


def texts(desk):
    return [problem.text for problem in problems(desk.store, desk.config, desk.now_us)]


def test_a_message_that_nobody_tries_to_send_is_a_problem_after_a_minute(tmp_path, office):
    with Desk(tmp_path, recipient("office", "authority", office)) as desk:
        desk.start()
        assert texts(desk) == []
        desk.now_us += MINUTE_US
        (text,) = texts(desk)
        assert "Messages for office have waited" in text and "restart the monitor" in text
        desk.turn()
        assert texts(desk) == []


def test_a_fault_in_sorting_the_messages_is_reported_and_retried(tmp_path, office, monkeypatch):
    with Desk(tmp_path, recipient("office", "authority", office)) as desk:
        raised = desk.start()
        with monkeypatch.context() as patch:
            patch.setattr(sending, "catch_up", lambda *_: 1 / 0)
            desk.turn()
        assert "ZeroDivisionError" in texts(desk)[0]
        desk.turn(MINUTE_US)
    assert office.identifiers() == [raised.identifier]


@pytest.mark.timeout(120)
def test_the_courier_fails_when_one_of_its_threads_does(tmp_path, office, monkeypatch):
    def fail(*_):
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(courier, "deliver", fail)
    with Desk(tmp_path, recipient("office", "authority", office)) as desk:
        desk.start()
        with pytest.raises(sqlite3.OperationalError):
            courier.courier(Live(desk.config, desk.hub, threading.Event(), None))


def test_a_monitor_in_earnest_with_nobody_to_tell_says_so(tmp_path):
    with Desk(tmp_path, 'actual = true\nsender = "duty@example.org"') as desk:
        assert "No recipient takes earthquake alerts" in texts(desk)[0]
