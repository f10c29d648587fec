"""Earthquakes, revisions and outages, through the monitor's own jobs to a real webhook."""

import shutil

import pytest

from telluria.alerts.wording import compose, headline
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, parse_time
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.reports.alert_reader import AlertReader
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_rewinding import rewind_alerts
from telluria.monitor.store.alert_views import annotations
from tests.alerts.cases import NS, block, check_cap
from tests.monitor.alerting.desk import Desk, recipient

START_US = parse_time("2016-08-24T01:37")
ITALY = "box = [41, 44, 11.5, 15]"
ACTUAL = 'actual = true\nsender = "duty@example.org"'
HUALIEN, TAINAN, TAIPEI = (23.86, 121.58), (22.95, 120.2), (25.04, 121.53)
AMATRICE, NORCIA, CASSINO = (42.70, 13.23), (42.83, 13.11), (41.4, 14.0)


def desk_for(directory, *parts, **options):
    """A monitor whose catalogue holds a single small earthquake, from a year ago."""
    desk = Desk(directory, ACTUAL, *parts, now_us=START_US, **options)
    region = desk.config.region
    corner = region.box.south + 0.2, region.box.west + 0.2
    desk.report(desk.event("old", *corner, region.mc, time_us=START_US - 365 * DAY_US))
    return desk


def headlines(endpoint):
    return [document["headline"] for document in endpoint.documents()]


def words(message):
    return " ".join(compose(message, "en").lines())


def caps(desk):
    return [document for _, document in records.cap_documents(desk.store)]


def test_a_second_large_shock_elsewhere_is_told_although_the_first_was_larger(tmp_path, office):
    with desk_for(tmp_path, recipient("office", "authority", office)) as desk:
        (first,) = desk.quake("a", *HUALIEN, 7.5)
        desk.wait(4 * DAY_US)
        told = {m.finding.cause.main.shock.id: m for m in desk.quake("b", *TAINAN, 7.0)}
    second = told["b"]
    assert "a" not in told or not (told["a"].finding.area.mask & second.finding.area.mask).any()
    assert second.alert != first.alert and not second.finding.area.contains(*HUALIEN)
    assert any(line.startswith("ML 7.0 earthquake near Tainan") for line in headlines(office))


def test_a_smaller_shock_in_the_same_sequence_is_told_if_it_is_large(tmp_path):
    with desk_for(tmp_path) as desk:
        desk.quake("a", *HUALIEN, 7.5, forecasts=False)
        desk.now_us += HOUR_US
        assert desk.quake("b", 23.97, 121.6, 5.4, forecasts=False) == []
        desk.now_us += HOUR_US
        (update,) = desk.quake("c", 24.1, 121.7, 6.1, forecasts=False)
    assert compose(update, "en").headline.startswith("ML 6.1 earthquake")
    assert "The largest of this sequence was the ML 7.5" in words(update)
    assert "for the ML 7.5 earthquake" in headline(update.finding, "en", "ML")


def test_a_stale_catalogue_holds_back_no_bad_news_and_gives_no_all_clear(tmp_path, office):
    with desk_for(tmp_path, recipient("office", "authority", office), region=ITALY) as desk:
        desk.now_us += 43 * HOUR_US
        desk.report(desk.event("main", *AMATRICE, 6.2), complete=False)
        (raised,) = desk.respond()
        later = [raised]
        while (promised_us := later[-1].finding.next_us) and len(later) < 12:
            later += desk.wait(promised_us - desk.now_us, complete=False)
    assert headlines(office)[0] == "Mw 6.2 earthquake near Accumoli: more may follow"
    assert "not up to date" in words(raised) and raised.finding.chance.probability > 0.1
    assert [message.event for message in later[1:]] == ["renewed"] * 6 + ["withdrawn"]
    assert "not an all-clear" in words(later[-1])


