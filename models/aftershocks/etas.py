"""Our sequence model: counts and chances read from simulated ETAS futures."""

from dataclasses import replace
from typing import Any

import numpy as np

from telluria.models.aftershocks.interface import RATE_EDGES_DAYS, WINDOW_DAYS, Case, Prediction
from telluria.models.arrays import Floats, Ints
from telluria.models.forecast.futures import Futures
from telluria.models.forecast.simulating import simulate


def predict(case: Case) -> Prediction:
    """Simulate a year in the zone, background included, and count."""
    law, zone, magnitudes = case.region.magnitudes, case.sequence.zone, case.magnitudes
    futures = simulate(
        case.region,
        case.catalog,
        case.time_us,
        float(WINDOW_DAYS[-1]),
        float(magnitudes[0]),
        case.seed,
        case.runs,
        zone,
        case.gaps,
    )
    if not (inside := zone.spans(futures.depth_km)).all():
        columns: dict[str, Any] = {
            k: v[inside] for k, v in vars(futures).items() if isinstance(v, np.ndarray)
        }
        futures = replace(futures, **columns)
    shares = law.share_above(magnitudes) / law.share_above(magnitudes[0])
    counts, probability = counts_and_chances(futures, magnitudes, shares)
    return Prediction(
        counts,
        probability,
        np.maximum(np.outer(counts[:, 0].mean(axis=1), shares), probability),
        _rates_until(futures, _first_days(futures, magnitudes[-1])),
        {"b": law.b_value, "runs": futures.runs},
        lambda latitude, longitude: futures.shaking(latitude, longitude, WINDOW_DAYS),
    )


def counts_and_chances(futures: Futures, magnitudes: Floats, shares: Floats) -> tuple[Ints, Floats]:
    """Counts by window, magnitude and run, and the chances of at least one by window and magnitude.

    `shares` is the chance that a listed event reaches each magnitude. The fraction f of runs that have such
    an event says little when it is rare. By Wald's identity the chance is also w = share * the mean number
    of events up to and with the first such one, which is precise just then. The result is f f + (1 - f) w.
    """
    windows, runs = len(WINDOW_DAYS), futures.runs
    window = (futures.days >= WINDOW_DAYS[:-1, None]).sum(axis=0)
    counts = np.empty((windows, len(magnitudes), runs), dtype=np.int64)
    chances = np.empty((windows, len(magnitudes)))
    for column, magnitude in enumerate(magnitudes):
        chosen = np.flatnonzero(futures.chosen(magnitude))
        each = np.bincount(
            window[chosen] * runs + futures.run[chosen], futures.weight[chosen], windows * runs
        )
        counts[:, column] = np.rint(each.reshape(windows, runs).cumsum(axis=0))
        chances[:, column] = fraction = (counts[:, column] > 0).mean(axis=1)
        if fraction[0] < 1:
            tried = futures.weight * (futures.days <= _first_days(futures, magnitude)[futures.run])
            tries = np.bincount(window, tried, windows).cumsum() / runs
            chances[:, column] = fraction**2 + (1 - fraction) * np.minimum(shares[column] * tries, 1)
    by_size = np.argsort(magnitudes, kind="stable")
    chances[:, by_size] = np.minimum.accumulate(np.maximum.accumulate(chances)[:, by_size], axis=1)
    return counts, chances


def _first_days(futures: Futures, magnitude: float) -> Floats:
    """When each run first has an event of `magnitude` or more; infinity if it has none."""
    chosen, first = futures.chosen(magnitude), np.full(futures.runs, np.inf, dtype=futures.days.dtype)
    np.minimum.at(first, futures.run[chosen], futures.days[chosen])
    return first


def _rates_until(futures: Futures, until_days: Floats) -> Floats:
    """The rate a day in each period, with each run followed only until its own time."""
    followed = futures.days < until_days[futures.run]
    period = np.searchsorted(RATE_EDGES_DAYS[1:-1], futures.days[followed], side="right")
    events = np.bincount(period, futures.weight[followed], len(RATE_EDGES_DAYS) - 1)
    days = np.diff(np.minimum(RATE_EDGES_DAYS, until_days[:, None]).sum(axis=0))
    return np.divide(events, days, out=np.full(len(days), np.inf), where=days > 0)
