"""Alerts and messages as one reader may see them. Whatever is shown to others is read here."""

from dataclasses import dataclass

from telluria.alerts.messages import Message
from telluria.alerts.text import MESSAGES
from telluria.alerts.wording import compose, place_name
from telluria.monitor.store.alerts import decode
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store

_VISIBLE = """
    FROM alert_messages m JOIN alerts a ON a.id = m.alert
    WHERE m.sent_us <= ?3 AND (?1 OR (a.released_us <= ?3 AND m.serial >= a.released_from))
    AND (?2 OR a.topic IN ('advisory', 'probability'))"""
_CLOSED_US = "(SELECT max(time_us) FROM alert_audit WHERE alert = a.id AND action = a.closed)"


@dataclass(frozen=True)
class Visibility:
    """What a reader may see. The default is what authorities and the public may see now."""

    unreleased: bool = False  # alerts that await approval, or were rejected
    staff: bool = False  # health alerts, and notices on stations
    at_us: int = LATEST_US


@dataclass(frozen=True)
class AlertView:
    """One alert. Who acknowledged it, and whether it was escalated, are told to staff only."""

    id: str
    state: str  # open, ended, withdrawn, retracted, expired or merged
    approval: str  # empty if none is needed; awaited, approved or rejected
    acknowledged_by: str | None
    escalated: bool
    latest: Message


def visible_messages(
    store: Store,
    view: Visibility,
    *,
    alert: str | None = None,
    topic: str | None = None,
    since_us: int = EARLIEST_US,
) -> list[Message]:
    """In the order of issue, from `since_us` on."""
    one = "m.alert = ?4" if alert is not None else "?4 IS NULL"
    query = f"SELECT m.document {_VISIBLE} AND {one} AND coalesce(a.topic = ?5, 1) AND m.sent_us >= ?6"
    found = store.rows(
        f"{query} ORDER BY m.serial", view.unreleased, view.staff, view.at_us, alert, topic, since_us
    )
    return [decode(Message, row[0]) for row in found]


def visible_alerts(
    store: Store,
    view: Visibility,
    now_us: int,
    *,
    alert: str | None = None,
    open_only: bool = False,
    closed_limit: int | None = None,
) -> list[AlertView]:
    """With the latest news first. An alert whose time was up by `now_us` has expired.

    `closed_limit` asks for only that many of the closed ones, without the notices.
    """
    over = f"(a.closed != '' AND coalesce({_CLOSED_US} <= ?3, 1))"
    wanted = (
        f"NOT {over}" if open_only else "1" if closed_limit is None else f"{over} AND a.topic != 'notice'"
    )
    rows = store.rows(
        f"SELECT a.id, iif({over}, a.closed, 'open'), iif(a.released_us > ?3, 'awaited', a.approval),"
        f" iif(?2, a.acknowledged_by, NULL), ?2 AND a.escalated, max(m.serial) AS serial"
        f" {_VISIBLE} AND {'?4 IS NULL' if alert is None else 'a.id = ?4'} AND {wanted}"
        " GROUP BY a.id ORDER BY serial DESC LIMIT ?5",
        view.unreleased, view.staff, view.at_us, alert, -1 if closed_limit is None else closed_limit,
    )  # fmt: skip
    found = []
    for name, state, approval, acknowledged_by, escalated, serial in rows:
        latest = decode(Message, store.value("SELECT document FROM alert_messages WHERE serial = ?", serial))
        state = "expired" if state == "open" and latest.finding.until_us <= now_us else state
        if state == "open" or not open_only:
            found.append(AlertView(name, state, approval, acknowledged_by, bool(escalated), latest))
    return found


@dataclass(frozen=True)
class Annotation:
    """A message, for a dashboard. `title` and `area` hold users' text, on one line."""

    serial: int
    identifier: str
    alert: str
    time_us: int
    kind: str
    level: str
    type: str
    title: str
    area: str
    simulated: bool


def annotations(store: Store, start_us: int, end_us: int) -> list[Annotation]:
    """The released messages that were sent from `start_us` up to `end_us`."""
    query = f"SELECT m.serial, m.document {_VISIBLE} AND m.sent_us >= ?4 AND m.sent_us < ?5 ORDER BY m.serial"
    found = store.rows(query, False, True, LATEST_US, start_us, end_us)
    english = MESSAGES.translator("en")
    return [
        Annotation(
            serial, m.identifier, m.alert, m.sent_us, m.finding.kind, m.finding.level,
            m.type, compose(m, "en").headline, place_name(english, m.finding), m.simulated,
        )
        for serial, m in ((serial, decode(Message, document)) for serial, document in found)
    ]  # fmt: skip
