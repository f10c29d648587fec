"""From a station's daily skewness and kurtosis to alarms, and the search over their 756,000 settings.

Days are positions in the station's arrays. A day's alarm depends on earlier days only. A day whose
observation period is less than half measured is not judged: it is neither alarmed nor quiet.
"""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from telluria.models.arrays import Bools, Floats, Ints

RADII_KM = np.arange(20, 101, 10)  # Rc
SPREADS = np.arange(1, 11)  # Athr
INDEX_COUNTS = np.arange(1, 5)  # Nthr
OBSERVED_DAYS = np.arange(5, 101, 5)  # Tobs
TENTHS = np.arange(1, 6)  # Tthr / Tobs
LEAD_DAYS = np.arange(0, 101, 5)  # Tlead
GRID = (SPREADS, INDEX_COUNTS, OBSERVED_DAYS, TENTHS, LEAD_DAYS, RADII_KM)
BASELINE_DAYS = 1000
LEAST_BASELINE_DAYS = 100
LEAST_TARGETS = 5  # with fewer, some model catches them all by chance
BEST_MODELS = 10


@dataclass(frozen=True)
class Model:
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


@njit(cache=True)
def _quantile(ordered: Floats, share: float) -> float:
    position = share * (len(ordered) - 1)
    below = int(position)
    return ordered[below] + (position - below) * (ordered[below + 1] - ordered[below])


@njit(cache=True)
def _departures(values: Floats) -> Floats:
    out = np.full(len(values), np.nan)
    ordered, held = np.empty(BASELINE_DAYS + 1), 0
    for day, value in enumerate(values):
        if not np.isnan(value):
            if held >= LEAST_BASELINE_DAYS:
                spread = _quantile(ordered[:held], 0.75) - _quantile(ordered[:held], 0.25)
                if spread > 0:
                    out[day] = abs(value - _quantile(ordered[:held], 0.5)) / spread
            place = np.searchsorted(ordered[:held], value)
            for slot in range(held, place, -1):
                ordered[slot] = ordered[slot - 1]
            ordered[place] = value
            held += 1
        if day >= BASELINE_DAYS and not np.isnan(values[day - BASELINE_DAYS]):
            held -= 1
            for slot in range(np.searchsorted(ordered[: held + 1], values[day - BASELINE_DAYS]), held):
                ordered[slot] = ordered[slot + 1]
    return out


def departures(indexes: Floats) -> Floats:
    """Each day's |index - median| / IQR of the 1,000 days before, largest first; a row of NaN if unknown.

    So at least Nthr indexes are anomalous when column Nthr - 1 exceeds Athr.
    """
    sizes = np.column_stack([_departures(np.ascontiguousarray(column)) for column in indexes.T])
    return np.where(np.isnan(sizes).any(axis=1, keepdims=True), np.nan, -np.sort(-sizes, axis=1))


@njit(cache=True)
def _totals(marks: Bools) -> Ints:
    """How many marks lie before each position."""
    out = np.zeros(len(marks) + 1, dtype=np.int64)
    for day in range(len(marks)):
        out[day + 1] = out[day] + marks[day]
    return out


@njit(cache=True)
def _reached(totals: Ints, days: int, least: int) -> Bools:
    """Whether at least `least` marks lie in the `days` that end with each day."""
    out = np.empty(len(totals) - 1, dtype=np.bool_)
    for day in range(len(out)):
        out[day] = totals[day + 1] - totals[max(day + 1 - days, 0)] >= least
    return out


@njit(cache=True)
def _least_days(observed: int, tenths: int) -> int:
    """Tthr, rounded up."""
    return (observed * tenths + 9) // 10


@njit(cache=True)
def _judged(measured: Ints, observed: int) -> Bools:
    return _reached(measured, observed, _least_days(observed, 5))


@njit(cache=True)
def _raised(anomalous: Ints, judged: Bools, observed: int, least: int, predicted: int) -> Bools:
    """Whether the alarm stands on the day that lies Tlead + 1 after each day."""
    triggered = _reached(anomalous, observed, least)
    return (triggered if predicted == 1 else _reached(_totals(triggered), predicted, 1)) & judged


