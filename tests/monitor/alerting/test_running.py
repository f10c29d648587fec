"""`telluria run` against real SMTP and HTTP servers, killed with SIGKILL at the worst moments."""

import random
import socket
import subprocess
import time
from collections import Counter
from contextlib import contextmanager

from telluria.monitor.store.database import Store
from tests.alerts.cases import block, check_cap
from tests.alerts.receivers import wait_for
from tests.monitor.alerting.desk import Desk, recipient, smtp

NO_PAGES = "[web]\nenabled = false"


@contextmanager
def running(telluria, directory):
    process = subprocess.Popen([*telluria.command, "run", directory])
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def waiting(directory, name):
    with Store(directory) as store:
        return store.value(
            "SELECT count(*) FROM alert_outbox WHERE state = 'waiting' AND recipient = ?", name
        )


def test_nothing_is_lost_to_kills_and_a_hung_recipient_holds_up_nobody(
    tmp_path, telluria, office, staff, mailbox, shared
):
    with socket.create_server(("127.0.0.1", 0)) as hung:
        people = (
            recipient(
                "hung", "authority", webhook=f"http://127.0.0.1:{hung.getsockname()[1]}/", secret="key"
            ),
            recipient("hook", "authority", office),
            recipient("mail", "authority", email="office@example.org", language="zh-TW"),
        )
        with Desk(
            tmp_path, f'heartbeat = "{staff.url}"\nheartbeat_every = "1s"', smtp(mailbox), *people, NO_PAGES
        ) as desk:
            raised = [desk.start(area=block(21 + n / 4, 21.2 + n / 4, 121, 122)) for n in range(12)]

        for server in (office, mailbox):  # killed once the recipient has a message, before the monitor knows
            with running(telluria, tmp_path) as process:
                server.before_answer = process.kill
                process.wait(120)
                server.before_answer = lambda: None
        delays = random.Random(0)
        for _ in range(2):
            before = len(mailbox.received)
            with running(telluria, tmp_path):
                wait_for(
                    lambda before=before: len(mailbox.received) > before or not waiting(tmp_path, "mail")
                )
                time.sleep(delays.random() / 3)
        with running(telluria, tmp_path):
            wait_for(lambda: not waiting(tmp_path, "mail") and not waiting(tmp_path, "hook"))
            beats = len(staff.received)
            wait_for(lambda: len(staff.received) > beats)
        assert waiting(tmp_path, "hung") == len(raised)

    for server in (office, mailbox):
        counts = Counter(server.identifiers())
        assert set(counts) == {message.identifier for message in raised} and max(counts.values()) > 1
    attached = {part.get_content() for mail in mailbox.received for part in mail.iter_attachments()}
    assert attached == {document["cap"].encode() for document in office.documents()}
    check_cap(attached, shared)
