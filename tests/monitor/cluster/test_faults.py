"""One stream, read by a cluster and by an embedded monitor that both suffer faults, and by a clean monitor.

Each test lets a few hours of the stream pass, strikes in the middle of them, and then requires the same
store and the same InfluxDB as the clean run's. The tests share the three monitors while they pass, and
any may run alone. After a failure the next test gets new monitors, which catch up with the stream.
"""

import contextlib
import errno
import shutil
import signal
import subprocess
from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from telluria.ingest.kafka.broker import read_to_end
from telluria.ingest.kafka.layout import DEAD_LETTERS, PACKETS, RESULTS
from telluria.ingest.kafka.messages import encode_packets
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import YEAR_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.cluster.connection import broker_of
from telluria.monitor.cluster.intake import load_cursors
from telluria.monitor.cluster.worker import load_shards
from telluria.monitor.config.file import load_config
from telluria.monitor.jobs.health.report import problems
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_posteriors
from telluria.monitor.store.stations import find_station
from tests.monitor.cluster.rig import CODES, Network, Pool
from tests.servers import PATIENCE_S, Role, influxdb, kafka, wait_for  # noqa: F401


@pytest.fixture(scope="module")
def network(shared):
    network = Network(shared)
    network.advance(8)
    return network


@pytest.fixture(scope="module")
def pool(network, tmp_path_factory, influxdb, kafka):  # noqa: F811
    with Pool(network, tmp_path_factory, influxdb, kafka) as pool:
        yield pool


@pytest.fixture
def monitors(pool, request):
    failures = request.session.testsfailed
    yield pool
    if request.session.testsfailed > failures:
        pool.close()


@pytest.fixture
def clean(monitors):
    return monitors.get("clean", ["all"])


@pytest.fixture
def embedded(monitors):
    return monitors.get("embedded", ["all"])


@pytest.fixture
def cluster(monitors):
    return monitors.get("cluster", ["ingest", "worker", "worker", "hub"])


@pytest.fixture
def same_as_clean(clean):
    def check(monitor):
        clean.settle()
        monitor.settle()
        expected, found = clean.contents(), monitor.contents()
        stale = monitor.look(
            lambda store: store.value("SELECT count(*) FROM sqlite_sequence WHERE name = 'stale_spans'")
        )
        assert not stale, "no data was late, so nothing may be computed again"
        assert [name for name in expected if found[name] != expected[name]] == []

    return check


@contextlib.contextmanager
def in_mid_stream(monitor):
    """The body runs once blocks are coming through, while more packets are on their way."""
    network, before = monitor.network, monitor.next_block()
    network.advance(3)
    wait_for(lambda: monitor.next_block() > before, "blocks")
    network.advance(3)
    yield
    network.advance(2)


def members(cluster):
    """How many partitions each worker holds, once the group is stable."""
    broker = broker_of(load_config(cluster.folder))
    with broker.admin() as admin:
        group = admin.describe_groups([broker.group])[broker.group]
    if group["group_state"] != "Stable":
        return []
    return sorted(
        sum(len(part["partitions"]) for part in member["member_assignment"]["assigned_partitions"])
        for member in group["members"]
    )


def problem_keys(monitor):
    return monitor.look(
        lambda store: {
            problem.key for problem in problems(store, load_config(monitor.folder), wall_clock_us())
        }
    )


def test_two_workers_give_the_embedded_runs_blocks_posteriors_and_points(cluster, network, same_as_clean):
    cluster.settle()
    wait_for(lambda: members(cluster) == [2, 2], "two workers")
    network.advance(30)
    same_as_clean(cluster)
    for code in CODES:
        records = cluster.look(lambda store, code=code: load_posteriors(store, code))
        assert len(np.unique(records["probability"][records["valid"]])) > 5
    assert len(cluster.contents()["InfluxDB's events"]) == network.events


@pytest.mark.parametrize("name", ["ingest", "worker", "hub"])
def test_kill_9_of_a_role(cluster, same_as_clean, name):
    with in_mid_stream(cluster):
        victims = cluster.running(name)
        for role in victims:
            role.kill()
    for _ in victims:
        cluster.start(name)
    same_as_clean(cluster)


