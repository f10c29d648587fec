"""Filling the outbox: one row for each recipient who should have an alert's latest message and has not.

Rows follow from the store's state, not from events. So one rule serves a new message, an approval, the end
of a silence, a new recipient, and going live after a replay.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import replace

from telluria.alerts.lifecycle import Alert, Changes
from telluria.alerts.messages import Message
from telluria.alerts.routing import Silence, silenced, wants
from telluria.monitor.config.alerts import Recipient
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts.actions import silences_at
from telluria.monitor.store import alerts as records
from telluria.monitor.store.database import Store


def queue(store: Store, recipient: str, identifier: str, purpose: str, alert: str, now_us: int) -> None:
    store.run(
        "INSERT OR IGNORE INTO alert_outbox (recipient, identifier, purpose, alert, queued_us)"
        " VALUES (?, ?, ?, ?, ?)",
        recipient, identifier, purpose, alert, now_us,
    )  # fmt: skip


def dispatch(store: Store, config: Config, now_us: int) -> None:
    """Call it inside a transaction of a live monitor; a replay never does."""
    silences = [silence for _, silence in silences_at(store, now_us)]
    for row in store.rows("SELECT * FROM alerts WHERE NOT settled"):
        latest = records.message(store, row["latest"])
        if in_force := not row["closed"] and latest.finding.until_us > now_us:
            latest = _with_present_status(store, config, row, latest, now_us)
        if in_force or latest.type == "Cancel":
            for recipient in _audience(store, config, row["approval"], latest, silences):
                queue(store, recipient.name, latest.identifier, "message", latest.alert, now_us)
        if in_force:
            _escalate(store, config, row, latest, silences, now_us)
        elif row["closed"]:
            store.run("UPDATE alerts SET settled = 1 WHERE id = ?", row["id"])


def _with_present_status(
    store: Store, config: Config, row: sqlite3.Row, latest: Message, now_us: int
) -> Message:
    """Recipients disregard a Test, so an alert from a replay or a trial period is issued again as Actual."""
    if latest.status == (status := records.status_of(store, config)):
        return latest
    changes = Changes(now_us)
    changes.tell(records.decode(Alert, row["document"]), "reissued", latest.finding)
    (new,) = changes.messages
    changes.messages[0] = replace(
        latest, identifier=new.identifier, sent_us=now_us, event=new.event, references=new.references,
        absorbed=(), status=status,
    )  # fmt: skip
    records.save_changes(store, config, changes)
    return changes.messages[0]


def _sent_any(store: Store, identifiers: list[str]) -> set[str]:
    """The recipients for whom one of these messages was ever queued."""
    rows = store.rows(
        "SELECT recipient FROM alert_outbox"
        " WHERE purpose = 'message' AND identifier IN (SELECT value FROM json_each(?))",
        json.dumps(identifiers),
    )
    return {row[0] for row in rows}


def _audience(
    store: Store, config: Config, approval: str, latest: Message, silences: list[Silence]
) -> Iterator[Recipient]:
    """Whoever has been sent part of an alert hears the rest. Only they get its Cancel, silence or not."""
    following = _sent_any(store, [reference.identifier for reference in latest.references])
    served = _sent_any(store, [latest.identifier])
    for recipient in (recipient for recipient in config.alerts.recipients if recipient.name not in served):
        route = recipient.route
        if latest.type == "Cancel":
            told = recipient.name in following
        else:
            asked = approval == "awaited" and route.role == "analyst" and latest.finding.kind in route.kinds
            concerned = recipient.name in following or wants(route, latest.finding) or asked
            allowed = route.role != "authority" or approval in ("", "approved")
            told = concerned and allowed and not silenced(silences, route, latest)
        if told:
            yield recipient


def _escalate(
    store: Store, config: Config, row: sqlite3.Row, latest: Message, silences: list[Silence], now_us: int
) -> None:
    """Once for each piece of bad news. Asking for approval never makes an authority the first to hear."""
    settings, finding, awaited = config.alerts, latest.finding, row["approval"] == "awaited"
    if row["escalated"] or row["approval"] == "rejected" or (row["acknowledged_by"] and not awaited):
        return
    if row["asked_us"] is None:
        if awaited or store.value("SELECT 1 FROM alert_outbox WHERE identifier = ?", latest.identifier):
            store.run("UPDATE alerts SET asked_us = ? WHERE id = ?", now_us, row["id"])
        return
    if now_us - row["asked_us"] < (settings.approve_within if awaited else settings.acknowledge_within):
        return
    staff = [recipient for recipient in settings.recipients if recipient.role != "authority"]
    chosen = [recipient for recipient in staff if recipient.escalation]
    if finding.for_authorities:
        outside = [
            r for r in settings.recipients if r.escalation and r not in staff and wants(r.route, finding)
        ]
        chosen = (chosen + ([] if awaited else outside)) or staff
    elif finding.level != "high":
        return
    purpose = "unapproved" if awaited else "unacknowledged"
    if names := [recipient.name for recipient in chosen if not silenced(silences, recipient.route, latest)]:
        for name in names:
            queue(store, name, latest.identifier, purpose, latest.alert, now_us)
        store.run("UPDATE alerts SET escalated = 1 WHERE id = ?", row["id"])
        records.audit(store, now_us, row["id"], "escalated", f"{purpose}, to {', '.join(names)}")
