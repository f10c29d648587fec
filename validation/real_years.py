"""Regimes beside a season, a monsoon, a drift and two steps in gain, in five simulated years.

python -m validation.real_years [STATIONS STATIONS_FOLLOWED_LIVE]
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from telluria.models.geoelectric.states import States
from telluria.models.geoelectric.training import train
from telluria.models.geoelectric.windows import Windows
from telluria.models.times import DAY_US, YEAR_US
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.runner import record
from telluria.monitor.jobs.stations.outside import put_indexes
from telluria.monitor.jobs.stations.schedule import JOBS
from telluria.monitor.store.job_runs import failures
from telluria.monitor.store.posteriors import load_models, load_posteriors
from validation.state_series import START_US

REGIME = np.log(4)  # in log V


@dataclass
class Simulated:
    windows: Windows
    truth: np.ndarray
    steps_us: np.ndarray


def ageing_station(random, regimes=True, years=5, length_us=DAY_US // 50, lateness_days=7, noise=0.5):
    """Each disturbance is about as strong as the regimes, which have fourfold V and last 61 days.

    The season is a sine. The monsoon lasts three or four months, sets in within two days, and comes and goes
    up to `lateness_days` early or late. The drift is a curve. Each step multiplies V by 2.5 to 9 or divides
    it, on one channel or on both. Each day has a level of its own, and 5% of the windows are missing.
    """
    count = years * YEAR_US // length_us
    time_us = START_US + length_us * np.arange(count)
    day, age = (time_us - START_US) / DAY_US, np.linspace(0, 1, count)
    truth = (random.integers(2) + np.cumsum(random.random(count) < length_us / DAY_US / 61)) % 2 == 1
    slow = REGIME / 2 * np.sin(2 * np.pi * (day / 365.25 + random.random()))
    onset, lasts = random.uniform(0, 365), random.uniform(90, 120)
    for year in range(-1, years):
        start, end = onset + 365.25 * year + np.array([0, lasts]) + random.uniform(-1, 1, 2) * lateness_days
        slow += REGIME * (np.clip((day - start) / 2, 0, 1) - np.clip((day - end) / 2, 0, 1))
    slow += random.choice([-1, 1]) * REGIME * age ** random.uniform(0.6, 1.8)
    slow += REGIME * truth * regimes + random.normal(0, 0.15, int(day[-1]) + 1)[day.astype(int)]
    slow += 1.8 * np.sin(2 * np.pi * day) * (length_us < DAY_US)
    values = random.standard_normal((count, 8))
    log_v = slow[:, None] + noise * values[:, [1, 5]]
    steps_us = np.sort(random.choice(time_us[count // 20 : -count // 20], 2))
    for step_us in steps_us:
        channels = [[1, 1], [1, 1], [1, 0], [0, 1]][random.integers(4)]
        log_v[time_us >= step_us] += (
            random.choice([-1, 1]) * np.log(random.uniform(2.5, 9)) * np.array(channels)
        )
    values[:, [1, 5]] = np.exp(log_v)
    values = values * [0.01, 1, 0.4, 0.2, 0.01, 1, 0.4, 0.2] + [0.96, 0, 0, 3, 0.96, 0, 0, 3]
    windows = Windows(START_US, length_us, np.ones(count), values)
    return Simulated(windows.without(random.random(count) < 0.05), truth, steps_us)


def agreement(probability, truth):
    """The share of valid windows in the true state, in which state 1 must be the one with the higher V."""
    valid = ~np.isnan(probability)
    return ((probability > 0.5) == truth)[valid].mean()


def whole_record(station):
    model = train(station.windows)
    states = States.of(model, model.symbols(station.windows), station.windows.first_us)
    return model, agreement(states.filtered, station.truth)


def monitor_in(folder, settings=""):
    folder.mkdir(exist_ok=True)
    (folder / "telluria.toml").write_text(f'[region]\npreset = "taiwan"\n{settings}\n')
    hub = Hub(load_config(folder))
    hub.move_clock(START_US)
    return hub


def run_days(hub, until_day):
    """Run the stations' jobs once a day, up to a day counted from START_US."""
    for day in range((hub.now_us - START_US) // DAY_US + 1, until_day + 1):
        hub.move_clock(START_US + day * DAY_US)
        with hub.store.transaction():
            hub.store.put("clock_us", hub.now_us)
        for job in JOBS:
            for task in list(job.due(hub.store, hub.config, hub.now_us)):
                record(hub, job, [(task, job.compute(hub.store, hub.config, task))])
    assert not failures(hub.store)


def live(station):
    """In the monitor: the share right from the third year on, its models then, and the steps reported."""
    with TemporaryDirectory() as folder, monitor_in(Path(folder)) as hub:
        put_indexes(hub, "A", station.windows)
        run_days(hub, int(station.windows.end_us[-1] - START_US) // DAY_US)
        issued = load_posteriors(hub.store, "A", START_US + 2 * YEAR_US)
        models = [m for m in load_models(hub.store, "A") if m.cutoff_us >= START_US + 2 * YEAR_US]
        steps = [tuple(row) for row in hub.store.rows("SELECT time_us, found_us FROM steps")]
    truth = station.truth[(issued["start_us"] - START_US) // station.windows.length_us]
    return agreement(np.where(issued["valid"], issued["probability"], np.nan), truth), models, steps


if __name__ == "__main__":
    stations, followed = map(int, sys.argv[1:] or (100, 10))
    seeds = np.random.SeedSequence(2027).spawn(max(stations, followed))
    right = [whole_record(ageing_station(np.random.default_rng(seed)))[1] for seed in seeds[:stations]]
    print(f"{stations} stations, five years: `states` is right {np.mean(right):.1%} (target: 95%);")
    print(f"  median {np.median(right):.1%}, worst {min(right):.1%}, {sum(np.array(right) >= 0.95)} reach it")
    quiet = (ageing_station(np.random.default_rng(seed), regimes=False) for seed in seeds[:stations])
    shown = sum(train(station.windows).persistent for station in quiet)
    print(f"With no true regimes, {shown} show any (target: 5%)", flush=True)
    right, delays, misdated = [], [], 0
    for seed in seeds[:followed]:
        station = ageing_station(np.random.default_rng(seed), length_us=DAY_US // 4, noise=0.15)
        share, _, steps = live(station)
        right.append(share)
        for step_us in station.steps_us[station.steps_us > START_US + 2 * YEAR_US]:
            found = [found_us - step_us for at_us, found_us in steps if abs(at_us - step_us) <= 3 * DAY_US]
            delays.append(min(found, default=np.inf) / DAY_US)
        late = [at_us for at_us, _ in steps if at_us > START_US + 2 * YEAR_US]
        misdated += sum(np.abs(station.steps_us - at_us).min() > 3 * DAY_US for at_us in late)
        print(f"  {share:.1%}", end="", flush=True)
    print(f"\n{followed} stations live, from the third year on: right {np.mean(right):.1%} (target: 90%);")
    print(f"  days to find each step: {np.sort(delays).round().tolist()}; {misdated} with a wrong date")
