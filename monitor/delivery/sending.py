"""Emptying the outbox, one step at a time.

A row is marked as possibly heard, then sent, then marked as delivered. A crash in between causes a repeat
under the same identifier, and never a loss.
"""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from telluria.alerts.channels import Channel, DeliveryError, Notification
from telluria.alerts.routing import catch_up, with_missed_news
from telluria.models.errors import InputError
from telluria.models.times import MINUTE_US, SECOND_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.alerts import Recipient
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.alerts.outbox import dispatch
from telluria.monitor.reports import notifications
from telluria.monitor.store import alert_outbox
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import audit
from telluria.monitor.store.alert_outbox import OutboxRow
from telluria.monitor.store.database import Store

FIRST_RETRY_US, LONGEST_RETRY_US = 5 * SECOND_US, 10 * MINUTE_US
log = logging.getLogger("telluria")

Clock = Callable[[], int]
Channels = Callable[[Config, Recipient], Channel]


@dataclass(frozen=True)
class Delivery:
    """One notification, and the outbox's rows that it settles."""

    rows: Sequence[OutboxRow]
    notification: Callable[[], Notification]
    digest: bool = False  # if not, it carries the last row and replaces the others


def _deliveries(store: Store, config: Config, recipient: Recipient, now_us: int) -> list[Delivery]:
    """The current state first, earthquakes leading; then escalations, the digest and the newest bulletin."""
    rows = alert_outbox.waiting(store, recipient.name)
    by_message = {row.identifier: row for row in rows if row.purpose == "message"}
    messages = [records.message(store, identifier) for identifier in by_message]
    earlier = alert_outbox.rows_for(store, {r.identifier for message in messages for r in message.references})
    heard = {row.identifier for row in earlier if row.recipient == recipient.name and row.heard}
    current, over = catch_up(messages, heard, now_us)
    of_message = partial(notifications.message_notification, store, config, recipient)
    deliveries = []
    for chain in sorted(current, key=lambda chain: chain[-1].finding.cause is None):
        last, settled = chain[-1], [by_message[message.identifier] for message in chain]
        first = not any(reference.identifier in heard for reference in last.references)
        own = [r.identifier for r in last.references if r.identifier.startswith(f"{last.alert}.")]
        missed = [
            records.message(store, name) for name in takewhile(lambda name: name not in heard, own[::-1])
        ]
        last = with_missed_news(last, missed[::-1])
        deliveries.append(Delivery(settled, partial(of_message, last, "message", first)))
    for row in rows:
        if row.purpose in ("unapproved", "unacknowledged"):
            latest = records.message(store, row.identifier)
            deliveries.append(Delivery([row], partial(of_message, latest, row.purpose, True)))
    if over:
        settled = [by_message[message.identifier] for chain in over for message in chain]
        digest = partial(notifications.digest_notification, config, recipient.language, over)
        deliveries.append(Delivery(settled, digest, digest=True))
    if weeks := [row for row in rows if row.purpose == "bulletin"]:
        bulletin = records.find_bulletin(store, weeks[-1].identifier)
        assert bulletin
        weekly = partial(notifications.bulletin_notification, config, bulletin, recipient.language)
        deliveries.append(Delivery(weeks, weekly))
    return deliveries


def _note_failure(store: Store, rows: Sequence[OutboxRow], error: Exception, now_us: int) -> None:
    """Set the next attempt. Only our own errors are quoted, since another's may hold a secret address."""
    cause = str(error) if isinstance(error, DeliveryError | InputError) else type(error).__name__
    wait_us = FIRST_RETRY_US << min(max(row.attempts for row in rows), 20)
    with store.transaction():
        for row in rows:
            alert_outbox.set_failed(store, row, cause, now_us + min(wait_us, LONGEST_RETRY_US))
            if row.error != cause:
                audit(store, now_us, row.alert, "not delivered", f"{row.recipient}: {cause}")
    if rows[-1].error != cause:
        log.warning("cannot deliver to %r: %s", rows[-1].recipient, cause)


def _send(store: Store, channel: Callable[[], Channel], delivery: Delivery, clock: Clock) -> None:
    last = delivery.rows[-1]
    try:
        way, notification = channel(), delivery.notification()
        with store.transaction():
            alert_outbox.set_heard(store, last, last.heard or not delivery.digest)
        way.send(notification, wall_clock_us())
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        with store.transaction():
            perhaps = not delivery.digest and getattr(error, "maybe_received", False)
            alert_outbox.set_heard(store, last, last.heard or perhaps)
            _note_failure(store, delivery.rows, error, clock())
        return
    with store.transaction():
        for row in delivery.rows:
            state = "digested" if delivery.digest else "delivered" if row is last else "replaced"
            alert_outbox.set_state(store, row, state)
            audit(store, clock(), row.alert, state, f"{row.recipient}: {notification.identifier}")


def deliver(config: Config, recipient: Recipient, clock: Clock, channels: Channels | None = None) -> None:
    """Try once all that waits for a recipient. Only a fault of the store itself is raised.

    What to send next is decided anew after each attempt, so a retraction or a new earthquake never waits
    behind older messages.
    """
    channel = partial(channels or notifications.channel_of, config, recipient)
    tried: set[int] = set()
    with Store(config.directory) as store:
        while True:
            try:
                with store.snapshot():
                    deliveries = _deliveries(store, config, recipient, clock())
            except sqlite3.OperationalError:
                raise
            except Exception as error:
                log.exception("the messages for %r cannot be read", recipient.name)
                return _note_failure(store, alert_outbox.waiting(store, recipient.name), error, clock())
            if not (untried := [d for d in deliveries if not tried.issuperset(row.serial for row in d.rows)]):
                return None
            tried.update(row.serial for row in untried[0].rows)
            _send(store, channel, untried[0], clock)


def fill_outbox(store: Store, config: Config, now_us: int) -> None:
    """Queue what is due. Drop the rows of anyone who has left the config, and escalations that are over."""
    names = {recipient.name for recipient in config.alerts.recipients}
    with store.transaction():
        dispatch(store, config, now_us)
        for row in alert_outbox.waiting(store):
            escalation = row.purpose in ("unapproved", "unacknowledged")
            if row.recipient not in names or (escalation and records.handling_of(store, row.alert).closed):
                alert_outbox.set_state(store, row, "dropped")
                audit(store, now_us, row.alert, "dropped", f"{row.recipient}: {row.identifier}")


def due_recipients(store: Store, config: Config, now_us: int) -> list[Recipient]:
    """Those for whom something waits that may be tried now."""
    with store.snapshot():
        rows = alert_outbox.waiting(store)
    # A retry that lies further ahead than any back-off was set before the clock was put back.
    due = {row.recipient for row in rows if not now_us < row.next_us <= now_us + LONGEST_RETRY_US}
    return [recipient for recipient in config.alerts.recipients if recipient.name in due]
