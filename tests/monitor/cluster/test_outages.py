"""Real brokers: three of them, of which a leader dies, and messages that are deleted unread."""

import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial

import numpy as np
import pytest

from deploy import servers
from telluria.ingest.kafka.broker import end_offsets, read_to_end
from telluria.ingest.kafka.layout import CHECKPOINTS, PACKETS, RESULTS
from telluria.ingest.packets import Packet
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, SECOND_US, format_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.cluster.checks import check_kafka
from telluria.monitor.cluster.connection import broker_of
from telluria.monitor.cluster.intake import load_cursors
from telluria.monitor.cluster.results import consume_results
from telluria.monitor.cluster.results_process import run_results_process
from telluria.monitor.cluster.roles import run_ingest
from telluria.monitor.cluster.worker import run_worker
from telluria.monitor.feeds.running import source_tasks
from telluria.monitor.hub import reprocessing
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.service import Live
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import LATEST_US
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.stations import find_station
from tests.ingest.live.rig import CHANNELS, START
from tests.monitor.hub.monitors import configure
from tests.monitor.worker.streams import blocks_of
from tests.servers import kafka, kafka_section, require, wait_for  # noqa: F401


def noise_blocks(first, end):
    """Station AAA's noise at 1 Hz, for these blocks after START."""
    return [
        Packet("AAA", name, START + block * BLOCK_US, 1.0, samples)
        for block in range(first, end)
        for name, samples in zip(
            CHANNELS, np.random.default_rng(block).integers(-999, 999, (2, 864), np.int32), strict=True
        )
    ]


def source_table(server):
    return (
        f'[[sources]]\nname = "a"\nkind = "seedlink"\naddress = "{server.address}"\nnetwork = "XX"\n'
        'stations = ["AAA"]\nchannels = ["LQ1", "LQ2"]\nrefill_after = "1s"\n'
    )


@contextmanager
def in_thread(role):
    stop = threading.Event()
    thread = threading.Thread(target=role, args=(stop,))
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("down", ["hub", "worker"])
def test_a_role_that_was_down_past_the_retention_is_refilled_from_the_sources(kafka, tmp_path, down):  # noqa: F811
    held, now_us = Holdings(), wall_clock_us() // SECOND_US * SECOND_US
    held.add_packets(noise_blocks(0, 20))
    with ExitStack() as stack:
        seedlink, fdsn = stack.enter_context(SeedLinkServer(held)), stack.enter_context(FdsnServer(held))
        config = configure(
            tmp_path,
            kafka_section(kafka, f"lost-{down}")
            + f'{source_table(seedlink)}start = "{format_time(START)}"\n'
            + f'[[catalogs]]\nname = "a"\nkind = "fdsn"\nurl = "{fdsn.url}"\nformat = "text"\npoll = "1s"\n'
            + f'start = "{format_time(now_us - 100 * DAY_US)}"\n',
        )
        broker, hub = broker_of(config), stack.enter_context(Hub(config, wall_clock_us))
        topics, reader = broker.topics(), stack.enter_context(broker.consumer())
        roles = {
            "ingest": partial(run_ingest, source_tasks, wall_clock_us, config),
            "worker": partial(run_worker, config),
            "hub": partial(consume_results, hub),
        }

        def blocks_stored():
            with hub.store.snapshot():
                station = find_station(hub.store, "AAA")
            return station and station.next_block and station.next_block - START // BLOCK_US

        def sent(text):
            starts = dict.fromkeys(topics[RESULTS].partitions, 0)
            return sum(text in record.value for record in read_to_end(reader, starts))

        def read_until_us():
            return load_cursors(broker, topics)["seedlink:a"]["channels"]["AAA"]["LQ2"][0]

        for name in roles.keys() - {down}:
            stack.enter_context(in_thread(roles[name]))
        with in_thread(roles[down]):
            wait_for(lambda: blocks_stored() == 19 and sent(b"Source a"))

        held.add_packets(noise_blocks(20, 24))
        held.add_events(Catalog.of([now_us - 50 * DAY_US], 23.8, 121.6, 15.0, 5.5, "ML", "missed"))
        wait_for(lambda: sent(b"missed"))
        wait_for(
            lambda: (
                load_cursors(broker, topics).get("seedlink:a") and read_until_us() == START + 24 * BLOCK_US
            )
        )
        with broker.admin() as admin:  # what retention does
            admin.delete_records(
                end_offsets(reader, topics[RESULTS if down == "hub" else PACKETS].partitions)
            )
        held.add_packets(noise_blocks(24, 28))

        def whole():
            reprocessing.catch_up(hub)
            with hub.store.snapshot():
                indexes = load_windows(hub.store, "AAA", BLOCK_US, START, START + 27 * BLOCK_US).indexes
                events = earthquakes(hub.store, LATEST_US)
            same = indexes.shape == expected.shape and np.allclose(indexes, expected, equal_nan=True)
            return same and len(events) == 1

        expected = blocks_of(noise_blocks(0, 28)).windows(BLOCK_US).indexes[:27]
        assert np.isfinite(expected[17:]).all()  # after the filter has warmed up
        with in_thread(roles[down]):
            wait_for(whole, "the lost blocks and the earthquake")


