"""Storing what the life cycle has decided."""

from telluria.alerts.cap import Issuer, cap_document
from telluria.alerts.lifecycle import Changes
from telluria.alerts.messages import WORSENING, Status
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


def save_changes(store: Store, config: Config, changes: Changes) -> None:
    """Store the alerts and the messages. An alert is released if any alert that it absorbs was."""
    for alert in changes.alerts.values():
        records.save_alert(store, alert, config.alerts.approval and alert.finding.for_authorities)
        if alert.closed in ("expired", "merged"):
            audit(store, changes.now_us, alert.id, alert.closed)
    for issued in changes.messages:
        records.save_message(store, issued, cap_document(issued, issuer_of(config)))
        audit(store, issued.sent_us, issued.alert, issued.event, issued.identifier)
        own, *absorbed = (records.handling_of(store, name) for name in (issued.alert, *issued.absorbed))
        if own.approval not in ("", "approved") and any(a.approval in ("", "approved") for a in absorbed):
            records.set_approval(store, own.id, "approved")
        if issued.event in WORSENING or absorbed:
            records.ask_again(store, own.id)