def test_kill_9_of_an_embedded_monitor(embedded, same_as_clean):
    with in_mid_stream(embedded):
        embedded.running("all")[0].kill()
    embedded.start("all")
    same_as_clean(embedded)


def test_a_worker_joins_and_one_leaves(cluster, same_as_clean):
    first = cluster.running("worker")[0]
    with in_mid_stream(cluster):
        cluster.start("worker")
        wait_for(lambda: members(cluster) == [1, 1, 2], "three workers")
    with in_mid_stream(cluster):
        first.stop()
    same_as_clean(cluster)


def test_a_worker_is_frozen_past_its_session_and_wakes(cluster, network, same_as_clean):
    wait_for(lambda: members(cluster) == [2, 2], "two workers")
    frozen = cluster.running("worker")[0].process
    try:
        with in_mid_stream(cluster):
            frozen.send_signal(signal.SIGSTOP)
        wait_for(lambda: members(cluster) == [4], "the other worker to take over")
        cluster.settle()
    finally:
        frozen.send_signal(signal.SIGCONT)
    wait_for(lambda: members(cluster) == [2, 2], "the woken worker to join again")
    network.advance(2)
    same_as_clean(cluster)


def test_the_broker_restarts_and_the_hub_says_what_is_wrong(cluster, kafka, same_as_clean):  # noqa: F811
    try:
        with in_mid_stream(cluster):
            kafka.stop(signal.SIGKILL)
        wait_for(lambda: "link:Kafka" in problem_keys(cluster), "the hub to miss Kafka")
    finally:
        kafka.start()
    same_as_clean(cluster)
    wait_for(lambda: "link:Kafka" not in problem_keys(cluster), "the hub to find Kafka")


