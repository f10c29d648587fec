"""Sources as a config makes them, with an intake that keeps what it gets."""

import json
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from telluria.ingest.live.updates import CatalogUpdate
from telluria.ingest.packets import Packet
from telluria.models.times import SECOND_US, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.feeds.running import source_tasks
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update, earthquakes

START = parse_time("2024-03-01")
CHANNELS = ("LQ1", "LQ2")


class Recorder:
    """An intake whose clock the test moves. Catalogue updates go, as bytes, into a real store."""

    def __init__(self, directory=None, now_us=START + 86_400 * SECOND_US):
        self.clock_us, self.store = now_us, directory and Store(directory)
        self.received, self.updates, self.links, self.errors, self.cursors = [], [], {}, [], {}

    def now_us(self):
        return self.clock_us

    def packets(self, packets):
        self.received += packets

    def catalog(self, update):
        with self.store.transaction():
            apply_update(self.store, CatalogUpdate.from_bytes(update.to_bytes()), self.clock_us)
        self.updates.append(update)

    def link(self, name, error):
        self.links[name] = error
        if error:
            self.errors.append(error)

    def cursor(self, key):
        return json.loads(self.cursors.get(key, "null"))

    def save_cursor(self, key, value):
        self.cursors[key] = json.dumps(value)

    def quakes(self, at_us=None):
        with self.store.snapshot():
            return earthquakes(self.store, at_us or self.clock_us)

    def seconds(self, station="AAA", channel="LQ1"):
        """The distinct values of a `ramp`, which are its samples' times."""
        packets = [p for p in self.received if (p.station, p.channel) == (station, channel)]
        return sorted({value for packet in packets for value in packet.samples.tolist()})

    def has(self, *spans, station="AAA"):
        expected = [second for span in spans for second in range(*span)]
        return all(self.seconds(station, channel) == expected for channel in CHANNELS)


def ramp(first_s, end_s, station="AAA", channels=CHANNELS, size=100):
    """Packets at 1 Hz whose samples are their own seconds since START."""
    return [
        Packet(
            station, channel, START + s * SECOND_US, 1.0, np.arange(s, min(s + size, end_s), dtype=np.int32)
        )
        for s in range(first_s, end_s, size)
        for channel in channels
    ]


def config_of(table, directory=Path(), region='preset = "taiwan"', **keys):
    """A config with one [[sources]] or [[catalogs]] entry."""
    lines = "".join(
        f"{key} = {json.dumps(value, default=str)}\n" for key, value in ({"name": "a"} | keys).items()
    )
    return parse_config(f"[region]\n{region}\n[[{table}]]\n{lines}", directory)


@contextmanager
def running(config, intake):
    stop, failures = threading.Event(), []

    def run(task):
        try:
            task()
        except BaseException as error:
            failures.append(error)
            raise

    threads = [threading.Thread(target=run, args=(task,)) for task in source_tasks(config, intake, stop)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
    assert not failures


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


class ScriptedServer(FdsnServer):
    """`script(path, query)` may give a reply of its own, in place of the simulator's."""

    def __init__(self, holdings, script=lambda path, query: None, **options):
        super().__init__(holdings, **options)
        self.script, self.queries = script, []

    def answer(self, path, query):
        self.queries.append(query)
        return self.script(path, query) or super().answer(path, query)


class FlakyServer(SeedLinkServer):
    """Cuts its connections after each of `cuts` bytes of packets in turn, wherever that falls."""

    cuts, drops, _sent = (), 0, 0

    def drop_after(self, count):
        self.cuts, self._sent = [*self.cuts[: self.drops], count], 0

    def send_packets(self, connection, data):
        if self.drops < len(self.cuts):
            if (left := self.cuts[self.drops] - self._sent) < len(data):
                self.drops, self._sent = self.drops + 1, 0
                connection.sendall(data[:left])
                raise ConnectionAbortedError
            self._sent += len(data)
        connection.sendall(data)


def huzs_hours(shared, hours):
    """HUZS's real records of these hours of its first day."""
    whole = (shared / "geoelectric/huzs/HUZS_15Hz_counts.mseed2").read_bytes()
    records = (whole[at : at + 512] for at in range(0, len(whole), 512))
    return b"".join(record for record in records if record[22:24] == bytes([0, 214]) and record[24] in hours)
