"""HUZS's real records and the real catalogue on loopback servers, and monitors that read them."""

import shutil
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from telluria.ingest.miniseed import encode
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.training import train
from telluria.models.times import HOUR_US, parse_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import Workers
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.publishing.publisher import open_bucket
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation, Stream
from telluria.monitor.store.database import LATEST_US, STORE_FILE, Store
from telluria.monitor.store.events import earthquakes
from telluria.monitor.store.outbox import backlog
from telluria.monitor.store.stations import all_stations
from tests.ingest.live.rig import FlakyServer
from tests.ingest.records import decode
from tests.monitor.worker.streams import blocks_of
from tests.servers import Role, influx_section, kafka_section, points, wait_for

START_US = parse_time("2020-08-01")
TRAINED_US = START_US + HOUR_US  # the stores start with the blocks before this, and with a model
ECHOES = ("ECHO1", "ECHO2", "ECHO3")  # HUZS's one-second means, rotated in time, so that each worker has work
CODES = ("HUZS", *ECHOES)
COMPARED = ("indexes", "posteriors", "events")

_SETTINGS = """
[region]
preset = "taiwan"
[web]
enabled = false
[studies]
run = []
[training]
refit_every = "100y"
[stations.HUZS]
channels = ["BQ1", "BQ2"]
[[sources]]
name = "network"
kind = "seedlink"
address = "{seedlink}"
network = "XX"
stations = ["HUZS", "ECHO1", "ECHO2", "ECHO3"]
channels = ["LQ1", "LQ2"]
start = "2020-08-01"
[[catalogs]]
name = "cwa"
kind = "fdsn"
url = "{fdsn}"
start = "2020-07-01"
format = "text"
poll = "2s"
"""


