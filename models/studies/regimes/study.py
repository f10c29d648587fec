"""From a catalogue to the regimes of a zone and its segments."""

import itertools
from collections.abc import Mapping

import numpy as np
from scipy import stats

from telluria.models.arrays import Array, Bools, Floats, Ints
from telluria.models.errors import InputError
from telluria.models.geography import Box
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.seismicity.completeness import max_curvature
from telluria.models.seismicity.conversion import to_mw
from telluria.models.seismicity.gutenberg_richter import bin_width, fit_gutenberg_richter
from telluria.models.seismicity.window_declustering import mainshocks
from telluria.models.studies import Report
from telluria.models.studies.regimes import outlook
from telluria.models.studies.regimes.fitting import RegimeFit, candidates, select
from telluria.models.times import DAY_US

MOST_YEARS = 2000
_REPORTED = "model states means sigmas transitions shares log_likelihood parameters bic"
_LJUNG_BOX_LAGS = 5  # what the p-values of the paper's Table 5 imply


def _years_of(time_us: Array) -> Ints:
    return time_us.astype("datetime64[us]").astype("datetime64[Y]").astype(np.int64) + 1970


def whole_years(catalog: Catalog, end_us: int | None = None) -> range:
    """The years that the catalogue covers, without a first or last one that it covers only in part.

    Its first and last events may fall short of New Year by a month, or by five mean intervals if that is
    longer. `end_us` is its true end, where that is known.
    """
    if not len(catalog):
        return range(0)
    first_us, last_us = catalog.time_us[[0, -1]]
    slack_us = min(max(31 * DAY_US, 5 * (last_us - first_us) // len(catalog)), 365 * DAY_US)
    before, after = _years_of(
        np.array([first_us - slack_us, last_us + slack_us if end_us is None else end_us])
    )
    return range(before + 1, after)


def annual_maxima(catalog: Catalog, years: range) -> Floats:
    """Each year's largest magnitude, or NaN for a year with no event."""
    maxima = np.full(len(years), np.nan)
    np.fmax.at(maxima, _years_of(catalog.time_us) - years.start, catalog.magnitude)
    return maxima


def _described(model: RegimeFit) -> Report:
    return {name: getattr(model, name) for name in _REPORTED.split()}


def _frequencies(events: Catalog, main: Bools, years: range, rng: np.random.Generator) -> Report:
    """Mc, a and b, and the Poisson models of yearly mainshock counts, from the first year that reaches Mc."""
    magnitudes, year = events.magnitude.round(1), _years_of(events.time_us)
    try:
        mc = max_curvature(magnitudes)
        since = int(year[magnitudes <= mc + 1e-6][0])
        law = fit_gutenberg_richter(magnitudes[year >= since], mc)
    except InputError:
        return {"gutenberg_richter": None, "counts": None}
    counted = year[main & (year >= since) & (magnitudes >= mc - 1e-6)]
    counts = np.bincount(counted - since, minlength=years.stop - since).astype(np.float64)
    fits = candidates(counts, None, rng, starts=10)
    return {
        "gutenberg_richter": {
            "mc": mc,
            "since": since,
            "events": law.events,
            "a": law.a_value,
            "b": law.b_value,
            "b_error": law.b_error,
        },
        "counts": {
            "selected": _described(select(fits)),
            "candidates": [_described(one) for one in fits],
            "years": [{"year": since + i, "count": int(count)} for i, count in enumerate(counts)],
        },
    }


def _tests(maxima: Floats) -> Report:
    """Shapiro-Wilk, and Ljung-Box with each lag's products taken over the pairs of known years."""
    known = maxima[np.isfinite(maxima)]
    normality = stats.shapiro(known)
    centred, lags = np.nan_to_num(maxima - known.mean()), np.arange(1, _LJUNG_BOX_LAGS + 1)
    correlations = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    q = len(known) * (len(known) + 2) * (correlations**2 / (len(known) - lags)).sum()
    return {
        "shapiro_wilk": {"w": normality.statistic, "p_value": normality.pvalue},
        "ljung_box": {
            "lags": _LJUNG_BOX_LAGS,
            "rho_1": correlations[0],
            "q": q,
            "p_value": stats.chi2.sf(q, _LJUNG_BOX_LAGS),
        },
    }


def _area(
    events: Catalog, main: Bools, years: range, decluster: bool, least_sigma: float, rng: np.random.Generator
) -> Report:
    maxima = annual_maxima(events[main] if decluster else events, years)
    known = maxima[np.isfinite(maxima)]
    if len(known) < outlook.LEAST_YEARS:
        raise InputError(
            Phrase(
                "regimes need {needed} whole years with an earthquake in the box, and there are {count}",
                needed=outlook.LEAST_YEARS,
                count=len(known),
            )
        )
    if not np.ptp(known):
        raise InputError("every year has the same maximum, so there are no regimes to find")
    fits = candidates(maxima, least_sigma, rng)
    model = select(fits)
    path, posteriors = model.decode(maxima)
    classes = [outlook.magnitude_class(mean) for mean in model.means]
    intervals = outlook.bootstrap_intervals(model, maxima, least_sigma, rng)
    return {
        "selected": _described(model) | {"classes": classes, "intervals_95": intervals},
        "candidates": [_described(one) for one in fits],
        "years": [
            {
                "year": year,
                "magnitude": maximum,
                "state": state,
                "class": classes[state],
                "probability": chances[state],
            }
            for year, maximum, state, chances in zip(years, maxima, path, posteriors, strict=True)
        ],
        "next_year": {"year": years.stop} | outlook.next_year(model, maxima),
        "events": len(events),
        "mainshocks": int(main.sum()),
        "maxima": {
            "years": len(known),
            "largest": known.max(),
            "mean": known.mean(),
            "variance": known.var(ddof=1),
        },
        "tests": _tests(maxima),
        **_frequencies(events, main, years, rng),
    }


def _kendall(first: list[Report], second: list[Report], key: str) -> Report:
    """Kendall's tau-b over the years that both series have."""
    others = {row["year"]: row[key] for row in second}
    pairs = np.array([(row[key], others.get(row["year"], np.nan)) for row in first], dtype=np.float64)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    tau, p_value = stats.kendalltau(*pairs.T) if len(pairs) > 2 else (np.nan, np.nan)
    return {"tau": tau, "p_value": p_value, "years": len(pairs)}


def _dependence(segments: Mapping[str, Report]) -> list[Report]:
    fitted = {name: report for name, report in segments.items() if "selected" in report}
    return [
        {
            "segments": [name, other_name],
            "maxima": _kendall(one["years"], other["years"], "magnitude"),
            "counts": _kendall(one["counts"]["years"], other["counts"]["years"], "count")
            if one["counts"] and other["counts"]
            else None,
        }
        for (name, one), (other_name, other) in itertools.combinations(fitted.items(), 2)
    ]


def regimes(
    catalog: Catalog,
    box: Box,
    years: range,
    segments: Mapping[str, Box],
    rng: np.random.Generator,
    decluster: bool = False,
) -> Report:
    """The zone's report, with one for each segment under "segments". One without a fit says why.

    With `decluster`, the maxima are those of mainshocks. It is not the default because a great shock's window
    spans three years each way, so it erases the largest events of other years, earlier ones among them.
    """
    if len(years) > MOST_YEARS:
        raise InputError(f"{len(years):,} years are more than the limit of {MOST_YEARS:,}")
    zone = catalog.within(box)
    year = _years_of(zone.time_us)
    so_far = to_mw(zone[year == years.stop]).magnitude
    zone = zone[(year >= years.start) & (year < years.stop)]
    least_sigma = max(bin_width(zone.magnitude), 0.1)
    zone = to_mw(zone)
    main = mainshocks(zone)
    report = _area(zone, main, years, decluster, least_sigma, rng)
    report["next_year"]["largest_so_far"] = so_far.max() if len(so_far) else None
    parts = {}
    for name, part in segments.items():
        inside = part.contains(zone.latitude, zone.longitude)
        try:
            parts[name] = _area(zone[inside], main[inside], years, decluster, least_sigma, rng)
        except InputError as error:
            parts[name] = {"unavailable": str(error)}
    kinds, counts = np.unique(np.char.lower(zone.magnitude_type.astype(str)), return_counts=True)
    maxima, of_mainshocks = (annual_maxima(events, years) for events in (zone, zone[main]))
    return report | {
        "declustered": decluster,
        "selected_for_mainshocks": _described(select(candidates(of_mainshocks, least_sigma, rng))),
        "magnitude_types": dict(zip(kinds.tolist(), counts.tolist(), strict=True)),
        "track_record": outlook.track_record(of_mainshocks if decluster else maxima, least_sigma, rng),
        "segments": parts,
        "kendall": _dependence(parts),
    }
