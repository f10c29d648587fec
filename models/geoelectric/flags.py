"""Persistent-state flags, with hysteresis.

A flag is raised once a station has spent 90% of the persistence time in one state, and lowered when that
share falls under half. With over a quarter of that time missing, the flag stays as it is, not assessed.
"""

import numpy as np
from numba import njit

from telluria.models.arrays import Array, Bools, Floats, Ints

NO_FLAG = -1
RAISE_SHARE, LOWER_SHARE, MEASURED_SHARE = 0.9, 0.5, 0.75
_FEWEST_WINDOWS = 4


def persistence_for(wanted_us: int, length_us: int) -> int:
    """The time that a state must hold: as configured, or four windows if that is longer."""
    return max(wanted_us, _FEWEST_WINDOWS * length_us)


@njit(cache=True)
def persistent_flags(
    start_us: Ints,
    end_us: Ints,
    probability: Floats,
    valid: Bools,
    known: int,
    flag: int,
    persistence_us: int,
) -> tuple[Array, Bools]:
    """The flag (a state, or NO_FLAG) after each window, and whether it could be assessed.

    The first `known` windows are history, which ended with `flag`; the results are for the rest. The history
    must cover the persistence time, or all the time since the flags started.
    """
    flags = np.empty(len(valid) - known, dtype=np.int8)
    assessed = np.empty(len(flags), dtype=np.bool_)
    spent = np.zeros(2, dtype=np.int64)
    oldest = 0
    for i in range(len(valid)):
        spent[int(probability[i] > 0.5)] += valid[i] * (end_us[i] - start_us[i])
        while end_us[oldest] <= end_us[i] - persistence_us:
            spent[int(probability[oldest] > 0.5)] -= valid[oldest] * (end_us[oldest] - start_us[oldest])
            oldest += 1
        if i < known:
            continue
        measured = spent[0] + spent[1]
        assessed[i - known] = measured >= MEASURED_SHARE * persistence_us
        if assessed[i - known] and valid[i]:
            if flag != NO_FLAG and spent[flag] < LOWER_SHARE * measured:
                flag = NO_FLAG
            state = int(probability[i] > 0.5)
            if end_us[i] - start_us[0] >= persistence_us and spent[state] >= RAISE_SHARE * measured:
                flag = state
        flags[i - known] = flag
    return flags, assessed
