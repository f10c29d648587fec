"""The outbox: one row for each message or bulletin, and each of its recipients."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields

from telluria.monitor.store.database import Store


@dataclass(frozen=True)
class OutboxRow:
    """One thing to send to one recipient. The schema explains each field."""

    serial: int
    recipient: str
    identifier: str
    purpose: str
    alert: str
    queued_us: int
    state: str
    heard: bool
    attempts: int
    next_us: int
    error: str | None


_ROWS = f"SELECT {', '.join(field.name for field in fields(OutboxRow))} FROM alert_outbox"


def queue(store: Store, recipient: str, identifier: str, purpose: str, alert: str, now_us: int) -> None:
    """Add a row, unless the recipient has one for the same identifier and purpose."""
    store.run(
        "INSERT OR IGNORE INTO alert_outbox (recipient, identifier, purpose, alert, queued_us)"
        " VALUES (?, ?, ?, ?, ?)",
        recipient, identifier, purpose, alert, now_us,
    )  # fmt: skip


def waiting(store: Store, recipient: str | None = None) -> list[OutboxRow]:
    """The rows that are still to be sent, to everyone or to one recipient, oldest first."""
    found = store.rows(f"{_ROWS} WHERE state = 'waiting' AND coalesce(recipient = ?, 1)", recipient)
    return sorted((OutboxRow(*row) for row in found), key=lambda row: row.serial)


def rows_for(store: Store, identifiers: Iterable[str]) -> list[OutboxRow]:
    """Every row that was ever queued for one of these messages."""
    query = f"{_ROWS} WHERE identifier IN (SELECT value FROM json_each(?))"
    return [OutboxRow(*row) for row in store.rows(query, json.dumps(list(identifiers)))]


def set_heard(store: Store, row: OutboxRow, heard: bool) -> None:
    """Note whether the recipient has the message, or may have it."""
    store.run("UPDATE alert_outbox SET heard = ? WHERE serial = ?", heard, row.serial)


def set_failed(store: Store, row: OutboxRow, error: str, next_us: int) -> None:
    """Count a failed attempt, and set the time of the next."""
    query = "UPDATE alert_outbox SET attempts = attempts + 1, next_us = ?, error = ? WHERE serial = ?"
    store.run(query, next_us, error, row.serial)


def set_state(store: Store, row: OutboxRow, state: str) -> None:
    """End a row's wait as "delivered", "replaced", "digested" or "dropped"."""
    store.run("UPDATE alert_outbox SET state = ?, error = NULL WHERE serial = ?", state, row.serial)
