"""Our sequence model: counts and chances read from simulated ETAS futures."""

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
    futures = futures.only(zone.spans(futures.depth_km))
    shares = law.share_above(magnitudes) / law.share_above(magnitudes[0])
    counts, probability, first_days = counts_and_chances(futures, magnitudes, shares)
    return Prediction(
        counts,
        probability,
        np.maximum(np.outer(counts[:, 0].mean(axis=1), shares), probability),
        _rates_until(futures, first_days[-1]),
        {"b": law.b_value, "runs": futures.runs},
        lambda latitude, longitude: futures.shaking(latitude, longitude, WINDOW_DAYS),
    )


def counts_and_chances(futures: Futures, magnitudes: Floats, shares: Floats) -> tuple[Ints, Floats, Floats]:
    """Counts by window, magnitude and run; chances by window and magnitude; and each run's first such days.

    `shares` is the chance that a listed event reaches each magnitude. The fraction f of runs that have such
    an event says little when it is rare. By Wald's identity the chance is also w = share * the mean number
    of events up to and with the first such one, which is precise just then. The result is f f + (1 - f) w.
    """
    counts, first_days, tries = futures.tally(magnitudes, WINDOW_DAYS)
    fraction = (counts > 0).mean(axis=2)
    chances = fraction**2 + (1 - fraction) * np.minimum(shares * tries, 1)
    by_size = np.argsort(magnitudes, kind="stable")
    chances[:, by_size] = np.minimum.accumulate(np.maximum.accumulate(chances)[:, by_size], axis=1)
    return counts, chances, first_days


def _rates_until(futures: Futures, until_days: Floats) -> Floats:
    """The rate a day in each period, with each run followed only until its own time."""
    followed = futures.days < until_days[futures.run]
    period = (futures.days >= RATE_EDGES_DAYS[1:-1, None]).sum(axis=0, dtype=np.uint8)
    events = np.bincount(period, futures.weight * followed, len(RATE_EDGES_DAYS) - 1)
    days = np.diff(np.minimum(RATE_EDGES_DAYS, until_days[:, None]).sum(axis=0))
    return np.divide(events, days, out=np.full(len(days), np.inf), where=days > 0)