def test_a_shock_is_told_before_there_is_any_forecast_and_the_forecast_follows(tmp_path, shared):
    with desk_for(tmp_path, region=ITALY) as desk:
        (raised,) = desk.quake("main", *AMATRICE, 6.2, forecasts=False)
        (update,) = desk.respond()
        assert desk.respond() == []
        first, second = check_cap(caps(desk), shared, ["en"])
    assert raised.finding.area.contains(*AMATRICE) and "No current forecast" in words(raised)
    assert "Amatrice very strong (VII)" in words(raised)
    assert (first.findtext("info/severity", None, NS), first.findtext("info/urgency", None, NS)) == (
        "Severe",
        "Immediate",
    )
    assert update.event == "forecast" and "Amatrice" in second.findtext("info/area/areaDesc", None, NS)
    labels = [label for label, _ in compose(update, "en").facts]
    assert labels[:5] == [
        "Chance", "A larger earthquake", "Aftershocks that may be felt",
        "Chance of strong shaking within a week", "Next update",
    ]  # fmt: skip
    chances = [at.chance for at in update.finding.cause.towns]
    assert chances == sorted(chances, reverse=True)


def test_a_deleted_shock_is_retracted_at_once_and_hides_no_real_one(tmp_path, office, shared):
    with desk_for(tmp_path, recipient("office", "authority", office)) as desk:
        desk.quake("false", *TAIPEI, 8.0)
        desk.now_us += 10 * MINUTE_US
        desk.report(withdrawn=("false",))
        (cancel,) = desk.respond(forecasts=False)
        desk.now_us += HOUR_US
        (real,) = desk.quake("real", *HUALIEN, 6.8, forecasts=False)
        desk.turn(13 * HOUR_US)
        check_cap(caps(desk), shared)
    assert cancel.event == "retracted" and "has been removed from the catalogue" in words(cancel)
    assert headlines(office)[1].startswith("[Retracted]") and headlines(office)[2].startswith("ML 6.8")
    assert real.finding.chance is None, "the only forecast rests on the false shock"


def test_a_real_shock_under_a_false_one_keeps_its_alert(tmp_path):
    with desk_for(tmp_path) as desk:
        desk.quake("false", *TAIPEI, 8.0)
        desk.now_us += 5 * MINUTE_US
        (real,) = desk.quake("real", *HUALIEN, 6.8, forecasts=False)
        desk.report(withdrawn=("false",))
        (correction,) = desk.respond()
    assert (real.event, correction.event) == ("shock", "corrected")
    assert (
        compose(correction, "en").headline
        == "[Correction] Aftershock alert for the ML 6.8 earthquake near Hualien City"
    )
    assert not correction.finding.area.contains(*TAIPEI) and correction.finding.chance


def test_a_false_shock_next_door_is_taken_out_of_an_alerts_chance(tmp_path):
    with desk_for(tmp_path) as desk:
        desk.quake("false", *TAIPEI, 7.4)
        desk.now_us += 5 * MINUTE_US
        raised = next(m for m in desk.quake("real", *HUALIEN, 6.0) if m.event == "raised")
        desk.report(withdrawn=("false",))
        events = {message.alert == raised.alert: message.event for message in desk.respond()}
    assert events == {False: "retracted", True: "corrected"}


@pytest.mark.parametrize(
    ("revised", "event", "phrase"),
    [
        ((*HUALIEN, 6.9), None, ""),
        ((*HUALIEN, 6.4), "corrected", "It was of ML 6.4"),
        ((*HUALIEN, 7.3), "increased", "It was of ML 7.3"),
        ((*TAINAN, 6.8), "corrected", "of Tainan"),
        ((*HUALIEN, 3.8), "retracted", "It was of ML 3.8"),
        ((*HUALIEN, 6.8, 300), "retracted", "Its depth was 300 km"),
    ],
)
def test_a_revision_that_matters_is_told_at_once(tmp_path, revised, event, phrase):
    with desk_for(tmp_path) as desk:
        (raised,) = desk.quake("a", *HUALIEN, 6.8, forecasts=False)
        desk.now_us += 10 * MINUTE_US
        told = desk.quake("a", *revised, time_us=raised.finding.cause.subject.shock.time_us, forecasts=False)
        assert desk.respond(forecasts=False) == []
    assert [(m.alert, m.event) for m in told] == ([(raised.alert, event)] if event else [])
    assert all(phrase in words(message) for message in told)


