"""Emptying the outbox, each recipient in a thread of their own.

A row is marked as possibly heard, then sent, then marked as delivered. A crash in between causes a repeat
under the same identifier, and never a loss.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from telluria.alerts.channels import DeliveryError, Notification, call
from telluria.alerts.routing import catch_up
from telluria.models.errors import InputError
from telluria.models.times import MINUTE_US, SECOND_US
from telluria.monitor.config.alerts import Recipient, web_address
from telluria.monitor.config.file import Config
from telluria.monitor.config.section import reveal
from telluria.monitor.jobs.alerts.outbox import dispatch
from telluria.monitor.jobs.alerts.watches import HEALTH_JOB
from telluria.monitor.jobs.service import Live
from telluria.monitor.reports import notifications
from telluria.monitor.store import alert_outbox
from telluria.monitor.store import alerts as records
from telluria.monitor.store.alert_audit import audit
from telluria.monitor.store.alerts import find_bulletin
from telluria.monitor.store.database import Store

FIRST_RETRY_US, LONGEST_RETRY_US = 5 * SECOND_US, 10 * MINUTE_US
_POLL_S = 1.0
log = logging.getLogger("telluria")


@dataclass(frozen=True)
class Delivery:
    """One notification, and the rows that it settles."""

    rows: Sequence[alert_outbox.OutboxRow]
    notification: Callable[[], Notification]
    digest: bool = False  # if not, it carries the last row and replaces the others


def _deliveries(store: Store, config: Config, recipient: Recipient, now_us: int) -> list[Delivery]:
    """The current state first, then escalations, the digest and the newest bulletin."""
    rows = alert_outbox.waiting(store, recipient.name)
    by_message = {row.identifier: row for row in rows if row.purpose == "message"}
    messages = [records.message(store, identifier) for identifier in by_message]
    earlier = alert_outbox.rows_for(store, {r.identifier for message in messages for r in message.references})
    heard = {row.identifier for row in earlier if row.recipient == recipient.name and row.heard}
    current, over = catch_up(messages, heard, now_us)
    of_message = partial(notifications.message_notification, store, config, recipient)
    deliveries = []
    for chain in current:
        first = not any(reference.identifier in heard for reference in chain[-1].references)
        deliveries.append(
            Delivery(
                [by_message[m.identifier] for m in chain], partial(of_message, chain[-1], "message", first)
            )
        )
    for row in rows:
        if row.purpose in ("unapproved", "unacknowledged"):
            latest = records.message(store, row.identifier)
            deliveries.append(Delivery([row], partial(of_message, latest, row.purpose, True)))
    if over:
        missed = [by_message[message.identifier] for chain in over for message in chain]
        deliveries.append(
            Delivery(
                missed, partial(notifications.digest_notification, config, recipient.language, over), True
            )
        )
    if weeks := [row for row in rows if row.purpose == "bulletin"]:
        bulletin = find_bulletin(store, weeks[-1].identifier)
        assert bulletin
        deliveries.append(
            Delivery(
                weeks, partial(notifications.bulletin_notification, config, bulletin, recipient.language)
            )
        )
    return deliveries


def _send(
    store: Store, config: Config, recipient: Recipient, delivery: Delivery, clock: Callable[[], int]
) -> None:
    last = delivery.rows[-1]
    try:
        channel, notification = notifications.channel_of(config, recipient), delivery.notification()
        if not delivery.digest:
            with store.transaction():
                alert_outbox.set_heard(store, last, True)
        channel.send(notification, time.time_ns() // 1000)
    except sqlite3.OperationalError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, DeliveryError | InputError) else type(error).__name__
        heard = last.heard or (not delivery.digest and getattr(error, "maybe_received", False))
        attempts = max(row.attempts for row in delivery.rows)
        next_us = clock() + min(FIRST_RETRY_US << min(attempts, 20), LONGEST_RETRY_US)
        with store.transaction():
            alert_outbox.set_heard(store, last, heard)
            for row in delivery.rows:
                alert_outbox.set_failed(store, row, cause, next_us)
                if row.error != cause:
                    audit(store, clock(), row.alert, "not delivered", f"{recipient.name}: {cause}")
        if last.error != cause:
            log.warning("cannot deliver to %r: %s", recipient.name, cause)
        return
    with store.transaction():
        for row in delivery.rows:
            state = "digested" if delivery.digest else "delivered" if row is last else "replaced"
            alert_outbox.set_state(store, row, state)
            audit(store, clock(), row.alert, state, f"{recipient.name}: {notification.identifier}")


def deliver(config: Config, recipient: Recipient, clock: Callable[[], int]) -> None:
    """Try once all that waits for a recipient. One notification that is refused does not hold up the next."""
    with Store(config.directory) as store:
        with store.snapshot():
            deliveries = _deliveries(store, config, recipient, clock())
        for delivery in deliveries:
            _send(store, config, recipient, delivery, clock)


def due_recipients(store: Store, now_us: int) -> set[str]:
    """A retry that lies further ahead than any back-off was set before the clock was put back."""
    rows = alert_outbox.waiting(store)
    return {row.recipient for row in rows if not now_us < row.next_us <= now_us + LONGEST_RETRY_US}


def _drop_needless(store: Store, names: Sequence[str], now_us: int) -> None:
    """Drop the rows for someone who has left the config, and the escalations of alerts that are over."""
    for row in alert_outbox.waiting(store):
        escalation = row.purpose in ("unapproved", "unacknowledged")
        if row.recipient not in names or (escalation and records.handling_of(store, row.alert).closed):
            alert_outbox.set_state(store, row, "dropped")
            audit(store, now_us, row.alert, "dropped", f"{row.recipient}: {row.identifier}")


def courier(live: Live) -> None:
    """The service."""
    config, hub = live.config, live.hub
    recipients = {recipient.name: recipient for recipient in config.alerts.recipients}
    threads: dict[str, threading.Thread] = {}
    while not live.stop.is_set():
        with hub.store.transaction():
            now_us = hub.now_us
            dispatch(hub.store, config, now_us)
            _drop_needless(hub.store, list(recipients), now_us)
            due = due_recipients(hub.store, now_us)
            idle = [name for name in due if name not in threads or not threads[name].is_alive()]
        for name in idle:
            work = (config, recipients[name], lambda: hub.now_us)
            threads[name] = threading.Thread(target=deliver, args=work, daemon=True)
            threads[name].start()
        live.stop.wait(_POLL_S)
    deadline = time.monotonic() + 5
    for thread in threads.values():
        thread.join(max(deadline - time.monotonic(), 0))


def beat(config: Config) -> str:
    assert config.alerts.heartbeat
    if not 200 <= (status := call("GET", web_address(reveal(config.alerts.heartbeat)))) < 300:
        raise DeliveryError(f"the heartbeat's address answered {status}")
    return "the watcher answers"


def heartbeat(live: Live) -> None:
    """Calls an outside watcher, but only while the scheduler runs and the monitor can still raise alerts."""
    if not live.config.alerts.heartbeat:
        return
    with Store(live.config.directory) as store:
        last_us = store.clock_us
        # It waits first, so that a monitor which keeps crashing at its start does not pass for alive.
        while not live.stop.wait(live.config.alerts.heartbeat_every / SECOND_US):
            failing = store.value("SELECT 1 FROM job_runs WHERE failures AND job = ?", HEALTH_JOB)
            if store.clock_us != last_us and not failing:
                last_us = store.clock_us
                try:
                    beat(live.config)
                    live.hub.link("heartbeat", None)
                except (DeliveryError, InputError) as error:
                    live.hub.link("heartbeat", str(error))
