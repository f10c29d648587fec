"""The audit trail of alerts, and the silences that hold messages back."""

import sqlite3
from dataclasses import astuple, dataclass

from telluria.alerts.routing import Silence
from telluria.monitor.store.database import LATEST_US, Store


@dataclass(frozen=True)
class StoredSilence:
    """A silence, with the number by which it is lifted."""

    number: int
    until_us: int
    reason: str
    scope: Silence


def audit(
    store: Store, now_us: int, alert: str, action: str, detail: str = "", actor: str = "monitor"
) -> None:
    """Add a row to the audit trail. `alert` is empty for what concerns no single alert."""
    store.run("INSERT INTO alert_audit VALUES (NULL, ?, ?, ?, ?, ?)", now_us, alert, actor, action, detail)


def trail(
    store: Store, alert: str | None = None, limit: int = -1, at_us: int = LATEST_US
) -> list[sqlite3.Row]:
    """The last `limit` rows up to `at_us`, oldest first, with time_us, alert, actor, action and detail."""
    where, arguments = ("alert = ? AND", [alert]) if alert else ("", [])
    query = f"SELECT * FROM alert_audit WHERE {where} time_us <= ? ORDER BY serial DESC LIMIT ?"
    return store.rows(query, *arguments, at_us, limit)[::-1]


def save_silence(store: Store, scope: Silence, until_us: int, reason: str) -> int:
    """Add a silence, and return its number."""
    query = "INSERT INTO silences VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING number"
    return store.value(query, until_us, reason, *astuple(scope))


def end_silence(store: Store, number: int, now_us: int) -> bool:
    """End a silence, and say whether it was in force."""
    return bool(
        store.run("UPDATE silences SET until_us = 0 WHERE number = ? AND until_us > ?", number, now_us)
    )


def silences_at(store: Store, now_us: int) -> list[StoredSilence]:
    """The silences in force, the first to end first."""
    rows = store.rows("SELECT * FROM silences WHERE until_us > ? ORDER BY until_us", now_us)
    return [StoredSilence(row[0], row[1], row[2], Silence(*row[3:])) for row in rows]
