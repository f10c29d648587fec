"""Catalogue services, read into a real store."""

import gzip
import json
import threading
import time
from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.live.event_service import PAGE_EVENTS
from telluria.ingest.live.feed import SourceError, Watch
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.feeds.running import catalog_feed
from telluria.monitor.jobs.health.catalogs import catalog_problems
from telluria.monitor.jobs.health.machinery import STARTED
from telluria.monitor.simulation.serving.fdsn import Reply
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_span, complete_spans, complete_until, known_events
from tests.ingest.live.rig import Recorder, ScriptedServer, config_of

NOW = int(time.time()) * SECOND_US  # the server stamps revisions with the wall clock


class Poller:
    """Steps a source by hand. Each `poll` is a minute after the last."""

    def __init__(self, config, intake):

        self.config, self.intake = config, intake
        self.feed, self.watch = (
            catalog_feed(config, config.catalogs[0]),
            Watch("a", intake, threading.Event()),
        )

    def poll(self, later_us=MINUTE_US):
        self.intake.clock_us += later_us
        for _ in range(500):
            if self.feed.step(self.watch):
                return self.intake.quakes()
        raise AssertionError("the source never came to rest")


def in_box(box, tmp_path, now_us, **keys):
    config = config_of("catalogs", region=f"box = {box}", **keys)
    return Poller(config, Recorder(tmp_path, now_us))


def fdsn(server, tmp_path, now_us=NOW, **keys):
    keys = {"start": "2020-01-01"} | keys
    return Poller(config_of("catalogs", kind="fdsn", url=server.url, **keys), Recorder(tmp_path, now_us))


def events(*rows):
    """From (id, hours before NOW, magnitude), each at a place of its own."""
    ids, hours, magnitudes = zip(*rows, strict=True)
    times_us = [NOW - int(ago * HOUR_US) for ago in hours]
    return Catalog.of(times_us, [22 + ago % 3 for ago in hours], 121, 10, magnitudes, "ML", ids)


def holding(catalog):
    held = Holdings()
    held.add_events(catalog)
    return held


def magnitudes(catalog):
    return dict(zip(catalog.id, catalog.magnitude, strict=True))


