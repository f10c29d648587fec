"""Trust against the truth, through the monitor's own jobs: useless stations, and a planted coupling.

python -m validation.station_trust [USELESS_NETWORKS [COUPLED_NETWORKS]]
"""

import sys
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from telluria.ingest.files.options import DEFAULT
from telluria.models.forecast.training import train
from telluria.models.forecast.trust import log_threshold
from telluria.models.geoelectric.outside import Claims
from telluria.models.geography import distance_km
from telluria.models.times import DAY_US, YEAR_US, parse_time
from telluria.monitor.config.file import Config
from telluria.monitor.config.regions import preset
from telluria.monitor.library.back_test import MAP_JOBS, back_test, with_positions
from telluria.monitor.library.replaying import StationSeries, replayed_sources
from telluria.monitor.store.scores import skill
from telluria.monitor.store.trust import trust_history
from validation.etas_published import load
from validation.plain_etas import as_etas, simulate_futures

TAIWAN = preset("taiwan")
GRID = TAIWAN.forecast_grid
COUPLED = ("SHCH", "YULI")
START_US = parse_time("2015")
KINDS = (
    "Markov chain",
    "regimes with flickers",
    "annual cycle",
    "drift",
    "reacts for a day",
    "reacts for a week",
    "reacts for a month",
)


def taiwan_catalog():
    return load("taiwan/GDMScatalog_2000-2025_ML3.csv.gz")


def markov(rng, days, dwell_days=61):
    return (rng.integers(2) + np.cumsum(rng.random(days) < 1 / dwell_days)) % 2


def useless(kind, place, catalog, days, rng):
    """The state at the start of each day."""
    if kind == "Markov chain":
        return markov(rng, days)
    if kind == "regimes with flickers":
        return markov(rng, days, 180) ^ (rng.random(days) < 0.07)
    if kind == "annual cycle":
        return (
            0.7 * np.sin(2 * np.pi * (np.arange(days) / 365.25 + rng.random())) + rng.normal(0, 0.3, days) > 0
        )
    if kind == "drift":
        level = lfilter([0.045], [1, -1 + 1 / 365], rng.normal(size=days)) + rng.normal(0, 0.1, days)
        return level > np.median(level)
    lasts_days, least = {"day": (1, 4), "week": (7, 4.5), "month": (30, 5)}[kind.split()[-1]]
    shocks = catalog.at_least(least)
    near = distance_km(*place, shocks.latitude, shocks.longitude) <= 100
    times_us = shocks.time_us[near & (rng.random(len(shocks)) < 0.9)]
    days_us = START_US + DAY_US * np.arange(days)
    return np.searchsorted(times_us, days_us) > np.searchsorted(times_us, days_us - lasts_days * DAY_US)


def replayed(catalog, states, places, days, **settings):
    """The trust history and the scores of a monitor whose stations have these daily states."""
    forecast = {"refit_every": "1y", **settings}
    config = Config.model_validate({"region": {"preset": "taiwan"}, "forecast": forecast})
    config, times_us = with_positions(config, list(states), places), START_US + DAY_US * np.arange(days)
    rows = {code: Claims(times_us, times_us, np.asarray(state, float)) for code, state in states.items()}
    sources, period = replayed_sources(config, catalog, DEFAULT), (START_US, START_US + days * DAY_US)
    with back_test(config, sources, period, StationSeries(rows, {}), MAP_JOBS) as store:
        return trust_history(store), skill(store)


def useless_networks(catalog, networks, days, rng):
    """For each network, the highest log ratio that any station ever had, and that station's kind.

    One replay carries all the networks. Stations do not affect each other until one is trusted, so a network
    of its own would have trusted a station exactly if its log ratio passes the threshold for 20 stations.
    """
    places = {f"{n} {code}": place for n in range(networks) for code, place in TAIWAN.stations.items()}
    kinds = dict(zip(places, rng.choice(KINDS, len(places)).tolist(), strict=True))
    states = {code: useless(kinds[code], place, catalog, days, rng) for code, place in places.items()}
    highest = [(0.0, "")] * networks
    for code, standing in replayed(catalog, states, places, days)[0]:
        network = int(code.split()[0])
        highest[network] = max(highest[network], (standing.log_ratio, kinds[code]))
    return highest


def coupled_network(taiwan, rng, years=5, factor=3.0):
    """A catalogue simulated from the Taiwan fit, whose background near each of COUPLED follows its state.

    Returns the years until each station is first trusted, and the published map's gain over ETAS.
    """
    days, before = 365 * years, 6 * 365
    first_us, top = START_US - before * DAY_US, 2 * factor / (1 + factor)
    truth = {code: markov(rng, before + days + 1) for code in TAIWAN.stations}

    def keep(when, latitude, longitude):
        apart_km = np.array([distance_km(*TAIWAN.stations[code], latitude, longitude) for code in COUPLED])
        day = (when - first_us / DAY_US).astype(int)
        active = np.array([truth[code] for code in COUPLED])[apart_km.argmin(axis=0), day]
        return np.where(apart_km.min(axis=0) <= 50, np.where(active, 1, 1 / factor), 1 / top)

    etas = as_etas(taiwan)
    etas = replace(etas, parameters=replace(etas.parameters, mu=top * etas.parameters.mu))
    catalog = simulate_futures(etas, first_us, START_US + (days + 1) * DAY_US, rng, keep=keep).catalog()
    catalog = replace(catalog, id=np.array([f"event{k}" for k in range(len(catalog))], dtype=object))
    states = {code: state[before - 1 : before - 1 + days] for code, state in truth.items()}
    history, scores = replayed(catalog, states, TAIWAN.stations, days, score_magnitude=TAIWAN.mc)
    waits = {
        code: (standing.time_us - START_US) / YEAR_US for code, standing in history[::-1] if standing.trusted
    }
    return waits, scores["gain_over_etas"]["per_earthquake"]


def main(useless_count=40, coupled_count=10):
    catalog, threshold = taiwan_catalog(), log_threshold(len(TAIWAN.stations))
    if useless_count:
        highest = useless_networks(catalog, useless_count, 3653, np.random.default_rng(0))
        fooled = [kind for log_ratio, kind in highest if log_ratio > threshold]
        print(f"Useless stations: {len(fooled)} of {useless_count} networks ever trust one {fooled}")
        print(f"  the highest log ratio is {max(highest)[0]:.2f}; trust takes {threshold:.2f}", flush=True)
    if not coupled_count:
        return
    model, rng = train(catalog, GRID, TAIWAN.mc, START_US), np.random.default_rng(1)
    waits, gains = zip(*(coupled_network(model, rng) for _ in range(coupled_count)), strict=True)
    for code in COUPLED:
        years = [found[code] for found in waits if code in found]
        print(
            f"Threefold at {code}: {len(years)} of {coupled_count} networks trust it within five years, "
            f"after {np.median(years):.1f} years in the median"
        )
    others = sum(bool(found.keys() - set(COUPLED)) for found in waits)
    print(f"  {others} trust another station too; the map gains over ETAS in {sum(g > 0 for g in gains)},")
    print(f"  by {np.mean(gains):+.4f} nats for each ML 3 or more, on average")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
