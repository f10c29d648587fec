"""Catalogues that give dates without times."""

from dataclasses import replace

import numpy as np

from telluria.models.arrays import Bools
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US

_LEAST_EVENTS = 5


def date_only(catalog: Catalog) -> Bools:
    """Which events have only a date: those at the commonest time of day, if one in ten or more share it."""
    times_of_day = catalog.time_us % DAY_US
    values, counts = np.unique(times_of_day, return_counts=True)
    if counts.max(initial=0) < max(_LEAST_EVENTS, len(catalog) / 10):
        return np.zeros(len(catalog), dtype=bool)
    return times_of_day == values[counts.argmax()]


def with_times_of_day(catalog: Catalog, end_us: int) -> Catalog:
    """Spread the events that have only a date over their day, in their order, and before `end_us`.

    At one instant they could not trigger each other, and most aftershocks come within a day. The times are
    random but seeded, so equal input gives equal output.
    """
    vague = date_only(catalog)
    if not vague.any():
        return catalog
    time_us, dates_us = catalog.time_us.copy(), catalog.time_us[vague]
    delays_us = np.random.default_rng(0).random(len(dates_us)) * np.minimum(DAY_US, end_us - dates_us)
    time_us[vague] = np.sort(dates_us + delays_us.astype(np.int64))
    return replace(catalog, time_us=time_us)[np.argsort(time_us, kind="stable")]