@pytest.fixture(scope="module")
def gdms(shared):
    catalog = read_catalogs([shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"]).catalog
    return catalog.between(parse_time("2023-07"), parse_time("2024-06"))  # with the Hualien sequence


@pytest.mark.parametrize(("form", "limit"), [("xml", 20_000), ("text", 300), ("geojson", 20_000)])
def test_a_real_history_arrives_whole_in_pages(gdms, tmp_path, form, limit):
    with ScriptedServer(holding(gdms), max_events=limit) as server:
        poller = fdsn(server, tmp_path, parse_time("2024-06"), format=form)
        got = poller.poll()
        expected = gdms.within(poller.feed._query.interest.box)
        pages = len(server.queries)
        server.script = lambda path, query: "updatedafter" in query and Reply(204)
        Poller(poller.config, poller.intake).poll()
    assert len(expected) > 2 * PAGE_EVENTS and pages < 100 and len(server.queries) - pages <= 2
    for column in ("id", "time_us", "latitude", "longitude", "depth_km", "magnitude"):
        np.testing.assert_array_equal(getattr(got, column), getattr(expected, column))
    now_us = poller.intake.clock_us
    assert complete_span(poller.intake.store, "a", now_us) == (got.time_us[0], now_us - 30 * MINUTE_US)
    assert not any({"limit", "offset"} & query.keys() for query in server.queries)


def test_revisions_new_and_old_arrive_and_the_past_stays_as_it_was_known(tmp_path):
    held = holding(events(("new", 2, 4.0), ("old", 9000, 5.0)))
    with ScriptedServer(held) as server:
        poller = fdsn(server, tmp_path, NOW - HOUR_US)
        poller.poll()
        before_us = poller.intake.clock_us
        held.add_events(events(("new", 2, 4.4), ("old", 9000, 5.2), ("late", 4000, 3.0)))
        assert magnitudes(poller.poll()) == {"new": 4.4, "old": 5.2, "late": 3.0}
    assert magnitudes(poller.intake.quakes(before_us)) == {"new": 4.0, "old": 5.0}


def test_a_server_that_refuses_updatedafter_is_read_again_in_full(tmp_path):
    held = holding(events(("month", 200, 4.0), ("old", 9000, 5.0)))
    with ScriptedServer(held, lambda path, query: "updatedafter" in query and Reply(400)) as server:
        poller = fdsn(server, tmp_path)
        poller.poll()
        held.add_events(events(("month", 200, 4.1), ("old", 9000, 5.1)))
        assert magnitudes(poller.poll()) == {"month": 4.0, "old": 5.0}
        assert magnitudes(poller.poll(HOUR_US)) == {"month": 4.1, "old": 5.0}
        poller.poll(7 * DAY_US)
        assert magnitudes(poller.poll()) == {"month": 4.1, "old": 5.1}
    assert not poller.intake.errors


def test_a_stated_deletion_counts_at_once(tmp_path):
    held = holding(events(("a", 2, 4.0), ("b", 3, 4.0), ("old", 9000, 5.0)))
    with ScriptedServer(held) as server:
        poller = fdsn(server, tmp_path, NOW - HOUR_US, format="geojson")
        assert len(poller.poll()) == 3
        held.delete_event("a")
        held.delete_event("old")
        assert poller.poll().id.tolist() == ["b"]


def test_one_missing_event_is_deleted_at_once_and_a_whole_list_only_if_it_stays_away(tmp_path):
    held = holding(events(("a", 2, 4.0), ("b", 3, 4.0), ("c", 4, 4.0)))
    with ScriptedServer(held) as server:
        poller = fdsn(server, tmp_path)
        poller.poll()
        held.delete_event("a")
        assert len(poller.poll()) == 2
        held.delete_event("b")
        held.delete_event("c")
        assert [len(poller.poll(later_us)) for later_us in (MINUTE_US, MINUTE_US, HOUR_US)] == [2, 2, 0]


def test_a_page_cut_at_997_is_not_taken_as_all(gdms, tmp_path):
    """Failure report 6."""

    class Cutting(ScriptedServer):
        def answer(self, path, query):
            return super().answer(path, query | {"limit": "997"})

    april = gdms.between(parse_time("2024-04"), parse_time("2024-06"))
    with Cutting(holding(april)) as server:
        poller = fdsn(server, tmp_path, parse_time("2024-06"), format="text", start="2024-03-15")
        assert len(poller.poll()) == len(april.within(poller.feed._query.interest.box)) > 997


def test_a_service_that_has_lost_its_events_deletes_nothing_and_goes_stale(tmp_path):
    with ScriptedServer(holding(events(*((f"e{i}", 1 + i / 4, 4.0) for i in range(8))))) as server:
        poller = fdsn(server, tmp_path)
        poller.poll()
        until_us = complete_until(poller.intake.store, "a", poller.intake.clock_us)
        server.script = lambda path, query: Reply(204)
        assert [len(poller.poll(2 * HOUR_US)) for _ in range(3)] == [8, 8, 8]
    assert complete_until(poller.intake.store, "a", poller.intake.clock_us) == until_us


def test_a_page_that_does_not_parse_fails_the_poll_and_a_smaller_one_is_tried(tmp_path):
    """Failure report 7."""

    def script(path, query):
        start_us, end_us = (parse_time(query[name]) for name in ("starttime", "endtime"))
        garbled = start_us <= NOW - 500 * HOUR_US <= end_us and end_us - start_us > 10 * DAY_US
        return garbled and Reply(200, b'<?xml version="1.0"?><q:quakeml xmlns:q="q"><eventParameters><event>')

    with ScriptedServer(holding(events(("a", 9000, 4.0), ("b", 500, 4.0), ("c", 2, 4.0))), script) as server:
        poller = fdsn(server, tmp_path)
        with pytest.raises(SourceError, match="reading from"):
            poller.poll()
        assert poller.intake.quakes().id.tolist() == ["c"]
        assert poller.intake.cursor("catalog:a")["until_us"] < NOW - 500 * HOUR_US
        for _ in range(50):
            try:
                assert poller.poll(0).id.tolist() == ["a", "b", "c"]
                break
            except SourceError:
                continue
    assert len(complete_spans(poller.intake.store, "a")) == 1 and poller.intake.links["a"] is None
    assert complete_until(poller.intake.store, "a", NOW + DAY_US) > NOW - HOUR_US


@pytest.mark.parametrize(("simulated", "warnings"), [("false", 1), ("true", 0)])
def test_a_real_monitor_with_no_catalogue_says_that_it_hears_of_nothing(tmp_path, simulated, warnings):
    config = parse_config(f'simulated = {simulated}\n[region]\npreset = "taiwan"', tmp_path)
    with Store(tmp_path) as store:
        store.put(STARTED, NOW)
        said = [problem.text for problem in catalog_problems(store, config, NOW)]
    assert len(said) == warnings and all("No new earthquake" in text for text in said)


def test_an_error_shows_the_servers_text_and_the_catalogue_goes_stale(tmp_path):
    """Failure report 8."""
    with ScriptedServer(holding(events(("a", 2, 4.0)))) as server:
        poller = fdsn(server, tmp_path)
        intake = poller.intake
        intake.store.put(STARTED, NOW)
        poller.poll()
        assert not list(catalog_problems(intake.store, poller.config, intake.clock_us))
        server.script = lambda path, query: Reply(400, b"Error 400:\n Cannot send body with 204")
        with pytest.raises(SourceError, match="answered 400: Error 400: Cannot send body with 204"):
            poller.poll(7 * HOUR_US)
        (problem,) = catalog_problems(intake.store, poller.config, intake.clock_us)
        assert (problem.key, problem.severity) == ("catalog:a", "error") and "stale" in problem.text
        server.script = lambda path, query: None
        poller.poll(3 * DAY_US)
    assert not list(catalog_problems(intake.store, poller.config, intake.clock_us))


@pytest.mark.parametrize("form", ["geojson", "text", "xml"])
def test_a_changed_id_is_still_one_earthquake(tmp_path, form):
    """Failure report 9. Only GeoJSON tells of an event's other ids."""
    held = holding(events(("at1", 2, 5.0), ("old1", 9000, 4.0)))
    with ScriptedServer(held) as server:
        poller = fdsn(server, tmp_path, NOW - HOUR_US, format=form)
        poller.poll()
        held.rename_event("at1", "us1")
        held.rename_event("old1", "old2")
        held.add_events(events(("us1", 2.0005, 5.3)))
        assert magnitudes(poller.poll()) == {"at1": 5.3, "old1": 4.0}
    assert known_events(poller.intake.store, NOW).id.tolist() == ["old2", "us1"]


def test_two_ids_that_become_one_are_counted_once(tmp_path):
    """Failure report 9."""
    held = holding(events(("at1", 2, 5.0), ("us1", 2.5, 5.1)))
    with ScriptedServer(held) as server:
        poller = fdsn(server, tmp_path, format="geojson")
        assert len(poller.poll()) == 2
        held.rename_event("at1", "us1")
        assert magnitudes(poller.poll()) == {"us1": 5.1}


def test_odd_types_are_read_or_counted(tmp_path, caplog):
    """Failure report 10."""

    class Odd(ScriptedServer):
        def answer(self, path, query):
            reply = super().answer(path, query)
            body = reply.body.replace(b"<type>earthquake</type>", b"<type>quarry blast</type>", 1)
            return reply._replace(body=body.replace(b"</origin>", b"<type>preliminary</type></origin>"))

    caplog.set_level("INFO", "telluria")
    with Odd(holding(events(("blast", 1, 4.0), ("quake", 2, 4.0)))) as server:
        assert fdsn(
            server, tmp_path, start=str(np.datetime64(NOW - 5 * HOUR_US, "us"))
        ).poll().id.tolist() == ["quake"]
    assert "1 quarry blast" in caplog.text


def test_our_limits_are_applied_again(tmp_path):
    """Failure report 11: the server filters by another magnitude than the one that it shows."""

    class Lax(ScriptedServer):
        def answer(self, path, query):
            return super().answer(path, {k: v for k, v in query.items() if not k.startswith(("min", "max"))})

    held = holding(events(("large", 1, 5.6), ("small", 2, 3.8), ("shrinks", 3, 5.6)))
    held.add_events(replace(events(("far", 4, 7.0)), latitude=np.array([35.0])))
    with Lax(held) as server:
        poller = fdsn(server, tmp_path, mc=5.5)
        assert poller.poll().id.tolist() == ["shrinks", "large"]
        held.add_events(events(("shrinks", 3, 3.8)))
        assert poller.poll().id.tolist() == ["large"]


def test_a_box_across_the_date_line_is_asked_in_two_parts(tmp_path):
    held = holding(Catalog.of([NOW - HOUR_US, NOW - 2 * HOUR_US], -18, [179, -178], 10, 5, "mb", ["w", "e"]))
    with ScriptedServer(held) as server:
        poller = in_box([-25, -10, 175, 190], tmp_path, NOW, kind="fdsn", url=server.url)
        assert poller.poll().id.tolist() == ["e", "w"]
    assert all(-180 <= float(q["minlongitude"]) < float(q["maxlongitude"]) <= 180 for q in server.queries)


def test_the_usgs_feed_keeps_what_ages_out_and_a_frozen_feed_is_not_fresh(shared, tmp_path):
    feed = json.loads(gzip.decompress((shared / "catalogs/formats/all_week_2022.geojson.gz").read_bytes()))
    made_us = feed["metadata"]["generated"] * 1000
    with ScriptedServer(Holdings(), lambda path, query: Reply(200, json.dumps(feed).encode())) as server:
        poller = in_box([30, 43, -126, -113], tmp_path, made_us, kind="geojson", url=server.url, mc=2)
        whole = poller.poll()
        cut_ms = int(whole.time_us[len(whole) // 2]) // 1000
        feed["features"] = [
            f for f in feed["features"] if f["properties"]["time"] > cut_ms and f["id"] != whole.id[-1]
        ]
        poller.poll(DAY_US)
        assert len(whole) > 100 and poller.poll(DAY_US).id.tolist() == whole.id[:-1].tolist()
    assert complete_until(poller.intake.store, "a", poller.intake.clock_us) == made_us - 30 * MINUTE_US


def test_cwa_reports_are_read_in_utc_revised_without_ids_and_keep_the_key_secret(
    shared, tmp_path, monkeypatch
):
    taiwan = shared / "catalogs/taiwan"
    replies = {
        "E-A0015-001": json.loads(gzip.decompress((taiwan / "E-A0015-001.json.gz").read_bytes())),
        "E-A0016-001": json.loads((taiwan / "E-A0016-001.json").read_bytes()),
    }

    def script(path, query):
        if query["Authorization"] != "CWA-KEY 1":
            return Reply(401, f"bad key {query['Authorization']} in {path}?{urlencode(query)}".encode())
        return Reply(200, json.dumps(replies[path.rpartition("/")[2]]).encode())

    with ScriptedServer(Holdings(), script) as server:
        config = config_of("catalogs", kind="cwa", url=server.url, key="${CWA}", mc=1.0)
        monkeypatch.setenv("CWA", "CWA-KEY 1")
        poller = Poller(config, Recorder(tmp_path, NOW))
        before = poller.poll()
        newest = replies["E-A0015-001"]["records"]["Earthquake"][0]["EarthquakeInfo"]
        newest["EarthquakeMagnitude"]["MagnitudeValue"] += 0.3
        after = poller.poll()

        monkeypatch.setenv("CWA", "CWA-KEY 2")
        with pytest.raises(SourceError, match="401") as refusal:
            Poller(config, poller.intake).poll()
    assert "KEY" not in str(refusal.value)
    assert len(before) == 32 and after.id.tolist() == before.id.tolist()
    (revised,) = np.flatnonzero(after.magnitude != before.magnitude)
    assert after.time_us[revised] == parse_time(newest["OriginTime"][:19]) - 8 * HOUR_US
