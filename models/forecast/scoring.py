"""Scores of issued forecasts against what happened. They add up, so a long record needs no old map."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import chdtrc, gammaln

from telluria.models.arrays import Floats
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.model import ForecastModel
from telluria.models.forecast.molchan import molchan
from telluria.models.geography import Grid
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, format_time

TEST_DAYS = 7.0  # the window of the number and spatial tests
BLOCK_US = 30 * DAY_US
LEAST_BLOCKS = 6
LEAST_HITS = 20  # a level of probability is joined to the next until this many are stated or observed
_RESAMPLES = 2000
# Probabilities are tallied in tenths of a decade of -ln(1 - p), which is p itself where p is small.
_EDGES = -np.expm1(-(10 ** np.linspace(-10, 2, 121)))

Maps = tuple[Floats, Floats]
"""What a model says of one window, by cell: the expected number of events, and the chance of at least one."""


def maps_by_model(forecast: ForecastMaps, days: float, magnitude: float) -> dict[str, Maps]:
    """The models that every forecast holds: "published", "etas" (no stations) and the "smoothed" map."""
    published = etas = forecast.rate(days, magnitude), forecast.probability(days, magnitude)
    if not np.array_equal(forecast.rates, forecast.catalog_rates):
        etas = forecast.catalog_rate(days, magnitude), forecast.catalog_probability(days, magnitude)
    return {"published": published, "etas": etas, "smoothed": _smoothed(forecast.model, days, magnitude)}


@lru_cache(maxsize=2)
def _smoothed(model: ForecastModel, days: float, magnitude: float) -> Maps:
    usual = ForecastMaps(0, model, (days,), model.usual[None] * days, model.usual[None] * days)
    return usual.usual_rate(days, magnitude), usual.usual_probability(days, magnitude)


def observed_counts(catalog: Catalog, grid: Grid, start_us: int, days: float, magnitude: float) -> Floats:
    """The number of events of `magnitude` or more in each cell during a window."""
    observed = catalog.between(start_us, start_us + round(days * DAY_US)).at_least(magnitude)
    cells = grid.cell_of(observed.latitude, observed.longitude)
    return np.bincount(cells[cells >= 0], minlength=grid.size).astype(np.float64)


def poisson_log_likelihood(rates: Floats, counts: Floats) -> float:
    """The log probability of the counts, if each cell's count is Poisson with its rate."""
    hit = counts > 0
    return float(counts[hit] @ np.log(rates[hit]) - rates.sum() - gammaln(counts[hit] + 1).sum())


