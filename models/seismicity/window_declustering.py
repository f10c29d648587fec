"""Mainshocks by the space-time windows of Gardner and Knopoff."""

import numpy as np

from telluria.models.arrays import Bools, Floats
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog


def window_km(magnitudes: Floats) -> Floats:
    """The radius of each mainshock's window."""
    return 10 ** (0.1238 * magnitudes + 0.983)


def window_days(magnitudes: Floats) -> Floats:
    """The length of each mainshock's window."""
    return 10 ** np.where(magnitudes >= 6.5, 0.032 * magnitudes + 2.7389, 0.5409 * magnitudes - 0.547)


def mainshocks(catalog: Catalog) -> Bools:
    """Which events lie in no larger mainshock's window. A window reaches as far back as ahead.

    >>> mainshocks(Catalog.of([0, 1, 2], [23, 23, 25], 121, 10, [4, 6, 4])).tolist()
    [False, True, True]
    """
    days, lengths, radii = catalog.days, window_days(catalog.magnitude), window_km(catalog.magnitude)
    firsts = np.searchsorted(days, days - lengths)
    lasts = np.searchsorted(days, days + lengths, side="right")
    latitude, longitude = catalog.latitude, catalog.longitude
    main, free = np.zeros(len(catalog), dtype=bool), np.ones(len(catalog), dtype=bool)
    for event in np.argsort(-catalog.magnitude, kind="stable"):
        if free[event]:
            main[event] = True
            others = firsts[event] + np.flatnonzero(free[firsts[event] : lasts[event]])
            apart = distance_km(latitude[event], longitude[event], latitude[others], longitude[others])
            free[others[apart <= radii[event]]] = False
    return main
