"""From a window's last packet to its stored posterior, with 2,000 stations.

Each station sends ten seconds of two channels at 1 Hz every 10 s, at its own phase, over SeedLink. The ingest
role, a broker, two workers, the hub and InfluxDB all run on this machine. Every station has a model and 15
days of posteriors, and all their windows end together. The second round runs while all are being retrained.
One window passes before the first, so that the roles have loaded their compiled code.
"""

import sys
import time
from dataclasses import replace
from threading import Event

import numpy as np
from scipy import signal

from benchmarks.local_cluster import LocalCluster, local_cluster
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.models.geoelectric.training import train
from telluria.models.times import DAY_US, SECOND_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.cluster.transfer import seed
from telluria.monitor.config.file import Config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.simulation.serving.holdings import Holdings, Site, Stream
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.database import Store
from telluria.monitor.worker.output import Output
from telluria.monitor.worker.worker import StationWorker

CHANNELS = ("LQ1", "LQ2")
WINDOW_US, PERIOD_S, GRACE_S = 2 * BLOCK_US, 10, 10
TRAINING_DAYS, HISTORY_DAYS = 100, 16


def records_until(end_us: int) -> list[Packet]:
    """Red noise whose variance is fourfold for 20 days in every 40."""
    count = TRAINING_DAYS * 86_400
    scale = 1 + np.arange(count) // (20 * 86_400) % 2
    noise = signal.lfilter([0.1], [1, -0.99], np.random.default_rng(0).normal(size=(2, count)) * scale)
    start_us = end_us - count * SECOND_US
    return [
        Packet("", name, start_us, 1.0, row.astype(np.float32))
        for name, row in zip(CHANNELS, noise, strict=True)
    ]


def prepare(config: Config, codes: list[str], records: list[Packet], until_us: int) -> None:
    """Give every station the same past, up to `until_us`."""
    worker = StationWorker("", config.station(""), config.monitor.grace)
    for record in records:
        worker.add(record.split(until_us)[0], wall_clock_us(), in_order=True)
    parts = worker.drain().blocks
    blocks = Blocks.gathered(parts, parts[0].first, parts[-1].end)
    model, first = train(blocks.windows(WINDOW_US)), blocks.end - HISTORY_DAYS * BLOCKS_A_DAY
    assert model.persistent
    with Hub(config, wall_clock_us) as hub, open_bucket(config) as bucket:
        for code in codes:
            with hub.store.transaction():
                hub.accept(
                    [Output(code, None, blocks=[blocks.between(first, first + BLOCKS_A_DAY)])], settle=True
                )
                hub.adopt(code, model, *hub.station(code).history_us, "first")
                hub.accept([Output(code, until_us, blocks=[blocks.between(first, blocks.end)])], settle=True)
                hub.store.run("INSERT INTO checkpoints VALUES (?, ?)", code, worker.checkpoint())
        seed(config, hub.store)
        Publisher(config, bucket, hub.store, hub.store, Event()).connect()
        hub.store.run("DELETE FROM outbox")  # only what is new is published


class Network:
    def __init__(self, codes: list[str], records: list[Packet], sent_us: int) -> None:
        self.holdings, self._codes, self._records = Holdings(simulated=True), codes, records
        self._sent_us = dict.fromkeys(codes, sent_us)
        for code in codes:
            self.holdings.add_site(Site(code, 23.5, 121.0))

    def _next(self, code: str, end_us: int) -> list[tuple[Stream, int, int, bytes]]:
        start_us, self._sent_us[code] = self._sent_us[code], end_us
        packets = (replace(r.split(end_us)[0].split(start_us)[1], station=code) for r in self._records)
        return [
            (Stream("XX", code, "", p.channel), start_us, end_us - SECOND_US, data)
            for p in packets
            for data in encode(p)
        ]

    def skip_to(self, end_us: int) -> None:
        for code in self._codes:
            for record in self._next(code, end_us):
                self.holdings.add_record(*record)

    def latencies_s(self, store: Store, window_end_us: int) -> np.ndarray:
        """Send in real time across a window's end. Returns each station's wait beyond the grace period."""
        schedule, last_packet_s = [], {}
        for number, code in enumerate(self._codes):
            phase_s = PERIOD_S * number / len(self._codes)
            for step_s in range(0, GRACE_S + 2 * PERIOD_S, PERIOD_S):
                schedule.append(
                    (step_s + phase_s, self._next(code, window_end_us + (step_s + int(phase_s)) * SECOND_US))
                )
            last_packet_s[code] = phase_s
        schedule.sort(key=lambda entry: -entry[0])
        zero, stored_s = time.monotonic(), {}
        while schedule or len(stored_s) < len(self._codes):
            while schedule and schedule[-1][0] <= time.monotonic() - zero:
                for record in schedule.pop()[1]:
                    self.holdings.add_record(*record)
            issued = store.rows("SELECT code FROM stations WHERE next_window_us >= ?", window_end_us)
            now_s = time.monotonic() - zero
            stored_s = {code: now_s for (code,) in issued} | stored_s
            if now_s > 600:
                raise SystemExit(f"only {len(stored_s)} posteriors were stored")
            time.sleep(0.025)
        return np.array([stored_s[code] - last_packet_s[code] - GRACE_S for code in self._codes])


def show(label: str, latencies_s: np.ndarray) -> None:
    median, p99, worst = np.percentile(latencies_s, [50, 99, 100])
    print(f"{label}: median {median:.2f} s, 99th percentile {p99:.2f} s (target 1 s), worst {worst:.2f} s")


def measure(cluster: LocalCluster, stations: int) -> None:
    codes = [f"S{number:04}" for number in range(stations)]
    first_end_us = (wall_clock_us() // WINDOW_US - 2) * WINDOW_US
    second_end_us, start_us = first_end_us + WINDOW_US, first_end_us - WINDOW_US - 60 * SECOND_US
    records = records_until(second_end_us + BLOCK_US)
    network = Network(codes, records, start_us)
    with SeedLinkServer(network.holdings) as server:
        config = cluster.configure(f"""
            monitor = {{ grace = "{GRACE_S}s", silent_after = "1d" }}
            training.clusters = 120  # so that the retraining outlasts the round
            training.refit_every = "{(first_end_us + BLOCK_US) / DAY_US}d"  # falls due between the two rounds
            [[sources]]
            name = "network"
            kind = "seedlink"
            address = "{server.address}"
            network = "XX"
            channels = {list(CHANNELS)}
            stations = {codes}
            start = "{np.datetime64(start_us, "us")}"
        """)
        prepare(config, codes, records, start_us)
        for role in ("ingest", "worker", "worker", "hub"):
            cluster.start(role)
        with Store(config.directory) as store:

            def skip_to(end_us: int) -> None:
                network.skip_to(end_us)
                cluster.wait_for(lambda: store.value("SELECT min(newest_us) FROM stations") >= end_us)

            def models() -> int:
                return store.value("SELECT count(*) FROM models") - stations

            skip_to(first_end_us - PERIOD_S * SECOND_US)
            show(f"{stations:,} stations", network.latencies_s(store, first_end_us))
            skip_to(second_end_us - PERIOD_S * SECOND_US)
            cluster.wait_for(models)
            closing_us = wall_clock_us() + GRACE_S * SECOND_US
            latencies_s = network.latencies_s(store, second_end_us)
            during = store.value("SELECT count(*) FROM models WHERE trained_us > ?", closing_us)
            show(f"while {during} were retrained, with {stations - models()} to go", latencies_s)


if __name__ == "__main__":
    with local_cluster() as running:
        measure(running, int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
