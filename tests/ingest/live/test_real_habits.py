"""Habits of real servers, which the simulator imitates."""

import math
import socket
import time
from email.utils import formatdate

import pytest

from telluria.ingest.live import pacing, seedlink
from telluria.ingest.live.feed import SourceError
from telluria.ingest.live.link import Server
from telluria.ingest.live.web import Service
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, format_time
from telluria.monitor.simulation.serving import seedlink as serving
from telluria.monitor.simulation.serving.fdsn import Reply
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from tests.ingest.live.rig import (
    CHANNELS,
    START,
    Recorder,
    ScriptedServer,
    config_of,
    eventually,
    ramp,
    running,
)
from tests.ingest.live.test_polling import dataselect
from tests.ingest.live.test_seedlink import both_versions, config_for, holding


@pytest.fixture(autouse=True)
def forgotten_pauses():
    yield
    pacing.pace_of.cache_clear()


def gaps(intake):
    return [gap for _, *found in intake.cursor("seedlink:a")["channels"]["AAA"].values() for gap in found]


@both_versions
def test_an_outage_is_resumed_on_a_server_that_ignores_start_times(protocols):
    held, intake = holding(ramp(0, 100)), Recorder()
    with SeedLinkServer(held, protocols=protocols, times="ignored", one_ring=True) as server:
        config = config_for(server.address, start=format_time(START + 100 * SECOND_US))
        with running(config, intake):
            eventually(lambda: "Source a" in intake.links)
            held.add_packets(ramp(100, 300))
            eventually(lambda: intake.has((100, 300)))
        held.add_packets(ramp(300, 3900))
        with running(config, intake):  # the clock stands still, so no refill helps
            eventually(lambda: intake.has((100, 3900)))


@both_versions
def test_a_gap_is_refilled_by_number_on_a_server_that_ignores_start_times(protocols):
    held, intake = holding(ramp(-100, 0, channels=["LFZ"]) + ramp(0, 3600)), Recorder()
    server = SeedLinkServer(held, protocols=protocols, times="ignored", one_ring=True)
    with server, running(config_for(server.address, refill_after="0.1s"), intake):
        eventually(lambda: "Source a" in intake.links)
        held.add_packets(ramp(3600, 3800))
        eventually(lambda: intake.has((3600, 3800)))
        intake.clock_us += MINUTE_US
        eventually(lambda: intake.has((0, 3800)))


def test_an_empty_reply_from_a_server_that_holds_the_period_is_no_answer(monkeypatch):
    monkeypatch.setattr(serving._SeedLinkClient, "_transfer", lambda session: session.request.sendall(b"END"))
    with SeedLinkServer(holding(ramp(0, 500))) as server:
        buffer = seedlink.ServerBuffer(Server("127.0.0.1", server.port), "XX")
        assert buffer.fetch("AAA", CHANNELS, START - DAY_US, START - HOUR_US) == []
        with pytest.raises(SourceError, match="holds that time, but does not send it"):
            buffer.fetch("AAA", CHANNELS, START, START + MINUTE_US)


@both_versions
@pytest.mark.parametrize("renumbered", [False, True])
def test_a_dead_station_does_not_make_the_healthy_ones_be_sent_again(protocols, renumbered):
    first = ramp(0, 200, "DEAD") + ramp(0, 20_000)
    before, after = Recorder(), Recorder()
    stations = ["DEAD", "AAA", "NEVER"]
    with SeedLinkServer(holding(first), protocols=protocols, one_ring=True) as server:
        with running(config_for(server.address, stations=stations), before):
            eventually(lambda: before.has((0, 20_000)))
        server.holdings = Holdings()
        server.holdings.next_number = 5000 if renumbered else 1
        server.holdings.add_packets(first + ramp(20_000, 20_300))
        after.cursors = before.cursors
        with running(config_for(server.address, stations=stations), after):
            eventually(lambda: all(20_299 in after.seconds("AAA", name) for name in CHANNELS))
    assert after.has((19_900 if renumbered else 20_000, 20_300)) and not gaps(after)


@both_versions
@pytest.mark.parametrize(
    ("network", "station", "channel", "told"),
    [
        ("XX", "HAUL", "00.LQ1", "there is no station HAUL in network XX, but there is HUAL"),
        ("XX", "HUAL", "LQ1", "HUAL has no channel LQ1, but it has 00.LQ1"),
        ("XX", "HUAL", "00.LQN", "HUAL has no channel 00.LQN, but it has 00.LQ2, 00.LQ1"),
        ("TW", "HUAL", "00.LQ1", "HUAL is not in network TW, but in XX"),
    ],
)
def test_a_stream_that_the_server_accepts_and_lacks_is_named(protocols, network, station, channel, told):
    held = holding(ramp(0, 100, "HUAL", ["00.LQ1", "00.LQ2"]))
    with SeedLinkServer(held, protocols=protocols, one_ring=True) as server:
        address = Server("127.0.0.1", server.port)
        assert "has all 1 channels" in seedlink.probe(address, "XX", {"HUAL": ("00.LQ1",)})
        with pytest.raises(SourceError, match=f"^on the server, {told}$"):
            seedlink.probe(address, network, {station: (channel,)})


