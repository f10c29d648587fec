"""Catching up from local servers: the monitor's sources beside ObsPy's clients, in the client's CPU time."""

import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

from telluria.ingest.packets import Packet
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, YEAR_US, format_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import parse_config
from telluria.monitor.feeds.running import source_tasks
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import apply_update

END_US = (wall_clock_us() // DAY_US + 1) * DAY_US  # after the server has dated its events as updated
RATE_HZ, SAMPLES, EVENTS = 15.0, 15 * 86_400, 20_000


def serve(addresses, stop):
    rng, held = np.random.default_rng(0), Holdings()
    noise = rng.integers(-3000, 3000, SAMPLES, dtype=np.int32)
    held.add_packets(Packet("AAA", name, END_US - DAY_US, RATE_HZ, noise) for name in ("BQ1", "BQ2"))
    held.add_packets(  # a clock that is 20 parts in a million slow, as at HUZS: no record follows on exactly
        Packet("SLOW", name, END_US - DAY_US + round(at / RATE_HZ * 1_000_020), RATE_HZ, noise[at : at + 200])
        for name in ("BQ1", "BQ2")
        for at in range(0, SAMPLES, 200)
    )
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


def our_seconds(entry):
    """The time of the source alone, once its store and config are ready."""
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder)) as store:
        counter = Counter(store)
        config = parse_config(f'region.preset = "taiwan"\n{entry}', Path(folder))
        return cpu_seconds(source_tasks(config, counter, counter.done)[0])


def obspy_stream(port, station):
    """A trace for each packet as it comes, which is how a live client works."""
    from obspy import UTCDateTime
    from obspy.clients.seedlink.slclient import SLClient

    def decode(count, packet):
        samples.append(len(packet.get_trace()))

    samples, client = [], SLClient(timeout=60)
    client.slconn.set_sl_address(f"127.0.0.1:{port}")
    client.multiselect = f"XX_{station}:BQ?"
    client.begin_time, client.end_time = (UTCDateTime(ns=t * 1000) for t in (END_US - DAY_US, END_US))
    client.initialize()
    client.run(packet_handler=decode)
    assert sum(samples) == 2 * SAMPLES


def obspy_events(url):
    from obspy.clients.fdsn import Client

    assert len(Client(url).get_events()) == EVENTS


def cpu_seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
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
        f'channels = ["BQ1", "BQ2"]\nstart = "{format_time(END_US - DAY_US)}"\n'
    )
    since = format_time(END_US - 13 * YEAR_US)
    events = f'[[catalogs]]\nname = "a"\nkind = "fdsn"\nurl = "{url}"\nstart = "{since}"'
    for label, entry, *recipe in (
        (
            "SeedLink, a day of two channels at 15 Hz",
            stream + 'stations = ["AAA"]',
            obspy_stream,
            port,
            "AAA",
        ),
        ("The same with a drifting clock", stream + 'stations = ["SLOW"]', obspy_stream, port, "SLOW"),
        (f"FDSN event, {EVENTS:,} events as QuakeML, into the store", events, obspy_events, url),
    ):
        own, theirs = min(our_seconds(entry) for _ in range(2)), cpu_seconds(*recipe)
        print(f"{label}: {own:.3f} s; ObsPy {theirs:.2f} s; {theirs / own:.1f} times (target 10)")
    stop.set()
    servers.join()
