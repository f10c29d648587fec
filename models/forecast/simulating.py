"""Futures from a model and the catalogue as it stands.

Each future draws its own productivity for the sequences under way, and for every large shock in it.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from telluria.models.arrays import Array, Floats
from telluria.models.forecast import branching
from telluria.models.forecast.branching import QUANTILES, RUNG_QUANTILES, Tables, guide_of, run_futures
from telluria.models.forecast.cascade import growth_limit, missing_at
from telluria.models.forecast.coverage import Gaps
from telluria.models.forecast.first_generation import first_generation
from telluria.models.forecast.futures import Futures
from telluria.models.forecast.learning import SHOCK_SIGMA
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.sources import NEAR_ROWS, RUPTURE_ROWS, kernel_table
from telluria.models.forecast.triggering import sources_at
from telluria.models.forecast.zones import Capsule
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.etas.kernels import LADDER_KM2, Parameters, class_shares, classes_of
from telluria.models.seismicity.etas.parallel import MOST_THREADS, in_threads

RUNS = 10_000
MOST_EVENTS = 4_000_000  # in all runs; past this there are fewer runs, and then small events are sampled
LEAST_RUNS = 2000
_MEAN_IN_A_RUN = branching.MOST_EVENTS_IN_A_RUN / 20  # at most, so that next to no run is cut off
_BIN_WIDTH = 0.025
_NORMALS = ndtri((np.arange(QUANTILES) + 0.5) / QUANTILES)
_AROUND_KM = 50.0  # events this far outside a zone trigger events in it


def simulate(
    model: ForecastModel,
    catalog: Catalog,
    time_us: int,
    horizon_days: float,
    magnitude: float,
    seed: int = 0,
    runs: int = RUNS,
    zone: Capsule | None = None,
    gaps: Gaps = (),
) -> Futures:
    """The events of `magnitude` or more in `zone`, or else in the model's grid, in each of `runs` futures.

    Events below the model's mc follow the same law of magnitudes, and trigger nothing.
    """
    parameters, grid = model.etas, model.grid
    shown, reach = grid.box, grid.box.widened()
    if zone:
        shown, reach = zone.bounds(0.0, grid.box), zone.bounds(max(_AROUND_KM, zone.radius_km / 2), grid.box)
    sources = sources_at(model, catalog, time_us, gaps)
    first = first_generation(model, sources, horizon_days, reach, missing_at(gaps, time_us))
    least = min(magnitude, model.magnitudes.mc)
    expected = max(first.expected * float(model.magnitudes.share_above(least)), 1)
    runs = min(runs, max(LEAST_RUNS, int(MOST_EVENTS / expected)))
    bins, shares, whole_from = _magnitude_bins(
        model, least, min(MOST_EVENTS / runs, _MEAN_IN_A_RUN) / expected
    )
    drawn, within = shares.sum(), float(parameters.omori.share_within(horizon_days))
    running, magnitude_running = first.running * drawn, np.cumsum(shares) / drawn
    growth_days, damping = growth_limit(parameters, model.magnitudes)
    tables = Tables(
        sources=first.sources,
        running=running,
        guide=guide_of(running),
        batches=first.batches * [drawn, drawn, 1, 1, 1],
        magnitude_running=magnitude_running,
        magnitude_guide=guide_of(magnitude_running),
        bins=bins * [1, 1, within * drawn, within * drawn, 1, 1],
        bin_width=_BIN_WIDTH,
        delays=parameters.omori.delay_of(np.linspace(0, within, QUANTILES + 1)),
        normals=_NORMALS,
        lognormals=np.exp(SHOCK_SIGMA * _NORMALS) / np.exp(SHOCK_SIGMA * _NORMALS).mean(),
        steps_km=_steps_km(parameters),
        cell=(float(grid.step_latitude), float(grid.step_longitude)),
        reach=_edges(reach),
        shown=_edges(shown),
        least=float(magnitude),
        horizon_days=float(horizon_days),
        growth_days=growth_days,
        damping=damping,
    )
    seeds = np.random.default_rng(seed).integers(2**63, size=runs, dtype=np.uint64)
    groups = np.array_split(seeds, MOST_THREADS if expected * runs > 200_000 else 1)
    done = in_threads(lambda group: _run(tables, group, zone), groups)
    counts, listed = zip(*(piece for pieces in done for piece in pieces), strict=True)
    run = np.repeat(np.arange(runs, dtype=np.int32), np.concatenate(counts))
    whole_from = max(whole_from, magnitude)
    return Futures(
        time_us, horizon_days, runs, whole_from, model.mw_offset, run, *np.concatenate(listed, axis=1)
    )


def _edges(box: Box) -> tuple[float, float, float, float]:
    return float(box.south), float(box.north), float(box.west), float(box.east)


def _run(tables: Tables, seeds: Array, zone: Capsule | None) -> list[tuple[Array, Array]]:
    """For one group of runs after another: the number of events in each, and their columns."""
    pieces = []
    while len(seeds):
        listed = np.empty((6, 4 * branching.MOST_EVENTS_IN_A_RUN), dtype=np.float32)
        counts = np.empty(len(seeds), dtype=np.int64)
        done = run_futures(tables, seeds, listed, counts)
        counts, seeds = counts[:done], seeds[done:]
        listed = listed[:, : counts.sum()]
        if zone:
            inside = zone.contains(listed[1], listed[2])
            counts = np.bincount(np.repeat(np.arange(done), counts)[inside], minlength=done)
            listed = listed[:, inside]
        pieces.append((counts, listed))
    return pieces


def _magnitude_bins(model: ForecastModel, least: float, affordable: float) -> tuple[Floats, Floats, float]:
    """The bins for `Tables`, the events drawn in each for one at mc or more, and where sampling stops.

    If only the share `affordable` of the events can be simulated, the bins below some magnitude get no more
    events than that one has. Each event there stands for several, and triggers as much as they would.
    """
    law = model.magnitudes
    steps = np.arange(np.floor((least - law.mc) / _BIN_WIDTH + 1e-6), (law.maximum - law.mc) / _BIN_WIDTH)
    lows = law.mc + _BIN_WIDTH * steps
    shares = law.share_above(lows) - law.share_above(lows + _BIN_WIDTH)
    lows, shares = lows[shares > 0], shares[shares > 0]
    drawn_from = np.arange(len(shares)) * shares + np.cumsum(shares[::-1])[::-1]
    whole = int(np.argmax(drawn_from <= affordable * drawn_from[0]))
    drawn = np.minimum(shares, shares[whole])
    step = law.bin_width or _BIN_WIDTH / 2
    reported = law.mc + step * np.floor((lows + _BIN_WIDTH / 2 - law.mc) / step + 1e-6)
    classes = np.clip(classes_of(reported, law.mc), 0, len(class_shares(law)) - 1)
    near = model.etas.parts(classes)[0][0]
    offspring = (
        np.array([near, model.etas.productivity(classes) - near]) * (lows >= law.mc - 1e-6) * shares / drawn
    )
    bins = np.column_stack([lows, shares / drawn, *offspring, NEAR_ROWS + classes, RUPTURE_ROWS + classes])
    return bins, drawn, float(lows[whole])


@lru_cache(maxsize=4)
def _steps_km(parameters: Parameters) -> Array:
    """For each kernel, equally likely widths of its Gaussians."""
    levels = (np.arange(RUNG_QUANTILES) + 0.5) / RUNG_QUANTILES
    rungs = [np.searchsorted(running, levels) for running in np.cumsum(kernel_table(parameters), axis=1)]
    return np.sqrt(LADDER_KM2).astype(np.float32)[np.minimum(rungs, len(LADDER_KM2) - 1)]
