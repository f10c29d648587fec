"""Catching up from local servers: the monitor's sources beside ObsPy's clients, in the client's CPU time."""

import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, format_time, parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.feeds.running import source_tasks
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update

END_US = parse_time("2024")
RATE_HZ, SAMPLES, EVENTS = 15.0, 15 * 86_400, 20_000


def serve(addresses, stop):
    rng, held = np.random.default_rng(0), Holdings()
    noise = rng.integers(-3000, 3000, SAMPLES, dtype=np.int32)
    held.add_packets(Packet("AAA", name, END_US - DAY_US, RATE_HZ, noise) for name in ("BQ1", "BQ2"))
    times_us = END_US - rng.integers(0, 12 * YEAR_US, EVENTS)
    places = rng.uniform(22, 25, EVENTS).round(3), rng.uniform(120, 122, EVENTS).round(3)
    held.add_events(Catalog.of(times_us, *places, 10.0, 3 + rng.exponential(0.43, EVENTS).round(1), "ML"))
    with SeedLinkServer(held) as seedlink, FdsnServer(held) as fdsn:
        addresses.put((seedlink.port, fdsn.url))
        stop.wait()


class Counter:
    """An intake that counts samples, stores events, and stops its sources when it has them all."""

    def __init__(self, store):
        self.store, self.samples, self.done = store, 0, threading.Event()

    def now_us(self):
        return END_US

    def packets(self, packets):
        self.samples += sum(len(packet.samples) for packet in packets)
        if self.samples >= 2 * SAMPLES:
            self.done.set()

    def catalog(self, update):
        with self.store.transaction():
            apply_update(self.store, update, END_US)
            if self.store.value("SELECT count(*) FROM events") == EVENTS:
                self.done.set()

    def link(self, name, error):
        if error:
            raise RuntimeError(error)

    def cursor(self, key):
        return None

    def save_cursor(self, key, value):
        pass


def ours(entry):
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        counter = Counter(store)
        config = parse_config(f'region.preset = "taiwan"\n{entry}', Path(folder))
        source_tasks(config, counter, counter.done)[0]()


def obspy_stream(port):
    """A trace for each packet as it comes, which is how a live client works."""
    from obspy import UTCDateTime
    from obspy.clients.seedlink.slclient import SLClient

    def decode(count, packet):
        samples.append(len(packet.get_trace()))

    samples, client = [], SLClient(timeout=60)
    client.slconn.set_sl_address(f"127.0.0.1:{port}")
    client.multiselect = "XX_AAA:BQ?"
    client.begin_time, client.end_time = (UTCDateTime(ns=t * 1000) for t in (END_US - DAY_US, END_US))
    client.initialize()
    client.run(packet_handler=decode)
    assert sum(samples) == 2 * SAMPLES


def obspy_events(url):
    from obspy.clients.fdsn import Client

    assert len(Client(url).get_events()) == EVENTS


def cpu_seconds(work, argument):
    start = time.process_time()
    work(argument)
    return time.process_time() - start


if __name__ == "__main__":
    import obspy.clients.fdsn
    import obspy.clients.seedlink.slclient  # noqa: F401

    addresses, stop = multiprocessing.Queue(), multiprocessing.Event()
    servers = multiprocessing.Process(target=serve, args=(addresses, stop), daemon=True)
    servers.start()
    port, url = addresses.get()
    stream = (
        f'[[sources]]\nname = "a"\nkind = "seedlink"\naddress = "127.0.0.1:{port}"\nnetwork = "XX"\n'
        f'stations = ["AAA"]\nchannels = ["BQ1", "BQ2"]\nstart = "{format_time(END_US - DAY_US)}"'
    )
    events = f'[[catalogs]]\nname = "a"\nkind = "fdsn"\nurl = "{url}"\nstart = "2011"'
    for label, entry, recipe, argument in (
        ("SeedLink, a day of two channels at 15 Hz", stream, obspy_stream, port),
        (f"FDSN event, {EVENTS:,} events as QuakeML, into the store", events, obspy_events, url),
    ):
        own, theirs = cpu_seconds(ours, entry), cpu_seconds(recipe, argument)
        print(f"{label}: {own:.2f} s; ObsPy {theirs:.2f} s; {theirs / own:.1f} times (target 10)")
    stop.set()
    servers.join()
