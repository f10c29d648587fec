"""A station's 756,000 alarm models on seven years, beside the same search in NumPy."""

import itertools
import time

import numpy as np

from telluria.models.studies.tips import alarms


def plain_scores(sizes, nearest_km, spread, indexes, observed, tenths, predicted=1):
    """The scores of one rule at every lead and radius, straight from the definitions."""
    days = len(sizes)

    def trailing(marks, length):
        return np.convolve(marks.astype(float), np.ones(length))[:days]

    judged = trailing(~np.isnan(sizes[:, 0]), observed) >= observed / 2
    triggered = trailing(sizes[:, indexes - 1] > spread, observed) >= observed * tenths / 10
    raised = (trailing(triggered, predicted) > 0) & judged
    targets = nearest_km <= alarms.RADII_KM[:, None]
    scores = np.zeros((len(alarms.LEAD_DAYS), len(alarms.RADII_KM)))
    for row, lead in enumerate(alarms.LEAD_DAYS):
        later = targets[:, lead + 1 :]
        counts, hits = (later & judged[: -lead - 1]).sum(axis=1), (later & raised[: -lead - 1]).sum(axis=1)
        share = raised[: -lead - 1].sum() / max(judged[: -lead - 1].sum(), 1)
        scores[row] = np.where(counts >= alarms.LEAST_TARGETS, hits / np.maximum(counts, 1) - share, 0)
    return scores


def example(days, rng):
    """Heavy-tailed indexes, so that most rules raise some alarms, and a target every twelve days."""
    indexes = rng.standard_t(1, (days, 1)) * 2 + rng.standard_cauchy((days, 4))
    indexes[rng.random(days) < 0.05] = np.nan
    indexes[days // 2 : days // 2 + 40] = np.nan
    return alarms.departures(indexes), np.where(rng.random(days) < 0.08, rng.uniform(5, 130, days), np.inf)


if __name__ == "__main__":
    sizes, nearest_km = example(2557, np.random.default_rng(0))
    alarms.best_models(sizes, nearest_km)
    began = time.perf_counter()
    best = alarms.best_models(sizes, nearest_km)[0]
    ours, began = time.perf_counter() - began, time.perf_counter()
    plain = max(plain_scores(sizes, nearest_km, *rule).max() for rule in itertools.product(*alarms.GRID[:4]))
    theirs = time.perf_counter() - began
    print(
        f"756,000 models on 2,557 days: {ours:.3f} s (target: seconds); NumPy {theirs:.1f} s, "
        f"{theirs / ours:.0f}x"
    )
    print(f"best score: {best.score:.6f}; NumPy {plain:.6f}")
