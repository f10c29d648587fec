"""Storing what the life cycle has decided."""

import hashlib
from dataclasses import replace

from telluria.alerts.cap import Issuer, cap_document
from telluria.alerts.lifecycle import Changes
from telluria.alerts.messages import WORSENING, Finding, Message, Status
from telluria.monitor.config.file import Config
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import audit
from telluria.monitor.store.database import Store


def issuer_of(config: Config) -> Issuer:
    """Who issues this monitor's messages, and in which time zone."""
    settings = config.alerts
    zone, url = settings.zone(config.area.preset), (settings.url or "").rstrip("/")
    return Issuer(settings.sender, settings.sender_name, zone, url, settings.contact, settings.public)


def status_of(store: Store, config: Config, replaying: bool = False) -> Status:
    """The CAP status of a message issued now."""
    if store.simulated or config.simulated:
        return "Exercise"
    return "Actual" if config.alerts.actual and not replaying else "Test"


def languages_of(config: Config, finding: Finding) -> list[str]:
    """The languages of the recipients who take this kind of alert, and those that the config adds."""
    settings = config.alerts
    wanted = [
        recipient.language
        for recipient in settings.recipients
        if finding.kind in recipient.route.kinds
        and (finding.level != "notice" or recipient.role == "operator")
    ]
    return list(dict.fromkeys([*settings.languages, *wanted])) or ["en"]


def mark_of(*contents: object) -> str:
    """The end of an identifier. It follows from the contents, so no identifier can name two of them.

    That holds between a monitor, its standby and a restored copy, which share no counter.
    """
    return hashlib.sha256(repr(contents).encode()).hexdigest()[:10]


def _cap(config: Config, message: Message) -> bytes:
    return cap_document(message, issuer_of(config), languages_of(config, message.finding))


def save_changes(store: Store, config: Config, changes: Changes) -> None:
    """Store the alerts and the messages. An alert is released if any alert that it absorbs was."""
    changes.finish(lambda m: replace(m, identifier=f"{m.identifier}-{mark_of(m, _cap(config, m))}"))
    for alert in changes.alerts.values():
        records.save_alert(store, alert, config.alerts.approval and alert.finding.for_authorities)
        if alert.closed in ("expired", "merged"):
            audit(store, changes.now_us, alert.id, alert.closed)
    for issued in changes.messages:
        records.save_message(store, issued, _cap(config, issued))
        audit(store, issued.sent_us, issued.alert, issued.event, issued.identifier)
        own, *absorbed = (records.handling_of(store, name) for name in (issued.alert, *issued.absorbed))
        if own.approval not in ("", "approved") and any(a.approval in ("", "approved") for a in absorbed):
            records.set_approval(store, own.id, "approved", changes.now_us)
        if issued.event in WORSENING or absorbed:
            records.ask_again(store, own.id)
