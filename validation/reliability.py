"""False alarms and power of the shift test and of the paper's test, on the real Taiwan catalogue."""

from dataclasses import replace

import numpy as np

from telluria.models.geoelectric.grid_search import Search, Setting, trained_settings
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.shift_test import discoveries, shift_test
from telluria.models.times import DAY_US, YEAR_US
from validation import state_series as series

STATIONS = list(series.TAIWAN.stations)
REACTIONS = {  # for so many blocks, to shocks from this magnitude, within so many km
    "reacts at once": (1, 4, 100),
    "reacts for a day": (100, 4, 100),
    "reacts for a week": (700, 4, 100),
    "to ML 4.5, 50 km, a month": (3000, 4.5, 50),
    "to ML 5, a week": (700, 5, 100),
    "to ML 5, a month": (3000, 5, 100),
}
YEARS = (2000, 2006, 2012, 2018)  # a reacting series is nearly fixed by the catalogue, so it needs several


def null_level(kind, catalog, station, random):
    if kind in REACTIONS:
        blocks, magnitude, radius_km = REACTIONS[kind]
        return series.reacting(catalog, station, blocks, random, magnitude, radius_km)
    return series.KINDS[kind](random)


def false_alarms(kind, catalog, trials, random):
    """The share of trials with p < 0.05, and with GCL > 0.95. The stations take turns."""
    events, hits = Events.of(catalog, series.TAIWAN.grid), []
    for station in np.resize(STATIONS, trials):
        states = series.states_of(null_level(kind, catalog, station, random))
        found = series.nearby_events(station, events).assess(states)
        hits.append([found.shift.p_value < 0.05, found.paper.gcl > 0.95])
    return np.mean(hits, axis=0)


def searched(trained, nearby):
    return Search.among([Setting(model, nearby.assess(states, model.leave)) for model, states in trained])


def false_alarms_of_search(kind, catalog, searches, random, places=4):
    """The shares that pass: the search's p, its winner's uncorrected p, the best GCL, and a monthly p.

    The monthly p is that of the winner of a search in year 3, eleven months later. Training ignores the
    catalogue, so each search is scored at several stations' positions.
    """
    events, hits = Events.of(catalog, series.TAIWAN.grid), []
    for _ in range(searches):
        stations = random.choice(STATIONS, places, replace=False)
        trained = trained_settings(series.indexes_of(null_level(kind, catalog, stations[0], random), random))
        for station in stations:
            nearby = series.nearby_events(station, events)
            whole = searched(trained, nearby)
            early = searched(trained, replace(nearby, end_us=series.START_US + 3 * YEAR_US))
            later = replace(nearby, end_us=series.START_US + 3 * YEAR_US + 335 * DAY_US)
            monthly = early.correction(later.assess(dict(trained)[early.chosen.model]).shift.p_value)
            winner = whole.chosen.assessment.shift.p_value
            best_gcl = whole.paper_choice.assessment.paper.gcl
            hits.append([whole.p_value < 0.05, winner < 0.05, best_gcl > 0.95, monthly < 0.05])
    return np.mean(hits, axis=0)


def power(station, catalog, trials, random, search=False):
    """The shares found: by p < 0.05, by `validated` beside 19 unrelated stations, and by GCL > 0.95."""
    hits = []
    for _ in range(trials):
        level = series.markov(random)
        events = series.coupled(catalog, station, level, random)
        nearby = series.nearby_events(station, events)
        if search:
            found = searched(trained_settings(series.indexes_of(level, random)), nearby)
            p_value, gcl = found.p_value, found.paper_choice.assessment.paper.gcl
        else:
            one = nearby.assess(series.states_of(level))
            p_value, gcl = one.shift.p_value, one.paper.gcl
        others = [
            shift_test(
                series.states_of(series.markov(random)), events, series.nearby_events(other, events).near
            )
            for other in STATIONS
            if other != station
        ]
        validated = discoveries([p_value, *(other.p_value for other in others)])[0]
        hits.append([p_value < 0.05, validated, gcl > 0.95])
    return np.mean(hits, axis=0)


def _row(name, shares):
    print(f"  {name:<27}" + "".join(f"{share:>8.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    catalog, random = series.real_catalog(), np.random.default_rng(2012)
    catalogs = [series.real_catalog(year=year) for year in YEARS]
    print("No skill, one setting, 400 trials: p < 0.05 (target: about 5% or less), GCL > 0.95")
    for kind in series.KINDS:
        _row(kind, false_alarms(kind, catalog, 400, random))
    for kind in REACTIONS:
        _row(kind, np.mean([false_alarms(kind, other, 100, random) for other in catalogs], axis=0))
    print("Threefold rate, one setting, 100 trials: p < 0.05 (target: 90%), validated, GCL > 0.95")
    for station in ("SHCH", "YULI", "CHCH"):
        _row(station, power(station, catalog, 100, random))
    print(
        "No skill, 25 searches at 4 stations each: p < 0.05, uncorrected, best GCL > 0.95, monthly p < 0.05"
    )
    for kind in series.KINDS:
        _row(kind, false_alarms_of_search(kind, catalog, 25, random))
    random = np.random.default_rng(77)
    print("The same for stations that react, 40 searches, each at its own station")
    for kind in ("reacts at once", "reacts for a day", "reacts for a week", "to ML 5, a month"):
        _row(
            kind, np.mean([false_alarms_of_search(kind, other, 10, random, 1) for other in catalogs], axis=0)
        )
    print("Threefold rate, 20 searches: p < 0.05 (target: 90%), validated, best GCL > 0.95")
    for station in ("SHCH", "YULI"):
        _row(station, power(station, catalog, 20, random, search=True))
