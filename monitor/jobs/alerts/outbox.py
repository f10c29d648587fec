"""Filling the outbox: one row for each recipient who should have an alert's latest message and has not.

Rows follow from the store's state, not from events. So one rule serves a new message, an approval, the end
of a silence, a new recipient, and going live after a replay.
"""

from collections.abc import Iterator
from dataclasses import replace

from telluria.alerts.lifecycle import Changes
from telluria.alerts.messages import Message
from telluria.alerts.routing import Silence, silenced, wants
from telluria.monitor.config.alerts import Recipient
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts.issuing import save_changes, status_of
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import audit, silences_at
from telluria.monitor.store.alert_outbox import queue, rows_for
from telluria.monitor.store.database import Store


def dispatch(store: Store, config: Config, now_us: int) -> None:
    """Queue each alert's latest message, and what must be escalated.

    Call it inside a transaction of a live monitor; a replay never does.
    """
    silences = [silence.scope for silence in silences_at(store, now_us)]
    for row in records.unsettled(store):
        latest = records.message(store, row.latest)
        if in_force := not row.closed and latest.finding.until_us > now_us:
            latest = _with_present_status(store, config, row, latest, now_us)
        if in_force or latest.type == "Cancel":
            for recipient in _audience(store, config, row.approval, latest, silences):
                queue(store, recipient.name, latest.identifier, "message", latest.alert, now_us)
        if in_force:
            _escalate(store, config, row, latest, silences, now_us)
        elif row.closed:
            records.settle(store, row.id)


def silenced_recipients(store: Store, config: Config, now_us: int) -> set[str]:
    """Those who would be sent a message about an earthquake, were it not for a silence."""
    silences, names = [silence.scope for silence in silences_at(store, now_us)], set()
    for alert in records.open_alerts(store, "probability") if silences else ():
        row = records.handling_of(store, alert.id)
        latest = records.message(store, row.latest)
        audience = _audience(store, config, row.approval, latest, [])
        names |= {recipient.name for recipient in audience if silenced(silences, recipient.route, latest)}
    return names


def _with_present_status(
    store: Store, config: Config, row: records.Handling, latest: Message, now_us: int
) -> Message:
    """Recipients disregard a Test, so an alert from a replay or a trial period is issued again as Actual."""
    if latest.status == (status := status_of(store, config)):
        return latest
    changes = Changes(now_us)
    changes.tell(records.load_alert(store, row.id), "reissued", latest.finding)
    (new,) = changes.messages
    changes.messages[0] = replace(
        latest, identifier=new.identifier, sent_us=now_us, event=new.event, references=new.references,
        absorbed=(), status=status,
    )  # fmt: skip
    save_changes(store, config, changes)
    return changes.messages[0]


def _sent_any(store: Store, identifiers: list[str]) -> set[str]:
    """The recipients for whom one of these messages was ever queued."""
    return {row.recipient for row in rows_for(store, identifiers) if row.purpose == "message"}


def _audience(
    store: Store, config: Config, approval: str, latest: Message, silences: list[Silence]
) -> Iterator[Recipient]:
    """Whoever has been sent part of an alert hears the rest. Only they get its Cancel, silence or not.

    What is not released goes to analysts alone.
    """
    following = _sent_any(store, [reference.identifier for reference in latest.references])
    served = _sent_any(store, [latest.identifier])
    for recipient in (recipient for recipient in config.alerts.recipients if recipient.name not in served):
        route = recipient.route
        if latest.type == "Cancel":
            told = recipient.name in following
        else:
            asked = approval == "awaited" and route.role == "analyst" and latest.finding.kind in route.kinds
            concerned = recipient.name in following or wants(route, latest.finding) or asked
            allowed = route.role == "analyst" or approval in ("", "approved")
            told = concerned and allowed and not silenced(silences, route, latest)
        if told:
            yield recipient


def _escalate(
    store: Store, config: Config, row: records.Handling, latest: Message, silences: list[Silence], now_us: int
) -> None:
    """Once for each piece of bad news. Asking for approval never makes an authority the first to hear."""
    settings, finding, awaited = config.alerts, latest.finding, row.approval == "awaited"
    if row.escalated or row.approval == "rejected" or (row.acknowledged_by and not awaited):
        return
    if row.asked_us is None:
        if awaited or rows_for(store, [latest.identifier]):
            records.set_asked(store, row.id, now_us)
        return
    if now_us - row.asked_us < (settings.approve_within if awaited else settings.acknowledge_within):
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
        records.set_escalated(store, row.id)
        audit(store, now_us, row.id, "escalated", f"{purpose}, to {', '.join(names)}")
