"""Real records of many years: strain, tilt, water level, air pressure and GNSS, from samples to states."""

from dataclasses import replace

import numpy as np
import pandas as pd

import telluria
from telluria.ingest.files.options import DEFAULT
from telluria.models.forecast.trust import log_threshold
from telluria.models.geoelectric.assessment import NearbyEvents
from telluria.models.geoelectric.reliability import Events
from telluria.models.geoelectric.shift_test import cells_near
from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.training import train
from telluria.models.geography import Box, distance_km
from telluria.models.seismicity.nearest_neighbour import is_background
from telluria.models.times import DAY_US, parse_time
from telluria.monitor.config.regions import region_of
from telluria.monitor.library.station_tables import read_indexes
from validation.etas_published import load
from validation.state_series import SHARED, TAIWAN
from validation.station_trust import START_US as TRUST_START_US
from validation.station_trust import replayed, taiwan_catalog

WELLS = {
    "channels": ["Depth_to_Groundwater_P24", "Depth_to_Groundwater_P25"],
    "covariates": ["Rainfall_Bastia_Umbra", "Volume_C10_Petrignano"],
}


def windows_of(*paths, **options):
    (series,) = read_indexes(telluria.indexes(*paths, **options), DEFAULT)
    return series.windows()


def records(shared=SHARED):
    """Each file's windows, with the default settings."""
    paths = [*sorted((shared / "signals").glob("*.gz")), *sorted((shared / "signals/gnss").glob("*.gz"))]
    return {
        path.name.split(".")[0].removesuffix("CleanResid"): windows_of(
            path, **WELLS if "Aquifer" in path.name else {}
        )
        for path in paths
    }


def share_by_month(windows, probability):
    """The share of the variance of the state that the month of the year explains."""
    state = pd.Series(probability, pd.to_datetime(windows.start_us, unit="us")).dropna()
    return state.groupby(state.index.month).transform("mean").var() / state.var()


def placed_all(series, catalog, random):
    """Each series moved to a random time within the catalogue, with a place near a background event."""
    first_us, last_us = catalog.time_us[[0, -1]].tolist()
    background = catalog[is_background(catalog)]
    for states, event in zip(series, random.integers(len(background), size=len(series)), strict=True):
        spare_us = max(last_us - first_us - len(states) * states.length_us, DAY_US)
        place = np.array([background.latitude[event], background.longitude[event]]) + random.normal(0, 0.2, 2)
        yield replace(states, first_us=first_us + int(random.integers(spare_us))), tuple(place.tolist())


def p_value(states, events, place):
    nearby = NearbyEvents(events, *events.time_us[[0, -1]].tolist(), cells_near(events.grid, *place))
    return nearby.assess(states).shift.p_value


def coupled(catalog, states, place, random, factor=3.0):
    """Thinned within 50 km, until the rate is `factor` times higher after a window in state 1."""
    window = (catalog.time_us - states.first_us) // states.length_us - 1
    inside = (window >= 0) & (window < len(states))
    quiet = ~inside | ~(states.filtered[window.clip(0, len(states) - 1)] > 0.5)
    near = distance_km(*place, catalog.latitude, catalog.longitude) <= 50
    return catalog[~(near & quiet & (random.random(len(catalog)) > 1 / factor))]


def show_states(trained):
    print("Record, window (days), valid windows, steps, the month's share of the state (Guza's target: 15%)")
    for name, (windows, model, states) in trained.items():
        share = share_by_month(windows, states.filtered)
        figures = f"{windows.length_us // DAY_US:3}{windows.valid.sum():6}{len(model.steps_us):3}{share:6.0%}"
        print(f"  {name:<23}{figures}  {model.describe()}")


