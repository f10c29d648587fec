import pytest
from fastapi.testclient import TestClient
from lxml import etree, html

from telluria.alerts.cap import ATOM
from telluria.alerts.messages import Fault, Vote
from telluria.alerts.places import Name
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.store.alerts import handling_of
from telluria.monitor.web.app import new_app
from tests.alerts.cases import FOLDED, HOSTILE, NOW, check_cap
from tests.monitor.alerting.desk import TOKEN, Desk, recipient

OFFICERS_TOKEN = "an-officers-own-token"


@pytest.fixture
def desk(tmp_path, office, staff):
    people = (
        recipient("office", "authority", office, token=OFFICERS_TOKEN),
        recipient(HOSTILE, "analyst", staff),
    )
    with Desk(tmp_path, "approval = true", *people) as made:
        made.client = TestClient(new_app(made.config))
        yield made


def press(desk, verb, message, token):
    return desk.client.post(
        "/alerts", data={"action": f"{verb} {message.alert}", "token": token, "name": "Lin"}
    )


def test_acting_takes_the_right_token(desk):
    raised = desk.start()
    for token in ("", "wrong", "密碼", OFFICERS_TOKEN):
        assert press(desk, "approve", raised, token).status_code == 403
    assert press(desk, "acknowledge", raised, "wrong").status_code == 403
    assert handling_of(desk.store, raised.alert).approval == "awaited"
    assert press(desk, "approve", raised, TOKEN).status_code == 200
    assert press(desk, "reject", raised, TOKEN).status_code == 409
    page = press(desk, "acknowledge", raised, OFFICERS_TOKEN).text
    assert "acknowledged by office" in page and "Lin (shared token)" in page
    assert TOKEN not in page and "hush" not in page


def test_the_feed_holds_only_what_authorities_may_read(desk, shared):
    released, _, _ = desk.start(), desk.start("advisory"), desk.start("health")
    actions.decide(desk.store, released.alert, True, "Lin")
    ended = desk.tell(released, "ended")
    feed = etree.fromstring(desk.client.get("/alerts/feed.atom").content)
    links = [link.get("href") for link in feed.iterfind(f"{{{ATOM}}}entry/{{{ATOM}}}link")]
    assert [link.rpartition("/")[2] for link in links] == [f"{m.identifier}.xml" for m in (ended, released)]
    check_cap([desk.client.get(link).content for link in links], shared)


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_names_stay_text_on_the_page(desk, language):
    place = Name(HOSTILE, HOSTILE)
    raised = desk.start("advisory", place=place, vote=Vote((HOSTILE,), 1, NOW))
    desk.start("health", place=place, problems=(Fault(HOSTILE, HOSTILE),))
    for alert in ("", raised.alert):
        page = html.fromstring(desk.client.get("/alerts", params={"language": language, "alert": alert}).text)
        assert not page.findall(".//b") and FOLDED in page.find_class("lead")[0].text_content()
    assert desk.client.get(page.find(".//main//img").get("src")).content.startswith(b"\x89PNG")


def test_what_is_not_there(desk):
    for path in ("/alerts?alert=x", "/alerts/cap/x.xml", "/alerts/map/x.png"):
        assert desk.client.get(path).status_code == 404
    assert "no bulletin yet" in desk.client.get("/bulletin").text