@pytest.mark.parametrize(
    ("shock", "told"),
    [((4.48, 122.62, 7.3, 627), False), ((-6.0, 129.0, 6.9, 150), False), ((-0.72, 99.87, 7.6, 81), True)],
)
def test_a_deep_shock_raises_nothing_unless_it_shakes_a_town(tmp_path, shock, told):
    """The Celebes Sea in 2017, the Banda Sea, and Padang in 2009."""
    latitude, longitude = round(shock[0]), round(shock[1])
    box = f"box = [{latitude - 2}, {latitude + 2}, {longitude - 2}, {longitude + 2}]"
    with desk_for(tmp_path, region=box) as desk:
        assert bool(desk.quake("deep", *shock)) == told


def test_severity_follows_the_people_who_were_shaken(tmp_path):
    with desk_for(tmp_path) as desk:
        found = [
            desk.quake(name, *shock, forecasts=False)[0].finding.cause.severity
            for name, shock in (
                ("sea", (21.2, 123.4, 6.5)),
                ("town", (*HUALIEN, 6.8)),
                ("city", (*TAIPEI, 6.5)),
            )
        ]
    assert found == ["Minor", "Severe", "Extreme"]


def test_a_district_that_was_shaken_is_told_although_the_area_lies_offshore(tmp_path, office, staff):
    areas = (
        'areas = [{name = "East", box = [23, 25, 121, 121.6]}, {name = "West", box = [22, 25, 120, 120.4]}]'
    )
    people = (
        recipient("east", "authority", office, areas=["East"]),
        recipient("west", "authority", staff, areas=["West"]),
    )
    with desk_for(tmp_path, "probability = 0.9", areas, *people) as desk:  # which keeps the area small
        (raised,) = desk.quake("a", 23.9, 122.1, 6.9)
    assert not raised.finding.area.contains(23.9, 121.55)
    assert (len(office.received), len(staff.received)) == (1, 0)


def test_every_promised_update_comes_and_the_ending_says_what_remains(tmp_path):
    with desk_for(tmp_path, region=ITALY) as desk:
        messages = desk.quake("main", *AMATRICE, 6.0)
        while (promised_us := messages[-1].finding.next_us) and len(messages) < 12:
            messages += desk.wait(promised_us - desk.now_us)
            assert messages[-1].sent_us >= promised_us
        assert desk.wait(HOUR_US) == []
    assert [message.event for message in messages[:2]] == ["raised", "renewed"] and messages[
        -1
    ].event == "ended"
    chance = messages[-1].finding.chance
    assert chance.probability > 1.5 * chance.usual_probability
    assert "times the usual, so this is not an all-clear" in words(messages[-1])


@pytest.fixture
def approving(tmp_path, office, staff):
    people = recipient("office", "authority", office), recipient("Lin", "analyst", staff)
    with desk_for(tmp_path, "approval = true", *people, region=ITALY) as desk:
        desk.decide = lambda message, approve: actions.decide(desk.store, message.alert, approve, "Lin")
        yield desk


@pytest.mark.parametrize("second", [(*CASSINO, 6.5), (42.3, 13.7, 7.4)])
def test_an_approval_covers_only_the_sequence_that_the_analyst_saw(approving, office, staff, second):
    """The second is far away, or so large that its zone takes in the first."""
    (first,) = approving.quake("a", *AMATRICE, 6.2, forecasts=False)
    approving.decide(first, True)
    approving.turn(HOUR_US)
    (other,) = approving.quake("b", *second, forecasts=False)
    assert approving.respond(forecasts=False) == []
    assert other.event == "raised" and office.identifiers() == [first.identifier]
    assert "Approval needed" in headlines(staff)[-1]
    approving.decide(other, True)
    approving.respond(forecasts=False)
    assert headlines(office)[1].startswith(f"Mw {second[2]} earthquake")


