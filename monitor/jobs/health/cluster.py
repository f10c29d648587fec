"""Whether Kafka is being read."""

from collections.abc import Iterator

from telluria.models.phrase import Phrase
from telluria.models.times import HOUR_US, describe_duration
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.health import Problem

LAG = "kafka:lag"  # the fact that the hub keeps: each partition's lag, and the count of dead letters


def cluster_problems(store: Store, config: Config, now_us: int) -> Iterator[Problem]:
    """Partitions that nobody reads, and recent dead letters."""
    if config.kafka is None or (lag := store.get(LAG)) is None:
        return
    stuck = [
        p for p in lag["partitions"] if p["stuck_us"] and now_us - p["stuck_us"] > 2 * config.kafka.session
    ]
    if stuck:
        names, waiting = ", ".join(p["name"] for p in stuck), sum(p["lag"] for p in stuck)
        since = describe_duration(now_us - min(p["stuck_us"] for p in stuck))
        yield Problem(
            "kafka:stuck",
            "error",
            Phrase(
                "Nothing has read {names} for {span}; {count:,} messages wait. Start or restart the workers.",
                names=names,
                span=since,
                count=waiting,
            ),
        )
    if lag["dead_letter_us"] and now_us - lag["dead_letter_us"] < HOUR_US:
        topic = f"{config.kafka.prefix}.dead-letters"
        yield Problem(
            "kafka:dead-letters",
            "warning",
            Phrase(
                "Messages were set aside in {topic}: {count:,} so far. Their headers give the cause.",
                topic=topic,
                count=lag["dead_letters"],
            ),
        )
