"""Sign-in, hosts, and who sees what."""

import os
import stat

import pytest
from fastapi.testclient import TestClient
from lxml import etree

from telluria.alerts.cap import ATOM
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import load_config, parse_config
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.reports.alert_reader import AlertReader
from telluria.monitor.store.database import Store
from telluria.monitor.web import app, sessions, tokens
from telluria.monitor.web.checks import sign_in_faults
from tests.alerts.cases import check_cap
from tests.monitor.alerting.desk import TOKEN, Desk
from tests.monitor.web.monitors import ANALYST, AUTHORITY, OPERATOR, client_of, csrf_of, sign_in, words

SHARED = {"hosts": ("maps.example.org",)}


def paths_of(pages):
    """Every route that can be read, with something in place of each of its parameters."""
    routes = (route for page in pages for route in page.router.routes if "GET" in route.methods)
    return [route.path.format(id="x", identifier="x", name="x", run=1) for route in routes]


def state_of(aftermath, message):
    with Store(aftermath.directory) as store:
        reader = AlertReader(store, load_config(aftermath.directory), unreleased=True, staff=True)
        return reader.alert(message.alert), [(row["actor"], row["action"]) for row in reader.trail()]


def press(client, verb, message, **form):
    return client.post("/alerts", data={"action": f"{verb} {message.alert}", "csrf": csrf_of(client), **form})


def edit_config(directory, old, new):
    path = directory / "telluria.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example:8050", "192.0.2.7", "a b", "[", ""])
def test_a_foreign_host_is_refused_and_told_the_setting(aftermath, host):
    client = client_of(aftermath.directory, **SHARED)
    for path in ("/", "/healthz", "/static/live.js", "/sign-in"):
        reply = client.get(path, headers={"Host": host})
        assert (reply.status_code, "hosts under [web]" in reply.text) == (400, True)


@pytest.mark.parametrize(
    "host", ["localhost:9", "127.0.0.1:8050", "[::1]:8050", "Maps.Example.org.:443", "duty.example"]
)
def test_loopback_listed_names_and_the_alerts_address_are_ours(own_aftermath, host):
    edit_config(own_aftermath.directory, "approval", 'url = "https://duty.example/"\napproval')
    assert (
        client_of(own_aftermath.directory, **SHARED).get("/sign-in", headers={"Host": host}).status_code
        == 200
    )


@pytest.mark.parametrize(
    ("web", "headers"), [({"host": "0.0.0.0"}, {}), (SHARED, {}), ({}, {"X-Forwarded-For": "192.0.2.7"})]
)
def test_pages_that_other_machines_can_reach_show_nothing_without_a_sign_in(aftermath, web, headers):
    client = client_of(aftermath.directory, **web)  # this client uses no socket
    for path in ("/alerts", *paths_of((*app.PUBLIC, *app.INTERNAL))):
        reply = client.get(path, headers=headers)
        assert (path, reply.status_code, "Hualien" in reply.text) == (path, 401, False)
    assert client.get("/healthz", headers=headers).json()["status"] == "stopped"


def test_an_address_for_recipients_also_closes_the_pages(own_aftermath):
    assert client_of(own_aftermath.directory).get("/health").status_code == 200
    edit_config(own_aftermath.directory, "approval", 'url = "https://duty.example"\napproval')
    assert client_of(own_aftermath.directory).get("/").status_code == 401


@pytest.mark.parametrize(("token", "status"), [(None, 401), (AUTHORITY, 403)])
def test_visitors_and_authorities_see_no_internal_page_or_part(aftermath, token, status):
    client = client_of(aftermath.directory, token, visitors_see="public")
    assert {client.get(path).status_code for path in paths_of(app.INTERNAL)} == {status}
    assert "Health" not in client.get("/").text
    page = words(client.get("/alerts", params={"alert": aftermath.released.alert}))
    assert "Hualien" in page and "Audit trail" not in page and "Analyst" not in page


