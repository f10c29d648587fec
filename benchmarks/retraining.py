"""Training many stations at once through the monitor's job: the cores used, and the memory of each."""

import multiprocessing
import os
import re
import tempfile
import time
from pathlib import Path

from telluria.models.geoelectric.sampling import BLOCK_US, BLOCKS_A_DAY
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.runner import ProcessPool
from telluria.monitor.jobs.stations import training
from telluria.monitor.simulation.blocks import SimulatedBlocks
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.worker.output import Output
from validation.state_series import START_US, TAIWAN

STATIONS, DAYS = 40, 731


def peak_mb():
    """Of the largest job process so far."""
    reports = (Path(f"/proc/{child.pid}/status").read_text() for child in multiprocessing.active_children())
    return max(int(re.search(r"VmHWM:\s*(\d+)", report)[1]) for report in reports) / 1024


def seconds(results):
    began = time.perf_counter()
    assert all(isinstance(result, training.Trained) for result in results)
    return time.perf_counter() - began


def run(folder):
    (folder / "telluria.toml").write_text('[region]\npreset = "taiwan"\n')
    config, first = load_config(folder), START_US // BLOCK_US
    with Hub(config) as hub, ProcessPool() as pool:
        source = SimulatedBlocks(scenario_of(TAIWAN, START_US, STATIONS))
        for block in range(first, first + DAYS * BLOCKS_A_DAY, 17 * BLOCKS_A_DAY):
            found = source(block, block + 17 * BLOCKS_A_DAY)
            hub.accept((Output(code, b.end * BLOCK_US, blocks=[b]) for code, b in found), settle=True)
        tasks, cores = list(training.due(hub.store, config, 0)), os.cpu_count()
        training.compute(hub.store, config, tasks[0])
        seconds(pool.results(training.JOB, config, tasks[: 4 * cores]))
        few_mb = peak_mb()
        alone_s = seconds(training.compute(hub.store, config, task) for task in tasks * 3)
        together_s = seconds(pool.results(training.JOB, config, tasks * 3))
        print(f"{3 * len(tasks)} trainings from scratch, on two years of blocks each")
        print(f"one process {alone_s:.1f} s, {cores} processes {together_s:.1f} s")
        print(f"{alone_s / together_s:.1f} times as fast (target: every core)")
        print(f"peak memory of a process: {few_mb:.0f} MB after a few, {peak_mb():.0f} MB after all")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder))
