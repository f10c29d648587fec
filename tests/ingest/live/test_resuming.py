"""Where sources start: after a replay, after a loss, and with a cursor from a wrong clock."""

import time
from dataclasses import asdict

import pytest

from telluria.ingest.live.cursors import LOST, STORED, Loss
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, SECOND_US, YEAR_US, format_time
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from tests.ingest.live.rig import CHANNELS, START, Recorder, config_of, eventually, ramp, running


@pytest.fixture(params=["seedlink", "dataselect"])
def source(request):
    """What a server holds, and the config of a source with no `start` that reads it."""
    held = Holdings()
    held.add_packets(ramp(0, 1000))
    keys = {"kind": request.param, "network": "XX", "stations": ["AAA"], "channels": CHANNELS}
    with SeedLinkServer(held) as seedlink, FdsnServer(held) as fdsn:
        own = (
            {"address": seedlink.address}
            if request.param == "seedlink"
            else {"url": fdsn.url, "poll": "0.1s"}
        )
        yield held, config_of("sources", refill_after="0.1s", **keys, **own)


def test_a_source_that_began_before_it_heard_of_the_stored_data_fills_the_time_between(source):
    (held, config), intake = source, Recorder(now_us=START + 5000 * SECOND_US)
    with running(config, intake):
        eventually(lambda: "Source a" in intake.links)
        held.add_packets(ramp(2000, 2200))
        eventually(lambda: intake.has((2000, 2200)))
    intake.save_cursor(STORED, {"AAA": START + 660 * SECOND_US})
    with running(config, intake):
        eventually(lambda: intake.has((600, 1000), (2000, 2200)))


def test_a_cursor_in_the_future_is_not_believed(source):
    (held, config), before, after = source, Recorder(), Recorder(now_us=START + HOUR_US)
    before.clock_us += YEAR_US
    before.save_cursor(STORED, {"AAA": before.clock_us - HOUR_US})
    year_s = YEAR_US // SECOND_US + 86_000
    with running(config, before):
        held.add_packets(ramp(year_s, year_s + 200))
        eventually(lambda: before.has((year_s, year_s + 200)))
    after.cursors = before.cursors
    with running(config, after):
        eventually(lambda: all({*range(1000)} <= {*after.seconds("AAA", name)} for name in CHANNELS))


def test_an_event_service_with_a_cursor_in_the_future_reads_what_it_has_missed(tmp_path):
    held, intake = Holdings(), Recorder(tmp_path, now_us=START + YEAR_US)
    with FdsnServer(held) as server:
        config = config_of("catalogs", kind="fdsn", url=server.url, start=format_time(START))
        with running(config, intake):
            eventually(
                lambda: (intake.cursor("catalog:a") or {}).get("until_us", 0) > intake.clock_us - DAY_US
            )
        intake.clock_us = START + 10 * DAY_US
        held.add_events(Catalog.of([START + 5 * DAY_US], 23.8, 121.6, 15.0, 5.5, "ML", "one"))
        with running(config, intake):
            eventually(lambda: len(intake.quakes()))


@pytest.mark.parametrize("cause", ["a loss", "a wrong clock"])
def test_a_folder_is_read_again_after(tmp_path, cause):
    rows = "".join(f"{format_time(START + s * SECOND_US)},{s},{s}\n" for s in range(200))
    (tmp_path / "a.csv").write_text(f"time,north,east\n{rows}")
    config = config_of("sources", kind="folder", path=tmp_path, station="AAA", poll="0.05s")
    intake, now_us = Recorder(), time.time_ns() // 1000
    since_us = now_us + (HOUR_US // 2 if cause == "a loss" else YEAR_US)
    intake.save_cursor("files:a", {"root": str(tmp_path), "since_ns": since_us * 1000, "unread": []})
    if cause == "a loss":
        intake.save_cursor(LOST, [asdict(Loss(1, now_us, since_us, {}))])
    with running(config, intake):
        eventually(lambda: sum(len(packet.samples) for packet in intake.received) == 400)
