"""The test of magnitude dependence at several thresholds, and the completeness that explains its result."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise

import numpy as np

from telluria.models.arrays import Bools, Floats
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import max_curvature, mc_after_shocks
from telluria.models.seismicity.etas.declustering import Declustering, decluster
from telluria.models.seismicity.etas.fitting import fit_etas
from telluria.models.seismicity.etas.model import EtasModel
from telluria.models.studies import Report
from telluria.models.studies.magnitudes.ecdf_test import ecdf_test
from telluria.models.times import YEAR_US, format_time

LEAST_TRIGGERED = 50
MOST_THRESHOLDS = 12
MOST_EVENTS = 250_000
_TOLERANCE = 1.0  # of the sampled pairs: twenty times finer moves a correlation by under 0.001
_MOST_FITTED = 4000
_MOST_PERIODS = 6


def _fitted_model(events: Catalog, box: Box, mc: float) -> EtasModel:
    """ETAS for the weights. They affect only the test's power, so a fit to the larger events is enough."""
    if len(events) > _MOST_FITTED:
        mc = max(mc, float(np.sort(events.magnitude)[-_MOST_FITTED]))
    return fit_etas(events, box, mc, int(events.time_us[0]), int(events.time_us[-1]) + 1).model


def _outcome(events: Catalog, tree: Declustering, tested: Bools, rng: np.random.Generator) -> Report | None:
    """The test on the pairs whose offspring is marked in `tested`; None if they weigh too little."""
    kept = tested[tree.child]
    triggered = tree.probability[kept].sum()
    if triggered < LEAST_TRIGGERED:
        return None
    found = ecdf_test(events.magnitude, tree.parent[kept], tree.child[kept], tree.probability[kept], rng)
    return {"triggered": triggered, "correlation": found.correlation, **vars(found)}


def _periods(events: Catalog, tree: Declustering, rng: np.random.Generator) -> list[Report]:
    """The test again in each of a few periods of a year or more, if the catalogue holds two."""
    first_us, last_us = events.time_us[[0, -1]]
    count = min((last_us - first_us) // YEAR_US, _MOST_PERIODS)
    edges_us = np.linspace(first_us, last_us + 1, count + 1 if count > 1 else 0).astype(np.int64)
    periods = []
    for start_us, end_us in pairwise(edges_us):
        if found := _outcome(events, tree, (events.time_us >= start_us) & (events.time_us < end_us), rng):
            del found["square"]
            periods.append({"start": format_time(start_us), "end": format_time(end_us), **found})
    return periods


def _completeness(catalog: Catalog) -> Report:
    """The overall Mc, and Mc in each half decade of time after the largest shock, beside the assumed law."""
    shock, mc = int(catalog.magnitude.argmax()), max_curvature(catalog.magnitude)
    delay_days, assumed = catalog.days - catalog.days[shock], mc_after_shocks(catalog, mc)
    decay = []
    for start, end in pairwise(10 ** np.arange(-3, 2.1, 0.5)):
        during = (delay_days >= start) & (delay_days < end)
        if during.sum() >= 20:
            measured = max_curvature(catalog.magnitude[during])
            decay.append(
                {
                    "from_days": start,
                    "to_days": end,
                    "events": during.sum(),
                    "mc": measured,
                    "assumed_mc": np.median(assumed[during]),
                }
            )
    return {
        "mc": mc,
        "largest_shock": {"time": format_time(catalog.time_us[shock]), "magnitude": catalog.magnitude[shock]},
        "after_largest_shock": decay,
    }


def _independent_from(rows: list[Report], which: str) -> float | None:
    """The threshold from which no test rejects, at 5% for all together; None if the highest does."""
    tested, clear = [row for row in rows if row[which]], None
    for row in reversed(tested):
        if row[which]["p_value"] < 0.05 / len(tested):
            break
        clear = row["threshold"]
    return clear


def _verdict(rows: list[Report]) -> Report:
    """`independent`; `incomplete` if dependence goes once events can no longer be hidden; or `dependent`."""
    clear, when_complete = _independent_from(rows, "all"), _independent_from(rows, "complete")
    if clear == next(row["threshold"] for row in rows if row["all"]):
        verdict = "independent"
    else:
        verdict = "dependent" if clear is None and when_complete is None else "incomplete"
    return {
        "verdict": verdict,
        "independent_from": clear,
        "independent_in_complete_times_from": when_complete,
    }


def _default_thresholds(magnitudes: Floats) -> list[float]:
    """Steps of a half from just below the estimated completeness."""
    mc = max_curvature(magnitudes)
    return [
        round(mc + step, 2) for step in (-0.5, 0, 0.5, 1) if step >= 0 or mc + step >= magnitudes.min() - 1e-6
    ]


def magnitude_test(
    catalog: Catalog,
    box: Box,
    thresholds: Sequence[float],
    rng: np.random.Generator,
    model: EtasModel | None = None,
) -> Report:
    """At each threshold, the test on all triggered events, and on those at times of completeness only."""
    if len(thresholds) > MOST_THRESHOLDS:
        raise InputError(f"give at most {MOST_THRESHOLDS} thresholds")
    catalog = catalog.within(box)
    thresholds = sorted(set(thresholds or _default_thresholds(catalog.magnitude)))
    lowest = catalog.at_least(thresholds[0])
    if len(lowest) < 2 * LEAST_TRIGGERED:
        raise InputError(
            Phrase(
                "the test needs {needed} events in the box at magnitude {least:g} or more, "
                "and there are {count}",
                needed=2 * LEAST_TRIGGERED,
                least=float(thresholds[0]),
                count=len(lowest),
            )
        )
    if len(lowest) > MOST_EVENTS:
        raise InputError(
            f"{len(lowest):,} events are over the limit of {MOST_EVENTS:,}; raise the lowest threshold"
        )
    model = model or _fitted_model(lowest, box, thresholds[0])
    rows: list[Report] = []
    periods = []
    for threshold in thresholds:
        events = lowest.at_least(threshold)
        row: Report = {"threshold": threshold, "events": len(events), "all": None, "complete": None}
        if len(events) > LEAST_TRIGGERED:
            tree = decluster(model, events, _TOLERANCE)
            complete = mc_after_shocks(events, threshold) <= threshold
            row["all"] = _outcome(events, tree, np.ones(len(events), dtype=bool), rng)
            row["complete"] = row["all"] if complete.all() else _outcome(events, tree, complete, rng)
            if not rows:
                periods = _periods(events, tree, rng)
        rows.append(row)
    if not any(row["all"] for row in rows):
        raise InputError(
            Phrase(
                "the test needs {needed} triggered events, and this catalogue has fewer",
                needed=LEAST_TRIGGERED,
            )
        )
    return {
        **_verdict(rows),
        "thresholds": rows,
        "periods": periods,
        "completeness": _completeness(catalog),
        "etas": {"mc": model.magnitudes.mc, "parameters": asdict(model.parameters)},
    }
