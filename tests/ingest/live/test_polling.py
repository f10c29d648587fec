"""Dataselect, the geomagnetism service, and the bookkeeping of gaps."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from telluria.ingest.live.progress import MAX_GAPS, REFILL_TRIES, Progress
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, format_time, parse_time
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.simulation.serving.fdsn import Reply
from telluria.monitor.simulation.serving.holdings import Holdings, Stream
from telluria.monitor.worker.worker import StationWorker
from tests.ingest.live.rig import (
    CHANNELS,
    START,
    Recorder,
    ScriptedServer,
    config_of,
    eventually,
    huzs_hours,
    ramp,
    running,
)  # fmt: skip
from tests.ingest.records import decode

NOW = START + DAY_US


def dataselect(url, **keys):
    defaults = {"stations": ["AAA"], "channels": CHANNELS, "network": "XX", "start": format_time(START)}
    return config_of("sources", kind="dataselect", url=url, poll="0.05s", **(defaults | keys))


def test_history_is_paged_across_an_empty_day_and_fresh_data_follows():
    held, intake = Holdings(), Recorder(now_us=START + 2 * DAY_US)
    held.add_packets(ramp(0, 30_000) + ramp(170_000, 172_000))
    with ScriptedServer(held) as server, running(dataselect(server.url), intake):
        eventually(lambda: intake.has((0, 30_000), (170_000, 172_000)))
        asked = len(server.queries)
        eventually(lambda: len(server.queries) > asked + 2)
        held.add_packets(ramp(172_000, 172_500))  # older than the polls that have missed it
        eventually(lambda: intake.has((0, 30_000), (170_000, 172_500)))
    assert sum(len(packet.samples) for packet in intake.received) == 2 * 32_500
    assert server.queries[0]["location"] == "--"


def test_data_that_comes_hours_late_is_found_as_a_gap():
    held, intake = Holdings(), Recorder()
    held.add_packets(ramp(0, 1000) + ramp(86_000, 86_300))
    with ScriptedServer(held) as server, running(dataselect(server.url, refill_after="0.1s"), intake):
        eventually(lambda: intake.has((0, 1000), (86_000, 86_300)))
        held.add_packets(ramp(1000, 2000))
        intake.clock_us += MINUTE_US
        eventually(lambda: intake.has((0, 2000), (86_000, 86_300)))


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda whole: Reply(200, whole.body[:-100]), "cut short"),
        (lambda whole: Reply(200, b"<html>Maintenance</html>"), "not whole miniSEED"),
        (lambda whole: Reply(503, b"Back at noon"), "503: Back at noon"),
    ],
)
def test_a_bad_reply_keeps_the_cursor(fault, told):
    class Faulty(ScriptedServer):
        def answer(self, path, query):
            whole = super().answer(path, query)
            return whole if intake.errors else fault(whole)

    held, intake = Holdings(), Recorder()
    held.add_packets(ramp(0, 1000))
    with Faulty(held) as server, running(dataselect(server.url), intake):
        eventually(lambda: intake.has((0, 1000)) and intake.links["Source a"] is None)
    assert told in intake.errors[0]


def test_a_record_that_the_archive_holds_damaged_does_not_stop_its_station():
    held, intake = Holdings(), Recorder()
    for packet in ramp(0, 1000):
        (record,) = encode(packet, version=3)
        record = record[:-1] + bytes([record[-1] ^ (packet.samples[0] == 300)])  # its checksum fails
        held.add_record(Stream("XX", "AAA", "", packet.channel), packet.start_us, packet.end_us - 1, record)
    with ScriptedServer(held) as server, running(dataselect(server.url), intake):
        eventually(lambda: intake.has((0, 300), (400, 1000)) or intake.errors)
    assert not intake.errors


def test_one_forbidden_station_stops_no_other():
    held, intake = Holdings(), Recorder()
    held.add_packets(ramp(80_000, 80_500))
    server = ScriptedServer(held, lambda path, query: query["station"] == "NO" and Reply(403))
    with server, running(dataselect(server.url, stations=["NO", "AAA"]), intake):
        eventually(lambda: intake.has((80_000, 80_500)))
    assert intake.links["Source a"].startswith("NO: ") and "403" in intake.links["Source a"]


def geomagnetism_of(values):
    """The service's JSON for `values`, one a second from START. It has nulls where they end."""

    def script(path, query):
        first, last = ((parse_time(query[name]) - START) // SECOND_US for name in ("starttime", "endtime"))
        seconds = range(first, last + 1)
        assert query["id"] == "BOU" and query["sampling_period"] == "1" and 2 * len(seconds) <= 144_000
        elements = [
            {"id": name, "metadata": {}, "values": [values[s] if s < len(values) else None for s in seconds]}
            for name in query["elements"].split(",")
        ]
        times = [format_time(START + s * SECOND_US).replace("Z", ".000Z") for s in seconds]
        return Reply(200, json.dumps({"times": times, "values": elements}).encode())

    return script


def test_geomagnetic_gaps_stay_missing_and_unreceived_seconds_are_asked_again():
    """Failure report 13."""
    values = [float(second) for second in range(3000)]
    values[100:200], values[500:510], values[700] = [None] * 100, [99999.0] * 10, 88888.0
    intake = Recorder(now_us=START + HOUR_US)
    with ScriptedServer(Holdings(), geomagnetism_of(values)) as server:
        keys = {"url": server.url, "stations": ["BOU"], "start": format_time(START), "poll": "0.05s"}
        with running(config_of("sources", kind="geomagnetism", **keys), intake):
            eventually(lambda: 2999 in intake.seconds("BOU", "E-E"))
            values += range(3000, 3300)
            eventually(lambda: 3299 in intake.seconds("BOU", "E-E") and 3299 in intake.seconds("BOU", "E-N"))
    assert intake.seconds("BOU", "E-N") == [v for v in values if v is not None and v < 4000]
    assert all(p.start_us == START + p.samples[0] * SECOND_US for p in intake.received)


def test_a_wandering_rate_makes_no_gaps_and_full_windows():
    """Failure report 12: a 1 Hz channel that reports 0.9999958 Hz, and varies."""
    rng, packets, time_us = np.random.default_rng(0), [], START
    while time_us < START + DAY_US // 2:
        rate_hz = 0.9999958 + rng.normal(0, 2e-6)
        packets += [Packet("AAA", c, time_us, rate_hz, rng.normal(size=400)) for c in CHANNELS]
        time_us = packets[-1].end_us + int(rng.integers(-900, 900))
    held, intake = Holdings(), Recorder()
    held.add_records(b"".join(record for packet in packets for record in encode(packet, version=3)))
    with ScriptedServer(held) as server, running(dataselect(server.url), intake):
        eventually(lambda: len(intake.received) == held.next_number - 1)
    assert len({packet.rate_hz for packet in intake.received}) > 10
    assert all(len(state) == 1 for state in intake.cursor("dataselect:a")["channels"]["AAA"].values())
    worker = StationWorker("AAA", StationSettings(), MINUTE_US)
    assert not any(worker.add(packet, NOW) for packet in intake.received)
    windows = Blocks.gathered(worker.drain().blocks, START // BLOCK_US, START // BLOCK_US + 50).windows(
        DAY_US // 50
    )
    assert windows.valid[12:24].all()


@given(st.permutations(range(12)), st.integers(0, 12))
def test_gaps_are_exactly_what_has_not_arrived(order, count):
    packets = ramp(0, 1200, channels=["LQ1"])
    progress = Progress({}, {"AAA": ["LQ1"]}, {"AAA": START}, NOW)
    for position in order[:count]:
        progress.note([packets[position]], NOW)
        progress = Progress(json.loads(json.dumps(progress.saved())), {"AAA": ["LQ1"]}, {}, NOW)
    size = 100 * SECOND_US
    missing = [(t - START) // size for _, _, g in progress.gaps() for t in range(g.start_us, g.end_us, size)]
    assert missing == sorted(set(range(max(order[:count], default=0))) - set(order[:count]))


def test_gaps_are_bounded_and_given_up_only_after_answers():
    progress = Progress({}, {"AAA": ["LQ1"]}, {"AAA": START}, NOW)
    progress.note([replace(p, samples=p.samples[:50]) for p in ramp(0, 9000, channels=["LQ1"])], NOW)
    gaps = progress.gaps()
    assert len(gaps) == MAX_GAPS and gaps[0][2].start_us == START + 50 * SECOND_US
    for answered in [False] * 10 + [True] * (REFILL_TRIES - 2):
        assert len(progress.gaps()) == MAX_GAPS
        progress.asked(*progress.gaps()[0], NOW, answered)
    assert progress.gaps() == gaps[1:]


def test_chronic_gaps_never_grow_into_one_long_request():
    progress = Progress({}, {"AAA": ["LQ1"]}, {"AAA": START}, NOW)
    for packet in ramp(0, 30_000, channels=["LQ1"]):
        progress.note([replace(packet, samples=packet.samples[:50])], NOW)
        for station, channel, gap in progress.gaps():
            if gap.tries < 3:
                progress.asked(station, channel, gap, NOW, answered=True)
    assert {gap.end_us - gap.start_us for _, _, gap in progress.gaps()} == {50 * SECOND_US}


def test_a_real_recorders_hourly_slips_are_no_gaps(shared):
    progress = Progress({}, {"HUZS": ["BQ1", "BQ2"]}, {}, NOW)
    progress.note(decode(huzs_hours(shared, {0, 1, 2, 4})), NOW)
    assert [round((gap.end_us - gap.start_us) / HOUR_US, 1) for _, _, gap in progress.gaps()] == [1, 1]
