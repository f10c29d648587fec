from dataclasses import replace

from telluria.alerts.advisory import notice
from telluria.alerts.messages import ReportedProblem
from telluria.alerts.routing import Route, Silence, catch_up, silenced, wants
from telluria.models.times import DAY_US
from tests.alerts.cases import NOW, finding, life

OFFICE = Route("office", "authority", ("advisory", "probability", "health"))


def test_an_authority_never_gets_what_is_for_operators():
    for internal in (finding("health"), notice({"HUAL": NOW}, {}, NOW)):
        assert not wants(OFFICE, internal)
        assert wants(replace(OFFICE, role="operator"), internal)
    assert not wants(replace(OFFICE, role="analyst"), notice({"HUAL": NOW}, {}, NOW))


def test_routes_by_kind_level_and_area():
    found = finding(districts=("East", "North"))
    assert wants(OFFICE, found) and wants(replace(OFFICE, districts=("North", "West")), found)
    for change in ({"kinds": ("advisory",)}, {"level": "high"}, {"districts": ("West",)}):
        assert not wants(replace(OFFICE, **change), found)


def test_a_silence_hides_only_what_it_names():
    (message,) = life(finding(districts=("East", "North")))
    assert silenced([Silence(kind="probability")], OFFICE, message)
    assert silenced([Silence(area="East")], replace(OFFICE, districts=("East",)), message)
    for other in (Silence(area="East"), Silence(kind="health"), Silence(station="A"), Silence(recipient="x")):
        assert not silenced([other], OFFICE, message)
    (health,) = life(finding("health", problems=(ReportedProblem("A", ""), ReportedProblem("B", ""))))
    assert not silenced([Silence(station="A")], OFFICE, health)
    assert silenced([Silence(station="A"), Silence(station="B")], OFFICE, health)


def test_after_an_outage():
    running = life(finding("advisory"), "grown", "renewed")
    ended = life(finding(), "ended")
    expired = life(finding("health"))
    waiting = [*running, *ended, *expired]
    assert catch_up(waiting, (), NOW + 2 * DAY_US) == ([running], [ended, expired])
    assert catch_up(waiting, {ended[0].identifier}, NOW + 2 * DAY_US) == ([running, ended], [expired])
