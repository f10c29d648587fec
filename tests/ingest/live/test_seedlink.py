import random
import socket
import threading
from dataclasses import replace

import numpy as np
import pytest

from telluria.ingest.live import feed
from telluria.ingest.live.link import Server
from telluria.ingest.live.records import decode_records
from telluria.ingest.live.seedlink import ServerBuffer
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.times import MINUTE_US, SECOND_US, YEAR_US, format_time
from telluria.monitor.config.file import Config
from telluria.monitor.simulation.serving import seedlink as serving
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation, Stream
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from tests.ingest.live.rig import (
    CHANNELS,
    START,
    FlakyServer,
    Recorder,
    config_of,
    eventually,
    huzs_hours,
    ramp,
    running,
)
from tests.ingest.records import decode

both_versions = pytest.mark.parametrize("protocols", [(3,), (4,)])


def config_for(address, **keys) -> Config:
    defaults = {"stations": ["AAA"], "channels": CHANNELS, "start": format_time(START), "network": "XX"}
    return config_of("sources", kind="seedlink", address=address, **(defaults | keys))


def holding(packets, **options):
    held = Holdings(**options)
    held.add_packets(packets)
    return held


def by_time(packets):
    """Each sample by its channel and its time in milliseconds, however the samples are cut into packets."""
    return {
        (p.channel, (p.time_us(at) + 490) // 1000): value
        for p in packets
        for at, value in enumerate(p.samples.tolist())
    }


@both_versions
def test_drops_in_mid_packet_lose_nothing_of_a_real_record(shared, protocols):
    records = huzs_hours(shared, [1])  # with the clipped burst
    held, intake = Holdings(), Recorder()
    held.add_records(records)
    expected = by_time(decode(records))
    cuts = [3, 12, 70, 519, 520 * 7 + 300, 520 * 100, 61_111]  # in a header, in a record, between two

    with FlakyServer(held, protocols=protocols) as server:
        server.cuts = cuts
        config = config_for(server.address, stations=["HUZS"], channels=["BQ1", "BQ2"], start="2020-08-01")
        with running(config, intake):
            eventually(lambda: len(by_time(intake.received)) == len(expected))
    assert server.drops == len(cuts)
    assert by_time(intake.received) == expected
    assert sum(len(p.samples) for p in intake.received) < 1.1 * len(expected)  # it did not start again


@pytest.mark.parametrize("version", [2, 3])
def test_only_records_that_follow_on_exactly_become_one_packet(version):
    samples = np.random.default_rng(0).integers(-3000, 3000, 1000, np.int32)
    first = Packet("AAA", "BQ1", START, 15.0, samples)
    late = replace(first, start_us=first.end_us + 100)
    slow = Packet("AAA", "VQ1", START, 0.1, samples[:50].astype(np.float32))
    records = list(enumerate(r for packet in (first, slow, late) for r in encode(packet, version=version)))
    found = decode_records(records)
    assert [(p.channel, p.start_us, p.rate_hz, p.samples.tolist()) for p, *_ in found] == [
        (p.channel, p.start_us, p.rate_hz, p.samples.tolist()) for p in (first, slow, late)
    ]
    assert found[-1][1:] == (len(records) - 1, decode(records[-1][1])[0].start_us)


def test_a_record_whose_samples_miss_their_check_is_left_out_of_its_run():
    good, bad, after = (encode(packet)[0] for packet in ramp(0, 300, channels=["LQ1"]))
    bad = bad[:100] + bytes([bad[100] ^ 1]) + bad[101:]
    found = decode_records(list(enumerate([good, bad, after])))
    assert [one.packet.samples.tolist() for one in found] == [[*range(100)], [*range(200, 300)]]


@pytest.mark.parametrize("length", [256, 512, 4096])
def test_version_3_frames_records_of_any_length(length):
    held, intake = Holdings(), Recorder()
    held.add_records(b"".join(r for p in ramp(0, 3000) for r in encode(p, record_length=length)))
    with SeedLinkServer(held, protocols=(3,)) as server, running(config_for(server.address), intake):
        eventually(lambda: intake.has((0, 3000)))


@both_versions
def test_a_server_that_goes_and_returns_renumbered_is_resumed_and_the_outage_shown(protocols):
    """Failure report 3."""
    intake = Recorder()
    first = SeedLinkServer(holding(ramp(0, 1000)), protocols=protocols).__enter__()
    with running(config_for(first.address), intake):
        eventually(lambda: intake.has((0, 1000)))
        first.__exit__()
        eventually(lambda: "refused" in (intake.links["Source a"] or ""))
        with SeedLinkServer(holding(ramp(800, 1500)), first.port, protocols):
            eventually(lambda: intake.has((0, 1500)) and intake.links["Source a"] is None)


def test_a_restart_resumes_each_station_from_its_own_cursor():
    held, before, after = holding(ramp(0, 1000) + ramp(0, 300, "BBB")), Recorder(), Recorder()
    with SeedLinkServer(held) as server:
        config = config_for(server.address, stations=["AAA", "BBB"])
        with running(config, before):
            eventually(lambda: before.has((0, 1000)) and before.has((0, 300), station="BBB"))
        held.add_packets(ramp(1000, 1200) + ramp(300, 1200, "BBB"))
        after.cursors = before.cursors
        with running(config, after):
            eventually(lambda: after.has((1000, 1200)) and after.has((300, 1200), station="BBB"))


def test_without_a_start_it_follows_from_the_next_packet():
    held, intake = holding(ramp(0, 500)), Recorder()
    with SeedLinkServer(held) as server:
        keys = {"address": server.address, "network": "XX", "stations": ["AAA"], "channels": CHANNELS}
        with running(config_of("sources", kind="seedlink", **keys), intake):
            eventually(lambda: "Source a" in intake.links)
            held.add_packets(ramp(500, 700) + ramp(500, 700, channels=["LFZ"]))
            eventually(lambda: intake.has((500, 700)))
    assert {packet.channel for packet in intake.received} == {*CHANNELS}


@both_versions
def test_a_window_with_no_data_ends_even_if_the_server_never_says_so(protocols, monkeypatch):
    """Failure report 1."""
    held = holding(ramp(0, 300))
    with SeedLinkServer(held, protocols=protocols) as running_server:
        server = Server("127.0.0.1", running_server.port, timeout_s=30)
        buffer = ServerBuffer(replace(server, timeout_s=3), "XX")
        (found,) = buffer.fetch("AAA", ["LQ2"], START, START + 150 * SECOND_US)
        assert found.samples.tolist() == list(range(200))
        assert buffer.fetch("AAA", CHANNELS, START - YEAR_US, START - MINUTE_US) == []
        monkeypatch.setattr(serving._SeedLinkClient, "_transfer", lambda session: None)
        assert buffer.fetch("AAA", CHANNELS, START, START + 1) == []


def test_a_server_that_never_answers_times_out_and_holds_up_no_other():
    """Failure report 2."""
    intake = Recorder()
    with socket.create_server(("127.0.0.1", 0)) as mute, SeedLinkServer(holding(ramp(0, 500))) as server:
        dead = config_for(f"127.0.0.1:{mute.getsockname()[1]}", name="dead", timeout="1s")
        config = dead.model_copy(update={"sources": dead.sources + config_for(server.address).sources})
        with running(config, intake):
            eventually(lambda: intake.has((0, 500)) and intake.links.get("Source dead"))
    assert "did not answer in time" in intake.links["Source dead"]


def test_half_a_packet_and_then_silence_leads_to_a_new_connection():
    class Stalling(FlakyServer):
        def send_packets(self, connection, data):
            if data and not self.drops:
                self.drops = 1
                connection.sendall(data[:700])
                while connection.recv(100):
                    pass
                raise ConnectionAbortedError
            super().send_packets(connection, data)

    intake = Recorder()
    with Stalling(holding(ramp(0, 500))) as server, running(config_for(server.address, timeout="1s"), intake):
        eventually(lambda: intake.has((0, 500)))


def test_a_link_that_ignores_keepalives_is_given_up(monkeypatch):
    monkeypatch.setattr(serving._SeedLinkClient, "_info", lambda session, level: None)
    held, intake = Holdings(), Recorder()
    held.add_site(ServedStation("AAA", 0, 0))
    with SeedLinkServer(held) as server, running(config_for(server.address, timeout="0.5s"), intake):
        eventually(lambda: any("stopped answering" in error for error in intake.errors))


@both_versions
def test_unknown_stations_are_named_and_the_rest_flow(protocols):
    """Failure report 4."""
    some, none = Recorder(), Recorder()
    with SeedLinkServer(holding(ramp(0, 500)), protocols=protocols) as server:
        with running(config_for(server.address, stations=["NO1", "AAA", "NO2"]), some):
            eventually(lambda: some.has((0, 500)) and some.errors)
        with running(config_for(server.address, stations=["NO1"]), none):
            eventually(lambda: none.errors)
    assert some.errors[0].endswith("refuses the stations NO1, NO2") and none.errors[0].endswith("NO1")


def test_an_old_server_that_refuses_times_gives_live_data_and_the_gap_is_refilled():
    """Failure report 5. The numbers also wrap, and a drop is resumed by number."""
    held, intake = Holdings(), Recorder()
    held.next_number = 0xFFFFFF - 13
    held.add_packets(ramp(0, 500))
    with FlakyServer(held, protocols=(3,), times="refused") as server, FdsnServer(held) as archive:
        config = config_for(server.address, refill_url=archive.url, refill_after="0.1s")
        with running(config, intake):
            eventually(lambda: "Source a" in intake.links)
            server.drop_after(4 * 520 + 100)
            held.add_packets(ramp(500, 1000))
            eventually(lambda: intake.has((500, 1000)))
            assert server.drops == 1
            intake.clock_us += MINUTE_US
            eventually(lambda: intake.has((0, 1000)))


def test_data_that_reached_the_server_late_is_refilled_from_its_buffer():
    held, intake = holding(ramp(0, 300) + ramp(600, 900)), Recorder()
    with SeedLinkServer(held) as server:
        config = config_for(server.address, refill_after="0.1s")
        with running(config, intake):
            eventually(lambda: intake.has((0, 300), (600, 900)))
        held.add_packets(ramp(300, 600))
        intake.clock_us += MINUTE_US
        with running(config, intake):
            eventually(lambda: intake.has((0, 900)))


@both_versions
def test_a_damaged_record_or_one_dated_years_ahead_harms_nothing(protocols):
    held, intake = holding(ramp(0, 300)), Recorder(now_us=START + 5 * YEAR_US)
    held.add_record(Stream("XX", "AAA", "", "LQ1"), START, START + YEAR_US, b"\x07" * 512)
    held.add_packets(ramp(300, 500))
    held.add_packets(replace(packet, start_us=START + 3 * YEAR_US) for packet in ramp(0, 100))
    with SeedLinkServer(held, protocols=protocols) as server:
        with running(config_for(server.address), intake):
            eventually(lambda: intake.received and intake.received[-1].start_us > START + YEAR_US)
        assert intake.has((0, 500)) and not intake.errors
        held.add_packets(ramp(500, 700))
        with running(config_for(server.address), intake):
            eventually(lambda: intake.has((0, 700)))


def test_simulated_data_is_refused_by_a_real_monitor():
    held, intake = holding(ramp(0, 100), simulated=True), Recorder()
    with SeedLinkServer(held) as server:
        with running(config_for(server.address), intake):
            eventually(lambda: intake.errors)
        assert "simulated = true" in intake.errors[0] and not intake.received
        with running(config_for(server.address).model_copy(update={"simulated": True}), intake):
            eventually(lambda: intake.has((0, 100)))


def test_the_wait_doubles_up_to_a_limit_and_success_resets_it():
    class Stop(threading.Event):
        def wait(self, seconds):
            waits.append(seconds)
            return len(waits) > 8

    class Failing:
        def step(self, watch):
            if len(waits) == 7:
                watch.works()
            raise feed.SourceError("down")

    waits = []
    feed.follow(Failing(), feed.Watch("a", Recorder(), Stop()))
    assert waits[1:] == pytest.approx([0.02, 0.04, 0.08, 0.16, 0.2, 0.2, 0.02, 0.04], rel=0.251)


@both_versions
def test_garbled_bytes_anywhere_never_stop_the_source(protocols):
    rng, intake = random.Random(0), Recorder()

    class Garbling(FlakyServer):
        def send_packets(self, connection, data):
            if data and self.drops < 40:
                self.drops += 1
                garbled = bytearray(data[:700])
                for _ in range(3):
                    garbled[rng.randrange(90)] = rng.randrange(256)
                connection.sendall(garbled)
                raise ConnectionAbortedError
            super().send_packets(connection, data)

    held = holding(ramp(0, 6000))
    with Garbling(held, protocols=protocols) as server, running(config_for(server.address), intake):
        eventually(lambda: server.drops == 40 and 5999 in intake.seconds())