def test_visitors_see_no_station(history):
    client = client_of(history, visitors_see="public")
    assert client.get("/api/marks").json()["stations"] == []
    assert "notes" not in client.get("/api/cells?layer=stations").json()
    for path in ("/", "/?place=24.96,121.14", "/skill", "/api/skill", "/alerts"):
        assert "KUOL" not in client.get(path).text


@pytest.mark.parametrize("rejected", [False, True])
@pytest.mark.parametrize("token", [None, OPERATOR, AUTHORITY])
def test_what_is_not_released_is_on_no_route_for_those_who_may_not_approve(own_aftermath, token, rejected):
    awaited, directory = own_aftermath.awaited, own_aftermath.directory
    with Store(directory) as store:
        if rejected:
            actions.decide(store, awaited.alert, False, "Analyst")
        store.put("clock_us", store.clock_us + 10**6)
        past = f"at={format_time(awaited.sent_us + 1)}"
    client, analyst = client_of(directory, token), client_of(directory, ANALYST)
    own = [
        f"/alerts?alert={awaited.alert}",
        f"/alerts?alert={awaited.identifier}",
        f"/alerts/cap/{awaited.identifier}.xml",
        f"/api/alert?alert={awaited.alert}",
    ]
    assert {analyst.get(path).status_code for path in own} == {200}
    assert {client.get(path).status_code for path in (*own, f"/alerts/map/{awaited.identifier}.png")} == {404}
    for path in ("/", f"/?{past}", "/alerts", "/alerts/feed.atom", "/bulletin", "/health", "/metrics"):
        assert awaited.alert not in client.get(path).text
    assert [len(client.get(f"/api/marks?{query}").json()["outlines"]) for query in ("", past)] == [1, 1]
    assert len(analyst.get(f"/api/marks?{past}").json()["outlines"]) == 2 - rejected
    assert "Alerts in force 1" in words(client.get("/"))
    assert awaited.alert not in analyst.get("/alerts/feed.atom").text + analyst.get("/bulletin").text
    assert press(client, "acknowledge", awaited).status_code in (403, 404)


def test_each_person_acts_in_their_own_name_and_only_analysts_approve(own_aftermath):
    awaited, directory = own_aftermath.awaited, own_aftermath.directory
    for token in (None, OPERATOR, AUTHORITY):
        assert press(client_of(directory, token), "approve", awaited).status_code == 403
    assert state_of(own_aftermath, awaited)[0].approval == "awaited"
    analyst = client_of(directory, ANALYST)
    assert press(analyst, "approve", awaited).status_code == 200
    assert press(analyst, "reject", awaited).status_code == 409
    page = press(client_of(directory, AUTHORITY, **SHARED), "acknowledge", awaited)
    assert "acknowledged by Fire agency" in words(page)
    assert state_of(own_aftermath, awaited)[1][-2:] == [
        ("Analyst", "approved"),
        ("Fire agency", "acknowledged"),
    ]


def test_the_shared_token_still_approves_and_is_named_as_shared(own_aftermath):
    client = client_of(own_aftermath.directory)
    sign_in(client, f" {TOKEN} ", name="林\n<b>")
    page = press(client, "approve", own_aftermath.awaited)
    assert "林 <b> (shared token): approved" in words(page).replace(" :", ":")
    assert TOKEN not in page.text + str(client.cookies)


def test_a_form_from_another_site_changes_nothing(own_aftermath):
    client, stranger = client_of(own_aftermath.directory, ANALYST), client_of(own_aftermath.directory)
    for csrf in ("", "密碼", csrf_of(stranger)):
        assert press(client, "approve", own_aftermath.awaited, csrf=csrf).status_code == 403
        assert client.post("/sign-out", data={"csrf": csrf}).status_code == 403
    assert client_of(own_aftermath.directory).post("/sign-in", data={"token": ANALYST}).status_code == 403
    assert state_of(own_aftermath, own_aftermath.awaited)[0].approval == "awaited"


