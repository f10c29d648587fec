import pytest

from telluria.alerts.routing import Silence
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US
from telluria.monitor.jobs.alerts import actions, watches
from telluria.monitor.jobs.health import report as health
from telluria.monitor.store.alert_audit import trail
from telluria.monitor.store.alerts import handling_of
from tests.alerts.cases import block, check_cap
from tests.monitor.alerting.desk import Desk, recipient

ACTUAL = 'actual = true\nsender = "duty@example.org"'
AREAS = 'areas = [{name = "East", box = [22, 25, 121.2, 122]}, {name = "West", box = [22, 25, 120, 121]}]'
SOUTH = block(22, 22.5, 120, 121)


def got(endpoint, key="identifier"):
    return [document.get(key) for document in endpoint.documents()]


def test_a_recipient_joins_when_the_area_reaches_them_and_then_hears_the_rest(tmp_path, office, staff):
    people = recipient("west", "authority", office, areas=["West"]), recipient("duty", "operator", staff)
    with Desk(tmp_path, ACTUAL, AREAS, *people) as desk:
        raised = desk.start(districts=("East",))
        desk.start("health")
        desk.turn()
        assert got(office) == [] and got(staff, "kind") == ["probability", "health"]
        for event, districts in (("grown", ("East", "West")), ("shrunk", ("East",)), ("ended", ("East",))):
            desk.tell(raised, event, districts=districts)
            desk.turn()
    assert got(office, "type") == ["Update", "Update", "Cancel"] and set(got(office, "status")) == {"Actual"}
    assert [headline.split()[0] for headline in got(office, "headline")] == ["Raised", "[Update]", "[Ended]"]


@pytest.mark.parametrize(
    ("head", "settings", "status"), [("", "", "Test"), ("simulated = true", ACTUAL, "Exercise")]
)
def test_actual_takes_a_setting_and_real_data(tmp_path, head, settings, status):
    with Desk(tmp_path, settings, head=head) as desk:
        assert desk.start().status == status


def test_a_replay_sends_nothing_and_going_live_sends_what_is_in_force(tmp_path, office, shared):
    with Desk(tmp_path, ACTUAL, recipient("office", "authority", office), live=False) as desk:
        desk.tell(desk.start("advisory"), "ended")
        desk.start("advisory", lasting_us=MINUTE_US, area=SOUTH)
        running = desk.start()
        assert running.status == "Test" and not desk.store.rows("SELECT * FROM alert_outbox")
    with Desk(tmp_path) as desk:
        desk.turn(HOUR_US)
        desk.turn()
        check_cap([row[0] for row in desk.store.rows("SELECT cap FROM alert_messages")], shared)
    assert got(office, "alert") == [running.alert] and got(office, "status") == ["Actual"]


def test_a_recipient_down_for_a_day_gets_the_present_state_and_one_digest(tmp_path, office, staff):
    with Desk(
        tmp_path,
        "acknowledge_within = '9d'",
        recipient("office", "authority", office),
        recipient("duty", "analyst", staff),
    ) as desk:
        known = desk.start("advisory")
        desk.turn()
        office.down()
        running, brief = desk.start(), desk.start(area=SOUTH)
        lapsing = desk.start("advisory", lasting_us=5 * HOUR_US, area=SOUTH)
        desk.turn()
        cancel, update, unseen = (
            desk.tell(known, "ended"),
            desk.tell(running, "grown"),
            desk.tell(brief, "ended"),
        )
        for _ in range(24):
            desk.turn(HOUR_US)
        assert len(got(staff)) == 7
        assert [p.key for p in health.problems(desk.store, desk.config, desk.now_us) if "deliv" in p.key] == [
            "delivery:office"
        ]
        later_us = desk.now_us
    office.up()
    with Desk(tmp_path) as desk:
        desk.now_us = later_us
        desk.turn(MINUTE_US)
        assert len(got(office)) == 1, "the back-off outlives a restart"
        desk.turn(10 * MINUTE_US)
        desk.turn(HOUR_US)
        assert not desk.store.rows("SELECT * FROM alert_outbox WHERE state = 'waiting'")
    assert got(office)[:3] == [known.identifier, cancel.identifier, update.identifier]
    assert got(office, "covers")[3:] == [sorted(m.identifier for m in (brief, unseen, lapsing))]


def test_approval_holds_back_the_authority_and_is_escalated(tmp_path, office, staff):
    people = recipient("office", "authority", office, escalation=True), recipient("analyst", "analyst", staff)
    with Desk(tmp_path, "approval = true", *people) as desk:
        first, second = desk.start(), desk.start("advisory")
        desk.turn()
        desk.turn(3 * HOUR_US)
        desk.turn(3 * HOUR_US)
        assert got(staff, "purpose") == ["message"] * 2 + ["unapproved"] * 2 and got(office) == []
        assert "Approval needed" in got(staff, "headline")[0]
        actions.decide(desk.store, first.identifier, True, "Lin")
        actions.decide(desk.store, second.alert, False, "Lin")
        with pytest.raises(InputError, match="already approved"):
            actions.decide(desk.store, first.alert, False, "Lin")
        desk.turn()
        assert got(office) == [first.identifier]
        desk.tell(second, "grown")
        assert handling_of(desk.store, second.alert).approval == "awaited"
        desk.tell(second, "ended")
        desk.turn()
        assert got(office) == [first.identifier]
        assert ("Lin", "approved") in [
            (row["actor"], row["action"]) for row in trail(desk.store, first.alert)
        ]


