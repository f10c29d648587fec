"""The whole sequence forecast: both models, four windows, five magnitudes and the towns.

    python -m benchmarks.aftershocks

Each case runs in a new process that has been prepared as a monitor's is, and starts from a regional fit.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from numba.core.dispatcher import Dispatcher

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.towns import world_towns
from telluria.models.aftershocks.issuing import MODELS, case_of, forecast_sequence
from telluria.models.aftershocks.sequences import find_sequences
from telluria.models.forecast.training import train
from telluria.models.forecast.zones import moved
from telluria.models.geography import Box, Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, parse_time
from telluria.monitor.config.regions import preset
from telluria.monitor.jobs.schedule import prepare

GDMS = Path(__file__).parents[2] / "shared/data/catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def taiwan():
    catalog = read_catalogs([GDMS]).catalog
    fit = train(catalog, preset("taiwan").forecast_grid, 3.0, parse_time("2024-03-01"), mw_offset=-0.34)
    yield "Hualien, an hour after (target 3 s)", catalog, fit, parse_time("2024-04-03T01:00")
    yield "Hualien, three weeks after", catalog, fit, parse_time("2024-04-23")
    yield (
        "an ML 5.4 in Taiwan",
        catalog.between(None, parse_time("2024-03-15")),
        fit,
        parse_time("2024-03-03"),
    )


def megathrust():
    """An M9 off Tohoku, a year of background, and a month of aftershocks with none missing from M2.5."""
    rng, shock_us, box = np.random.default_rng(0), parse_time("2020"), Box(33, 43, 138, 146)
    usual, after = 10_000, 100_000
    days = np.append(rng.uniform(-365, 30, usual), 0.02 * (1501 ** rng.random(after) - 1))
    along_km, across_km = rng.uniform(-250, 250, usual + after), rng.normal(0, 45, usual + after)
    latitude, longitude = moved(38.2, 142.3, along_km, across_km + 0.25 * along_km)
    magnitude = np.minimum(2.45 - np.log10(rng.random(usual + after)), 7.9).round(1)
    events = Catalog.of(shock_us + np.rint(days * DAY_US) + 1, latitude, longitude, 25.0, magnitude)
    catalog = Catalog.joined([events, Catalog.of([shock_us], 38.3, 142.4, 29.0, 9.0)])
    fit = train(catalog, Grid.covering(box, 0.1), 2.5, shock_us)
    for name, lag_us in (("an hour", HOUR_US), ("a month", 30 * DAY_US)):
        yield f"an M9, complete from 2.5, {name} after (target 10 s, 1 GB)", catalog, fit, shock_us + lag_us


def compiled_loops():
    """Whether compiled or loaded from numba's cache."""
    modules = [module for name, module in sys.modules.items() if name.startswith("telluria.")]
    loops = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
    return sum(len(loop.signatures) for loop in loops)


def measure(cases):
    prepare()
    for name, catalog, fit, at_us in cases:
        for runs in (None, 10_000):
            compiled, started, used = compiled_loops(), time.perf_counter(), time.process_time()
            sequence = find_sequences(catalog, at_us, 5.0)[0]
            case = case_of(sequence, catalog, at_us, fit, runs=runs)
            ours, _ = (forecast_sequence(case, model, world_towns()) for model in MODELS)
            seconds, cpu = time.perf_counter() - started, time.process_time() - used
            peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{name}, {'command' if runs else 'monitor'}: {seconds:.2f} s ({cpu:.2f} s of CPU), "
                f"{dict(ours.parameters)['runs']:,.0f} futures, peak {peak_mb:.0f} MB, "
                f"{compiled_loops() - compiled} loops compiled"
            )


if __name__ == "__main__":
    if sys.argv[1:]:
        measure({"taiwan": taiwan, "megathrust": megathrust}[sys.argv[1]]())
    else:
        for group in ("taiwan", "megathrust") if GDMS.exists() else ("megathrust",):
            subprocess.run([sys.executable, "-m", "benchmarks.aftershocks", group], check=True)
