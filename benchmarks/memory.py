"""The memory of a live worker and hub over three simulated years, which pass through Kafka into InfluxDB.

Four stations send a packet an hour. The stream waits for their training every two months. Linux only.
"""

import re
from pathlib import Path
from threading import Event

from benchmarks.local_cluster import LocalCluster, local_cluster
from telluria.ingest.live.updates import CatalogSource, CatalogUpdate
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import DAY_US, HOUR_US, parse_time
from telluria.monitor.cluster.connection import broker_of
from telluria.monitor.cluster.intake import KafkaIntake
from telluria.monitor.jobs.stations.training import due
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.simulation.records import packets
from telluria.monitor.store.database import Store

START_US = parse_time("2020")
STEP_DAYS = 5
YEARS = 3


def resident_mb(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def measure(cluster: LocalCluster) -> None:
    config = cluster.configure('training = { minimum_history = "60d", search = false }')
    scenario, broker = scenario_of(config.region, START_US, 4), broker_of(config)
    pids = {role: cluster.start(role) for role in ("worker", "hub")}
    sizes: dict[str, list[float]] = {role: [] for role in pids}
    with broker.sender(Event()) as sender, Store(config.directory) as store:
        intake = KafkaIntake(sender, broker.topics(), {})
        for start_us in range(START_US, START_US + YEARS * 365 * DAY_US, STEP_DAYS * DAY_US):
            end_us = start_us + STEP_DAYS * DAY_US
            for day_us in range(start_us, end_us, DAY_US):
                day = list(packets(scenario, day_us, day_us + DAY_US, rate_hz=0.5))
                for hour_us in range(day_us, day_us + DAY_US, HOUR_US):
                    intake.packets([packet.split(hour_us + HOUR_US)[0].split(hour_us)[1] for packet in day])
            events = earthquakes(scenario, start_us, end_us)
            intake.catalog(
                CatalogUpdate(CatalogSource("simulation", "ML", 3.0), events, complete_until_us=end_us)
            )
            intake.save()
            block = (end_us - DAY_US) // BLOCK_US
            cluster.wait_for(
                lambda block=block: (store.value("SELECT max(next_block) FROM stations") or 0) >= block
            )
            if (end_us - START_US) % (60 * DAY_US) == 0:
                cluster.wait_for(lambda: not any(due(store, config, store.clock_us)))
            for role, pid in pids.items():
                sizes[role].append(resident_mb(pid))
        models = store.value("SELECT count(*) FROM models")
    print(f"resident memory after each half year, and {models} trainings (target: flat)")
    for role, found in sizes.items():
        halves = [found[len(found) * n // (2 * YEARS) - 1] for n in range(1, 2 * YEARS + 1)]
        print(f"{role}: {', '.join(f'{size:.0f}' for size in halves)} MB")


if __name__ == "__main__":
    with local_cluster() as running:
        measure(running)
