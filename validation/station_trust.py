"""Trust against the truth: useless stations beside the real catalogue, and a planted threefold coupling."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from telluria.models.forecast.consistency import as_etas
from telluria.models.forecast.gain import rings_of
from telluria.models.forecast.issuing import issue
from telluria.models.forecast.scoring import Scoreboard
from telluria.models.forecast.station_trial import StationTrial
from telluria.models.forecast.training import train
from telluria.models.geography import distance_km
from telluria.models.seismicity.etas.simulation import simulate_futures
from telluria.models.times import DAY_US, YEAR_US, parse_time
from telluria.monitor.config.regions import preset
from validation.etas_published import load

TAIWAN = preset("taiwan")
GRID = TAIWAN.forecast_grid
RINGS = rings_of(GRID, *np.transpose(list(TAIWAN.stations.values())))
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


def yearly_models(catalog, years):
    models = []
    for year in range(years):
        previous = models[-1] if models else None
        models.append(train(catalog, GRID, TAIWAN.mc, START_US + 365 * year * DAY_US, previous=previous))
    return models


def useless_network(catalog, models, rng):
    """The kinds of the stations that were ever trusted, and the highest log ratio at the end."""
    days, kinds = 365 * len(models), rng.choice(KINDS, len(RINGS))
    places = TAIWAN.stations.values()
    states = np.array(
        [useless(*pair, catalog, days, rng) for pair in zip(kinds, places, strict=True)], dtype=float
    )
    trial = StationTrial(RINGS, catalog)
    for day in range(days):
        trial.step(models[day // 365], START_US + day * DAY_US, states[:, day], ())
    return kinds[~np.isnan(trial.first_trusted_us)].tolist(), trial.records.log_ratio.max()


def coupled_network(taiwan, station, rng, years=5, factor=3.0):
    """A catalogue simulated from the Taiwan fit, whose background near `station` follows its state.

    Returns the years until it is trusted, how many others are, and the published map's gain over ETAS.
    """
    days, first_us = 365 * years, START_US - 6 * 365 * DAY_US
    truth = np.array([markov(rng, days + 6 * 365) for _ in RINGS])
    which, top = list(TAIWAN.stations).index(station), 2 * factor / (1 + factor)

    def keep(when, latitude, longitude):
        near = distance_km(*TAIWAN.stations[station], latitude, longitude) <= 50
        active = truth[which, (when - first_us / DAY_US).astype(int)]
        return np.where(near, np.where(active, 1, 1 / factor), 1 / top)

    etas = as_etas(taiwan)
    etas = replace(etas, parameters=replace(etas.parameters, mu=top * etas.parameters.mu))
    catalog = simulate_futures(etas, first_us, START_US + days * DAY_US, rng, keep=keep).catalog()
    model = train(catalog, GRID, TAIWAN.mc, START_US, previous=taiwan)
    trial, board = StationTrial(RINGS, catalog), Scoreboard(TAIWAN.mc, 1.0)
    for day in range(days):
        time_us = START_US + day * DAY_US
        influence = trial.step(model, time_us, truth[:, 6 * 365 + day - 1].astype(float), (1.0,))
        if len(influence.rings):
            board.add(influence.applied_to(issue(model, catalog, time_us, (1.0,))), catalog)
    wait_years = (trial.first_trusted_us - START_US) / YEAR_US
    gain = board.summary()["gain_over_etas"]["per_earthquake"] if len(board.windows) else np.nan
    return wait_years[which], np.isfinite(np.delete(wait_years, which)).sum(), gain


if __name__ == "__main__":
    rng, catalog = np.random.default_rng(0), taiwan_catalog()
    models = yearly_models(catalog, 10)
    networks = [useless_network(catalog, models, rng) for _ in range(40)]
    fooled = [kinds for kinds, _ in networks if kinds]
    print(
        f"Useless stations: {len(fooled)} of 40 networks ever trust one (target: 4 at most) {fooled}",
        flush=True,
    )
    print(
        f"  the highest log ratio at the end is {max(top for _, top in networks):.2f}, and trust takes 5.99"
    )
    for station in ("SHCH", "YULI"):
        waits, others, gains = np.array(
            [coupled_network(models[0], station, rng) for _ in range(10)], dtype=float
        ).T
        print(
            f"Threefold at {station}: {np.isfinite(waits).sum()} of 10 trust it within five years "
            f"(target: most), after {np.nanmedian(waits):.1f} years in the median;\n"
            f"  {(others > 0).sum()} trust another station too; "
            f"the map then gains over ETAS in {(gains > 0).sum()}, "
            f"by {np.nanmean(gains):+.4f} nats an event on average",
            flush=True,
        )
