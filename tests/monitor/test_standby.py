"""The real Litestream: a primary is killed in mid-sequence, and a standby takes over."""

import json
import shutil
import time
from contextlib import ExitStack

import pytest

from telluria.ingest.miniseed import encode
from telluria.models.errors import InputError
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import SECOND_US, format_time
from telluria.monitor.backup import back_up, restore
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.config.replica import Replaced
from telluria.monitor.jobs.health.machinery import REPLICATED, STARTED, replica_problems
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation, Stream
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.standby.replica import Replica
from telluria.monitor.standby.terms import own_term, promote
from telluria.monitor.store.blocks import load_blocks
from telluria.monitor.store.database import LATEST_US, Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.stations import find_station
from tests.alerts.receivers import Endpoint
from tests.monitor.worker.streams import START_US, blocks_of, noise, packets_of
from tests.servers import Role, kafka, kafka_section, wait_for  # noqa: F401

pytestmark = pytest.mark.skipif(not shutil.which("litestream"), reason="a standby needs litestream")

FIRST = START_US // BLOCK_US
CONFIG = """
[region]
box = [42, 44, 12, 15]
[web]
enabled = false
[studies]
run = []
[replica]
url = "{replica}"
"""
LIVE = """
[[sources]]
name = "network"
kind = "seedlink"
address = "{seedlink}"
network = "XX"
stations = ["A"]
channels = {channels}
start = "{start}"
[[catalogs]]
name = "agency"
kind = "fdsn"
url = "{fdsn}"
start = "2020-01-01"
poll = "1s"
[alerts]
approval = true
[[alerts.recipients]]
name = "analyst"
role = "analyst"
webhook = "{analyst}"
secret = "key"
[[alerts.recipients]]
name = "authority"
role = "authority"
webhook = "{authority}"
secret = "key"
"""


def machine(tmp_path, name, more=""):
    (folder := tmp_path / name).mkdir()
    (folder / "telluria.toml").write_text(CONFIG.format(replica=(tmp_path / "replica").as_uri()) + more)
    return folder


def look(folder, read):
    if (folder / "telluria.db").exists():
        with Store(folder) as store, store.snapshot():
            return read(store)


def told(endpoint):
    return [one for one in endpoint.documents() if one.get("kind") == "probability"]


@pytest.mark.parametrize("role", ["all", "hub"])
def test_a_standby_takes_over_in_mid_sequence(tmp_path, request, telluria, role):
    packets = sorted(packets_of(noise(3 * 3600), 1.0, size=100), key=lambda packet: packet.start_us)
    channels, holdings = sorted({packet.channel for packet in packets}), Holdings()
    holdings.add_site(ServedStation("A", 43, 13, tuple(channels)))

    def serve(first, end):
        for packet in (p for p in packets if first * BLOCK_US <= p.start_us - START_US < end * BLOCK_US):
            for record in encode(packet):
                holdings.add_record(
                    Stream("XX", "A", "", packet.channel), packet.start_us, packet.end_us - SECOND_US, record
                )

    def quake(name, magnitude):
        holdings.add_events(
            Catalog.of([wall_clock_us() - SECOND_US], 42.7, 13.2 + magnitude / 100, 8, magnitude, "Mw", name)
        )

    with ExitStack() as stack:
        seedlink, fdsn, analyst, authority = map(
            stack.enter_context, (SeedLinkServer(holdings), FdsnServer(holdings), Endpoint(), Endpoint())
        )
        text = LIVE.format(
            seedlink=seedlink.address,
            fdsn=fdsn.url,
            analyst=analyst.url,
            authority=authority.url,
            channels=json.dumps(channels),
            start=format_time(START_US),
        )
        text += kafka_section(request.getfixturevalue("kafka"), "standby") if role == "hub" else ""
        first, second = machine(tmp_path, "first", text), machine(tmp_path, "second", text)
        for other in ("ingest", "worker") if role == "hub" else ():
            stack.enter_context(Role(machine(tmp_path, other, text), other, tmp_path / f"{other}.log"))
        primary = stack.enter_context(Role(first, role, tmp_path / "first.log"))
        serve(0, 5.5)
        quake("first", 6.2)
        alert = wait_for(lambda: told(analyst), "the analyst's message")[0]["alert"]
        telluria("alerts", first, "approve", alert)
        wait_for(lambda: told(authority), "the approved message")
        approved_us = wall_clock_us()
        wait_for(lambda: look(first, lambda store: store.get(REPLICATED, 0) > approved_us), "the replica")
        serve(5.5, 8)
        primary.kill()

        quake("second", 6.6)
        serve(8, 11.5)
        standby, began_s = Role(second, role, tmp_path / "second.log"), time.monotonic()
        standby.command[1] = "promote"
        stack.enter_context(standby)
        news = wait_for(
            lambda: [one for one in told(authority) if "6.6" in one["headline"]], "the second shock"
        )
        wait_for(lambda: look(second, lambda store: find_station(store, "A").next_block == FIRST + 11))
        print(f"caught up {time.monotonic() - began_s:.0f} s after the command")
        assert news[0]["alert"] == alert, "the open alert, and its approval, were not carried on"
        blocks = look(second, lambda store: load_blocks(store, "A", FIRST, FIRST + 11))
        assert blocks.values.tobytes() == blocks_of(packets).between(FIRST, FIRST + 11).values.tobytes()
        assert look(second, lambda store: earthquakes(store, LATEST_US).magnitude.tolist()) == [6.2, 6.6]
        standby.stop()

        heard = len(analyst.received)
        assert "another monitor is now the primary" in telluria("run", first, "--role", role, ok=False).stderr
        assert len(analyst.received) == heard
        for endpoint in (analyst, authority):
            contents = {(one["identifier"], one["cap"]) for one in told(endpoint)}
            assert len(contents) == len(dict(contents))