def test_a_released_alert_keeps_its_promise_beside_one_that_is_not(approving, office):
    (first,) = approving.quake("a", *AMATRICE, 6.2, forecasts=False)
    approving.decide(first, True)
    approving.turn(HOUR_US)
    approving.quake("b", 42.3, 13.7, 7.4, forecasts=False)
    approving.wait(DAY_US)
    _, update = office.documents()
    assert (
        "the coming week" in update["text"]
        and "Mw 7.4" not in update["headline"] + update["text"] + update["cap"]
    )


def test_a_larger_shock_in_an_approved_sequence_goes_out_at_once_in_the_first_words(approving, office):
    approving.decide(*approving.quake("a", *AMATRICE, 6.2, forecasts=False), True)
    approving.turn(HOUR_US)
    approving.quake("b", *NORCIA, 6.6, forecasts=False)
    assert headlines(office)[1] == "Mw 6.6 earthquake near Norcia: more may follow"
    assert office.documents()[1]["text"].startswith("An earthquake of Mw 6.6 struck 4 km north of Norcia")


def test_what_is_not_released_is_seen_only_by_those_who_may_approve(approving):
    store, config = approving.store, approving.config

    def seen(message, **view):
        reader = AlertReader(store, config, **view)
        ways = [
            reader.alert(message.identifier) and message in reader.history(message.alert),
            reader.cap(message.identifier),
            reader.message(message.identifier),
        ]
        assert len({bool(way) for way in ways}) == 1
        return bool(ways[0])

    (first,) = approving.quake("a", *AMATRICE, 6.2, forecasts=False)
    for _ in ("awaited", "rejected"):
        for reader in (AlertReader(store, config), AlertReader(store, config, staff=True)):
            assert reader.alerts() == reader.trail() == [] and reader.map(first.identifier, "en") is None
        assert not seen(first, staff=True) and seen(first, unreleased=True)
        assert b"<entry>" not in AlertReader(store, config, unreleased=True).feed("en")
        assert annotations(store, 0, 2**62) == []
        if records.handling_of(store, first.alert).approval == "awaited":
            approving.decide(first, False)
    approving.now_us += HOUR_US
    (second,) = approving.quake("b", *NORCIA, 6.6, forecasts=False)
    approving.decide(second, True)
    assert seen(second) and not seen(first), "the rejected message stays unseen"
    assert not seen(second, at_us=second.sent_us), "it had not been approved by then"
    assert [note.identifier for note in annotations(store, 0, 2**62)] == [second.identifier]


def test_the_reader_shows_alerts_as_they_stood(tmp_path):
    with desk_for(tmp_path) as desk:
        (raised,) = desk.quake("a", *HUALIEN, 6.8, forecasts=False)
        desk.now_us += HOUR_US
        desk.report(withdrawn=("a",))
        (cancel,) = desk.respond(forecasts=False)
        readers = [
            AlertReader(desk.store, desk.config, at_us=t) for t in (raised.sent_us - 1, raised.sent_us, None)
        ]
        assert [[(a.state, a.latest) for a in reader.alerts()] for reader in readers] == [
            [], [("open", raised)], [("retracted", cancel)],
        ]  # fmt: skip
        assert [(len(r.alerts(open_only=True)), len(r.earlier(5))) for r in readers] == [
            (0, 0),
            (1, 0),
            (0, 1),
        ]


def test_an_operator_learns_only_that_an_alert_waits(tmp_path, office, staff):
    people = recipient("duty", "operator", office), recipient("Lin", "analyst", staff)
    with desk_for(tmp_path, "approval = true", *people) as desk:
        desk.quake("a", *HUALIEN, 6.8, forecasts=False)
        desk.turn(3 * HOUR_US)
    (document,) = office.documents()
    assert document["headline"] == "An alert is waiting for approval"
    assert "6.8" not in document["text"] and document["cap"] is None


def test_messages_hold_only_their_recipients_languages(tmp_path, office, staff, shared):
    people = (
        recipient("office", "authority", office, language="zh-tw"),
        recipient("duty", "operator", staff, kinds=["health"]),
    )
    with desk_for(tmp_path, *people) as desk:
        desk.quake("a", *HUALIEN, 7.2, forecasts=False)
        check_cap(caps(desk), shared, ["zh-TW"])
    assert headlines(office) == ["花蓮市附近發生規模 ML 7.2 地震，請留意餘震"]


