"""Alerts and their messages in the store."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter

from telluria.alerts.cap import Issuer, cap_document
from telluria.alerts.lifecycle import Alert, Changes
from telluria.alerts.messages import WORSENING, Finding, Message, Status
from telluria.alerts.wording import compose
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store

RELEASED = "approval IN ('', 'approved')"
# Conditions on alert_messages: what an authority may read, and each open alert's latest message.
FOR_AUTHORITIES = (
    f"topic IN ('advisory', 'probability') AND alert IN (SELECT id FROM alerts WHERE {RELEASED})"
)
IN_FORCE = "identifier IN (SELECT latest FROM alerts WHERE closed = '')"
MONITOR = "monitor"  # the actor, in the audit trail, of what nobody asked for


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(value: object) -> str:
    kind: type = type(value)
    return _adapter(kind).dump_json(value).decode()


@lru_cache(maxsize=4096)
def decode(kind: type, document: str) -> Any:
    return _adapter(kind).validate_json(document)


def issuer_of(config: Config) -> Issuer:
    settings = config.alerts
    zone, url = settings.zone(config.area.preset), (settings.url or "").rstrip("/")
    return Issuer(settings.sender, settings.sender_name, zone, url, settings.contact, settings.public)


def status_of(store: Store, config: Config, replaying: bool = False) -> Status:
    if store.simulated or config.simulated:
        return "Exercise"
    return "Actual" if config.alerts.actual and not replaying else "Test"


def topic_of(finding: Finding) -> str:
    return "notice" if finding.level == "notice" else finding.kind


def audit(store: Store, now_us: int, alert: str, action: str, detail: str = "", actor: str = MONITOR) -> None:
    store.run("INSERT INTO alert_audit VALUES (NULL, ?, ?, ?, ?, ?)", now_us, alert, actor, action, detail)


def open_alerts(store: Store, topic: str | None = None) -> list[Alert]:
    """Oldest first."""
    found = store.rows("SELECT document FROM alerts WHERE closed = '' AND coalesce(topic = ?, 1)", topic)
    return sorted((decode(Alert, row[0]) for row in found), key=lambda alert: (alert.raised_us, alert.id))


def messages(store: Store, where: str, *arguments: Any) -> list[Message]:
    """In the order of issue. `where` is SQL on the table alert_messages."""
    found = store.rows(f"SELECT document FROM alert_messages WHERE {where} ORDER BY serial", *arguments)
    return [decode(Message, row[0]) for row in found]


def message(store: Store, identifier: str) -> Message:
    return messages(store, "identifier = ?", identifier)[0]


def cap_of(store: Store, identifier: str) -> bytes | None:
    return store.value("SELECT cap FROM alert_messages WHERE identifier = ?", identifier)


def save_changes(store: Store, config: Config, changes: Changes) -> None:
    for alert in changes.alerts.values():
        store.run(
            "INSERT INTO alerts (id, topic, closed, document, latest, approval)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
            " ON CONFLICT DO UPDATE SET closed = ?3, document = ?4, latest = ?5",
            alert.id, topic_of(alert.finding), alert.closed, encode(alert), alert.told[-1].identifier,
            "awaited" if config.alerts.approval and alert.finding.for_authorities else "",
        )  # fmt: skip
        if alert.closed in ("expired", "merged"):
            audit(store, changes.now_us, alert.id, alert.closed)
    for issued in changes.messages:
        store.run(
            "INSERT INTO alert_messages VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            issued.identifier, issued.alert, topic_of(issued.finding), issued.sent_us, encode(issued),
            cap_document(issued, issuer_of(config)),
        )  # fmt: skip
        audit(store, issued.sent_us, issued.alert, issued.event, issued.identifier)
        _carry_over(store, issued)
        store.changed("alerts", "", issued.sent_us, issued.sent_us + 1)


def _carry_over(store: Store, issued: Message) -> None:
    """An alert is released if any part of it was. Worse news must be acknowledged, or judged, anew."""
    for other in issued.absorbed:
        if store.value(f"SELECT {RELEASED} FROM alerts WHERE id = ?", other):
            store.run(
                f"UPDATE alerts SET approval = 'approved' WHERE id = ? AND NOT {RELEASED}", issued.alert
            )
    if issued.event in WORSENING or issued.absorbed:
        store.run(
            "UPDATE alerts SET acknowledged_by = NULL, approval = replace(approval, 'rejected', 'awaited'),"
            " asked_us = iif(escalated OR acknowledged_by IS NOT NULL, NULL, asked_us),"
            " escalated = 0 WHERE id = ?",
            issued.alert,
        )


@dataclass(frozen=True)
class Annotation:
    """A message, for a dashboard. `title` and `area` hold users' text, on one line."""

    serial: int
    identifier: str
    alert: str
    time_us: int
    expires_us: int
    kind: str
    level: str
    type: str
    title: str
    area: str
    simulated: bool


def annotations(store: Store, start_us: int, end_us: int) -> list[Annotation]:
    found = store.rows(
        "SELECT serial, document FROM alert_messages WHERE sent_us >= ? AND sent_us < ? ORDER BY serial",
        start_us, end_us,
    )  # fmt: skip
    return [
        Annotation(
            serial, m.identifier, m.alert, m.sent_us, m.finding.until_us, m.finding.kind, m.finding.level,
            m.type, compose(m, "en").headline, m.finding.place.in_("en"), m.simulated,
        )
        for serial, m in ((serial, decode(Message, document)) for serial, document in found)
    ]  # fmt: skip
