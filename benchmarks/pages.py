"""Every page and each of its data requests, with seven years of 200 stations stored.

Making that store takes most of the time. Give a monitor's folder to use it instead.
"""

import sys
import tempfile
import threading
import time
from pathlib import Path

import httpx

from benchmarks.long_store import lengthen, one_year
from benchmarks.timing import best_seconds
from telluria.models.times import DAY_US, format_time
from telluria.monitor.config.file import load_config
from telluria.monitor.config.studies import STUDIES
from telluria.monitor.store.database import Store
from telluria.monitor.store.sequences import sequences_at
from telluria.monitor.store.stations import all_stations
from telluria.monitor.store.studies import runs
from telluria.monitor.web.listening import address_of, listen
from telluria.monitor.web.server import draw_ahead, serve

TARGET_S = 0.3


def paths(directory: Path) -> list[str]:
    box = load_config(directory).region.box
    with Store(directory) as store:
        past = f"at={format_time(store.clock_us - 10 * DAY_US)}&horizon=30&magnitude=4"
        largest = sorted(sequences_at(store, ended=True), key=lambda one: -one.main.magnitude)[:1]
        codes = [station.code for station in all_stations(store)][-1:]
        figures = [
            f"/studies/{name}/{run.id}.png"
            for name in STUDIES
            for run in runs(store, name, 1)
            if run.reported
        ]
    place = f"place={(box.south + box.north) / 2:.2f},{(box.west + box.east) / 2:.2f}"
    found = f"""/ /?language=zh-TW /?{place} /?{past} /towns?q=an /api/geography /api/cells
        /api/cells?layer=shaking&horizon=30 /api/cells?layer=stations /api/marks /api/marks?{past}
        /api/place?{place} /api/place?{place}&span=all&horizon=30 /sequences /stations /stations?page=3
        /skill /api/skill /alerts /alerts/feed.atom /bulletin /bulletin/map.png /studies /health /metrics"""
    for name in (sequence.id for sequence in largest):
        found += f" /sequences/{name} /api/sequences/{name}/marks /api/sequences/{name}/charts"
    for code in codes:
        found += f""" /stations/detail?code={code} /api/series?code={code}&days=14
            /api/series?code={code}&days=100000 /api/reliability?code={code}
            /api/signal?code={code}&length=3"""
    return [*found.split(), *figures]


def time_pages(directory: Path) -> None:
    config, stop = load_config(directory), threading.Event()
    listener = listen(config.web.model_copy(update={"port": 0}))
    with httpx.Client(base_url=address_of(listener), timeout=120, trust_env=False) as client:
        threading.Thread(target=serve, args=(config, listener, stop)).start()
        try:
            client.get("/static/icon.svg")  # waits until the server has started
            seconds = best_seconds(draw_ahead, config, set(), repeats=1)
            print(f"Drawing the pictures ahead, as the server does when they are new: {seconds:.1f} s")
            print(f"{'':<60} first  (CPU)  again   (seconds; target {TARGET_S})")
            for path in paths(directory):
                start, start_cpu = time.perf_counter(), time.process_time()
                size = client.get(path).raise_for_status().num_bytes_downloaded
                first, cpu = time.perf_counter() - start, time.process_time() - start_cpu
                again = best_seconds(client.get, path, repeats=2)
                print(f"{path:<60} {first:5.3f}  {cpu:5.3f}  {again:5.3f}  {size / 1000:4.0f} kB")
        finally:
            stop.set()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_pages(Path(sys.argv[1]) if sys.argv[1:] else lengthen(one_year(Path(scratch))))