def test_a_running_source_names_a_missing_channel_until_it_comes():
    held, intake = holding(ramp(0, 100, channels=["00.LQ1", "LQ2"])), Recorder()
    with SeedLinkServer(held, one_ring=True) as server, running(config_for(server.address), intake):
        eventually(
            lambda: "AAA has no channel LQ1, but it has 00.LQ1" in (intake.links.get("Source a") or "")
        )
        held.add_packets(ramp(0, 100))
        eventually(lambda: intake.links["Source a"] is None)


def test_a_quiet_link_gets_one_keepalive_in_four_minutes(monkeypatch):
    intake, levels, answer = Recorder(), [], serving._SeedLinkClient._info
    monkeypatch.setattr(
        serving._SeedLinkClient, "_info", lambda *call: (levels.append(call[1]), answer(*call))
    )
    with SeedLinkServer(holding(ramp(0, 100))) as server:
        with running(config_for(server.address, timeout="1s"), intake):
            eventually(lambda: intake.has((0, 100)))
            time.sleep(3)
        assert levels.count("ID") == 1


@pytest.mark.parametrize("path", ["", "/", "/fdsnws", "/fdsnws/event/1/query?format=text"])
def test_a_host_may_begin_with_fdsnws(path):
    url = Service(f"https://fdsnws.example.org{path}").fdsn("station").url
    assert url == "https://fdsnws.example.org/fdsnws/station/1/query"


def test_a_pause_that_one_source_is_asked_for_holds_for_all_on_that_host(tmp_path):
    held, intake = holding(ramp(86_000, 86_300)), Recorder(tmp_path)
    refusals, until_s = [], time.monotonic() + 3

    def refuse_for_a_while(path, query):
        if (left_s := until_s - time.monotonic()) > 0:
            refusals.append(path)
            return Reply(429, retry_after_s=math.ceil(left_s))

    with ScriptedServer(held, refuse_for_a_while) as server:
        start = format_time(START + 86_000 * SECOND_US)
        events = config_of("catalogs", kind="fdsn", url=server.url, start=start, poll="0.05s")
        config = dataselect(server.url, start=start).model_copy(update={"catalogs": events.catalogs})
        with pytest.raises(SourceError, match="answered 429 and wants a pause"):
            Service(server.url).fetch({})
        with running(config, intake):
            eventually(lambda: intake.has((86_000, 86_300)) and intake.updates)
            eventually(lambda: not any(intake.links.values()))
    assert len(refusals) == 1


def test_requests_to_a_public_host_are_spaced_and_more_so_after_a_refusal(monkeypatch):
    clock = [1000.0]
    monkeypatch.setattr(pacing, "time", type("Time", (), {
        "monotonic": lambda: clock[0], "sleep": lambda seconds: clock.__setitem__(0, clock[0] + seconds)
    }))  # fmt: skip

    def seconds_for_eleven(pace):
        began = clock[0]
        for _ in range(11):
            pace.wait_for_turn()
        return round(clock[0] - began, 6)

    public = pacing.pace_of("example.org", None)
    assert (seconds_for_eleven(pacing.pace_of("10.0.0.5", 80)), seconds_for_eleven(public)) == (0, 1)
    for expected in (5, 10):
        public.pause(30, "")
        clock[0] += 30
        assert seconds_for_eleven(public) == expected
    clock[0] += 3600
    assert seconds_for_eleven(public) == 1


def test_a_pause_may_be_given_as_a_date():
    assert pacing.pause_s(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=30)
    assert [pacing.pause_s(text) for text in ("soon", "-5", "9" * 400)] == [60, 60, 86_400]


def test_earthscope_is_not_polled_for_real_time_data():
    with pytest.raises(InputError, match="use its SeedLink server"):
        dataselect("https://service.earthscope.org")


def test_a_closed_port_is_told_in_plain_words():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    for attempt in (
        lambda: Service(f"http://127.0.0.1:{port}").fetch({}),
        lambda: seedlink.probe(Server("127.0.0.1", port), "XX", {"AAA": CHANNELS}),
    ):
        with pytest.raises(SourceError, match=f"{port}: the connection was refused; check the address"):
            attempt()
