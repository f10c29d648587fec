"""From a catalogue to NCEL's forecast, its ranges, its map and its record against the baselines."""

import math
from dataclasses import asdict

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.errors import InputError
from telluria.models.forecast.intensity import USUAL_DEPTH_KM, alves_background
from telluria.models.geography import KM_PER_DEGREE, Grid
from telluria.models.phrase import Phrase
from telluria.models.seismicity.catalog import Catalog
from telluria.models.studies import Report
from telluria.models.studies.next_event.network import (
    BASELINES,
    LEAST_EVENTS,
    QUANTITIES,
    WalkForward,
    advantage_p_value,
    measures,
    walk_forward,
)
from telluria.models.times import DAY_US, format_second, format_time

PROBABILITIES = (0.5, 0.7, 0.9, 0.95)
SIGNIFICANCE = 0.05 / len(QUANTITIES)
_SCENARIOS = 1000


def strongest_each_day(catalog: Catalog) -> Catalog:
    """The largest event of each UTC day.

    >>> strongest_each_day(Catalog.of([0, 1, DAY_US], 0, 0, 0, [5, 6, 4])).magnitude.tolist()
    [6.0, 4.0]
    """
    day = catalog.time_us // DAY_US
    order = np.lexsort((-catalog.magnitude, day))
    return catalog[order[np.unique(day[order], return_index=True)[1]]]


def scores(record: WalkForward) -> Report:
    """For each quantity, every method's errors and whether the network beats all three baselines.

    The verdict rests on squared errors, for which Averages is the best constant: by MAD, any low guess
    beats it on the skewed intervals of a Poisson series.
    """
    report = {}
    for column, quantity in enumerate(QUANTITIES):
        methods = {
            name: measures(record.actual[:, column], made[:-1, column])
            for name, made in record.forecasts.items()
        }
        own = record.errors("network")[:, column]
        p_value = max(advantage_p_value(own, record.errors(name)[:, column]) for name in BASELINES)
        report[quantity] = {
            "methods": methods,
            "best": min((one["mse"], name) for name, one in methods.items())[1],
            "p_value": p_value,
            "beats_baselines": p_value < SIGNIFICANCE,
        }
    return report


def _epicentre_spread(errors: Floats, km_per_degree: Floats) -> tuple[Floats, Floats]:
    """The errors' principal axes in km (columns; the minor first), and each error's size in their units."""
    errors_km = errors * km_per_degree
    variances, directions = np.linalg.eigh(errors_km.T @ errors_km / len(errors_km))
    axes = directions * np.sqrt(np.maximum(variances, 1e-6))
    return axes, np.linalg.norm(np.linalg.solve(axes, errors_km.T), axis=0)


def _daily_chance(waits_days: Floats, waited_days: float, mean_days: float) -> float:
    """The chance of the event within a day, at the steady rate that has the remaining waits' median."""
    remaining = waits_days[waits_days > waited_days] - waited_days
    return -math.expm1(-(math.log(2) / np.median(remaining) if len(remaining) >= 5 else 1 / mean_days))


def next_event(
    catalog: Catalog,
    grid: Grid,
    magnitude: float,
    at_us: int,
    rng: np.random.Generator,
    hidden: int | None = None,
) -> Report:
    """The forecast at `at_us`, from the events of `catalog` before it, which lie in the area of `grid`."""
    events = strongest_each_day(catalog.between(None, at_us).at_least(magnitude))
    if len(events) < LEAST_EVENTS:
        raise InputError(
            Phrase(
                "NCEL needs events of magnitude {least:g} or more on {needed} different days, "
                "and there are {count}",
                least=magnitude,
                needed=LEAST_EVENTS,
                count=len(events),
            )
        )
    longitude = grid.box.unwrap(events.longitude)
    series = np.column_stack([np.diff(events.days), events.magnitude[1:], events.latitude[1:], longitude[1:]])
    record = walk_forward(series, rng, hidden)
    point, errors = record.forecasts["network"][-1], record.errors("network")
    last_us = int(events.time_us[-1])
    waits_days = np.maximum(point[0] + errors[:, 0], 0)
    magnitudes = np.maximum(point[1] + errors[:, 1], magnitude)
    km_per_degree = KM_PER_DEGREE * np.array([1, math.cos(math.radians(point[2]))])
    axes, sizes = _epicentre_spread(errors[:, 2:], km_per_degree)

    def time_after(days: float) -> str | None:
        return format_second(last_us + round(days * DAY_US))

    def ranges(probability: float) -> Report:
        tails = [(1 - probability) / 2, (1 + probability) / 2]
        minor_km, major_km = np.linalg.norm(axes, axis=0) * np.quantile(sizes, probability)
        return {
            "probability": probability,
            "time": [time_after(days) for days in np.quantile(waits_days, tails)],
            "magnitude": np.quantile(magnitudes, tails),
            "semi_major_km": major_km,
            "semi_minor_km": minor_km,
            "azimuth": math.degrees(math.atan2(axes[1, 1], axes[0, 1])) % 180,
        }

    # Half of the chance lies in the 50% ellipse: spread epicentres evenly over it.
    turn, reach = rng.uniform(0, 2 * np.pi, _SCENARIOS), np.median(sizes) * np.sqrt(rng.random(_SCENARIOS))
    places = point[2:] + (axes @ (reach * [np.cos(turn), np.sin(turn)])).T / km_per_degree
    depth_km = np.median(np.nan_to_num(events.depth_km, nan=USUAL_DEPTH_KM))
    scenarios = Catalog.of(
        np.zeros(_SCENARIOS), places[:, 0], places[:, 1], depth_km, rng.choice(magnitudes, _SCENARIOS)
    )
    daily_chance = _daily_chance(waits_days, (at_us - last_us) / DAY_US, series[:, 0].mean())
    forecast = 0.5 * daily_chance * alves_background(scenarios, grid, _SCENARIOS)
    background = alves_background(events, grid, (at_us - events.time_us[0]) / DAY_US)
    return {
        "at": format_time(at_us),
        "least_magnitude": magnitude,
        "events": len(events),
        "last_event": format_time(last_us),
        "forecast": {
            "time": time_after(point[0]),
            **dict(zip(QUANTITIES, point, strict=True)),
            "daily_chance": daily_chance,
        },
        "intervals": [ranges(probability) for probability in PROBABILITIES],
        "scored_events": len(record.actual),
        "scores": scores(record),
        "map": {"grid": asdict(grid), "background": background, "combined": np.maximum(background, forecast)},
    }