def test_an_authority_hears_of_a_merger_with_an_alert_that_it_knows(tmp_path, office, staff):
    people = recipient("office", "authority", office), recipient("analyst", "analyst", staff)
    with Desk(tmp_path, "approval = true", *people) as desk:
        older, known = desk.start(), desk.start(area=SOUTH)
        actions.decide(desk.store, known.alert, True, "Lin")
        desk.turn()
        merged = desk.tell(older, "merged", [known])
        desk.turn()
    assert got(office) == [known.identifier, merged.identifier]


def test_what_is_not_acknowledged_is_escalated_once_and_worse_news_asks_again(tmp_path, office, staff):
    people = (
        recipient("office", "authority", office),
        recipient("chief", "operator", staff, kinds=[], escalation=True),
    )
    with Desk(tmp_path, *people) as desk:
        seen, unseen = desk.start(), desk.start("advisory")
        actions.acknowledge(desk.store, seen.alert, "Chen")
        desk.turn(11 * HOUR_US)
        assert got(staff) == []
        desk.turn(2 * HOUR_US)
        desk.turn(DAY_US)
        worse = desk.tell(seen, "increased")
        desk.turn(13 * HOUR_US)
    assert got(staff) == [f"{message.identifier}.unacknowledged" for message in (unseen, worse)]


def test_a_silence_delays_news_and_lets_a_cancel_through(tmp_path, office):
    with Desk(tmp_path, recipient("office", "authority", office)) as desk:
        known = desk.start()
        desk.turn()
        actions.add_silence(desk.store, desk.config, Silence("probability"), HOUR_US, "drill", "Chen")
        held, cancel = desk.start(area=SOUTH), desk.tell(known, "ended")
        desk.turn()
        assert got(office) == [known.identifier, cancel.identifier]
        assert "silence:office" in [p.key for p in health.problems(desk.store, desk.config, desk.now_us)]
        desk.turn(2 * HOUR_US)
        assert "silence:office" not in [p.key for p in health.problems(desk.store, desk.config, desk.now_us)]
    assert got(office)[2:] == [held.identifier]


def test_health_alerts_follow_the_report(tmp_path, office, staff):
    people = recipient("office", "authority", office), recipient("duty", "operator", staff)
    with Desk(tmp_path, *people, "[stations.HUAL]\n[stations.YULI]") as desk:

        def after(later_us):
            desk.run(watches.HEALTH_JOB, later_us)
            return [h for h in got(staff, "headline") if "stations" in h]

        assert after(0) == after(5 * MINUTE_US) == []
        assert after(6 * MINUTE_US) == after(HOUR_US) == ["Monitor needs attention: stations (HUAL, YULI)"]
        desk.store.run("UPDATE stations SET newest_us = ?", desk.now_us)
        assert len(after(MINUTE_US)) == 1 and after(11 * MINUTE_US)[1].startswith("[Ended]")
    assert got(office) == []


def test_a_health_alert_is_wholly_in_its_reader_s_language(tmp_path, staff):
    with Desk(tmp_path, recipient("duty", "operator", staff, language="zh-TW"), "[stations.HUAL]") as desk:
        for later_us in (0, 11 * MINUTE_US):
            desk.run(watches.HEALTH_JOB, later_us)
    (text,) = [text for text in got(staff, "text") if "HUAL" in text]
    assert "測站 HUAL" in text and "has sent no data" not in text


def test_flagged_stations_come_in_one_digest_and_each_flag_once(tmp_path, staff):
    codes = ("HUAL", "YULI", "PULI")
    with Desk(
        tmp_path, recipient("duty", "operator", staff), *(f"[stations.{code}]" for code in codes)
    ) as desk:

        def after(days, *flagged):
            desk.now_us += days * DAY_US
            desk.store.run("UPDATE stations SET newest_us = ?, assessed = 1", desk.now_us)
            for code in flagged:
                desk.store.run(
                    "UPDATE stations SET flag = 1, flag_since_us = ? WHERE code = ?", desk.now_us, code
                )
            desk.run("station notices")
            return [headline.rpartition(": ")[2] for headline in got(staff, "headline")]

        assert after(0, "HUAL") == after(2, "YULI") == after(3, "PULI") == ["HUAL"]
        assert after(10) == after(15) == ["HUAL", "PULI, YULI"]
