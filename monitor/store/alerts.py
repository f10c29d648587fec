"""Alerts, their messages and the weekly bulletins. A stored message is never changed."""

import sqlite3
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter

from telluria.alerts.bulletin import Bulletin
from telluria.alerts.lifecycle import Alert
from telluria.alerts.messages import Finding, Message
from telluria.models.errors import InputError
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store


@dataclass(frozen=True)
class Handling:
    """What the monitor and its people have done about one alert. The schema explains each field."""

    id: str
    closed: str
    latest: str
    approval: str
    acknowledged_by: str | None
    asked_us: int | None
    escalated: bool


_HANDLING = "SELECT id, closed, latest, approval, acknowledged_by, asked_us, escalated FROM alerts"


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _encode(value: object) -> str:
    kind: type = type(value)
    return _adapter(kind).dump_json(value).decode()


@lru_cache(maxsize=4096)
def decode(kind: type, document: str) -> Any:
    """A stored `Alert`, `Message` or `Bulletin`, from its JSON."""
    return _adapter(kind).validate_json(document)


def _topic_of(finding: Finding) -> str:
    return "notice" if finding.level == "notice" else finding.kind


def open_alerts(store: Store, topic: str | None = None) -> list[Alert]:
    """The alerts that are not closed, oldest first. A topic is advisory, notice, probability or health."""
    found = store.rows("SELECT document FROM alerts WHERE closed = '' AND coalesce(topic = ?, 1)", topic)
    return sorted((decode(Alert, row[0]) for row in found), key=lambda alert: (alert.raised_us, alert.id))


def closed_alerts(store: Store, topic: str, since_us: int) -> list[Alert]:
    """The closed alerts of a topic whose last message was sent at `since_us` or later."""
    query = "SELECT a.document FROM alerts a JOIN alert_messages ON identifier = latest WHERE closed != ''"
    found = store.rows(f"{query} AND a.topic = ? AND sent_us >= ?", topic, since_us)
    return [decode(Alert, row[0]) for row in found]


def load_alert(store: Store, alert: str) -> Alert:
    """A stored alert, by its identifier."""
    return decode(Alert, store.value("SELECT document FROM alerts WHERE id = ?", alert))


def save_alert(store: Store, alert: Alert, needs_approval: bool) -> None:
    """Add or replace an alert. `needs_approval` counts only for a new one."""
    store.run(
        "INSERT INTO alerts (id, topic, closed, document, latest, approval, released_us, released_from)"
        " VALUES (?1, ?2, ?3, ?4, ?5, iif(?6, 'awaited', ''), iif(?6, NULL, ?7), iif(?6, NULL, 0))"
        " ON CONFLICT DO UPDATE SET closed = ?3, document = ?4, latest = ?5",
        alert.id, _topic_of(alert.finding), alert.closed, _encode(alert), alert.told[-1].identifier,
        needs_approval, alert.raised_us,
    )  # fmt: skip


def handling_of(store: Store, name: str) -> Handling:
    """One alert's handling, by its own identifier or that of one of its messages."""
    if not (found := store.rows(f"{_HANDLING} WHERE id = ?", name.strip().partition(".")[0])):
        raise InputError(f"there is no alert {name!r}")
    return Handling(*found[0])


def unsettled(store: Store) -> list[Handling]:
    """The alerts that may still have something to put into the outbox."""
    return [Handling(*row) for row in store.rows(f"{_HANDLING} WHERE NOT settled")]


def settle(store: Store, alert: str) -> None:
    """Note that a closed alert has nothing left to put into the outbox."""
    store.run("UPDATE alerts SET settled = 1 WHERE id = ?", alert)


def set_acknowledged(store: Store, alert: str, actor: str) -> None:
    """Note who acknowledged an alert first."""
    store.run("UPDATE alerts SET acknowledged_by = coalesce(acknowledged_by, ?) WHERE id = ?", actor, alert)


