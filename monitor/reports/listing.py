"""Alerts as people look them over, for the page and for `telluria alerts list`."""

import sqlite3
from dataclasses import asdict, dataclass
from typing import Any

from telluria.alerts.messages import Message
from telluria.alerts.wording import compose
from telluria.models.times import SECOND_US, format_time
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import silences_at, trail  # noqa: F401
from telluria.monitor.store.database import Store


@dataclass(frozen=True)
class Entry:
    id: str
    state: str  # open, or how it closed
    approval: str
    acknowledged_by: str | None
    escalated: bool
    latest: Message
    deliveries: list[sqlite3.Row]  # of the latest message: recipient, purpose, state, attempts, error

    def document(self) -> dict[str, Any]:
        finding = self.latest.finding
        return {
            "id": self.id,
            "state": self.state,
            "kind": finding.kind,
            "level": finding.level,
            "status": self.latest.status,
            "updated": second(self.latest.sent_us),
            "until": second(finding.until_us),
            "approval": self.approval,
            "acknowledged_by": self.acknowledged_by or "",
            "undelivered": sum(row["state"] == "waiting" for row in self.deliveries),
            "headline": compose(self.latest, "en").headline,
        }


def second(time_us: int) -> str:
    return format_time(time_us // SECOND_US * SECOND_US)


def entries(store: Store, where: str, *arguments: Any, limit: int = -1) -> list[Entry]:
    """The latest news first. `where` is SQL on the table alerts, as `a`."""
    rows = store.rows(
        f"SELECT a.* FROM alerts a JOIN alert_messages m ON identifier = latest WHERE {where}"
        f" ORDER BY serial DESC LIMIT {limit}",
        *arguments,
    )
    deliveries = "SELECT recipient, purpose, state, attempts, error FROM alert_outbox WHERE identifier = ?"
    return [
        Entry(
            row["id"], row["closed"] or "open", row["approval"], row["acknowledged_by"],
            bool(row["escalated"]),
            records.message(store, row["latest"]), store.rows(deliveries, row["latest"]),
        )
        for row in rows
    ]  # fmt: skip


def silences(store: Store, now_us: int) -> list[dict[str, Any]]:
    return [
        {"number": s.number, "until": second(s.until_us), **asdict(s.scope), "reason": s.reason}
        for s in silences_at(store, now_us)
    ]
