import shutil
import subprocess
from dataclasses import replace
from threading import Event

import pytest
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion
from kafka.errors import KafkaError

from deploy import servers
from telluria.ingest.kafka.broker import read_to_end
from telluria.ingest.kafka.layout import PACKETS
from telluria.ingest.kafka.membership import Membership
from telluria.models.errors import InputError
from telluria.monitor.cluster.connection import broker_of
from telluria.monitor.cluster.intake import KafkaIntake, load_cursors
from tests.monitor.hub.monitors import configure
from tests.monitor.worker.streams import noise, packets_of
from tests.servers import require, running, wait_for

PASSWORD = "a-password-for-tests"


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    """A broker that also has a listener with TLS and SASL, at `secure`."""
    require("kafka")
    if not shutil.which("openssl"):
        pytest.skip("a broker with TLS needs openssl")
    folder, (*ports, secure) = tmp_path_factory.mktemp("kafka"), servers.free_ports(3)
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key.pem",
        "-out",
        "ca.pem",
    ]
    subprocess.run([*request, *subject], cwd=folder, check=True, capture_output=True)
    (folder / "both.pem").write_text((folder / "key.pem").read_text() + (folder / "ca.pem").read_text())
    module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    scram = "org.apache.kafka.common.security.scram.ScramLoginModule"
    server = servers.Kafka(folder, ports)
    server.secure = f"127.0.0.1:{secure}"
    server.properties |= {
        "listeners": f"{server.properties['listeners']},SASL_SSL://{server.secure}",
        "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "both.pem"),
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{scram} required;",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{module} required user_telluria="{PASSWORD}";',
        "log.retention.check.interval.ms": "200",
        "log.initial.task.delay.ms": "0",
    }
    yield from running(server)


@pytest.fixture
def broker(kafka, tmp_path):
    return broker_of(
        configure(
            tmp_path, f'[kafka]\nservers = ["{kafka.address}"]\nprefix = "{tmp_path.name}"\npartitions = 2'
        )
    )


