"""What people do to alerts, from the page or the command line. Each is one audited transaction."""

from dataclasses import asdict

from telluria.alerts.routing import Silence
from telluria.models.errors import InputError
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import Config
from telluria.monitor.store import alert_outbox
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import audit, end_silence, save_silence
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations


def present_us(store: Store) -> int:
    """The time of a person's action. A stopped monitor's clock stands still, so only a simulation uses it."""
    return store.clock_us if store.simulated else wall_clock_us()


def _open_alert(store: Store, name: str) -> records.Handling:
    alert = records.handling_of(store, name)
    if alert.closed:
        raise InputError(f"{alert.id} is over ({alert.closed})")
    return alert


def _drop_escalations(store: Store, alert: str, purpose: str) -> None:
    for row in alert_outbox.waiting(store):
        if (row.alert, row.purpose) == (alert, purpose):
            alert_outbox.set_state(store, row, "dropped")


def acknowledge(store: Store, name: str, actor: str) -> None:
    """Note that an alert has been seen, so that it is not escalated. `name` may be that of a message."""
    with store.transaction():
        alert = _open_alert(store, name).id
        records.set_acknowledged(store, alert, actor)
        _drop_escalations(store, alert, "unacknowledged")
        audit(store, present_us(store), alert, "acknowledged", actor=actor)


def decide(store: Store, name: str, approve: bool, actor: str, reason: str = "") -> None:
    """A rejection can be overruled. An approval cannot, since the authorities have by then been told."""
    verdict = "approved" if approve else "rejected"
    with store.transaction():
        alert = _open_alert(store, name)
        if alert.approval in ("", "approved", verdict):
            state = f"is already {alert.approval}" if alert.approval else "needs no approval"
            raise InputError(f"{alert.id} {state}")
        records.set_approval(store, alert.id, verdict, present_us(store))
        _drop_escalations(store, alert.id, "unapproved")
        audit(store, present_us(store), alert.id, verdict, reason, actor)


def add_silence(store: Store, config: Config, silence: Silence, span_us: int, reason: str, actor: str) -> int:
    """Hold back the matching messages for `span_us`, and return the silence's number."""
    parts = {part: value for part, value in asdict(silence).items() if value}
    known = {
        "kind": ["advisory", "probability", "health"],
        "station": sorted({station.code for station in all_stations(store)} | set(config.stations)),
        "area": [area.name for area in config.alerts.areas],
        "recipient": [recipient.name for recipient in config.alerts.recipients],
    }
    if not parts:
        raise InputError("say what to silence: a kind, an alert, a station, an area or a recipient")
    if silence.station and silence.area:
        raise InputError("a silence is for a station or for an area, not both")
    if span_us <= 0:
        raise InputError("a silence must last longer than no time")
    for part, names in known.items():
        if part in parts and parts[part] not in names:
            raise InputError(
                f"there is no {part} {parts[part]!r}; there are: {', '.join(names[:30]) or 'none'}"
            )
    with store.transaction():
        if silence.alert:
            parts["alert"] = _open_alert(store, silence.alert).id
        now_us = present_us(store)
        number = save_silence(store, Silence(**parts), now_us + span_us, reason)
        scope = ", ".join(f"{part} {value}" for part, value in parts.items())
        audit(
            store, now_us, parts.get("alert", ""), "silenced", f"{number}: {scope}. {reason}".strip(), actor
        )
    return number


def lift_silence(store: Store, number: int, actor: str) -> None:
    """End a silence before its time."""
    with store.transaction():
        now_us = present_us(store)
        if not end_silence(store, number, now_us):
            raise InputError(f"no silence numbered {number} is in force")
        audit(store, now_us, "", "silence lifted", str(number), actor)
