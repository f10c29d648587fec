"""The live monitor's services that send: the courier of the outbox, and the heartbeat."""

import itertools
import queue
import threading
import time

from telluria.alerts.channels import DeliveryError, call
from telluria.models.errors import InputError
from telluria.models.times import SECOND_US
from telluria.monitor.config.alerts import Recipient, web_address
from telluria.monitor.config.file import Config
from telluria.monitor.config.section import reveal
from telluria.monitor.delivery.sending import deliver, due_recipients, fill_outbox
from telluria.monitor.jobs.alerts.watches import HEALTH_JOB
from telluria.monitor.jobs.service import Live
from telluria.monitor.store.database import Store
from telluria.monitor.store.job_runs import failures

_POLL_S = 0.2
_FILL_EVERY = 5  # polls. A new message is queued with its own commit; this finds approvals and escalations


def courier(live: Live) -> None:
    """Send what waits, each recipient in a thread of their own. If a thread fails, the monitor exits."""
    config, hub = live.config, live.hub
    threads: dict[str, threading.Thread] = {}
    errors: queue.SimpleQueue[BaseException] = queue.SimpleQueue()

    def serve(recipient: Recipient) -> None:
        try:
            deliver(config, recipient, lambda: hub.now_us)
        except BaseException as error:
            errors.put(error)

    if config.alerts.recipients:
        import httpx  # noqa: F401 (so that the first message does not wait for it)
    with Store(config.directory) as store:
        for poll in itertools.count():
            if not errors.empty():
                raise errors.get()
            if poll % _FILL_EVERY == 0:
                fill_outbox(hub.store, config, hub.now_us)
            busy = {name for name, thread in threads.items() if thread.is_alive()}
            for recipient in due_recipients(store, config, hub.now_us):
                if recipient.name not in busy:
                    threads[recipient.name] = threading.Thread(target=serve, args=[recipient], daemon=True)
                    threads[recipient.name].start()
            if live.stop.wait(_POLL_S):
                break
    deadline = time.monotonic() + 5
    for thread in threads.values():
        thread.join(max(deadline - time.monotonic(), 0))


def beat(config: Config) -> str:
    """Call the outside watcher once, or raise `DeliveryError`."""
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
            failing = failures(store, HEALTH_JOB)
            if store.clock_us != last_us and not failing:
                last_us = store.clock_us
                try:
                    beat(live.config)
                    live.hub.link("heartbeat", None)
                except (DeliveryError, InputError) as error:
                    live.hub.link("heartbeat", str(error))
