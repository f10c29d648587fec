"""Trying Kafka, for `telluria check`."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.monitor.checks import Check
from telluria.monitor.config.file import Config

LINK = "Kafka"


def check_kafka(config: Config) -> Iterator[Check]:
    if config.kafka is None:
        return
    from kafka.errors import KafkaError

    from telluria.monitor.cluster.connection import broker_of

    try:
        topics = broker_of(config).topics()
        yield Check(LINK, True, f"{len(topics)} topics named {config.kafka.prefix}.* are ready")
    except (KafkaError, InputError) as error:
        yield Check(LINK, False, f"{', '.join(config.kafka.servers)}: {error}")
