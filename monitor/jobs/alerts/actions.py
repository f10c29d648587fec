"""What people do to alerts, from the page or the command line. Each is one audited transaction."""

import sqlite3
import time
from dataclasses import asdict, astuple

from telluria.alerts.routing import Silence
from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.store.alerts import audit
from telluria.monitor.store.database import Store


def present_us(store: Store) -> int:
    """The time of a person's action. A stopped monitor's clock stands still, so only a simulation uses it."""
    return store.clock_us if store.simulated else time.time_ns() // 1000


def find_alert(store: Store, name: str) -> sqlite3.Row:
    """By its own identifier, or that of one of its messages."""
    found = store.rows("SELECT * FROM alerts WHERE id = ?", name.strip().partition(".")[0])
    if not found:
        raise InputError(f"there is no alert {name!r}")
    return found[0]


def _open_alert(store: Store, name: str) -> sqlite3.Row:
    alert = find_alert(store, name)
    if alert["closed"]:
        raise InputError(f"{alert['id']} is over ({alert['closed']})")
    return alert


def _drop_escalations(store: Store, alert: str, purpose: str) -> None:
    store.run(
        "UPDATE alert_outbox SET state = 'dropped' WHERE state = 'waiting' AND alert = ? AND purpose = ?",
        alert, purpose,
    )  # fmt: skip


def acknowledge(store: Store, name: str, actor: str) -> None:
    with store.transaction():
        alert = _open_alert(store, name)["id"]
        store.run(
            "UPDATE alerts SET acknowledged_by = coalesce(acknowledged_by, ?) WHERE id = ?", actor, alert
        )
        _drop_escalations(store, alert, "unacknowledged")
        audit(store, present_us(store), alert, "acknowledged", actor=actor)


def decide(store: Store, name: str, approve: bool, actor: str, reason: str = "") -> None:
    """A rejection can be overruled. An approval cannot, since the authorities have by then been told."""
    verdict = "approved" if approve else "rejected"
    with store.transaction():
        alert = _open_alert(store, name)
        if alert["approval"] in ("", "approved", verdict):
            state = f"is already {alert['approval']}" if alert["approval"] else "needs no approval"
            raise InputError(f"{alert['id']} {state}")
        store.run(
            "UPDATE alerts SET approval = ?, acknowledged_by = NULL, asked_us = NULL, escalated = 0"
            " WHERE id = ?",
            verdict, alert["id"],
        )  # fmt: skip
        _drop_escalations(store, alert["id"], "unapproved")
        audit(store, present_us(store), alert["id"], verdict, reason, actor)


def add_silence(store: Store, config: Config, silence: Silence, span_us: int, reason: str, actor: str) -> int:
    """Returns its number."""
    parts = {part: value for part, value in asdict(silence).items() if value}
    known = {
        "kind": ["advisory", "probability", "health"],
        "station": sorted({row[0] for row in store.rows("SELECT code FROM stations")} | set(config.stations)),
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
            parts["alert"] = _open_alert(store, silence.alert)["id"]
        now_us, values = present_us(store), astuple(Silence(**parts))
        store.run(
            "INSERT INTO silences VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", now_us + span_us, reason, *values
        )
        number = store.value("SELECT last_insert_rowid()")
        scope = ", ".join(f"{part} {value}" for part, value in parts.items())
        audit(
            store, now_us, parts.get("alert", ""), "silenced", f"{number}: {scope}. {reason}".strip(), actor
        )
    return number


def lift_silence(store: Store, number: int, actor: str) -> None:
    with store.transaction():
        now_us = present_us(store)
        if not store.run(
            "UPDATE silences SET until_us = 0 WHERE number = ? AND until_us > ?", number, now_us
        ):
            raise InputError(f"no silence numbered {number} is in force")
        audit(store, now_us, "", "silence lifted", str(number), actor)


def silences_at(store: Store, now_us: int) -> list[tuple[sqlite3.Row, Silence]]:
    rows = store.rows("SELECT * FROM silences WHERE until_us > ? ORDER BY until_us", now_us)
    return [(row, Silence(*tuple(row)[3:])) for row in rows]
