"""Scores of issued forecasts against what happened. They add up, so a long record needs no old map."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import chdtrc, gammaln

from telluria.models.arrays import Floats
from telluria.models.forecast.consistency import quantiles
from telluria.models.forecast.maps import Forecast, chance_of_any
from telluria.models.forecast.molchan import molchan
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, format_time

MODELS = ("published", "etas", "smoothed")
TEST_DAYS = 7.0
BLOCK_US = 30 * DAY_US
LEAST_BLOCKS = 6
_RESAMPLES = 2000
_RATE_EDGES = 10 ** np.linspace(-10, 2, 121)
_TIME, _EVENTS, _LOG_LIKELIHOOD, _EXPECTED, _BRIER = 0, 1, slice(2, 5), slice(5, 8), slice(8, 11)


def poisson_log_likelihood(rates: Floats, counts: Floats) -> float:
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


@dataclass(eq=False)
class Scoreboard:
    """Offer it forecasts in time order. It scores those whose windows do not overlap."""

    magnitude: float
    horizon_days: float
    periods: Floats = field(default_factory=lambda: np.zeros((0, 11)))
    tests: Floats = field(default_factory=lambda: np.zeros((0, 3)))  # time, number and spatial quantile
    # For the published and the smoothed map, by rate: cells, cells with events, events, summed probability.
    tally: Floats = field(default_factory=lambda: np.zeros((2, 4, len(_RATE_EDGES) + 1)))

    def add(self, forecast: Forecast, catalog: Catalog) -> None:
        """The catalogue must be complete to the end of the forecast's window."""
        if not _follows(self.periods, forecast, self.horizon_days):
            return
        start_us, days, grid = forecast.time_us, self.horizon_days, forecast.grid
        observed = catalog.between(start_us, start_us + round(days * DAY_US)).at_least(self.magnitude)
        cells = grid.cell_of(observed.latitude, observed.longitude)
        counts = np.bincount(cells[cells >= 0], minlength=grid.size).astype(np.float64)
        maps = [
            rate(days, self.magnitude) for rate in (forecast.rate, forecast.catalog_rate, forecast.usual_rate)
        ]
        chances = [chance_of_any(rates) for rates in maps]
        row = [start_us, counts.sum(), *(poisson_log_likelihood(rates, counts) for rates in maps)]
        row += [rates.sum() for rates in maps] + [np.mean((p - (counts > 0)) ** 2) for p in chances]
        self.periods = np.vstack([self.periods, row])
        for tally, rates, chance in zip(self.tally, maps[::2], chances[::2], strict=True):
            bins = np.searchsorted(_RATE_EDGES, rates)
            tally += [np.bincount(bins, w, tally.shape[1]) for w in (None, counts > 0, counts, chance)]

    def test(self, forecast: Forecast, catalog: Catalog) -> None:
        """The number and spatial tests. The catalogue must be complete to TEST_DAYS after the forecast."""
        if TEST_DAYS in forecast.horizons_days and _follows(self.tests, forecast, TEST_DAYS):
            rng = np.random.default_rng(abs(forecast.time_us))
            found = quantiles(forecast, catalog, TEST_DAYS, self.magnitude, rng)
            self.tests = np.vstack([self.tests, [forecast.time_us, *found]])

    def summary(self) -> dict[str, Any]:
        """Needs at least one scored forecast."""
        rows = self.periods
        times, events, (published, etas, smoothed) = (
            rows[:, _TIME],
            rows[:, _EVENTS],
            rows[:, _LOG_LIKELIHOOD].T,
        )

        def by_model(values: Floats) -> dict[str, float]:
            return dict(zip(MODELS, values.tolist(), strict=True))

        brier = by_model(rows[:, _BRIER].mean(axis=0))
        return {
            "start": format_time(int(times[0])),
            "end": format_time(int(times[-1] + self.horizon_days * DAY_US)),
            "magnitude": self.magnitude,
            "horizon_days": self.horizon_days,
            "forecasts": len(rows),
            "earthquakes": int(events.sum()),
            "expected": by_model(rows[:, _EXPECTED].sum(axis=0)),
            "log_likelihood": by_model(rows[:, _LOG_LIKELIHOOD].sum(axis=0)),
            "gain_over_smoothed": gain_per_earthquake(times, published - smoothed, events),
            "gain_over_etas": gain_per_earthquake(times, published - etas, events),
            "brier": {**brier, "skill": 1 - brier["published"] / brier["smoothed"]},
            "number_test": evenness(self.tests[:, 1]),
            "spatial_test": evenness(self.tests[:, 2]),
            "reliability": self._reliability(),
            "molchan": {
                name: self._molchan(tally) for name, tally in zip(MODELS[::2], self.tally, strict=True)
            },
            "running": self._running(),
        }

    def _reliability(self) -> dict[str, Any]:
        """By half decade of rate: the mean forecast probability, and how often a cell had an earthquake."""
        cells, hit, _, chance = np.add.reduceat(self.tally[0], np.arange(1, self.tally.shape[2], 5), axis=1)
        used = (chance >= 1) | (hit > 0)
        return {
            "forecast": (chance[used] / cells[used]).tolist(),
            "observed": (hit[used] / cells[used]).tolist(),
            "cells": cells[used].astype(int).tolist(),
        }

    @staticmethod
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

    def _running(self) -> dict[str, Any]:
        """The total gains in nats so far, at up to 300 times."""
        shown = np.arange(len(self.periods))[:: -math.ceil(len(self.periods) / 300)][::-1]
        published, etas, smoothed = np.cumsum(self.periods[:, _LOG_LIKELIHOOD], axis=0)[shown].T
        return {
            "time": [format_time(int(t + self.horizon_days * DAY_US)) for t in self.periods[shown, _TIME]],
            "over_smoothed": (published - smoothed).tolist(),
            "over_etas": (published - etas).tolist(),
        }


def _follows(rows: Floats, forecast: Forecast, days: float) -> bool:
    """Whether a forecast is scheduled and starts as the last window ends, allowing for a late scheduler."""
    slack_us = min(HOUR_US, days * DAY_US / 10)
    return not forecast.prompted and (
        not len(rows) or forecast.time_us >= rows[-1, 0] + days * DAY_US - slack_us
    )


def verdict(summary: dict[str, Any], scored_stations: int, trusted: list[str]) -> str:
    """One sentence that answers: are the geoelectric stations helping?"""
    gain = summary["gain_over_etas"]
    if not scored_stations:
        return (
            "Not known: no station has a scored forecast, so the map rests on the earthquake catalogue alone."
        )
    if not trusted:
        stations = (
            "the one station has not" if scored_stations == 1 else f"none of {scored_stations} stations has"
        )
        return f"Not so far: {stations} earned trust, so the map rests on the earthquake catalogue alone."
    who = f"{', '.join(trusted)} {'is' if len(trusted) == 1 else 'are'} trusted"
    if gain["interval"] is None:
        return f"Too early to say: {who}, but too few earthquakes have been scored to measure the map's gain."
    low, high = gain["interval"]
    figure = (
        f"{gain['per_earthquake']:+.3f} nats an earthquake over ETAS (95% interval {low:+.3f} to {high:+.3f})"
    )
    if low > 0:
        return f"Yes: {who}, and the published map gains {figure}."
    if high < 0:
        return f"No: although {who}, the published map scores {figure}."
    return f"Not proven: {who}, but the published map's {figure} could be chance."
