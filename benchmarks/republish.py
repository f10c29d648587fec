"""`telluria republish` into a real InfluxDB: a year of 20 stations, with a forecast map for each day.

`--stations` and `--years` give other sizes. `--year` names a folder that `long_store.one_year` has made.
"""

import argparse
import resource
import shutil
import signal
import tempfile
import time
from pathlib import Path
from threading import Event

from benchmarks.long_store import lengthen, one_year
from deploy.servers import InfluxDB, free_ports
from telluria.monitor.config.file import load_config
from telluria.monitor.config.influxdb import InfluxSettings
from telluria.monitor.publishing.publisher import Publisher, open_bucket
from telluria.monitor.store.database import Store

TOKEN = "a-token-for-this-benchmark"


def children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_republish(directory: Path, server: InfluxDB) -> None:
    settings = InfluxSettings(url=server.url, token=TOKEN)
    config = load_config(directory).model_copy(update={"influxdb": settings})
    server.start()
    try:
        start, start_cpu, before_cpu = time.perf_counter(), time.process_time(), children_cpu_s()
        with open_bucket(config) as bucket, Store(directory) as store:
            Publisher(config, bucket, store, store, Event()).rebuild(lambda share: None)
        seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    finally:
        server.stop(signal.SIGKILL)
    assert not bucket.refused, bucket.refused
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{bucket.written:,} points in {seconds:.1f} s")
    print(f"CPU: Telluria {cpu:.1f} s, in {peak_mb:.0f} MB; InfluxDB {children_cpu_s() - before_cpu:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--stations", type=int, default=20)
    parser.add_argument("--years", type=int, default=1)
    parser.add_argument("--year", type=Path)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        monitor = shutil.copytree(chosen.year, scratch / "monitor") if chosen.year else one_year(scratch)
        lengthen(monitor, chosen.stations, chosen.years, with_blocks=True)
        time_republish(monitor, InfluxDB(scratch / "influxdb", *free_ports(1), TOKEN))