def test_replayed_history_outlives_the_retention_check(broker):
    packets = broker.topics()[PACKETS]
    witness = replace(broker, prefix="witness").topics()[PACKETS]
    history = packets_of(noise(100))
    with broker.sender(Event()) as sender, broker.consumer() as reader:
        intake = KafkaIntake(sender, broker.topics(), {})
        intake.packets(history)
        intake.save()
        for offset in (1, 2):  # records dated by their data, as ours are not, show two checks go by
            sender.send(witness, b"A", b"", partition=0, timestamp_ms=history[0].start_us // 1000)
            sender.confirm()
            wait_for(
                lambda offset=offset: (
                    reader.beginning_offsets(witness.partitions)[witness.partition(0)] == offset
                )
            )
        assert len(list(read_to_end(reader, dict.fromkeys(packets.partitions, 0)))) == 1


def test_a_cursor_is_never_saved_past_a_packet_that_kafka_refused(broker):
    topics = broker.topics()
    with broker.sender(Event()) as sender:
        intake = KafkaIntake(sender, topics, {})
        intake.save_cursor("source", 1)
        intake.save()
        sender.send(topics[PACKETS], b"A", b"", timestamp_ms=2**42)
        intake.save_cursor("source", 2)
        with pytest.raises(KafkaError):
            intake.save()
    assert load_cursors(broker, topics) == {"source": 1}


def test_a_member_notices_that_one_of_its_partitions_has_stopped(broker):
    packets = broker.topics()[PACKETS]
    with broker.sender(Event()) as sender, broker.consumer(group_id=broker.group) as consumer:
        member = Membership(consumer, packets, lambda numbers: dict.fromkeys(numbers, 0), print, stall_s=3)
        wait_for(lambda: member.poll(200) or consumer.assignment())
        consumer.pause(packets.partition(1))  # as a client does that has lost track of it

        def carry_on():
            for number in (0, 1):
                sender.send(packets, b"A", b"", partition=number)
            sender.confirm()
            assert 1 not in member.poll(200)

        with pytest.raises(KafkaError, match=r"1\] have unread packets"):
            wait_for(carry_on)


def test_a_member_that_is_never_given_a_partition_gives_up_its_client(broker, monkeypatch):
    packets = broker.topics()[PACKETS]
    with broker.consumer(group_id=broker.group) as consumer:
        monkeypatch.setattr(consumer, "poll", lambda timeout_ms: {})  # it joins only while it polls
        member = Membership(consumer, packets, dict.fromkeys, print, stall_s=0.2)
        with pytest.raises(KafkaError, match="given no partition"):
            wait_for(lambda: member.poll(200))


def test_a_join_that_outlasts_its_poll_is_finished(broker):
    packets, taken = broker.topics()[PACKETS], set()

    def take(numbers):
        taken.update(numbers)
        return dict.fromkeys(numbers, 0)

    with broker.consumer(group_id=broker.group, metadata_max_age_ms=200) as consumer, broker.admin() as admin:
        member = Membership(consumer, packets, take, print, stall_s=5)
        wait_for(lambda: member.poll(200) or taken == {0, 1})
        admin.create_partitions({packets.name: 3})  # new metadata makes the group's leader join again
        wait_for(lambda: member.poll(1) or taken == {0, 1, 2})


def test_a_changed_number_of_partitions_is_refused(broker):
    broker.topics()
    with pytest.raises(InputError, match=r"has 2 partitions and kafka\.partitions is 3"):
        replace(broker, partitions=3).topics()


@pytest.mark.parametrize(
    ("password", "trusted", "says"),
    [
        (PASSWORD, True, "are ready"),
        ("a-wrong-one", True, "username or password"),
        (PASSWORD, False, "certificate is not trusted"),
    ],
)
def test_tls_and_sasl(kafka, tmp_path, telluria, monkeypatch, password, trusted, says):
    monkeypatch.setenv("KAFKA_SECRET", password)
    section = f'web.enabled = false\n[kafka]\nservers = ["{kafka.secure}"]\ntls = true\n'
    section += 'sasl = "PLAIN"\nusername = "telluria"\npassword = "${KAFKA_SECRET}"\n'
    configure(tmp_path, section + f'ca_file = "{kafka.folder}/ca.pem"' * trusted)
    done = telluria("check", tmp_path, ok=says == "are ready")
    assert says in done.stdout
    assert password not in done.stdout + done.stderr


def test_scram(kafka, broker, tmp_path):
    with broker.admin() as admin:
        admin.alter_user_scram_credentials(
            [UserScramCredentialUpsertion("scram", ScramMechanism.SCRAM_SHA_512, PASSWORD)]
        )
    section = f'[kafka]\nservers = ["{kafka.secure}"]\ntls = true\nca_file = "{kafka.folder}/ca.pem"\n'
    section += f'sasl = "SCRAM-SHA-512"\nusername = "scram"\npassword = "{PASSWORD}"'
    assert broker_of(configure(tmp_path, section)).topics()[PACKETS].size == 12


def test_a_backup_is_not_restored_onto_topics_that_hold_other_data(broker, tmp_path, telluria):
    telluria("backup", tmp_path, tmp_path / "backup.zip")
    other = replace(broker, prefix="other")
    with other.sender(Event()) as sender:
        sender.send(other.topics()[PACKETS], b"A", b"")
        sender.confirm()
    configure(
        tmp_path / "new",
        f'[kafka]\nservers = {broker.connection["bootstrap_servers"]}\nprefix = "other"\npartitions = 2',
    )
    assert (
        "does not come from"
        in telluria("restore", tmp_path / "backup.zip", tmp_path / "new", ok=False).stderr
    )
    assert not (tmp_path / "new/telluria.db").exists()


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('servers = ["kafka://host:9092"]', "HOST:PORT"),
        ('sasl = "PLAIN"\nusername = "a"\npassword = "b"', "unencrypted"),
        ('username = "a"', "go together"),
        ('ca_file = "ca.pem"', "need tls"),
        ('tls = true\nca_file = "absent.pem"', "cannot be used"),
        ('retention = "5min"', "would lose packets"),
    ],
)
def test_unsound_settings_are_refused(tmp_path, setting, cause):
    with pytest.raises(InputError, match=cause):
        broker_of(configure(tmp_path, f"[kafka]\n{setting}"))
