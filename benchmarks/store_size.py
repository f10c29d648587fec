"""The room that a station-year takes in the store: HUZS's two days of counts, repeated."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.times import DAY_US
from telluria.monitor.clock import wall_clock_us
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.hub.workers import Workers

HUZS = Path(__file__).parents[2] / "shared/data/geoelectric/huzs"
REPEATS = 5


def gigabytes_a_year(path):
    packets, sizes = list(read_waveforms([path], exact_times=False)), []
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "telluria.toml").write_text('[region]\npreset = "taiwan"\n')
        with Hub(load_config(Path(folder))) as hub:
            workers = Workers(hub)
            for repeat in range(REPEATS + 1):
                for packet in packets:
                    moved = replace(packet, start_us=packet.start_us + repeat * 2 * DAY_US)
                    workers.get("HUZS").add(moved, wall_clock_us(), in_order=True)
                workers.commit(["HUZS"])
                sizes.append(hub.store.value("PRAGMA page_count") * hub.store.value("PRAGMA page_size"))
    return (sizes[-1] - sizes[0]) / (2 * REPEATS) * 365.25 / 1e9


if __name__ == "__main__":
    if not HUZS.is_dir():
        sys.exit(f"the records of HUZS are not in {HUZS}")
    print(
        f"Counts at 15 Hz: {gigabytes_a_year(HUZS / 'HUZS_15Hz_counts.mseed2'):.3f} GB a year (target 0.15)"
    )
    print(f"Volts at 1 Hz: {gigabytes_a_year(HUZS / 'HUZS_1Hz_volts.mseed3'):.3f} GB a year")
