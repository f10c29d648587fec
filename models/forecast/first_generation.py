"""What starts each simulated future: the background's events, and the direct offspring of past ones."""

from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast import branching
from telluria.models.forecast.cascade import Missing, cascade, descendants
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.sources import Sources
from telluria.models.geography import KM_PER_DEGREE, Box

BACKGROUND_VARIANCE = 0.02  # of the log of the background's rate
_STRETCHES_DAYS = np.array([0, 0.005, 1 / 24, 0.25, 1, 3, 7, 15, 30, 90, 180, 365, 1000, 2000])


@dataclass(frozen=True, eq=False)
class FirstGeneration:
    """The fields of `branching.Tables` with the same names, for events at mc or more."""

    sources: Floats
    running: Floats
    batches: Floats
    expected: float  # about the mean number of events in a run, over all generations


def first_generation(
    model: ForecastModel, sources: Sources, horizon_days: float, reach: Box, missing: Missing
) -> FirstGeneration:
    """The background's cells and the sources within `reach`.

    Each is scaled up by what a gap in the catalogue has hidden, to the mean that the maps give it.
    """
    parameters, law = model.etas, model.magnitudes
    expected, edges = cascade(parameters, law, horizon_days, missing), _stretches(horizon_days)
    north, east, side = model.foci
    cells = np.flatnonzero(reach.contains(north, east))
    depths_km = model.depth_layers()[:, cells]
    layers = len(depths_km)
    daily = np.tile(model.background[cells] / layers, layers) * (
        1 + expected.missed_days / expected.fresh_days
    )
    near = np.flatnonzero(reach.contains(sources.latitude, sources.longitude))
    near = near[np.argsort(sources.sequence[near], kind="stable")]
    ages, productivity = sources.age_days[near], sources.productivity[near]
    with_gaps, without = descendants([expected, cascade(parameters, law, horizon_days)], ages).sum(axis=1)
    in_all = productivity * with_gaps
    if missing:
        productivity = in_all / np.maximum(without, 1e-300)
    triggered = productivity * np.diff(parameters.omori.share_within(ages + edges[:, None]), axis=0)
    amounts = np.hstack([np.diff(edges)[:, None] * daily, triggered, np.zeros((len(edges) - 1, 1))])

    rows = np.zeros((amounts.shape[1], branching.COLUMNS))  # the last is empty, so that there always is one
    for column, of_cells, of_sources in (
        (branching.LATITUDE, np.tile(north[cells], layers), sources.latitude[near]),
        (branching.LONGITUDE, np.tile(east[cells], layers), sources.longitude[near]),
        (branching.DEPTH, depths_km.ravel(), sources.depth_km[near]),
        (branching.DAYS, np.tile(side[cells], layers), ages + parameters.c),
        (branching.KERNEL, branching.BACKGROUND, sources.kernel[near]),
    ):
        rows[: len(daily), column], rows[len(daily) : -1, column] = of_cells, of_sources
    rows[:, branching.LONGITUDE] = reach.unwrap(rows[:, branching.LONGITUDE])
    rows[:, branching.BY_DEPTH] = parameters.depth_factor(rows[:, branching.DEPTH])
    rows[:, branching.EAST_PER_KM] = 1 / (KM_PER_DEGREE * np.cos(np.radians(rows[:, branching.LATITUDE])))

    running = np.cumsum(amounts)
    firsts = np.searchsorted(sources.sequence[near], np.arange(len(sources.sequence_variance) + 1))
    sums = np.append(0, running)[
        np.append(0, len(daily) + firsts) + len(rows) * np.arange(len(amounts))[:, None]
    ]
    columns = sums[:, :-1], sums[:, 1:], edges[:-1, None], edges[1:, None], _sigmas(sources, edges)
    batches = np.stack(np.broadcast_arrays(*columns), axis=2).reshape(-1, 5)
    total = daily.sum() * expected.fresh_days + in_all.sum()
    return FirstGeneration(rows, running, batches[batches[:, 1] > batches[:, 0]], float(total))


def _stretches(horizon_days: float) -> Floats:
    """The edges of the stretches of time, in each of which a sequence's rate is uncertain by one factor."""
    return np.append(_STRETCHES_DAYS[: np.searchsorted(_STRETCHES_DAYS, horizon_days)], horizon_days)


def _sigmas(sources: Sources, edges: Floats) -> Floats:
    """The standard deviation of the log of the rate, by stretch: for the background, then each sequence."""
    variance = sources.variance_at((edges[:-1, None] + edges[1:, None]) / 2)
    return np.sqrt(np.column_stack([np.full(len(variance), BACKGROUND_VARIANCE), variance]))