def show_null(series, random, placements=10):
    print(f"Each record in {placements} places and times of an unrelated catalogue: p < 0.05 (target: 5%)")
    italy = load("italy/horus.csv.gz").at_least(3).between(parse_time("1990"), parse_time("2020"))
    for catalog, region in ((taiwan_catalog(), TAIWAN), (italy, region_of(Box(36, 47, 6, 19)))):
        events, catalog = Events.of(catalog, region.grid), catalog.within(region.box)
        places = placed_all(series * placements, catalog, random)
        p_values = np.array([p_value(states, events, place) for states, place in places])
        print(f"  {region.name:<8}{(p_values < 0.05).mean():6.1%} of {len(p_values)}")


def show_planted(series, random):
    print("With a threefold rate planted within 50 km of SHCH: p < 0.05")
    catalog, place, found = taiwan_catalog(), TAIWAN.stations["SHCH"], []
    for states, _ in placed_all(series, catalog, random):
        found.append(
            p_value(states, Events.of(coupled(catalog, states, place, random), TAIWAN.grid), place) < 0.05
        )
    print(f"  {sum(found)} of {len(found)}")


def daily_states(series, days):
    """Each record's state on each day, repeated if the record is shorter than `days`."""
    return [np.resize(np.repeat(s.filtered, s.length_us // DAY_US), days) for s in series]


def show_trust(series, random, years=5):
    """As outside stations, so that every record is heard, whether or not it shows regimes."""
    days, catalog, sites = round(years * 365.25), taiwan_catalog(), list(TAIWAN.stations.values())
    daily = daily_states(series, days)
    states = {f"R{i}": np.roll(daily[i % len(daily)], random.integers(days)) for i in range(4 * len(sites))}
    places = {code: sites[i % len(sites)] for i, code in enumerate(states)}
    highest = max(standing.log_ratio for _, standing in replayed(catalog, states, places, days)[0])
    print(f"Trust, {len(states)} placements for {years} years: the highest log ratio is {highest:.1f};")
    print(f"  a network of 20 trusts from {log_threshold(20):.1f}")


def show_planted_trust(series, random, years=5):
    print("The two records with the clearest states, with a threefold rate planted at SHCH:")
    days, catalog = round(years * 365.25), taiwan_catalog()
    clearest = sorted(series, key=lambda states: -np.nanstd(states.filtered))[:2]
    place = TAIWAN.stations["SHCH"]
    for state in daily_states(clearest, days):
        known = States(TRUST_START_US - DAY_US, DAY_US, state, state)
        history, _ = replayed(coupled(catalog, known, place, random), {"R": state}, {"R": place}, days)
        print(
            f"  the highest log ratio is {max(standing.log_ratio for _, standing in history):.1f}", flush=True
        )


def show_san_jacinto(shared=SHARED):
    print("p490 and p491 at San Jacinto, M >= 1: the default setting, and the search")
    paths = [shared / f"signals/gnss/{code}CleanResid.neu.gz" for code in ("p490", "p491")]
    catalog = telluria.read_catalog(shared / "catalogs/san_jacinto/SanJac_catalog.csv.gz")
    positions = {"p490": (33.52346, -116.4259), "p491": (33.57468, -116.22682)}
    options = {"box": (33, 34, -117, -116), "mc": 1.0, "positions": positions}
    states = telluria.states(telluria.indexes(*paths))
    print(*states.notes, telluria.reliability(states, catalog, **options), sep="\n")
    print(telluria.search(paths, catalog, **options))


def trained_records():
    models = {name: (windows, train(windows)) for name, windows in records().items()}
    return {name: (windows, model, States.on(model, windows)) for name, (windows, model) in models.items()}


if __name__ == "__main__":
    trained, random = trained_records(), np.random.default_rng(0)
    show_states(trained)
    series = [states for _, _, states in trained.values() if 0.05 < np.mean(states.filtered > 0.5) < 0.9]
    print(f"{len(series)} of {len(trained)} records spend 5% to 90% of their time in state 1, and are tested")
    show_null(series, random)
    show_planted(series, random)
    show_san_jacinto()
    show_trust(series, np.random.default_rng(0))
    show_planted_trust(series, np.random.default_rng(0))
