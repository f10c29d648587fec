"""Taking out the alerts' rows that are dated in the future."""

from dataclasses import replace

from telluria.alerts.lifecycle import Alert
from telluria.alerts.messages import Message, Reference
from telluria.monitor.store.alerts import decode, load_alert, save_alert
from telluria.monitor.store.database import Store

_ISSUED = "SELECT identifier FROM alert_messages UNION ALL SELECT identifier FROM bulletins"


def rewind_alerts(store: Store, now_us: int) -> None:
    """Put each alert back to its last message before `now_us`. One that is open again is updated at once.

    Silences end, since one that was set by the wrong clock could last for years.
    """
    changed = store.rows(
        "SELECT DISTINCT id FROM alerts JOIN alert_audit ON alert = id WHERE time_us > ?"
        " AND (action = closed OR detail = latest)",
        now_us,
    )
    for table, column in (
        ("alert_messages", "sent_us"),
        ("bulletins", "issued_us"),
        ("alert_audit", "time_us"),
    ):
        store.run(f"DELETE FROM {table} WHERE {column} > ?", now_us)
    store.run("DELETE FROM alerts WHERE id NOT IN (SELECT alert FROM alert_messages)")
    store.run(f"DELETE FROM alert_outbox WHERE identifier NOT IN ({_ISSUED})")
    store.run("UPDATE alert_outbox SET queued_us = min(queued_us, ?), next_us = 0", now_us)
    for (name,) in changed:
        query = "SELECT document FROM alert_messages WHERE alert = ? ORDER BY serial DESC LIMIT 1"
        if document := store.value(query, name):
            last = decode(Message, document)
            told = (*last.references, Reference(last.identifier, last.sent_us))
            finding = replace(last.finding, next_us=now_us)
            save_alert(store, Alert(name, load_alert(store, name).raised_us, finding, told), False)
            store.run("UPDATE alerts SET settled = 0 WHERE id = ?", name)
    store.run("UPDATE alerts SET asked_us = min(asked_us, ?1), released_us = min(released_us, ?1)", now_us)
    store.run("UPDATE silences SET until_us = 0 WHERE until_us > ?", now_us)