def test_a_sign_in_leads_back_to_the_page_and_never_to_another_site(aftermath):
    client = client_of(aftermath.directory, **SHARED)
    assert 'name="then" value="/skill?x=1"' in client.get("/skill?x=1").text
    for token in ("", "wrong", "密碼", ANALYST[:-1]):
        assert sign_in(client, token).status_code == 401
    for then in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
        assert str(sign_in(client, ANALYST, then=then).url) == "http://localhost/"
    assert sign_in(client, ANALYST, then="/skill?x=1").url.path == "/skill"
    assert client.post("/sign-out", data={"csrf": csrf_of(client)}).status_code == 401


def test_a_session_outlives_a_restart_but_not_its_token(own_aftermath):
    directory = own_aftermath.directory
    cookies = client_of(directory, ANALYST, **SHARED).cookies

    def status():
        client = client_of(directory, **SHARED)
        client.cookies = cookies
        return client.get("/health").status_code

    assert status() == 200
    assert stat.S_IMODE((directory / sessions.FOLDER).stat().st_mode) == 0o700
    edit_config(directory, ANALYST, "another-token-altogether")
    assert status() == 401


def test_a_copied_cookie_ends_with_a_sign_out_and_with_its_time(own_aftermath):
    directory, link = own_aftermath.directory, own_aftermath.link("Analyst", own_aftermath.awaited)
    owner, copier = client_of(directory, **SHARED), client_of(directory, **SHARED)
    for enter in (lambda: sign_in(owner, ANALYST), lambda: owner.get(link)):
        owner.get("/sign-in")
        copier.cookies = dict(owner.cookies)
        enter()
        assert copier.get("/").status_code == 401  # a cookie from before the sign-in gains nothing
        copier.cookies = dict(owner.cookies)
        assert copier.get("/").status_code == 200
        owner.post("/sign-out", data={"csrf": csrf_of(owner)})
        assert copier.get("/").status_code == 401
    sign_in(owner, ANALYST)
    (file,) = (directory / sessions.FOLDER).iterdir()
    os.utime(file, (0, file.stat().st_mtime - 31 * 86_400))
    assert owner.get("/").status_code == 401
    sign_in(copier, OPERATOR)
    assert not file.exists()


@pytest.mark.parametrize("way", ["form", "header", "link"])
def test_guessing_stops_short_tokens_for_a_while_and_locks_out_nobody_else(own_aftermath, way, monkeypatch):
    long_token, link = "0123456789abcdef" * 2, own_aftermath.link("Analyst", own_aftermath.awaited)
    edit_config(own_aftermath.directory, OPERATOR, long_token)
    signed_in = client_of(own_aftermath.directory, ANALYST, **SHARED)
    monkeypatch.setattr(tokens, "MOST_GUESSES", 3)

    def status(way, secret):
        client = TestClient(signed_in.app, base_url="http://localhost")
        if way == "form":
            return sign_in(client, secret).status_code
        if way == "header":
            return client.get("/alerts", headers={"Authorization": f"Bearer {secret}"}).status_code
        return client.get(f"{link.rpartition('=')[0]}={secret}").status_code

    right = {"form": ANALYST, "header": ANALYST, "link": link.rpartition("=")[2]}
    for _ in range(4):  # a program with an old token is not guessing
        status(way, "old")
    assert status(way, right[way]) == 200
    status(way, "one"), status(way, "two")
    assert [status(*attempt) for attempt in right.items()] == [429, 401, 401]
    assert status("form", "three") == 429
    assert status("form", long_token) == signed_in.get("/health").status_code == 200
    monkeypatch.setattr(tokens, "GUESSES_COUNT_S", 0)
    assert status(way, right[way]) == 200


