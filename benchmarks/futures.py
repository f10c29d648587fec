"""Simulated futures: events a second, and a magnitude 9 in a catalogue that is complete from 2.5."""

import resource
import sys
import time

import numpy as np
from numba.core.dispatcher import Dispatcher

from telluria.models.forecast.issuing import issue
from telluria.models.forecast.simulating import simulate
from telluria.models.forecast.training import train
from telluria.models.forecast.warming import warm_up
from telluria.models.forecast.zones import moved
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US

GRID = Grid.covering(Box(34, 42, 138, 146), 0.1)


def great_sequence(count):
    """A magnitude 9, and `count` aftershocks in a day on 500 by 150 km."""
    rng = np.random.default_rng(0)
    north, east = moved(38, 142, rng.uniform(-250, 250, count), rng.uniform(-75, 75, count))
    days, magnitudes = 0.05 * (21 ** rng.random(count) - 1), 2.5 + rng.exponential(0.434, count)
    return Catalog.joined(
        [Catalog.of([0], 38, 142, 25, 9.0), Catalog.of(days * DAY_US, north, east, 25, magnitudes)]
    )


def compiled():
    """How many versions of the forecast's loops have been compiled."""
    modules = [vars(module) for name, module in sys.modules.items() if name.startswith("telluria.models")]
    loops = {id(loop): loop for names in modules for loop in names.values() if isinstance(loop, Dispatcher)}
    return sum(len(loop.signatures) for loop in loops.values())


def timed(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    return function(*arguments), time.perf_counter() - wall, time.process_time() - cpu


if __name__ == "__main__":
    warm_up()
    warmed = compiled()
    model, catalog = train(Catalog.joined([]), GRID, 2.5, 0), great_sequence(100_000)
    _, issuing, issuing_cpu = timed(issue, model, catalog, DAY_US)
    futures, wall, cpu = timed(simulate, model, catalog, DAY_US, 365.0, 3.0)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"M9 with 100,000 aftershocks: maps and {futures.runs:,} years take {issuing + wall:.1f} s "
        f"({issuing_cpu + cpu:.1f} CPU s) and {megabytes:.0f} MB (target: 10 s, 1 GB)"
    )
    shock = Catalog.of([0], 38, 142, 10, 6.5)
    futures, wall, cpu = min(
        (timed(simulate, model, shock, 1000, 7.0, 2.5) for _ in range(3)), key=lambda t: t[1]
    )
    events = len(futures.run) / 1e6
    print(
        f"{events:.1f} million simulated events: {events / wall:.0f} million a second, "
        f"{events / cpu:.0f} million a CPU second (target: 20 million a second on two cores)"
    )
    print(f"Loops compiled after the warm-up: {compiled() - warmed} (target: 0)")
