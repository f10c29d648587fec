"""The cluster's checks, problems and part of the config."""

from collections.abc import Iterator

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, describe_duration
from telluria.monitor.config import Config
from telluria.monitor.features import Check, Feature, Problem
from telluria.monitor.store.database import Store

LINK = "Kafka"
LAG = "kafka:lag"  # the fact that the hub keeps: each partition's lag, and the count of dead letters

_TEMPLATE = """\
# With this section the monitor is a cluster, and `run --role` runs one of its parts.
# [kafka]
# servers = ["127.0.0.1:9092"]
# prefix = "telluria"            # of the topics' names; one for each monitor
# partitions = 12                # the most workers that can share the stations; fixed once the topics exist
# retention = "14d"              # the longest that a worker or the hub may be down
# tls = true
# sasl = "SCRAM-SHA-512"
# username = "telluria"
# password = "${TELLURIA_KAFKA_PASSWORD}"
"""


def _checks(config: Config) -> Iterator[Check]:
    if config.kafka is None:
        return
    from kafka.errors import KafkaError

    from telluria.monitor.cluster.connection import broker_of

    try:
        topics = broker_of(config).topics()
        yield Check(LINK, True, f"{len(topics)} topics named {config.kafka.prefix}.* are ready")
    except (KafkaError, InputError) as error:
        yield Check(LINK, False, f"{', '.join(config.kafka.servers)}: {error}")


def _problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    if config.kafka is None or (lag := store.get(LAG)) is None:
        return
    stuck = [
        p for p in lag["partitions"] if p["stuck_us"] and now_us - p["stuck_us"] > 2 * config.kafka.session
    ]
    if stuck:
        names, waiting = ", ".join(p["name"] for p in stuck), sum(p["lag"] for p in stuck)
        since = describe_duration(now_us - min(p["stuck_us"] for p in stuck))
        yield Problem(
            "kafka:stuck", "error", f"Nothing has read {names} for {since}; {waiting:,} messages wait."
        )
    if lag["dead_letter_us"] and now_us - lag["dead_letter_us"] < HOUR_US:
        topic = f"{config.kafka.prefix}.dead-letters"
        yield Problem(
            "kafka:dead-letters",
            "warning",
            f"Messages were set aside in {topic}: {lag['dead_letters']:,} so far.",
        )


FEATURE = Feature(checks=_checks, problems=_problems, config_template=lambda region: _TEMPLATE)
