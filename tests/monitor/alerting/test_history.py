"""A whole monitor on a simulated network: SHCH is coupled threefold, and CHCH is unrelated."""

import shutil

import numpy as np
import pytest
from lxml import html

from telluria.models.times import DAY_US, HOUR_US, format_time
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store
from telluria.monitor.store.trust import trust
from tests.alerts.cases import check_cap
from tests.monitor.alerting.desk import Desk, recipient, smtp
from tests.monitor.web.monitors import client_of
from validation.advisories import COUPLED, START_US, compare, network, run_monitor

END_US = START_US + 1300 * DAY_US  # an advisory is in force
SCENARIO = network(0, True, [COUPLED, "CHCH"])


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    directory = tmp_path_factory.mktemp("history")
    run_monitor(directory, SCENARIO, END_US)
    return directory


def test_advisories_follow_the_truth(history):
    with Store(history) as store:
        found = compare(records.messages(store, topic="advisory"), SCENARIO, END_US)
    assert len(found["starts"]) >= 2 and np.max(found["starts"]) <= 14
    assert len(found["ends"]) >= 2 and 0 < np.min(found["ends"]) <= np.max(found["ends"]) <= 14
    assert found["flaps"] == 0 and found["outside"] < 0.1 and found["covered_last"] > 0.5


def test_only_trusted_stations_reach_an_authority(history, shared):
    with Store(history) as store:
        votes = [message for message in records.messages(store) if message.finding.vote]
        for message in (message for message in votes if message.type != "Cancel"):
            for code in message.finding.vote.agreeing:
                record = trust(store, message.sent_us).get(code)
                assert bool(record and record.trusted) == message.finding.for_authorities
        check_cap([row[0] for row in store.rows("SELECT cap FROM alert_messages")], shared)
    told = {(code, m.finding.for_authorities) for m in votes for code in m.finding.vote.agreeing}
    assert told == {(COUPLED, False), (COUPLED, True), ("CHCH", False)}


def test_when_the_data_stops_the_advisory_cannot_be_assessed(history, tmp_path, office):
    with Desk(
        shutil.copytree(history, tmp_path / "live"),
        recipient("office", "authority", office, kinds=["advisory"]),
        now_us=END_US,
    ) as desk:
        for later_us in (0, 2 * HOUR_US, 7 * HOUR_US, 3 * DAY_US):
            desk.run("advisories", later_us)
    _, update = office.documents()
    assert update["type"] == "Update" and "Cannot be assessed" in update["headline"]


def test_a_retired_station_s_advisory_is_withdrawn(history, tmp_path, office):
    with Desk(
        shutil.copytree(history, tmp_path / "live"),
        recipient("office", "authority", office, kinds=["advisory"]),
        f'[stations.{COUPLED}]\nretired = "{format_time(END_US + HOUR_US)}"',
        now_us=END_US,
    ) as desk:
        for later_us in (0, 2 * HOUR_US, 3 * DAY_US):
            desk.run("advisories", later_us)
    last = office.documents()[-1]
    assert last["type"] == "Cancel" and "not an all-clear" in last["text"]


def test_the_bulletin_is_served_written_and_mailed_once_a_week(history, telluria, tmp_path, mailbox):
    page = client_of(history).get("/bulletin").text
    assert "SIMULATED" in page and "2 of 2 stations" in page
    assert client_of(history).get("/bulletin/map.png").content.startswith(b"\x89PNG")
    telluria("alerts", history, "bulletin", "--language", "zh-TW", "--out", tmp_path / "week.html")
    assert "臺灣" in html.parse(tmp_path / "week.html").findtext(".//h1")

    folder = shutil.copytree(history, tmp_path / "live")
    reader = recipient("office", "authority", email="office@example.org", kinds=["bulletin"])
    with Desk(folder, smtp(mailbox), reader) as desk:
        for later_us in (0, 1, 7 * DAY_US):
            desk.run("bulletin", later_us)
    assert len(set(mailbox.identifiers())) == len(mailbox.received) == 2
    assert "cannot be assessed" in mailbox.received[0].get_body(("plain",)).get_content()
