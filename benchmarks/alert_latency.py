"""From a large earthquake's arrival to its webhook, in a running monitor.

    python -m benchmarks.alert_latency

`telluria run` watches a folder that holds three years of Taiwan's catalogue, moved in time so that it ends
now. Files then bring the ML 7.2 at Hualien, a large aftershock, and a revision. The time runs from the moment
the monitor has stored the event until the webhook has the message, forecasts included.
"""

import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.aftershocks import GDMS
from benchmarks.timing import TELLURIA
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import SECOND_US, YEAR_US, parse_time
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.library.catalogs import load_catalog
from telluria.monitor.store.database import Store
from tests.alerts.receivers import Endpoint, wait_for

CONFIG = """[region]
preset = "taiwan"
[web]
enabled = false
[[catalogs]]
name = "drop"
kind = "folder"
path = "drop"
poll = "1s"
[[alerts.recipients]]
name = "office"
role = "authority"
webhook = "{url}"
secret = "key"
"""


def drop(path, catalog, names):
    columns = {name: getattr(catalog, name) for name in ("latitude", "longitude", "depth_km", "magnitude")}
    times = pd.to_datetime(catalog.time_us, unit="us", utc=True)
    pd.DataFrame({"id": names, "time": times, **columns}).to_csv(path.with_suffix(".part"), index=False)
    path.with_suffix(".part").rename(path)


def value(directory, query):
    with Store(directory) as store:
        return store.value(query)


def measure(directory, endpoint):
    arrivals = []
    endpoint.before_answer = lambda: arrivals.append(wall_clock_us())
    wait_for(lambda: (directory / "telluria.db").exists(), 600)
    wait_for(lambda: value(directory, "SELECT count(*) FROM forecasts"), 600)
    time.sleep(5)  # for the monitor's start to finish
    start_us = wall_clock_us() - 30 * SECOND_US
    for number, (name, event, shock) in enumerate(
        [
            ("the main shock", "a", (start_us, 23.86, 121.58, 22.5, 7.2)),
            ("a large aftershock", "b", (start_us + 25 * SECOND_US, 24.13, 121.65, 13.4, 6.5)),
            ("a revision", "a", (start_us, 23.86, 121.58, 22.5, 6.7)),
        ]
    ):
        before = len(arrivals)
        drop(directory / f"drop/new{number}.csv", Catalog.of([shock[0]], *shock[1:]), [event])
        wait_for(lambda before=before: len(arrivals) > before)
        seconds = (arrivals[before] - value(directory, "SELECT max(known_us) FROM events")) / SECOND_US
        document = endpoint.documents()[before]
        whole = "with" if "A larger earthquake" in document["text"] else "WITHOUT"
        print(f"{name}: {seconds:.1f} s (target 5), {whole} its forecast: {document['headline']}")
        time.sleep(2)


if __name__ == "__main__":
    end_us = parse_time("2024-04-02T23:00")
    history = load_catalog(GDMS).between(end_us - 3 * YEAR_US, end_us)
    history = replace(
        history, time_us=history.time_us + wall_clock_us() - 600 * SECOND_US - history.time_us[-1]
    )
    with tempfile.TemporaryDirectory() as folder, Endpoint() as endpoint:
        directory = Path(folder)
        (directory / "drop").mkdir()
        (directory / "telluria.toml").write_text(CONFIG.format(url=endpoint.url))
        drop(directory / "drop/history.csv", history, [f"h{n}" for n in range(len(history))])
        with subprocess.Popen([TELLURIA, "run", directory]) as monitor:
            try:
                measure(directory, endpoint)
            finally:
                monitor.terminate()
