"""A station's history, reduced to what a chart can show. The work does not grow with the span."""

import numpy as np

from telluria.models.arrays import Array, Floats, Ints
from telluria.models.geoelectric.flags import NO_FLAG
from telluria.models.geoelectric.windows import INDEX_NAMES
from telluria.models.times import DAY_US
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from telluria.monitor.store.posteriors import load_posteriors

FINE_SPAN_US = 15 * DAY_US  # up to this span every window is drawn, and beyond it one point a day
_MOST_DAYS = 370  # whose blocks are read for one chart


def daily_posterior(store: Store, code: str, first_day: int, days: int) -> tuple[Floats, Floats]:
    """Each day's mean P(state 1) over its valid windows, and the state that was flagged. NaN is none."""
    records = load_posteriors(store, code, first_day * DAY_US, (first_day + days) * DAY_US)
    records = records[records["valid"]]
    day = records["start_us"] // DAY_US - first_day
    flagged = np.full(days, np.nan)
    flagged[day] = _flagged(records)
    with np.errstate(invalid="ignore"):
        return np.bincount(day, records["probability"], days) / np.bincount(day, minlength=days), flagged


def _flagged(records: Array) -> Floats:
    return np.where(records["assessed"] & (records["flag"] != NO_FLAG), records["flag"], np.nan)


def _is_fine(length_us: int, start_us: int, end_us: int) -> bool:
    """Whether every window is drawn. A slow station's windows are a day or longer, so they always are."""
    return end_us - start_us <= FINE_SPAN_US or length_us >= DAY_US


def posterior_series(store: Store, code: str, length_us: int, start_us: int, end_us: int) -> dict[str, Array]:
    """The probability of state 1 and the flag, for every window of `length_us` or for every day."""
    if _is_fine(length_us, start_us, end_us):
        records = load_posteriors(store, code, start_us, end_us)
        time_us, flagged = (records["start_us"] + records["end_us"]) // 2, _flagged(records)
        probability = np.where(records["valid"], records["probability"], np.nan)
    else:
        days = np.arange(start_us // DAY_US, (end_us - 1) // DAY_US + 1)
        time_us = days * DAY_US + DAY_US // 2
        probability, flagged = daily_posterior(store, code, int(days[0]), len(days))
    return {"time_ms": time_us // 1000, "probability": probability.round(4), "flag": flagged}


def _medians(values: Floats) -> Floats:
    """Each column's lower median, leaving out the rows of NaN."""
    valid = values[~np.isnan(values[:, 0])]
    return np.sort(valid, axis=0)[(len(valid) - 1) // 2] if len(valid) else np.full(values.shape[1], np.nan)


def index_series(store: Store, code: str, length_us: int, start_us: int, end_us: int) -> dict[str, object]:
    """Every window, or daily medians; of a long span, every so many days'."""
    time_us: Ints
    if _is_fine(length_us, start_us, end_us):
        windows = load_windows(store, code, length_us, start_us, end_us)
        time_us, indexes, every = windows.start_us + length_us // 2, windows.indexes, 0
    else:
        first, last = start_us // DAY_US, (end_us - 1) // DAY_US
        every = (last - first) // _MOST_DAYS + 1
        days_us = np.arange(-(-first // every) * every, last + 1, every) * DAY_US
        span_us = max(DAY_US, 2 * length_us)
        found = (load_windows(store, code, length_us, at, at + span_us) for at in days_us.tolist())
        time_us, indexes = days_us + DAY_US // 2, np.array([_medians(windows.indexes) for windows in found])
    return {"time_ms": time_us // 1000, "every_days": every, **dict(zip(INDEX_NAMES, indexes.T, strict=True))}