def test_the_hub_fails_if_its_process_for_results_is_killed(tmp_path):
    config = configure(tmp_path, f'[kafka]\nservers = ["127.0.0.1:{servers.free_ports(1)[0]}"]')
    others = set(multiprocessing.active_children())
    with Hub(config, wall_clock_us) as hub, ThreadPoolExecutor() as pool:
        service = pool.submit(run_results_process, Live(config, hub, threading.Event(), None))
        (process,) = wait_for(lambda: set(multiprocessing.active_children()) - others)
        process.kill()
        assert isinstance(service.exception(), ChildProcessError)


def failures(config):
    return {check.subject: check.text for check in check_kafka(config) if not check.ok}


def test_check_names_the_settings_that_an_existing_topic_lacks(kafka, tmp_path):  # noqa: F811
    config = configure(tmp_path, kafka_section(kafka, "stock"))
    with broker_of(config).admin() as admin:
        stock = {"num_partitions": 4, "replication_factor": 1}
        compacted = stock | {"configs": {"cleanup.policy": "compact"}}
        admin.create_topics({f"stock.{CHECKPOINTS}": stock, f"stock.{PACKETS}": compacted})
    found = failures(config)
    assert found.keys() == {"Topic stock.checkpoints", "Topic stock.packets"}
    for need in ("cleanup.policy=compact (it has delete)", "max.message.bytes=33554432", "flush.messages=1"):
        assert need in found["Topic stock.checkpoints"]
    for need in ("cleanup.policy=delete (it has compact)", "retention.ms=1209600000 (it has 604800000)"):
        assert need in found["Topic stock.packets"]


@pytest.fixture
def three_brokers(tmp_path):
    """By node id. The first is also the controller."""
    require("kafka")
    ports = servers.free_ports(6)
    nodes = {n: servers.Kafka(tmp_path / f"kafka{n}", ports[2 * n - 2 : 2 * n]) for n in (1, 2, 3)}
    with ExitStack() as stack:
        for number, node in nodes.items():
            if number > 1:
                node.join(nodes[1], number)
            stack.callback(node.stop, signal.SIGKILL)
            node.start()
        yield nodes


def test_three_brokers_lose_nothing_when_a_leader_is_killed(three_brokers, tmp_path):
    addresses = [node.address for node in three_brokers.values()]
    config = configure(tmp_path / "monitor", f"[kafka]\nservers = {addresses}\npartitions = 3")
    broker = broker_of(config)
    packets = broker.topics()[PACKETS]
    with broker.admin() as admin:
        (described,) = admin.describe_topics([packets.name])
        admin.create_topics({f"lone.{PACKETS}": {"num_partitions": 3, "replication_factor": 1}})
    assert {len(partition["replica_nodes"]) for partition in described["partitions"]} == {3}
    assert not failures(config)
    lone = configure(tmp_path / "lone", f'[kafka]\nservers = {addresses}\npartitions = 3\nprefix = "lone"')
    assert "3 replicas (it has 1)" in failures(lone)["Topic lone.packets"]

    victim = next(partition for partition in described["partitions"] if partition["leader_id"] != 1)
    number, values = victim["partition_index"], [b"%d" % n for n in range(3000)]
    with broker.sender(threading.Event()) as sender:
        for count, value in enumerate(values):
            sender.send(packets, b"A", value, partition=number)
            if count == 1000:
                sender.confirm()
            if count == 1500:
                three_brokers[victim["leader_id"]].stop(signal.SIGKILL)
        sender.confirm()
    assert broker.topics()[PACKETS] == packets  # a role can start meanwhile
    with broker.consumer() as reader:
        assert [record.value for record in read_to_end(reader, {packets.partition(number): 0})] == values