class Network:
    """Records and earthquakes that are served bit by bit, as `advance` lets time pass."""

    def __init__(self, shared):
        folder = shared / "geoelectric/huzs"
        data = (folder / "HUZS_15Hz_counts.mseed2").read_bytes()
        records = [data[at : at + 512] for at in range(0, len(data), 512)]
        means = decode((folder / "HUZS_1Hz_volts.mseed3").read_bytes())
        for name in ("LQ1", "LQ2"):
            parts = [packet for packet in means if packet.channel == name]
            samples = np.concatenate([packet.samples for packet in parts]).astype(np.float32)
            for number, code in enumerate(ECHOES, 1):
                records += encode(replace(parts[0], station=code, samples=np.roll(samples, -600 * number)))
        self._records = sorted(((decode(record)[0], record) for record in records), key=lambda r: r[0].end_us)
        catalog = load_catalog(shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz")
        self.catalog = catalog.between(parse_time("2020-07-01"), parse_time("2021"))
        self.holdings, self.now_us, self.events = Holdings(), START_US, 0
        for code in CODES:
            self.holdings.add_site(
                ServedStation(code, 25.2, 121.6, ("BQ1", "BQ2") if code == "HUZS" else ("LQ1", "LQ2"))
            )

    def packets(self, code):
        return sorted(
            (packet for packet, _ in self._records if packet.station == code), key=lambda p: p.start_us
        )

    @property
    def blocks_left(self):
        return self._records[-1][0].end_us // BLOCK_US - self.now_us // BLOCK_US - 1

    def serve(self, packet, record):
        self.holdings.add_record(
            Stream("XX", packet.station, "", packet.channel),
            packet.start_us,
            packet.time_us(len(packet.samples) - 1),
            record,
        )

    def advance(self, blocks):
        """Move on to the middle of a block, so that those before it close, and list five earthquakes."""
        until_us = (self.now_us // BLOCK_US + blocks) * BLOCK_US + BLOCK_US // 2
        assert until_us < self._records[-1][0].end_us, "the records are used up"
        for packet, record in self._records:
            if self.now_us < packet.end_us <= until_us:
                self.serve(packet, record)
        self.holdings.add_events(self.catalog[self.events : self.events + 5])
        self.now_us, self.events = until_us, self.events + 5


def first_store(network, folder):
    """A store whose stations have a model, so that every later window gets a posterior."""
    folder.mkdir()
    (folder / "telluria.toml").write_text('[region]\npreset = "taiwan"\n')
    with Hub(load_config(folder), wall_clock_us) as hub, hub.store.transaction():
        workers = Workers(hub)
        for code in CODES:
            packets = network.packets(code)
            windows = blocks_of(packets).windows(BLOCK_US)
            for packet in (packet for packet in packets if packet.end_us < TRAINED_US):
                workers.get(code).add(packet, hub.now_us)
            workers.commit([code])
            hub.adopt(
                code, train(windows, clusters=4, method="paper"), *hub.station(code).history_us, "first"
            )
        hub.store.run("DELETE FROM checkpoints")
    return folder / STORE_FILE


class Monitor(ExitStack):
    """A monitor's folder, the servers that it reads, and its processes."""

    def __init__(self, network, store, folder, logs, sections):
        super().__init__()
        self.network, self.folder, self._logs, self.roles = network, folder, logs, []
        self.seedlink = self.enter_context(FlakyServer(network.holdings))
        fdsn = self.enter_context(FdsnServer(network.holdings))
        folder.mkdir(exist_ok=True)
        shutil.copy(store, folder)
        text = _SETTINGS.format(seedlink=self.seedlink.address, fdsn=fdsn.url)
        (folder / "telluria.toml").write_text(text + sections)

    def start(self, name):
        self.roles.append(
            self.enter_context(Role(self.folder, name, self._logs / f"{name}-{len(self.roles)}.log"))
        )
        return self.roles[-1]

    def running(self, name=None):
        return [role for role in self.roles if name in (None, role.command[-1]) and role.alive]

    def stop(self, name=None):
        """Stop the roles of a name, or all, at the same time. Each must end cleanly."""
        roles = self.running(name)
        for role in roles:
            role.process.terminate()
        for role in roles:
            role.require_clean_end()

    def look(self, read):
        """Read the store. A role that has failed by itself ends the wait at once."""
        for role in self.roles:
            assert role.alive or role.process.returncode <= 0, role.log
        with Store(self.folder) as store, store.snapshot():
            return read(store)

    def next_block(self):
        return self.look(lambda store: min(station.screened_block for station in all_stations(store)))

    def settle(self):
        """Wait until all that has been served is stored and published."""

        def done(store):
            blocks = {station.screened_block for station in all_stations(store)}
            waiting = backlog(store) or store.value(
                "SELECT count(*) FROM stale_spans WHERE first < ?", min(blocks)
            )
            events = len(earthquakes(store, LATEST_US))
            return (
                blocks == {self.network.now_us // BLOCK_US} and events == self.network.events and not waiting
            )

        wait_for(lambda: self.look(done), f"{self.folder.name} to catch up")

    def contents(self):
        """The store's blocks, archive, posteriors and earthquakes, and InfluxDB's points."""

        def stored(store):
            tables = {
                name: [tuple(row) for row in store.rows(f"SELECT * FROM {name} ORDER BY 1, 2")]
                for name in ("blocks", "means", "posteriors")
            }
            events = earthquakes(store, LATEST_US)
            return tables | {
                "revisions": store.value("SELECT count(*) FROM events"),
                "events": list(zip(events.id, events.time_us, events.magnitude, strict=True)),
            }

        with open_bucket(load_config(self.folder)) as bucket:
            return self.look(stored) | {
                f"InfluxDB's {name}": found for name, found in points(bucket, *COMPARED).items()
            }


class Pool(ExitStack):
    """Monitors by name, each started when it is first asked for. After `close`, new ones are started."""

    def __init__(self, network, folders, influxdb, kafka):
        super().__init__()
        self._network, self._folders, self._influxdb, self._kafka = network, folders, influxdb, kafka
        self._store, self._monitors = first_store(network, folders.mktemp("first") / "monitor"), {}

    def get(self, name, roles):
        if name not in self._monitors:
            logs = self._folders.mktemp(name)  # its name is new, and also names the bucket and the topics
            sections = influx_section(self._influxdb, logs.name)
            sections += kafka_section(self._kafka, logs.name) if "hub" in roles else ""
            monitor = self.enter_context(Monitor(self._network, self._store, logs / name, logs, sections))
            self._monitors[name] = monitor
            self.callback(self._monitors.pop, name)
            for role in roles:
                monitor.start(role)
        return self._monitors[name]
