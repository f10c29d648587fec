"""From a window's last packet to its stored posterior, through Kafka, during a large earthquake sequence.

    python -m benchmarks.latency [STATIONS] [retraining]

Each of 10,000 stations sends ten seconds of two channels at 1 Hz every 10 s, at its own phase, over SeedLink.
The SeedLink server, the ingest role, a broker, two workers, the hub and InfluxDB all run on this machine.
Every station has a position, a model and 15 days of posteriors, and all their windows end together. One
window passes first, so that the roles have loaded their compiled code and the models.

As the timed windows close, the ML 7.2 at Hualien arrives, and then its real aftershocks, one a second. With
`retraining`, all the stations are being retrained as well; each then takes 0.4 MB of disk.
"""

import sys
import time
from collections import deque
from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np
from scipy import signal

from benchmarks.aftershocks import GDMS
from benchmarks.local_cluster import LocalCluster, local_cluster
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.training import train
from telluria.models.times import DAY_US, SECOND_US, YEAR_US, format_time, parse_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.cluster.transfer import seed
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation, Stream
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.database import Store
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker
from tests.alerts.receivers import Endpoint

CHANNELS = ("LQ1", "LQ2")
WINDOW_US, PERIOD_S, GRACE_S = 2 * BLOCK_US, 10, 10
TRAINING_DAYS, HISTORY_DAYS = 100, 16
HUALIEN_US = parse_time("2024-04-02T23:58")
# A retraining may choose a longer window, which ends later. Such a station is timed to its stored block.
ISSUED = (
    "SELECT code FROM stations WHERE code BETWEEN ?1 AND ?2"
    f" AND (next_window_us >= ?3 OR model > 1 AND screened_block >= ?3 / {BLOCK_US})"
)


def noise_until(end_us: int) -> list[Packet]:
    """Red noise whose variance is fourfold for 20 days in every 40."""
    count = TRAINING_DAYS * 86_400
    scale = 1 + np.arange(count) // (20 * 86_400) % 2
    noise = signal.lfilter([0.1], [1, -0.99], np.random.default_rng(0).normal(size=(2, count)) * scale)
    start_us = end_us - count * SECOND_US
    return [
        Packet("FIRST", name, start_us, 1.0, row.astype(np.float32))
        for name, row in zip(CHANNELS, noise, strict=True)
    ]


def copy_station(store: Store, first: str, since_day: int) -> None:
    """Give every other station the rows of the first, with its blocks from a day on."""
    kept = ("code", "latitude", "longitude")
    state = ", ".join(
        row["name"] for row in store.rows("PRAGMA table_info(stations)") if row["name"] not in kept
    )
    store.run(f"UPDATE stations SET ({state}) = (SELECT {state} FROM stations WHERE code = ?)", first)
    store.run("DELETE FROM blocks WHERE day < ?", since_day)
    for table in ("blocks", "days", "posteriors", "flag_changes", "models", "checkpoints"):
        columns = ", ".join(f"t.{row['name']}" for row in store.rows(f"PRAGMA table_info({table})")[1:])
        store.run(
            f"INSERT INTO {table} SELECT code, {columns} FROM stations CROSS JOIN {table} t"
            " WHERE t.station = ?1 AND code != ?1",
            first,
        )
    # Real stations' models differ, so no cache may take two for the same. The text gains spaces and tabs.
    padding = "printf('%*s', rowid / 100, '') || char(9) || printf('%*s', rowid % 100, '')"
    store.run(f"UPDATE models SET body = body || {padding}")