@pytest.mark.parametrize("connection", ["close", None])  # as older and newer versions of nginx send it
def test_visitors_through_a_proxy_that_adds_no_header_see_only_what_is_public(own_aftermath, connection):
    client, awaited = client_of(own_aftermath.directory), own_aftermath.awaited
    del client.headers["connection"]
    client.headers.update({"connection": connection} if connection else {})
    assert [path for path in paths_of(app.INTERNAL) if client.get(path).status_code != 401] == ["/metrics"]
    page = client.get("/alerts")
    assert "Hualien" in words(page) and "Analyst" not in page.text and awaited.alert not in page.text
    assert press(client, "approve", awaited).status_code == 403
    assert press(client, "acknowledge", own_aftermath.released).status_code == 403


def test_cookies_are_hidden_from_scripts_and_stay_on_https(aftermath):
    client = client_of(aftermath.directory, **SHARED)
    assert "secure" not in client.get("/sign-in").headers["set-cookie"].lower()
    client.cookies.clear()
    cookie = client.get("/sign-in", headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]
    assert all(flag in cookie.lower() for flag in ("httponly", "samesite=lax", "secure"))


def test_a_link_opens_its_own_alert_and_no_more(own_aftermath):
    awaited, released = own_aftermath.awaited, own_aftermath.released
    client = client_of(own_aftermath.directory, **SHARED)
    other_key = own_aftermath.link("Analyst", released).rpartition("=")[2]
    assert client.get(f"/alerts?alert={awaited.alert}&key={other_key}").status_code == 401
    assert client.get(own_aftermath.link("Fire agency", awaited)).status_code == 404

    client = client_of(own_aftermath.directory, **SHARED)
    page = client.get(own_aftermath.link("Analyst", awaited))
    assert "Approve" in words(page) and "key=" not in str(page.url) + page.text
    assert state_of(own_aftermath, awaited)[0].approval == "awaited"  # mail scanners open links too
    assert client.get("/health").status_code == 401
    assert press(client, "acknowledge", released).status_code == 403
    assert press(client, "approve", awaited).status_code == 200
    assert state_of(own_aftermath, awaited)[1][-1] == ("Analyst", "approved")


def test_a_link_stops_working_a_week_after_its_alert_is_over(own_aftermath):
    link = own_aftermath.link("Fire agency", own_aftermath.released)
    with Store(own_aftermath.directory) as store:
        now_us = store.clock_us
    with Desk(own_aftermath.directory, now_us=now_us) as desk:
        desk.tell(own_aftermath.released, "ended")
        assert "no longer in force" in words(client_of(own_aftermath.directory, **SHARED).get(link))
        desk.store.put("clock_us", now_us + 8 * DAY_US)
    assert client_of(own_aftermath.directory, **SHARED).get(link).status_code == 401


def test_programs_send_their_token_in_a_header(aftermath, shared):
    client = client_of(aftermath.directory, **SHARED)
    assert client.get("/metrics", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/metrics", headers={"Authorization": f"Bearer {OPERATOR}"}).status_code == 200
    client.headers["Authorization"] = f"Bearer {AUTHORITY}"
    feed = etree.fromstring(client.get("/alerts/feed.atom").content)
    links = [link.get("href") for link in feed.iterfind(f"{{{ATOM}}}entry/{{{ATOM}}}link")]
    assert links and all(aftermath.released.alert in link for link in links)
    check_cap([client.get(link).content for link in links], shared)


def test_check_names_what_keeps_people_out(tmp_path):
    def faults(text):
        return " ".join(sign_in_faults(parse_config(f'region.preset = "taiwan"\n{text}', tmp_path)))

    def person(name, token):
        return f'[[web.people]]\nname = "{name}"\nrole = "analyst"\ntoken = "{token}"\n'

    assert faults("") == faults('[web]\nhost = "0.0.0.0"\nvisitors_see = "public"') == ""
    assert "Nobody can see the pages" in faults('[web]\nhost = "0.0.0.0"')
    assert "A cannot be used" in faults(person("A", "short")) and "short" not in faults(person("A", "short"))
    assert "NOT_SET" in faults(person("A", "${NOT_SET}"))
    assert "also that of B" in faults(person("A", ANALYST) + person("B", ANALYST))
    with pytest.raises(InputError, match="whole name"):
        faults('[web]\nhosts = ["*"]')
