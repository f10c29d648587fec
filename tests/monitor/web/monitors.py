"""A monitor after a large earthquake, and ways to reach any monitor's pages."""

import shutil
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from fastapi.testclient import TestClient
from lxml import html

from telluria.alerts.messages import Message
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, parse_time
from telluria.monitor.config.file import load_config
from telluria.monitor.config.people import alert_link
from telluria.monitor.jobs.alerts import actions
from telluria.monitor.web import sessions
from telluria.monitor.web.app import new_app
from telluria.monitor.web.listening import address_of, listen
from telluria.monitor.web.server import serve
from tests.monitor.alerting.desk import Desk

ANALYST, OPERATOR, AUTHORITY = "the-analysts-own-token", "the-operators-own-token", "the-authoritys-own-token"
HUALIEN, TAINAN = "23.9769,121.6044", "22.9908,120.2133"
PEOPLE = f"""approval = true
probability = 0.01
[[alerts.recipients]]
name = "Analyst"
role = "analyst"
apprise = "json://127.0.0.1"
token = "{ANALYST}"
kinds = []
[[alerts.recipients]]
name = "Fire agency"
role = "authority"
apprise = "json://127.0.0.1"
token = "{AUTHORITY}"
kinds = []
[[web.people]]
name = "Operator"
role = "operator"
token = "{OPERATOR}"
"""  # With no kinds, nothing is sent to the recipients.


def quiet_years(until_us, latitudes=(22, 25), longitudes=(120, 122.5)):
    """Scattered small earthquakes, which end a month before `until_us`."""
    random, count = np.random.default_rng(1), 150
    times_us = np.sort(until_us - random.integers(30 * DAY_US, 700 * DAY_US, count))
    places = random.uniform(*latitudes, count), random.uniform(*longitudes, count)
    magnitudes = np.minimum(3 + random.exponential(0.43, count), 4.9).round(1)
    return Catalog.of(times_us, *places, 10, magnitudes, "ML", [f"old{n}" for n in range(count)])


@dataclass(frozen=True)
class Aftermath:
    """Twelve days after an ML 7.2 at Hualien, whose alert is approved. One near Tainan awaits approval."""

    directory: Path
    released: Message
    awaited: Message

    @classmethod
    def make(cls, directory):
        with Desk(directory, PEOPLE, now_us=parse_time("2024-04-01")) as desk:
            desk.report(quiet_years(desk.now_us))
            desk.wait(HOUR_US)
            desk.wait(DAY_US)
            desk.wait(22 * HOUR_US)
            (released,) = desk.quake("main", 23.86, 121.58, 7.2)
            with patch.object(actions, "present_us", lambda _: desk.now_us):
                actions.decide(desk.store, released.alert, True, "Analyst")
            for number, waits in enumerate(([0.1], [0.8], [1.1, 1], [1] * 7)):
                for days in waits:
                    desk.wait(round(days * DAY_US))
                desk.quake(f"after{number}", 24.1 + 0.02 * number, 121.7, 5.6 - 0.4 * number)
            desk.wait(DAY_US)
            desk.run("bulletin")
            desk.wait(DAY_US - HOUR_US)
            awaited = desk.quake("south", 22.95, 120.15, 6.6)[-1]
            desk.wait(HOUR_US)
            desk.run("bulletin")
        return cls(directory, released, awaited)

    def copied_to(self, directory):
        return replace(
            self,
            directory=shutil.copytree(
                self.directory, directory, ignore=shutil.ignore_patterns(sessions.FOLDER)
            ),
        )

    def link(self, name, message):
        """The path in the link that the recipient `name` gets with a message."""
        config = load_config(self.directory)
        config = config.model_copy(
            update={"alerts": config.alerts.model_copy(update={"url": "http://localhost"})}
        )
        recipient = next(one for one in config.alerts.recipients if one.name == name)
        return alert_link(config, recipient, message.alert).removeprefix("http://localhost")


def configured(directory, **web):
    config = load_config(directory)
    return config.model_copy(update={"web": config.web.model_copy(update=web)})


def client_of(directory, token=None, base_url="http://localhost", **web):
    """A browser without scripts, signed in with `token`. `web` changes that section of the config."""
    client = TestClient(new_app(configured(directory, **web)), base_url=base_url)
    if token:
        assert sign_in(client, token).status_code == 200
    return client


def csrf_of(client, path="/sign-in"):
    return html.fromstring(client.get(path).text).xpath("//input[@name='csrf']/@value")[0]


def sign_in(client, token, **more):
    return client.post("/sign-in", data={"token": token, "csrf": csrf_of(client), **more})


def words(reply, part="main"):
    """The text of a page, or of its element with the id `part`."""
    assert reply.status_code == 200, reply.text
    return " ".join(" ".join(html.fromstring(reply.text).get_element_by_id(part).itertext()).split())


@contextmanager
def served(directory, port=0, **web):
    """The pages on a real socket, from a thread. Yields their address."""
    config, stop = configured(directory, port=port, **web), threading.Event()
    listener = listen(config.web)
    address, thread = address_of(listener), threading.Thread(target=serve, args=(config, listener, stop))
    thread.start()
    try:
        yield address
    finally:
        stop.set()
        thread.join()
