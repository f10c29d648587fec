"""The settings that each topic needs: to make it, and to check one that exists."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

PACKETS, CHECKPOINTS, RESULTS, CURSORS, DEAD_LETTERS = TOPICS = (
    "packets",
    "checkpoints",
    "results",
    "cursors",
    "dead-letters",
)
MAX_MESSAGE_BYTES = 32 << 20
SAFE_REPLICAS = 3
_COMPACTION = {  # the newest segment is never compacted, and a starting role must read it
    "segment.bytes": 2 * MAX_MESSAGE_BYTES,
    "segment.ms": 3_600_000,
    "min.cleanable.dirty.ratio": 0.1,
}


def _is_met(name: str, value: str, needed: int | str) -> bool:
    if name == "retention.ms" and value == "-1":
        return True
    if name in ("retention.ms", "max.message.bytes", "min.insync.replicas"):
        return int(value) >= int(needed)
    return value == str(needed)


@dataclass(frozen=True)
class TopicLayout:
    """How a monitor's topics are to be laid out. A topic's `role` is one of `TOPICS`."""

    partitions: int
    replicas: int
    retention_ms: int

    def _needs(self, role: str, replicas: int) -> dict[str, int | str]:
        """The settings without which data can be lost."""
        needs: dict[str, int | str] = {"max.message.bytes": MAX_MESSAGE_BYTES}
        if role in (CHECKPOINTS, CURSORS):
            needs["cleanup.policy"] = "compact"
        else:
            needs |= {"cleanup.policy": "delete", "retention.ms": self.retention_ms, "retention.bytes": -1}
        if replicas > 1:
            needs["unclean.leader.election.enable"] = "false"
        if replicas >= SAFE_REPLICAS:
            return needs | {"min.insync.replicas": 2}
        # With fewer, a write must be accepted while only one broker has it, so it must be on that disk.
        return needs | {"flush.messages": 1}

    def creation(self, role: str) -> dict[str, Any]:
        """A topic as `create_topics` takes it."""
        compaction = _COMPACTION if role in (CHECKPOINTS, CURSORS) else {}
        settings = {"min.insync.replicas": 1, **compaction, **self._needs(role, self.replicas)}
        return {
            "num_partitions": self.partitions if role in (PACKETS, CHECKPOINTS) else 1,
            "replication_factor": self.replicas,
            "configs": {name: str(value) for name, value in settings.items()},
        }

    def faults(self, role: str, replicas: int, settings: Mapping[str, str]) -> Iterator[str]:
        """What a topic with these replicas and settings needs, and has not."""
        if replicas < self.replicas:
            yield f"{self.replicas} replicas (it has {replicas})"
        for name, needed in self._needs(role, replicas).items():
            if name in settings and not _is_met(name, settings[name], needed):
                yield f"{name}={needed} (it has {settings[name]})"