def test_influxdb_goes_down_and_comes_back(cluster, influxdb, network, same_as_clean):  # noqa: F811
    try:
        with in_mid_stream(cluster):
            influxdb.stop(signal.SIGKILL)
        wait_for(lambda: "link:InfluxDB" in problem_keys(cluster), "the hub to miss InfluxDB")
        wait_for(lambda: cluster.next_block() == network.now_us // BLOCK_US, "posteriors without InfluxDB")
    finally:
        influxdb.start()
    same_as_clean(cluster)


def test_the_seedlink_server_drops_in_mid_packet(cluster, same_as_clean):
    cluster.settle()
    drops = cluster.seedlink.drops
    cluster.seedlink.drop_after(100_001)
    cluster.network.advance(4)
    same_as_clean(cluster)
    assert cluster.seedlink.drops == drops + 1


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("a full disk needs the right to mount a small one")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(folder):
    with Store(folder) as store:  # or the hub would go on for a while in its log's old space
        wait_for(lambda: store.value("PRAGMA wal_checkpoint(TRUNCATE)") == 0)
    with (folder / "ballast").open("ab", buffering=0) as ballast, pytest.raises(OSError) as full:
        while True:
            ballast.write(bytes(1 << 16))
    assert full.value.errno == errno.ENOSPC


@pytest.mark.parametrize(("mode", "name"), [("embedded", "all"), ("cluster", "hub")])
def test_a_full_disk_stops_the_hub_and_loses_nothing(
    request, small_disk, tmp_path, same_as_clean, mode, name
):
    monitor = request.getfixturevalue(mode)
    monitor.settle()
    monitor.stop(name)
    monitor.folder = shutil.copytree(monitor.folder, small_disk / "monitor")
    with Role(monitor.folder, name, tmp_path / "full.log") as doomed:
        with in_mid_stream(monitor):
            fill(monitor.folder)
        assert doomed.process.wait(PATIENCE_S) == 1
    assert "disk" in doomed.log.splitlines()[-1]
    assert "Traceback" not in doomed.log
    (monitor.folder / "ballast").unlink()
    monitor.folder = shutil.copytree(monitor.folder, tmp_path / "roomy")
    monitor.start(name)
    same_as_clean(monitor)


def test_corrupt_messages_and_a_packet_from_the_future_are_set_aside(cluster, network, same_as_clean):
    broker = broker_of(load_config(cluster.folder))
    topics, packet = broker.topics(), network.packets("ECHO1")[0]
    ahead = replace(packet, start_us=wall_clock_us() + 5 * YEAR_US)
    (sound,) = encode_packets([packet], wall_clock_us())
    bad = [
        (PACKETS, b"ECHO1", sound[:-1]),
        (PACKETS, None, b"\xff" * 99),
        (PACKETS, b"HUZS", None),
        (RESULTS, b"HUZS", b"{}"),
    ]
    bad.append((PACKETS, b"ECHO1", *encode_packets([ahead], wall_clock_us())))
    with in_mid_stream(cluster), broker.sender(Event()) as sender:
        for role, key, message in bad:
            sender.send(topics[role], key, message)
        sender.confirm()
    same_as_clean(cluster)

    def dead_letters():
        with broker.consumer() as reader:
            return {
                (r.key, r.value): dict(r.headers)
                for r in read_to_end(reader, {topics[DEAD_LETTERS].partition(0): 0})
            }

    wait_for(lambda: dead_letters().keys() == {message[1:] for message in bad}, "the dead letters")
    assert b"is dated" in dead_letters()[bad[-1][1:]]["reason"]
    wait_for(lambda: cluster.look(lambda store: find_station(store, "ECHO1").set_aside) == 1, "the count")
    wait_for(lambda: "kafka:dead-letters" in problem_keys(cluster), "the warning")


def test_the_hub_reports_partitions_that_nobody_reads(cluster, same_as_clean):
    with in_mid_stream(cluster):
        cluster.stop("worker")
    wait_for(lambda: "kafka:stuck" in problem_keys(cluster), "the hub to notice")
    cluster.start("worker")  # one is enough for the tests that follow
    same_as_clean(cluster)
    wait_for(lambda: "kafka:stuck" not in problem_keys(cluster), "the problem to end")


def move_by_backup(monitor, telluria, tmp_path, edit=lambda text: text):
    """Back up in mid-stream, lose the folder, and start the same roles on a restored one."""
    monitor.settle()
    names = [role.command[-1] for role in monitor.running()]
    with in_mid_stream(monitor):
        telluria("backup", monitor.folder, tmp_path / "backup.zip")
    for role in monitor.roles:
        role.kill()
    text = (monitor.folder / "telluria.toml").read_text()
    monitor.folder = tmp_path / "restored"
    monitor.folder.mkdir()
    (monitor.folder / "telluria.toml").write_text(edit(text))
    telluria("restore", tmp_path / "backup.zip", monitor.folder)
    with Store(monitor.folder) as store:
        assert store.value("SELECT count(*) FROM checkpoints") == len(CODES)
    if (config := load_config(monitor.folder)).kafka:
        broker = broker_of(config)
        shards = load_shards(config, broker, broker.topics(), [0, 1, 2, 3]).values()
        assert {code for shard in shards for code in shard.workers} == set(CODES)
        assert len(load_cursors(broker, broker.topics())) >= 2
    for name in names:
        monitor.start(name)


def test_an_embedded_monitor_carries_on_from_a_backup(embedded, telluria, tmp_path, same_as_clean):
    move_by_backup(embedded, telluria, tmp_path)
    same_as_clean(embedded)


@pytest.mark.parametrize("prefix", ["cluster", "anew"], ids=["Kafka survives", "Kafka is lost too"])
def test_a_cluster_carries_on_from_a_backup(cluster, telluria, tmp_path, same_as_clean, prefix):
    move_by_backup(
        cluster, telluria, tmp_path, lambda text: text.replace('prefix = "cluster', f'prefix = "{prefix}')
    )
    same_as_clean(cluster)


def test_all_roles_in_one_process(cluster, same_as_clean, monkeypatch, tmp_path):
    with in_mid_stream(cluster):
        cluster.stop()
    with monkeypatch.context() as patch:
        patch.setenv("TELLURIA_ALIVE_FILE", str(tmp_path / "alive"))
        cluster.start("all")
    same_as_clean(cluster)
    wait_for((tmp_path / "alive").exists, "a sign of life")


def test_every_role_stops_cleanly_and_the_issued_states_are_the_clean_runs(
    cluster, embedded, clean, network, telluria, same_as_clean
):
    network.advance(network.blocks_left)
    for monitor in (cluster, embedded):
        same_as_clean(monitor)
        monitor.stop()
    expected, *found = (telluria("export", one.folder, "states").stdout for one in (clean, cluster, embedded))
    assert len(expected.splitlines()) > network.events
    assert [text == expected for text in found] == [True, True]
