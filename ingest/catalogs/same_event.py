"""The one rule for when two reports are the same earthquake, in files and in the store."""

import numpy as np

from telluria.models.arrays import Bools, Floats, Ints
from telluria.models.geography import distance_km
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import SECOND_US

# How far apart two reports of one earthquake may be, in seconds, km and units of magnitude.
LARGE = (16, 100, 1)  # when either has a magnitude of 4 or more
SMALL = (3, 30, 1)
SAME_ID = (120, 500, np.inf)  # a first, automatic solution can be far off
NEAR_US = LARGE[0] * SECOND_US
_NEIGHBOURS = 8  # on each side in time


def _apart(first: Catalog, second: Catalog) -> Floats:
    """Seconds, km and units of magnitude between the reports of two equally long lists: (reports, 3)."""
    km = distance_km(first.latitude, first.longitude, second.latitude, second.longitude)
    seconds, units = (first.time_us - second.time_us) / SECOND_US, first.magnitude - second.magnitude
    return np.abs(np.column_stack([seconds, km, units.round(6)]))


def _misfit(first: Catalog, second: Catalog) -> Floats:
    """`_apart`, as shares of what reports without a common id are allowed."""
    large = np.maximum(first.magnitude, second.magnitude) >= 4
    return _apart(first, second) / np.where(large[:, None], LARGE, SMALL)


def same_origin(first: Catalog, second: Catalog) -> Bools:
    """Row by row, whether two reports are close in time and place, whatever their magnitudes."""
    seconds, km, _ = _apart(first, second).T
    return (seconds <= LARGE[0]) & (km <= LARGE[1])


def is_row_number(name: str) -> bool:
    """Whether an id is so short a number that another file may well give it to another event."""
    return name.isdecimal() and len(name) <= 5


def is_revision(old: Catalog, new: Catalog) -> Bools:
    """Row by row, whether two reports that share an id are one earthquake.

    An id alone never decides. One that may be a row's number counts for nothing.
    """
    telling = np.array([not is_row_number(name) for name in new.id], bool)
    return np.where(telling, (_apart(old, new) <= SAME_ID).all(axis=1), (_misfit(old, new) <= 1).all(axis=1))


def near_pairs(events: Catalog, group: Ints) -> list[tuple[int, int]]:
    """Reports from different groups, such as files or agencies, that may be one event, the closest first."""
    pairs, misfits = [], []
    for lag in range(1, _NEIGHBOURS + 1):
        soon = events.time_us[lag:] - events.time_us[:-lag] <= NEAR_US
        rows = np.flatnonzero(soon & (group[lag:] != group[:-lag]))
        misfit = _misfit(events[rows], events[rows + lag])
        near = (misfit <= 1).all(axis=1)
        pairs.append(np.column_stack([rows, rows + lag])[near])
        misfits.append(misfit.sum(axis=1)[near])
    return np.concatenate(pairs)[np.argsort(np.concatenate(misfits), kind="stable")].tolist()


def matching_pairs(first: Catalog, second: Catalog) -> list[tuple[int, int]]:
    """Positions in `first` and in `second` that are one earthquake, each at most once, the closest first.

    >>> matching_pairs(Catalog.of([0, 10**7], 23, 121, 9, 5), Catalog.of([9 * 10**6], 23.1, 121, 9, 5.2))
    [(1, 0)]
    """
    position = np.argsort(np.r_[first.time_us, second.time_us], kind="stable")
    matched, taken = [], set[int]()
    for pair in near_pairs(Catalog.joined([first, second]), (position >= len(first)).astype(np.int64)):
        if taken.isdisjoint(pair):
            taken.update(pair)
            ours, theirs = sorted(position[list(pair)].tolist())
            matched.append((ours, theirs - len(first)))
    return matched
