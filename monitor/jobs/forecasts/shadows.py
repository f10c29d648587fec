"""The stations' part in a forecast: shadow forecasts at each issue, and their record after the fact."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.gain import carried, combined, next_usual, ring_gains, rings_of
from telluria.models.forecast.issuing import background_probability
from telluria.models.forecast.maps import ForecastMaps
from telluria.models.forecast.trust import Records, ShadowPeriod, Shadows
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecasts import IssuedForecast
from telluria.monitor.store.posteriors import model_in_force
from telluria.monitor.store.stations import Station, all_stations
from telluria.monitor.store.trust import StationRecord, evidence_of, load_records, trust

Entries = dict[str, dict[str, Any]]
"""What a forecast's header says of each station, by its code."""


def _current(records: dict[str, StationRecord], entries: Entries) -> list[StationRecord]:
    return [
        (records.get(code) or StationRecord(entry["meaning_us"])).under(entry["meaning_us"])
        for code, entry in entries.items()
    ]


def _column(entries: Entries, name: str) -> Floats:
    return np.array([entry[name] for entry in entries.values()], dtype=np.float64)


@lru_cache(maxsize=32)
def _rings_at(grid: Grid, places: tuple[tuple[float, float], ...]) -> Array:
    return rings_of(grid, *np.reshape(places, (-1, 2)).T)


def _rings(grid: Grid, entries: Entries) -> Array:
    return _rings_at(grid, tuple(tuple(entry["place"]) for entry in entries.values()))


def _rounded(values: Floats) -> Any:
    return np.round(values, 6).tolist()


def _carried_entry(
    station: Station, long_run: float, old: dict[str, Any] | None, days: float
) -> dict[str, Any]:
    """A station's entry with no state yet. `old` is its entry in the last forecast, which ran for `days`."""
    usual, age_days = long_run, 0.0
    if old and old["meaning_us"] == station.flags_from_us:
        usual, age_days = old["usual"], old["days"]
        if old["state"] is not None:
            usual, age_days = next_usual(usual, age_days, old["state"], days), age_days + days
    return {
        "place": [station.latitude, station.longitude],
        "meaning_us": station.flags_from_us,
        "usual": round(usual, 6),
        "days": round(age_days, 4),
        "state": None,
    }


def shadow_forecasts(
    store: Store, config: Config, at_us: int, last: IssuedForecast | None
) -> tuple[Entries, Entries]:
    """Each modelled station's shadow forecast until the next issue, and the trusted ones' gains by horizon.

    Those come best first. A station that cannot be assessed has the state None, and changes nothing.
    """
    every_us = config.forecast.issue_every
    before, ran_us = (last.header["shadows"], min(at_us - last.time_us, every_us)) if last else ({}, 0)
    entries: Entries = {}
    chains = {}
    for station in all_stations(store):
        model = model_in_force(store, station)
        if model is None or station.latitude is None or station.flags_from_us is None:
            continue
        # The long-run share of state 1, and the days in which the chain forgets its state.
        long_run, relax_days = model.stationary, model.length_us / DAY_US / float(model.leave.sum())
        entries[station.code] = _carried_entry(station, long_run, before.get(station.code), ran_us / DAY_US)
        assessed = station.persistent_state(at_us, config.monitor.silent_after) is not None
        if assessed and station.probability is not None:
            chains[station.code] = (station.probability, long_run, relax_days)
    if not chains:
        return entries, {}
    heard = {code: entries[code] for code in chains}
    evidence, usuals = evidence_of(_current(load_records(store), heard))[:, 0], _column(heard, "usual")
    now, long_runs, relaxes = np.array(list(chains.values())).T
    states = carried(now, long_runs, relaxes, every_us / DAY_US)
    gains = ring_gains(evidence, states, usuals)
    for entry, state, by_ring in zip(heard.values(), _rounded(states), _rounded(gains), strict=True):
        entry.update(state=state, gains=by_ring)
    standing, codes = trust(store), list(heard)
    leaders = [k for k, code in enumerate(codes) if code in standing and standing[code].trusted]
    trusted = {}
    for k in sorted(leaders, key=lambda k: -standing[codes[k]].log_ratio):
        ahead = [carried(now[[k]], long_runs[k], relaxes[k], days) for days in config.forecast.horizons_days]
        by_horizon = [ring_gains(evidence[[k]], state, usuals[[k]])[0] for state in ahead]
        trusted[codes[k]] = {"place": heard[codes[k]]["place"], "gains": _rounded(np.array(by_horizon))}
    return entries, trusted


def with_stations(forecast: ForecastMaps, trusted: Entries) -> ForecastMaps:
    """The forecast as published: its background times the gains of the trusted stations."""
    if not trusted:
        return forecast
    rings, gains = _rings(forecast.grid, trusted), _column(trusted, "gains").transpose(1, 0, 2)
    return forecast.with_gains(np.array([combined(rings, by_station) for by_station in gains]))


def score_shadows(
    records: dict[str, StationRecord], periods: Sequence[tuple[IssuedForecast, int]], catalog: Catalog
) -> dict[str, StationRecord]:
    """The records after each issue's shadow forecasts have run from its time to the end given with it."""
    records = dict(records)
    spoken = [p for p in periods if any(e["state"] is not None for e in p[0].header["shadows"].values())]
    for _, group in groupby(spoken, lambda period: period[0].model_number):
        batch = list(group)
        model = batch[0][0].forecast.model
        events, phi = background_probability(model, catalog, batch[0][0].time_us, batch[-1][1])
        cells = model.grid.cell_of(events.latitude, events.longitude)
        for issue, end_us in batch:
            during = slice(*np.searchsorted(events.time_us, [issue.time_us, end_us]))
            days = (end_us - issue.time_us) / DAY_US
            records |= _scored(
                records, issue, ShadowPeriod(days, model.background, cells[during], phi[during])
            )
    return records


def _scored(
    records: dict[str, StationRecord], issue: IssuedForecast, period: ShadowPeriod
) -> dict[str, StationRecord]:
    heard = {code: entry for code, entry in issue.header["shadows"].items() if entry["state"] is not None}
    leaders = np.array([list(heard).index(code) for code in issue.trusted], dtype=np.int64)
    shadows = Shadows(_column(heard, "state"), _column(heard, "usual"), _column(heard, "gains"), leaders)
    old = _current(records, heard)
    before = Records(
        np.array([r.log_ratio for r in old]), evidence_of(old), np.array([r.events for r in old])
    )
    new = before.after(shadows, _rings(issue.forecast.grid, heard), period)
    return {
        code: StationRecord(
            old[k].meaning_us,
            float(new.log_ratio[k]),
            float(new.events[k]),
            old[k].days + period.days,
            new.evidence[k].tobytes(),
        )
        for k, code in enumerate(heard)
    }
