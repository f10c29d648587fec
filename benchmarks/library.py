"""Every library call, figure and export, warm, on a small simulated input and on one ten times the size.

Each figure is CPU seconds. A call that grows more than fifteen-fold is marked. `python -m benchmarks.library
regimes export` runs only the rows whose names hold one of those words.
"""

import contextlib
import io
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import telluria
from benchmarks.timing import TELLURIA, run_command
from telluria.models.simulation.earthquakes import earthquakes
from telluria.models.times import YEAR_US, parse_time
from telluria.monitor.cli import export
from telluria.monitor.config.regions import preset
from telluria.monitor.simulation.networks import scenario_of

TAIWAN, END = {"region": "taiwan"}, pd.Timestamp("2020-01-01")
STATIONS = list(preset("taiwan").stations)
EXPORTS = (
    *("indexes", "states", "health", "events", "reliability", "cells", "forecast"),
    *("aftershocks", "aftershock-scores", "waveform --station SHCH", "spectrum --station SHCH"),
)


def clustered(years):
    """Taiwan's simulated earthquakes, which end an hour after a magnitude 7."""
    end_us = parse_time(END)
    start_us = end_us - round(years * YEAR_US)
    events = earthquakes(scenario_of(preset("taiwan"), start_us, seed=7), start_us, end_us - 3_600_000_000)
    frame = pd.DataFrame({name: getattr(events, name) for name in ("latitude", "longitude", "magnitude")})
    frame.insert(0, "time", pd.to_datetime(events.time_us, unit="us"))
    frame.loc[len(frame)] = END - pd.Timedelta("1h"), 23.9, 121.6, 7.0
    return frame


def scattered(years, rng):
    """Twenty unrelated earthquakes a year, from magnitude 5."""
    count = 20 * years
    seconds = np.sort(rng.uniform(-years * YEAR_US / 1e6, 0, count)).astype("timedelta64[s]")
    return pd.DataFrame(
        {
            "time": np.datetime64(END, "s") + seconds,
            "latitude": rng.uniform(22, 25, count),
            "longitude": rng.uniform(120, 122, count),
            "magnitude": (5 + rng.exponential(0.43, count)).clip(max=9).round(1),
        }
    )


def daily_indexes(stations, rng):
    """Seven years of heavy-tailed daily indexes."""
    starts = pd.date_range(end=END - pd.Timedelta("1D"), periods=2557)
    frame = pd.DataFrame({"station": np.repeat(stations, 2557), "start": np.tile(starts, len(stations))})
    frame["end"], frame["coverage"] = frame.start + pd.Timedelta("1D"), 1.0
    for channel in "12":
        frame["c" + channel], frame["v" + channel] = 0.9, 1.0
        frame["s" + channel], frame["k" + channel] = 3 + np.abs(rng.standard_t(3, (2, len(frame))))
    return frame


def run_export(monitor, words):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO())):
        typer.main.get_command(export.app)([str(monitor()), *words.split()], standalone_mode=False)


def calls(size, folder):
    """Each call by name. A call keeps its result, which later rows use."""
    rng = np.random.default_rng(size)
    catalog, years = clustered(size), scattered(25 * size, rng)
    catalog.to_csv(folder / "catalog.csv", index=False)
    seconds = pd.date_range(end=END, periods=3 * size * 86_400, freq="s")
    samples = pd.DataFrame(rng.normal(size=(len(seconds), 2)), seconds, ["north", "east"])
    days = daily_indexes(STATIONS[: 2 * size], rng)

    def before(days):
        return END - pd.Timedelta(days=days)

    @cache
    def monitor():
        path, config = folder / "monitor", folder / "more.toml"
        config.write_text('[training]\nminimum_history = "1d"\nsearch = false\n[studies]\nrun = []\n')
        span = "--start", before(3 * size).date(), "--duration", f"{3 * size}d"
        given = "--catalog", folder / "catalog.csv", "--config", config
        run_command(TELLURIA, "simulate", path, "--stations", "SHCH", *span, *given)
        files = "--waveforms", path / "waveforms", "--catalog", path / "catalog.csv"
        run_command(TELLURIA, "replay", path, *files)
        return path

    rows = {}

    def row(name, work, figure=False):
        rows[name] = result = cache(work)
        if figure:
            rows[f"{name}, plot"] = cache(lambda: result().plot().savefig(io.BytesIO(), format="png"))
        return result

    events = row("read_catalog", lambda: telluria.read_catalog(folder / "catalog.csv"), True)
    row("read_catalog, to_frame", lambda: events().to_frame())
    row("read_catalog of a DataFrame", lambda: telluria.read_catalog(catalog))
    model = row("fit", lambda: telluria.fit(events(), mc=3.0, **TAIWAN), True)
    forecast = row("forecast", lambda: model().forecast(events(), at=END), True)
    row("forecast, map", lambda: forecast().map(alves=True))
    row("forecast, counts", lambda: forecast().counts(4, runs=1000 * size))
    row("forecast, futures", lambda: forecast().futures(4, runs=100 * size))
    row("forecast, to_csep", lambda: forecast().to_csep(io.BytesIO(), 4, runs=100 * size))
    sequence = row("aftershocks", lambda: telluria.aftershocks(events(), at=END, fit=model()), True)
    row("aftershocks, tables", lambda: (sequence().to_frame(), sequence().towns()))
    periods = {"train": (before(360 * size), before(60 * size)), "test": (before(60 * size), END)}
    etas = row("etas", lambda: telluria.etas(events(), mc=3.0, **periods, **TAIWAN), True)
    row("etas, declustered", lambda: etas().declustered())
    test = before(15 * size), END
    scored = row("evaluate", lambda: telluria.evaluate(events(), test=test, **TAIWAN), True)
    row("evaluate, tables", lambda: (scored().stations, scored().trust, scored().archive, scored().messages))
    indexes = row("indexes", lambda: telluria.indexes(samples, station="SHCH"), True)
    states = row("states", lambda: telluria.states(indexes()), True)
    row("reliability", lambda: telluria.reliability(states(), events(), **TAIWAN), True)
    row("search", lambda: telluria.search(samples, events(), station="SHCH", **TAIWAN), True)
    row("regimes", lambda: telluria.regimes(years, **TAIWAN), True)
    row("next_event", lambda: telluria.next_event(years[-100 * size :], **TAIWAN), True)
    row("magnitude_test", lambda: telluria.magnitude_test(events(), **TAIWAN), True)
    row("tips", lambda: telluria.tips(days, years, **TAIWAN), True)
    for words in (*EXPORTS, f"alerts --out {folder / 'cap'}"):
        row(f"export {words.split()[0]}", partial(run_export, monitor, words))
    return rows


def cpu_seconds(call):
    start = time.process_time()
    call.cache_clear()
    call()
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        small, large = calls(1, Path(one)), calls(10, Path(other))
        print(f"{'CPU seconds':<30}{'small':>8}{'x 10':>8}")
        for name in (name for name in small if any(word in name for word in sys.argv[1:] or [""])):
            small[name]()
            few, many = cpu_seconds(small[name]), cpu_seconds(large[name])
            mark = "  grows faster than the job" if many > 15 * max(few, 0.02) else ""
            print(f"{name:<30}{few:8.2f}{many:8.2f}{mark}", flush=True)