def test_a_restored_copy_never_gives_other_contents_the_same_identifier(tmp_path):
    original, copy = tmp_path / "original", tmp_path / "copy"
    original.mkdir()
    with desk_for(original) as desk:
        desk.quake("a", *HUALIEN, 6.8, forecasts=False)
    shutil.copytree(original, copy)
    updates = []
    for directory, magnitude in ((original, 6.3), (copy, 6.4)):
        with Desk(directory, now_us=START_US + HOUR_US) as desk:
            updates += desk.quake("b", *HUALIEN, magnitude, forecasts=False)
    assert updates[0].alert == updates[1].alert and updates[0].sent_us == updates[1].sent_us
    assert updates[0].identifier != updates[1].identifier


def test_a_recipient_who_was_down_hears_of_the_shock_that_they_missed(tmp_path, office):
    with desk_for(tmp_path, recipient("office", "authority", office)) as desk:
        (raised,) = desk.quake("a", *HUALIEN, 7.2, forecasts=False)
        office.down()
        desk.now_us += HOUR_US
        desk.quake("b", 24.1, 121.7, 6.4, forecasts=False)
        desk.quake("a", *HUALIEN, 7.0, time_us=raised.finding.cause.told[0].time_us, forecasts=False)
        office.up()
        desk.turn(MINUTE_US)
    _, update = office.documents()
    assert update["headline"].startswith("ML 6.4 earthquake") and "It was of ML 7.0" in update["text"]


def test_an_alert_that_a_wrong_clock_expired_is_told_again_after_rewinding(tmp_path):
    with desk_for(tmp_path) as desk:
        (raised,) = desk.quake("a", *HUALIEN, 7.2, forecasts=False)
        desk.now_us += 365 * DAY_US
        desk.respond(forecasts=False)
        assert not records.open_alerts(desk.store)
        desk.now_us = START_US + HOUR_US
        with desk.store.transaction():
            rewind_alerts(desk.store, desk.now_us)
        (again,) = desk.respond(forecasts=False)
    assert (again.alert, again.event) == (raised.alert, "renewed")


def test_an_open_alert_that_names_no_shock_carries_on_or_ends(tmp_path):
    """Those of Telluria 0.1 name none."""
    with desk_for(tmp_path) as desk:
        desk.report(desk.event("a", *HUALIEN, 6.3))
        busy, quiet = desk.start(), desk.start(area=block(22, 22.5, 120, 121))
        assert [(m.alert, m.event) for m in desk.respond() if m.event == "raised"] == []
        desk.now_us += HOUR_US
        (update,) = desk.quake("b", *HUALIEN, 6.5, forecasts=False)
        last = {message.alert: message.event for message in desk.wait(6 * DAY_US)}
    assert (update.alert, update.event) == (busy.alert, "shock")
    assert last[quiet.alert] == "ended"


def test_the_track_record_counts_the_same_alerts_throughout(tmp_path):
    with desk_for(tmp_path) as desk:
        for name, shock in (("a", (*HUALIEN, 6.6)), ("b", (*HUALIEN, 5.2)), ("c", (*TAINAN, 6.2))):
            desk.now_us += HOUR_US
            told = desk.quake(name, *shock, forecasts=False)
    assert "1 of 1 such alerts had" in words(*told) and "They covered 1 of the region's 2" in words(*told)
    assert "still in force: 1" in words(*told)


def test_a_small_shock_just_outside_a_large_one_s_zone_is_left_to_that_alert(tmp_path):
    with desk_for(tmp_path) as desk:
        (first,) = desk.quake("a", 23.0, 122.6, 7.5)
        beside = 23.0 + (first.finding.cause.zone.radius_km + 5) / 111.2, 122.6
        messages = desk.quake("b", *beside, 5.3) + desk.wait(DAY_US + MINUTE_US)
    assert [message.alert for message in messages] == [first.alert]
    assert messages[0].finding.area.contains(*beside)