@njit(cache=True)
def _tally(marks: Bools, days: Ints, rings: Ints, counts: Ints, shares: Ints) -> None:
    """For each lead, fill `counts` with the marked target days in each radius, and `shares` with all."""
    total, end = marks.sum(), len(marks)
    for lead in range(len(LEAD_DAYS)):
        delay = LEAD_DAYS[lead] + 1
        while end > max(len(marks) - delay, 0):
            end -= 1
            total -= marks[end]
        shares[lead] = total
        counts[lead] = 0
        for target in range(len(days)):
            if days[target] >= delay:
                counts[lead, rings[target]] += marks[days[target] - delay]
        for ring in range(1, len(RADII_KM)):
            counts[lead, ring] += counts[lead, ring - 1]


@njit(cache=True)
def _search(sizes: Floats, days: Ints, rings: Ints, predicted: int, scores: Floats) -> None:
    measured = _totals(~np.isnan(sizes[:, 0]))
    anomalous = [_totals(sizes[:, count - 1] > spread) for spread in SPREADS for count in INDEX_COUNTS]
    targets, hits = np.empty((2, len(LEAD_DAYS), len(RADII_KM)), dtype=np.int64)
    judged_days, alarmed_days = np.empty((2, len(LEAD_DAYS)), dtype=np.int64)
    for period in range(len(OBSERVED_DAYS)):
        observed = int(OBSERVED_DAYS[period])
        judged = _judged(measured, observed)
        _tally(judged, days, rings, targets, judged_days)
        for rule, totals in enumerate(anomalous):
            for level, tenths in enumerate(TENTHS):
                raised = _raised(totals, judged, observed, _least_days(observed, int(tenths)), predicted)
                if not raised.any():
                    break  # nor will any stricter level
                _tally(raised, days, rings, hits, alarmed_days)
                for lead in range(len(LEAD_DAYS)):
                    alarmed = alarmed_days[lead] / max(judged_days[lead], 1)
                    for ring in range(len(RADII_KM)):
                        if targets[lead, ring] >= LEAST_TARGETS:
                            scores[rule, period, level, lead, ring] = (
                                hits[lead, ring] / targets[lead, ring] - alarmed
                            )


def all_scores(sizes: Floats, nearest_km: Floats, predicted_days: int = 1) -> Floats:
    """1 - alarmed share - missed share of every model, on the axes of GRID.

    `sizes` are departures, and `nearest_km` is the distance of each day's nearest target, or infinity.
    A model that never alarms, or has too few target days, scores zero.
    """
    days = np.flatnonzero(nearest_km <= RADII_KM[-1])
    scores = np.zeros([len(axis) for axis in GRID])
    if len(days) >= LEAST_TARGETS:
        rings = np.searchsorted(RADII_KM, nearest_km[days])
        _search(
            np.ascontiguousarray(sizes), days, rings, predicted_days, scores.reshape(-1, *scores.shape[2:])
        )
    return scores


def alarm_days(model: Model, sizes: Floats, days: int) -> Floats:
    """For the first `days` days: 1 if alarmed, 0 if not, and NaN if not judged."""
    judged = _judged(_totals(~np.isnan(sizes[:, 0])), model.observed_days)
    anomalous = _totals(sizes[:, model.indexes - 1] > model.spread)
    raised = _raised(anomalous, judged, model.observed_days, model.anomalous_days, model.predicted_days)
    known = np.where(judged, raised, np.nan)
    return np.pad(known, (model.lead_days + 1, max(days - len(known), 0)), constant_values=np.nan)[:days]


def best_models(sizes: Floats, nearest_km: Floats, predicted_days: int = 1) -> list[Model]:
    """The ten highest scores above zero, best first."""
    scores = all_scores(sizes, nearest_km, predicted_days)
    flat = scores.ravel()
    # Every row's best is a score, so the tenth highest of those is a bound that spares sorting the rest.
    bound = np.sort(scores.reshape(1000, -1).max(axis=1))[-BEST_MODELS]
    leaders = np.flatnonzero(flat >= max(bound, 1e-9))
    models = []
    for place in leaders[np.argsort(-flat[leaders], kind="stable")][:BEST_MODELS]:
        at = np.unravel_index(place, scores.shape)
        spread, indexes, observed, tenths, lead, radius = (
            int(axis[i]) for axis, i in zip(GRID, at, strict=True)
        )
        least = _least_days(observed, tenths)
        model = Model(spread, indexes, observed, least, lead, radius, predicted_days, float(flat[place]), 0.0)
        hit_rate = np.nanmean(alarm_days(model, sizes, len(sizes))[nearest_km <= radius])
        models.append(replace(model, hit_rate=float(hit_rate)))
    return models
