"""How often the forward filter is in the true state, under a daily cycle as strong as a real station's."""

from functools import cache

import numpy as np

from telluria.ingest.files.options import DEFAULT
from telluria.models.geoelectric.blocks import Blocks
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.geoelectric.training import train
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, HOUR_US
from telluria.monitor.config.stations import StationSettings
from telluria.monitor.library.station_inputs import without_storms
from telluria.monitor.library.waveforms import blocks_from_files
from telluria.monitor.simulation.networks import scenario_of
from telluria.monitor.simulation.records import packets
from telluria.monitor.worker.streams import stream_blocks
from validation.state_series import SHARED, START_US, TAIWAN, markov

LENGTH_US = 2 * BLOCK_US


def recovered(windows, truth, method="default"):
    """The share of valid windows in which the filter is right, whichever way it numbers the states."""
    state = train(windows, method=method).filter(windows) > 0.5
    agreement = (state == truth)[windows.valid].mean()
    return max(agreement, 1 - agreement)


def simulated_network(stations, days, seed=0, **options):
    """Each station's windows and true states, from raw samples with every fault of the simulator."""
    scenario, parts = scenario_of(TAIWAN, START_US, stations, seed=seed, **options), {}
    samples = packets(scenario, START_US, START_US + days * DAY_US)
    for code, blocks in stream_blocks(samples, lambda _: StationSettings()):
        parts.setdefault(code, []).append(blocks)
    network = [Blocks.gathered(p, p[0].first, p[-1].end).windows(LENGTH_US) for p in parts.values()]
    screened = without_storms(network, "default")
    return {code: (w, scenario.state(code, w.start_us)) for code, w in zip(parts, screened, strict=True)}


@cache
def stuart_shelf_blocks(station, shared=SHARED):
    path = shared / f"geoelectric/stuart_shelf/{station}_1Hz.csv.gz"
    (blocks,) = blocks_from_files([path], DEFAULT).values()
    return blocks


def stuart_shelf(station, shared=SHARED):
    return stuart_shelf_blocks(station, shared).windows(LENGTH_US)


def year_like(real, random, variance_ratio=4.0):
    """A year of a real station's windows, drawn by hour of day, with planted regimes of 61 days."""
    truth = markov(random, blocks=36_500)[::2] > 0
    year = Windows(START_US, LENGTH_US, np.ones(len(truth)), np.empty((len(truth), 8)))
    for hour in range(24):
        wanted, pool = (w.start_us % DAY_US // HOUR_US == hour for w in (year, real))
        year.indexes[wanted] = random.choice(real.indexes[pool & real.valid], wanted.sum())
    year.indexes[np.ix_(truth, [1, 5])] *= variance_ratio
    return year, truth


if __name__ == "__main__":
    print("A year of samples: valid windows (target: 90%), true state (target: 95%), the paper's")
    for code, (windows, truth) in simulated_network(6, 365).items():
        shares = windows.valid.mean(), recovered(windows, truth), recovered(windows, truth, "paper")
        print(f"  {code}" + "".join(f"{share:8.1%}" for share in shares))
    print("10 years like real indexes: true state (mean, worst), the paper's; regimes where none are")
    random = np.random.default_rng(0)
    for code in ("ST61", "ST62", "ST63", "ST64"):
        real = stuart_shelf(code)
        years = [year_like(real, random) for _ in range(10)]
        ours, paper = ([recovered(*year, method) for year in years] for method in ("default", "paper"))
        false = sum(train(year_like(real, random, 1)[0]).persistent for _ in range(10))
        print(f"  {code}{np.mean(ours):8.1%}{min(ours):8.1%}{np.mean(paper):8.1%}{false:5} of 10")