def test_a_running_primary_stops_once_it_is_replaced(tmp_path):
    first, second = machine(tmp_path, "first"), machine(tmp_path, "second")
    with Role(first, "all", tmp_path / "log") as primary:
        wait_for(lambda: look(first, lambda store: store.get(REPLICATED)))
        assert promote(load_config(second)) == 2
        wait_for(lambda: not primary.alive)
    assert "another monitor is now the primary" in primary.log and "Traceback" not in primary.log


def test_a_hub_that_is_cut_off_from_the_replica_learns_through_kafka_that_it_is_replaced(tmp_path, kafka):  # noqa: F811
    cut_off = tmp_path / "cut off"
    program = tmp_path / "litestream"
    program.write_text(f'#!/bin/sh\ntest -e "{cut_off}" && exit 1\nexec litestream "$@"\n')
    program.chmod(0o755)
    section = kafka_section(kafka, "cut-off")
    first = machine(tmp_path, "first", f'program = "{program}"\n{section}')
    standby = Role(machine(tmp_path, "second", section), "hub", tmp_path / "second.log")
    standby.command[1] = "promote"
    with Role(first, "hub", tmp_path / "first.log") as primary:
        wait_for(lambda: look(first, lambda store: store.get(REPLICATED)))
        cut_off.touch()
        with standby:
            wait_for(lambda: not primary.alive)
            assert standby.alive
    assert "another monitor is now the primary" in primary.log and "Traceback" not in primary.log


def test_a_restored_backup_needs_a_term_of_its_own(tmp_path):
    config = load_config(first := machine(tmp_path, "first"))
    replica = Replica(config.replica)
    assert own_term(replica, first) == 1
    back_up(config, tmp_path / "backup.zip")
    (first / "telluria.db").unlink()
    restore(tmp_path / "backup.zip", first)
    with pytest.raises(Replaced):
        own_term(replica, first)
    with pytest.raises(InputError, match="already holds"):
        promote(config)
    assert promote(config, keep_store=True) == own_term(replica, first) == 2


def test_an_empty_replica_promotes_nothing_and_a_lost_one_is_noticed(tmp_path):
    config = load_config(first := machine(tmp_path, "first"))
    with pytest.raises(InputError, match="holds no store"):
        promote(config)
    replica = Replica(config.replica)
    assert own_term(replica, first) == 1
    shutil.rmtree(tmp_path / "replica")
    with pytest.raises(InputError, match="lost its contents"):
        own_term(replica, first)


def test_a_replica_that_falls_behind_is_a_problem(tmp_path):
    config, now_us = load_config(machine(tmp_path, "first")), wall_clock_us()
    with Store(config.directory) as store:
        store.put(STARTED, now_us - 3600 * SECOND_US)
        store.put(REPLICATED, now_us - 5 * SECOND_US)
        assert not list(replica_problems(store, config, now_us))
        assert "10 minutes behind" in next(replica_problems(store, config, now_us + 595 * SECOND_US)).text
