"""Trying Kafka, for `telluria check`."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config

LINK = "Kafka"


def check_kafka(config: Config) -> Iterator[Check]:
    """Connect, make the topics that are absent, and check the settings of all of them."""
    if config.kafka is None:
        return
    from kafka.errors import KafkaError

    from telluria.monitor.cluster.connection import broker_of

    try:
        broker = broker_of(config)
        topics, unsafe = broker.topics(), broker.unsafe_settings()
        yield Check(LINK, True, f"{len(topics)} topics named {config.kafka.prefix}.* are ready")
        for name, needs in unsafe.items():
            yield Check(f"Topic {name}", False, f"it can lose data; give it {', '.join(needs)}")
    except (KafkaError, InputError) as error:
        yield Check(LINK, False, f"{', '.join(config.kafka.servers)}: {error}")
