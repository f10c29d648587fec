"""From a station's daily skewness and kurtosis to alarms, and the search over their 756,000 settings.

Days are positions in the station's arrays. A day's alarm depends on earlier days only. A day whose
observation period is less than half measured is not judged: it is neither alarmed nor quiet.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints

RADII_KM = np.arange(20, 101, 10)  # Rc
SPREADS = np.arange(1, 11)  # Athr
INDEX_COUNTS = np.arange(1, 5)  # Nthr
OBSERVED_DAYS = np.arange(5, 101, 5)  # Tobs
TENTHS = np.arange(1, 6)  # Tthr / Tobs
LEAD_DAYS = np.arange(0, 101, 5)  # Tlead
GRID = (SPREADS, INDEX_COUNTS, OBSERVED_DAYS, TENTHS, LEAD_DAYS, RADII_KM)
_LEAST_DAYS = (OBSERVED_DAYS[:, None] * TENTHS + 9) // 10  # Tthr, rounded up
BASELINE_DAYS = 1000
LEAST_BASELINE_DAYS = 100
LEAST_TARGETS = 5  # with fewer, some model catches them all by chance
BEST_MODELS = 10


@dataclass(frozen=True)
class AlarmModel:
    """One setting, with its record on the training days."""

    spread: int  # Athr
    indexes: int  # Nthr
    observed_days: int  # Tobs
    anomalous_days: int  # Tthr
    lead_days: int  # Tlead
    radius_km: int  # Rc
    predicted_days: int  # Tpred
    score: float  # 1 - alarmed share - missed share
    hit_rate: float


def departures(indexes: Floats) -> Floats:
    """Each day's |index - median| / IQR of the 1,000 days before, largest first; a row of NaN if unknown.

    So at least Nthr indexes are anomalous when column Nthr - 1 exceeds Athr.
    """
    past = pd.DataFrame(indexes).shift().rolling(BASELINE_DAYS, min_periods=LEAST_BASELINE_DAYS)
    low, median, high = (past.quantile(share).to_numpy() for share in (0.25, 0.5, 0.75))
    sizes = np.abs(indexes - median) / np.where(high > low, high - low, np.nan)
    return np.where(np.isnan(sizes).any(axis=1, keepdims=True), np.nan, -np.sort(-sizes, axis=1))


def _totals(marks: Bools) -> Ints:
    """How many marked days lie before each day, along the last axis."""
    totals = np.zeros((*marks.shape[:-1], marks.shape[-1] + 1), dtype=np.int64)
    np.cumsum(marks, axis=-1, out=totals[..., 1:])
    return totals


def _judged(sizes: Floats, observed_days: Ints) -> Bools:
    """For each Tobs and day, whether at least half of the Tobs days that end with it were measured."""
    measured, ends = _totals(~np.isnan(sizes[:, 0])), np.arange(1, len(sizes) + 1)
    observed = observed_days[:, None]
    return 2 * (measured[ends] - measured[np.maximum(ends - observed, 0)]) >= observed


@njit(cache=True)
def _raise(anomalous: Ints, judged: Bools, observed: int, least: int, predicted: int, raised: Bools) -> int:
    """Mark in `raised` each day whose alarm stands Tlead + 1 days later, and count those days."""
    count, triggered = 0, -predicted
    for day in range(len(raised)):
        if anomalous[day + 1] - anomalous[day + 1 - observed if day >= observed else 0] >= least:
            triggered = day
        raised[day] = (day - triggered < predicted) & judged[day]
        count += raised[day]
    return count


@njit(cache=True)
def _tally(marks: Bools, marked: int, days: Ints, rings: Ints, counts: Ints) -> None:
    """For each lead, count the marked target days within each radius. The last column counts all days."""
    end = len(marks)
    for lead in range(len(LEAD_DAYS)):
        delay, row = LEAD_DAYS[lead] + 1, counts[lead]
        while end > 0 and end > len(marks) - delay:
            end -= 1
            marked -= marks[end]
        for ring in range(len(RADII_KM)):
            row[ring] = 0
        for target in range(len(days)):
            if days[target] >= delay:
                row[rings[target]] += marks[days[target] - delay]
        for ring in range(1, len(RADII_KM)):
            row[ring] += row[ring - 1]
        row[-1] = marked


@njit(cache=True)
def _search(
    anomalous: Ints, judged: Bools, days: Ints, rings: Ints, predicted: int, scores: Floats, scratch: Any
) -> None:
    """Fill `scores`. `anomalous` has a row of totals for each pair of Athr and Nthr."""
    raised, targets, hits = scratch
    for period in range(len(OBSERVED_DAYS)):
        observed, judged_days = OBSERVED_DAYS[period], 0
        for day in range(len(raised)):
            judged_days += judged[period, day]
        _tally(judged[period], judged_days, days, rings, targets)
        for rule in range(len(anomalous)):
            for level in range(len(TENTHS)):
                least = _LEAST_DAYS[period, level]
                alarmed_days = _raise(anomalous[rule], judged[period], observed, least, predicted, raised)
                if not alarmed_days:
                    break  # nor will any stricter level raise an alarm
                _tally(raised, alarmed_days, days, rings, hits)
                for lead in range(len(LEAD_DAYS)):
                    for ring in range(len(RADII_KM)):
                        if targets[lead, ring] >= LEAST_TARGETS:
                            scores[rule, period, level, lead, ring] = (
                                hits[lead, ring] / targets[lead, ring] - hits[lead, -1] / targets[lead, -1]
                            )


def all_scores(sizes: Floats, nearest_km: Floats, predicted_days: int = 1) -> Floats:
    """1 - alarmed share - missed share of every model, on the axes of GRID.

    `sizes` are departures, and `nearest_km` is the distance of each day's nearest target, or infinity.
    A model that never alarms, or has too few target days, scores zero.
    """
    days = np.flatnonzero(nearest_km <= RADII_KM[-1])
    scores = np.zeros([len(axis) for axis in GRID])
    if len(days) >= LEAST_TARGETS:
        anomalous = _totals(SPREADS[:, None, None] < sizes.T).reshape(-1, len(sizes) + 1)
        counts = np.empty((2, len(LEAD_DAYS), len(RADII_KM) + 1), dtype=np.int64)
        _search(
            anomalous,
            _judged(sizes, OBSERVED_DAYS),
            days,
            np.searchsorted(RADII_KM, nearest_km[days]),
            predicted_days,
            scores.reshape(-1, *scores.shape[2:]),
            (np.empty(len(sizes), dtype=bool), *counts),
        )
    return scores


def alarm_days(model: AlarmModel, sizes: Floats, days: int) -> Floats:
    """For the first `days` days: 1 if alarmed, 0 if not, and NaN if not judged."""
    judged, raised = _judged(sizes, np.array([model.observed_days]))[0], np.empty(len(sizes), dtype=bool)
    anomalous = _totals(sizes[:, model.indexes - 1] > model.spread)
    _raise(anomalous, judged, model.observed_days, model.anomalous_days, model.predicted_days, raised)
    unknown = np.full(days, np.nan)
    return np.concatenate([unknown[: model.lead_days + 1], np.where(judged, raised, np.nan), unknown])[:days]


def best_models(sizes: Floats, nearest_km: Floats, predicted_days: int = 1) -> list[AlarmModel]:
    """The ten highest scores above zero, best first."""
    scores = all_scores(sizes, nearest_km, predicted_days)
    flat = scores.ravel()
    # Ten scores are at least as high as the tenth highest of the rows' maxima, so only those need sorting.
    bound = np.sort(scores.reshape(1000, -1).max(axis=1))[-BEST_MODELS]
    leaders = np.flatnonzero(flat >= max(bound, 1e-9))
    models = []
    for place in leaders[np.argsort(-flat[leaders], kind="stable")][:BEST_MODELS]:
        at = np.unravel_index(place, scores.shape)
        spread, indexes, observed, _, lead, radius = (int(axis[i]) for axis, i in zip(GRID, at, strict=True))
        least = int(_LEAST_DAYS[at[2:4]])
        model = AlarmModel(
            spread, indexes, observed, least, lead, radius, predicted_days, float(flat[place]), 0.0
        )
        hit_rate = np.nanmean(alarm_days(model, sizes, len(sizes))[nearest_km <= radius])
        models.append(replace(model, hit_rate=float(hit_rate)))
    return models