def set_approval(store: Store, alert: str, approval: str, now_us: int) -> None:
    """Note "approved" or "rejected". An approval releases the latest message and all later ones."""
    store.run(
        "UPDATE alerts SET approval = ?, acknowledged_by = NULL, asked_us = NULL, escalated = 0 WHERE id = ?",
        approval, alert,
    )  # fmt: skip
    if approval == "approved":
        query = "SELECT max(serial), sent_us FROM alert_messages WHERE alert = ?"
        serial, sent_us = store.rows(query, alert)[0]
        store.run("UPDATE alerts SET released_us = ?, released_from = ? WHERE id = ?", now_us, serial, alert)
        store.changed("alerts", "", sent_us, sent_us + 1)


def set_asked(store: Store, alert: str, now_us: int) -> None:
    """Start the wait for an approval or an acknowledgement."""
    store.run("UPDATE alerts SET asked_us = ? WHERE id = ?", now_us, alert)


def set_escalated(store: Store, alert: str) -> None:
    """Note that the alert's latest bad news has been escalated."""
    store.run("UPDATE alerts SET escalated = 1 WHERE id = ?", alert)


def ask_again(store: Store, alert: str) -> None:
    """Worse news needs a new acknowledgement, and a rejected alert a new decision. A running wait goes on."""
    store.run(
        "UPDATE alerts SET acknowledged_by = NULL, approval = replace(approval, 'rejected', 'awaited'),"
        " asked_us = iif(escalated OR acknowledged_by IS NOT NULL, NULL, asked_us), escalated = 0"
        " WHERE id = ?",
        alert,
    )


def save_message(store: Store, issued: Message, cap: bytes) -> None:
    """Add a message, with its CAP document."""
    store.run(
        "INSERT INTO alert_messages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        issued.identifier, issued.alert, _topic_of(issued.finding), issued.sent_us, _encode(issued), cap,
    )  # fmt: skip
    store.changed("alerts", "", issued.sent_us, issued.sent_us + 1)


def messages(store: Store, topic: str | None = None) -> list[Message]:
    """All messages, or those of one topic, in the order of issue. Unreleased ones are among them."""
    query = "SELECT document FROM alert_messages WHERE coalesce(topic = ?, 1) ORDER BY serial"
    return [decode(Message, row[0]) for row in store.rows(query, topic)]


def message(store: Store, identifier: str) -> Message:
    """A stored message, by its identifier."""
    query = "SELECT document FROM alert_messages WHERE identifier = ?"
    return decode(Message, store.value(query, identifier))


def cap_of(store: Store, identifier: str) -> bytes | None:
    """A message's CAP document, as it was issued."""
    return store.value("SELECT cap FROM alert_messages WHERE identifier = ?", identifier)


def cap_documents(store: Store, start_us: int = EARLIEST_US, end_us: int = LATEST_US) -> list[sqlite3.Row]:
    """The identifier and the CAP document of each message sent from `start_us` up to `end_us`."""
    query = "SELECT identifier, cap FROM alert_messages WHERE sent_us >= ? AND sent_us < ?"
    return store.rows(query, start_us, end_us)


def save_bulletin(store: Store, bulletin: Bulletin) -> None:
    """Add a bulletin."""
    query = "INSERT INTO bulletins VALUES (?, ?, ?)"
    store.run(query, bulletin.identifier, bulletin.issued_us, _encode(bulletin))


def find_bulletin(store: Store, identifier: str | None = None, at_us: int = LATEST_US) -> Bulletin | None:
    """The bulletin named, or the latest one issued by `at_us`."""
    document = store.value(
        "SELECT document FROM bulletins WHERE coalesce(identifier = ?, 1) AND issued_us <= ?"
        " ORDER BY issued_us DESC LIMIT 1",
        identifier, at_us,
    )  # fmt: skip
    return document and decode(Bulletin, document)