def prepare(config: Config, noise: list[Packet], until_us: int, days_of_blocks: int) -> None:
    """Give every station the same past, up to `until_us`."""
    code = min(config.stations)
    worker = StationWorker(code, config.station(code), config.monitor.grace)
    for packet in noise:
        worker.add(packet.split(until_us)[0], wall_clock_us(), in_order=True)
    parts = worker.drain().blocks
    blocks = Blocks.gathered(parts, parts[0].first, parts[-1].end)
    model, first = train(blocks.windows(WINDOW_US)), blocks.end - HISTORY_DAYS * BLOCKS_A_DAY
    assert model.persistent
    with Hub(config, wall_clock_us) as hub, open_bucket(config) as bucket:
        with hub.store.transaction():
            hub.accept(
                [Output(code, None, blocks=[blocks.between(first, first + BLOCKS_A_DAY)])], settle=True
            )
            hub.adopt(code, model, *hub.station(code).history_us, "first")
            hub.accept([Output(code, until_us, blocks=[blocks.between(first, blocks.end)])], settle=True)
            hub.store.run("INSERT INTO checkpoints VALUES (?, ?)", code, worker.checkpoint())
            copy_station(hub.store, code, blocks.end // BLOCKS_A_DAY - days_of_blocks)
        seed(config, hub.store)
        Publisher(config, bucket, hub.store, hub.store, Event()).connect()
        hub.store.run("DELETE FROM outbox")  # only what is new is published


class Network:
    """The stations' records and Taiwan's earthquakes, on their servers."""

    def __init__(self, codes: list[str], noise: list[Packet]) -> None:
        self.holdings, self._codes, self._noise = Holdings(simulated=True), codes, noise
        for code in codes:
            self.holdings.add_site(ServedStation(code, 23.5, 121.0))
        catalog = load_catalog(GDMS)
        history = catalog.between(HUALIEN_US - 3 * YEAR_US, HUALIEN_US)
        shift_us = wall_clock_us() - 600 * SECOND_US - history.time_us[-1]
        self.holdings.add_events(replace(history, time_us=history.time_us + shift_us))
        self._sequence = catalog.between(HUALIEN_US, None)

    def _records(self, start_us: int, end_us: int) -> list[tuple[str, int, int, bytes]]:
        packets = (packet.split(end_us)[0].split(start_us)[1] for packet in self._noise)
        return [(p.channel, start_us, end_us - SECOND_US, data) for p in packets for data in encode(p)]

    def _serve(self, code: str, records: list[tuple[str, int, int, bytes]]) -> None:
        for channel, start_us, last_us, data in records:
            own = data.replace(b"FIRST", code.encode(), 1)
            self.holdings.add_record(Stream("XX", code, "", channel), start_us, last_us, own)

    def _strike(self, number: int) -> None:
        event = self._sequence[number : number + 1]
        self.holdings.add_events(replace(event, time_us=np.array([wall_clock_us() - 2 * SECOND_US])))

    def serve_at_once(self, start_us: int, end_us: int) -> None:
        """Serve every station's records of a period."""
        records = self._records(start_us, end_us)
        for code in self._codes:
            self._serve(code, records)

    def schedule(self, window_end_us: int) -> deque:
        """What to serve from ten seconds before a window's end, and how many seconds after that end."""
        steps_s, due = range(0, GRACE_S + 2 * PERIOD_S, PERIOD_S), []
        for step_s in steps_s:
            ends_us = [window_end_us + (step_s + phase_s) * SECOND_US for phase_s in range(PERIOD_S)]
            starts_us = [
                end_us - PERIOD_S * SECOND_US if step_s else ends_us[0] - PERIOD_S * SECOND_US
                for end_us in ends_us
            ]
            records = list(map(self._records, starts_us, ends_us))
            for code, phase_s in zip(self._codes, self.phases_s, strict=True):
                due.append((step_s + phase_s, partial(self._serve, code, records[int(phase_s)])))
        due += [(GRACE_S - 1 + number, partial(self._strike, number)) for number in range(2 * PERIOD_S)]
        return deque(sorted(due, key=lambda entry: entry[0]))

    @property
    def phases_s(self) -> np.ndarray:
        """How long after a window's end each station sends the last packet of it."""
        return PERIOD_S * np.arange(len(self._codes)) / len(self._codes)


def time_a_window(
    cluster: LocalCluster, network: Network, store: Store, codes: list[str], end_us: int
) -> None:
    """Send in real time across a window's end, and print the stations' waits beyond the grace period."""
    schedule, closing_s = network.schedule(end_us), network.phases_s + GRACE_S
    stored_s, zero, before = np.full(len(codes), np.nan), time.monotonic(), None
    while len(waiting := np.flatnonzero(np.isnan(stored_s))):
        while schedule and schedule[0][0] <= time.monotonic() - zero:
            schedule.popleft()[1]()
        if (closed := np.searchsorted(closing_s, time.monotonic() - zero)) > waiting[0]:
            before = before or cluster.cpu_seconds()
            found = [
                int(code[1:]) for (code,) in store.rows(ISSUED, codes[waiting[0]], codes[closed - 1], end_us)
            ]
            stored_s[found] = np.fmin(stored_s[found], time.monotonic() - zero)
        if time.monotonic() - zero > 90:
            raise SystemExit(f"{len(waiting)} posteriors were never stored")
        time.sleep(0.025)
    median, p99, worst = np.percentile(stored_s - closing_s, [50, 99, 100])
    print(f"median {median:.2f} s, 99th percentile {p99:.2f} s (target 1 s), worst {worst:.2f} s")
    used = ", ".join(f"{name} {seconds:.1f}" for name, seconds in (cluster.cpu_seconds() - before).items())
    print(f"CPU seconds in the {stored_s.max() - GRACE_S:.1f} s from the first window to the last: {used}")


def let_hub_settle(cluster: LocalCluster) -> None:
    """Give the hub up to 24 s for what it does once at its start, such as drawing its first bulletin."""
    for _ in range(6):
        before = cluster.cpu_seconds()
        time.sleep(4)
        used = cluster.cpu_seconds() - before
        if used["hub"] + used["hub's children"] < 1:
            return


def measure(cluster: LocalCluster, stations: int, retraining: bool) -> None:
    codes = [f"S{number:04}" for number in range(stations)]
    end_us = (wall_clock_us() // WINDOW_US - 1) * WINDOW_US
    start_us, timed_us = end_us - WINDOW_US - 60 * SECOND_US, end_us - PERIOD_S * SECOND_US
    noise = noise_until(end_us + BLOCK_US)
    network, places = (
        Network(codes, noise),
        np.random.default_rng(0).uniform((22, 120), (25, 122), (stations, 2)),
    )
    with (
        SeedLinkServer(network.holdings) as seedlink,
        FdsnServer(network.holdings) as fdsn,
        Endpoint() as office,
    ):
        tables = "\n".join(
            f"stations.{code} = {{ latitude = {latitude:.3f}, longitude = {longitude:.3f} }}"
            for code, (latitude, longitude) in zip(codes, places, strict=True)
        )
        refit_days = (end_us - BLOCK_US) / DAY_US if retraining else 36_500  # falls due in the untimed window
        config = cluster.configure(f"""
            monitor = {{ grace = "{GRACE_S}s", silent_after = "1d" }}
            training = {{ refit_every = "{refit_days}d", clusters = 120 }}  # a retraining outlasts the window
            studies.run = []
            {tables}
            [[sources]]
            name = "network"
            kind = "seedlink"
            address = "{seedlink.address}"
            network = "XX"
            channels = {list(CHANNELS)}
            start = "{format_time(start_us)}"
            [[catalogs]]
            name = "agency"
            kind = "fdsn"
            url = "{fdsn.url}"
            format = "text"
            start = "{format_time(end_us - 3 * YEAR_US)}"
            poll = "1s"
            [[alerts.recipients]]
            name = "office"
            role = "authority"
            webhook = "{office.url}"
            secret = "key"
        """)
        prepare(config, noise, start_us, HISTORY_DAYS if retraining else 1)
        network.serve_at_once(start_us, timed_us)
        for role in ("ingest", "worker", "worker", "hub"):
            cluster.start(role)
        with Store(config.directory) as store:
            cluster.wait_for(lambda: store.value("SELECT min(newest_us) FROM stations") >= timed_us)
            cluster.wait_for(lambda: store.value("SELECT count(*) FROM forecasts"))
            cluster.wait_for(lambda: not store.value("SELECT count(*) FROM outbox"))
            cluster.wait_for(lambda: store.value("SELECT count(*) FROM models") >= stations + retraining)
            if not retraining:
                let_hub_settle(cluster)
            arrivals_us: list[int] = []
            office.before_answer = lambda: arrivals_us.append(wall_clock_us())
            print(f"timing a window of {stations:,} stations", flush=True)
            time_a_window(cluster, network, store, codes, end_us)
            cluster.wait_for(lambda: arrivals_us)
            known_us = store.value("SELECT max(known_us) FROM events WHERE magnitude > 7")
            print(f"the main shock's message took {(arrivals_us[0] - known_us) / SECOND_US:.1f} s (target 5)")
            if retraining:
                print(f"{store.value('SELECT count(*) FROM models') - stations:,} were retrained by then")
        cluster.stop_roles()  # before their sources go


if __name__ == "__main__":
    with local_cluster() as running:
        measure(running, int(sys.argv[1]) if len(sys.argv) > 1 else 10_000, "retraining" in sys.argv)