def gain_per_earthquake(time_us: Floats, gains: Floats, events: Floats) -> dict[str, Any]:
    """The information gain in nats, with a 95% interval from resampling blocks of 30 days."""
    result: dict[str, Any] = {"per_earthquake": None, "interval": None}
    if events.sum():
        result["per_earthquake"] = float(gains.sum() / events.sum())
        block = np.unique((time_us - time_us[0]) // BLOCK_US, return_inverse=True)[1]
        sums, counts = np.bincount(block, gains), np.bincount(block, events)
        if (counts > 0).sum() >= LEAST_BLOCKS:
            drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
            ratios = sums[drawn].sum(axis=1) / np.maximum(counts[drawn].sum(axis=1), 1)
            result["interval"] = np.quantile(ratios, [0.025, 0.975]).tolist()
    return result


def evenness(values: Floats) -> dict[str, Any]:
    """A histogram of quantiles by tenths, and the chi-square test of its being flat."""
    counts = np.histogram(values[~np.isnan(values)], 10, (0, 1))[0]
    total = int(counts.sum())
    p_value = float(chdtrc(9, ((counts - total / 10) ** 2).sum() / (total / 10))) if total >= 50 else None
    return {"forecasts": total, "histogram": counts.tolist(), "p_value": p_value}


def calibration(tally: Floats) -> dict[str, Any]:
    """By level of probability, what was stated and how often a cell then had an earthquake.

    A level is half a decade, or more where it would hold too few earthquakes to judge. `worst_factor` is the
    largest ratio between the two, either way round; it is None if there are too few earthquakes in all.
    """
    levels = [np.zeros(4)]
    for level in np.add.reduceat(tally, np.arange(1, tally.shape[1], 5), axis=1).T:
        levels[-1] += level
        if max(levels[-1][1], levels[-1][3]) >= LEAST_HITS:
            levels.append(np.zeros(4))
    judged = len(levels) > 1
    if judged:
        levels[-2] += levels[-1]
    cells, hits, _, stated = np.transpose(levels[:-1] or levels)
    ratios = stated / np.maximum(hits, 0.5)
    return {
        "forecast": (stated / np.maximum(cells, 1)).tolist(),
        "observed": (hits / np.maximum(cells, 1)).tolist(),
        "cells": cells.astype(int).tolist(),
        "hits": hits.astype(int).tolist(),
        "worst_factor": float(np.maximum(ratios, 1 / ratios).max()) if judged else None,
    }


def _molchan(tally: Floats) -> dict[str, Any] | None:
    cells, _, events, _ = tally[:, tally[0] > 0]
    if not events.sum():
        return None
    curve = molchan(np.arange(len(cells)), events, cells)
    return {
        "alarmed": curve.alarmed.tolist(),
        "missed": curve.missed.tolist(),
        "area_skill": curve.area_skill,
    }


@dataclass(eq=False)
class Scoreboard:
    """Running scores, by model. Offer it forecasts in time order; it skips those whose windows overlap."""

    magnitude: float
    horizon_days: float
    windows: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # start, and events observed
    tests: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # start, number and spatial quantile
    # By model, for each window: the log-likelihood, the events expected, and the Brier score.
    scores: dict[str, Floats] = field(default_factory=dict)
    # By model, for each bin of probability: cells, cells with events, events, and summed probability.
    tallies: dict[str, Floats] = field(default_factory=dict)

    def add(self, forecast: ForecastMaps, catalog: Catalog) -> None:
        """Score a forecast's models. The catalogue must be complete to the end of the window."""
        days, magnitude = self.horizon_days, self.magnitude
        if _is_next(self.windows, forecast, days):
            counts = observed_counts(catalog, forecast.grid, forecast.time_us, days, magnitude)
            self.add_maps(forecast.time_us, maps_by_model(forecast, days, magnitude), counts)

    def add_maps(self, start_us: int, models: Mapping[str, Maps], counts: Floats) -> None:
        """Score one window. Every window of a board must have the same models."""
        self.windows, hit = np.vstack([self.windows, [start_us, counts.sum()]]), counts > 0
        for name, (rates, chance) in models.items():
            row = poisson_log_likelihood(rates, counts), rates.sum(), np.mean((chance - hit) ** 2)
            self.scores[name] = np.vstack([self.scores.get(name, np.zeros((0, 3))), np.array(row)])
            bins = np.searchsorted(_EDGES, chance)
            tally = np.array([np.bincount(bins, w, len(_EDGES) + 1) for w in (None, hit, counts, chance)])
            self.tallies[name] = self.tallies.get(name, 0) + tally

    def test(self, forecast: ForecastMaps, catalog: Catalog) -> None:
        """The number and spatial tests. The catalogue must be complete to TEST_DAYS after the forecast."""
        from telluria.models.forecast.consistency import quantiles

        if TEST_DAYS in forecast.horizons_days and _is_next(self.tests, forecast, TEST_DAYS):
            rng = np.random.default_rng(abs(forecast.time_us))
            found = quantiles(forecast, catalog, TEST_DAYS, self.magnitude, rng)
            self.tests = np.vstack([self.tests, [forecast.time_us, *found]])

    def arrays(self) -> dict[str, Floats]:
        """All that the board has taken in, for the store."""
        scores = {f"scores {name}": values for name, values in self.scores.items()}
        tallies = {f"tallies {name}": values for name, values in self.tallies.items()}
        return {"windows": self.windows, "tests": self.tests} | scores | tallies

    @classmethod
    def from_arrays(cls, magnitude: float, horizon_days: float, arrays: Mapping[str, Floats]) -> "Scoreboard":
        """The inverse of `arrays`. It also reads store format 1, which had fixed columns for the models."""
        if "periods" in arrays:
            periods, (published, smoothed) = arrays["periods"], arrays["tally"]
            tallies = {"published": published, "etas": published, "smoothed": smoothed}
            scores = {name: periods[:, 2 + k :: 3] for k, name in enumerate(tallies)}
            return cls(magnitude, horizon_days, periods[:, :2], arrays["tests"], scores, tallies)
        scores, tallies = (
            {key.removeprefix(kind): arrays[key] for key in arrays if key.startswith(kind)}
            for kind in ("scores ", "tallies ")
        )
        return cls(magnitude, horizon_days, arrays["windows"], arrays["tests"], scores, tallies)

    def gain(self, model: str, over: str) -> dict[str, Any]:
        """One model's information gain over another's, as `gain_per_earthquake` gives it."""
        gains = self.scores[model][:, 0] - self.scores[over][:, 0]
        return gain_per_earthquake(self.windows[:, 0], gains, self.windows[:, 1])

    def totals(self) -> dict[str, Any]:
        """The period, the earthquakes that came, and each model's totals. It needs one scored window."""
        times, events = self.windows.T
        return {
            "start": format_time(int(times[0])),
            "end": format_time(int(times[-1] + self.horizon_days * DAY_US)),
            "magnitude": self.magnitude,
            "horizon_days": self.horizon_days,
            "forecasts": len(times),
            "earthquakes": int(events.sum()),
            "log_likelihood": {name: float(rows[:, 0].sum()) for name, rows in self.scores.items()},
            "expected": {name: float(rows[:, 1].sum()) for name, rows in self.scores.items()},
            "brier": {name: float(rows[:, 2].mean()) for name, rows in self.scores.items()},
            "molchan": {name: _molchan(tally) for name, tally in self.tallies.items() if name != "etas"},
        }

    def summary(self) -> dict[str, Any]:
        """The totals, and how the published forecast compares with the other two and with what came."""
        totals = self.totals()
        totals["brier"]["skill"] = 1 - totals["brier"]["published"] / totals["brier"]["smoothed"]
        return totals | {
            "gain_over_smoothed": self.gain("published", "smoothed"),
            "gain_over_etas": self.gain("published", "etas"),
            "number_test": evenness(self.tests[:, 1]),
            "spatial_test": evenness(self.tests[:, 2]),
            "reliability": calibration(self.tallies["published"]),
            "running": self._running(),
        }

    def _running(self) -> dict[str, Any]:
        """The total gains in nats so far, at up to 300 times."""
        shown = np.arange(len(self.windows))[:: -math.ceil(len(self.windows) / 300)][::-1]
        so_far = {name: np.cumsum(rows[:, 0])[shown] for name, rows in self.scores.items()}
        return {
            "time": [format_time(int(t + self.horizon_days * DAY_US)) for t in self.windows[shown, 0]],
            "over_smoothed": (so_far["published"] - so_far["smoothed"]).tolist(),
            "over_etas": (so_far["published"] - so_far["etas"]).tolist(),
        }


def _is_next(rows: Floats, forecast: ForecastMaps, days: float) -> bool:
    """Whether a forecast is scheduled and starts as the last window ends, allowing for a late scheduler."""
    slack_us = min(HOUR_US, days * DAY_US / 10)
    return not forecast.prompted and (
        not len(rows) or forecast.time_us >= rows[-1, 0] + days * DAY_US - slack_us
    )


def verdict(summary: dict[str, Any], scored_stations: int, trusted: list[str]) -> Phrase:
    """One sentence that answers: are the stations helping?"""
    gain = summary["gain_over_etas"]
    if not trusted:
        if not scored_stations:
            answer = Phrase("Not known: no station has a scored forecast")
        elif scored_stations == 1:
            answer = Phrase("Not so far: the one station has not earned trust")
        else:
            answer = Phrase("Not so far: none of {count} stations has earned trust", count=scored_stations)
        return Phrase("{answer}, so the map rests on the earthquake catalogue alone.", answer=answer)
    who = Phrase("{stations} are trusted", stations=", ".join(trusted))
    if len(trusted) == 1:
        who = Phrase("{station} is trusted", station=trusted[0])
    if gain["interval"] is None:
        return Phrase(
            "Too early to say: {who}, but too few earthquakes have been scored to measure the map's gain.",
            who=who,
        )
    low, high = gain["interval"]
    figure = Phrase(
        "{gain:+.3f} nats an earthquake over ETAS (95% interval {low:+.3f} to {high:+.3f})",
        gain=gain["per_earthquake"], low=low, high=high,
    )  # fmt: skip
    if low > 0:
        return Phrase("Yes: {who}, and the published map gains {figure}.", who=who, figure=figure)
    if high < 0:
        return Phrase("No: although {who}, the published map scores {figure}.", who=who, figure=figure)
    return Phrase(
        "Not proven: {who}, but the published map's {figure} could be chance.", who=who, figure=figure
    )
