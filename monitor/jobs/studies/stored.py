"""What the studies read from a monitor's store."""

import math

from telluria.models.errors import InputError
from telluria.models.phrase import Phrase
from telluria.models.studies.tips.study import AlarmStation
from telluria.models.times import DAY_US, YEAR_US
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.events import complete_span, sources
from telluria.monitor.store.stations import all_stations

LONGEST_HISTORY_US = 10 * YEAR_US


def least_magnitude(store: Store) -> float:
    """The lowest magnitude from which any source is complete, on the region's scale."""
    return min((source.mc + source.offset for source in sources(store)), default=-math.inf)


def complete_period(store: Store, at_us: int, magnitude: float) -> tuple[int, int]:
    """The newest unbroken period in which some source is complete from `magnitude`."""
    able = (source for source in sources(store) if source.mc + source.offset <= magnitude + 1e-6)
    spans = sorted(filter(None, (complete_span(store, source.name, at_us) for source in able)))
    if not spans:
        if not sources(store):
            raise InputError(Phrase("the monitor has no catalogue at all"))
        raise InputError(
            Phrase("the monitor has no catalogue complete from magnitude {least:g}", least=magnitude)
        )
    start_us, end_us = spans[0]
    for since_us, until_us in spans:
        start_us, end_us = (since_us if since_us > end_us else start_us), max(end_us, until_us)
    return start_us, end_us


def stored_stations(store: Store, at_us: int) -> list[AlarmStation]:
    """The days of each located station's present epoch, up to `at_us` even if it has gone silent."""
    stations = []
    for one in all_stations(store):
        start_us, ready_us = one.history_us
        if one.latitude is not None and one.longitude is not None and ready_us - start_us >= DAY_US:
            days = load_windows(store, one.code, DAY_US, max(start_us, at_us - LONGEST_HISTORY_US), at_us)
            if len(days):
                stations.append(
                    AlarmStation(one.code, one.latitude, one.longitude, days.without(days.end_us > ready_us))
                )
    return stations
