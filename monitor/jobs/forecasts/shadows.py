"""The stations' part in a forecast: shadow forecasts at each issue, and their record after the fact."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np

from telluria.models.arrays import Array, Floats
from telluria.models.forecast.gain import RINGS, Influence, carried, next_usual, ring_gains, rings_of
from telluria.models.forecast.issuing import background_probability
from telluria.models.forecast.maps import HORIZONS_DAYS
from telluria.models.forecast.trust import EVIDENCE_SHAPE, Period, Records, Shadows, log_threshold
from telluria.models.geoelectric.station_model import StationModel
from telluria.models.geography import Grid
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import trust
from telluria.monitor.store.forecasts import Issue
from telluria.monitor.store.posteriors import load_model
from telluria.monitor.store.stations import all_stations

Entries = dict[str, dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Record:
    """A row of `station_records`, less its time and threshold."""

    meaning_us: int
    log_ratio: float = 0.0
    events: float = 0.0
    days: float = 0.0
    evidence: bytes = np.zeros(EVIDENCE_SHAPE).tobytes()

    def under(self, meaning_us: int) -> "Record":
        """States with a new meaning earn trust afresh. A debt stays, or restarts would be free tries."""
        if meaning_us == self.meaning_us:
            return self
        return Record(meaning_us, min(self.log_ratio, 0), self.events, self.days)


def load_records(store: Store) -> dict[str, Record]:
    found = store.rows(
        f"SELECT station, {', '.join(field.name for field in fields(Record))} FROM station_records"
        " WHERE time_us = (SELECT max(time_us) FROM station_records)"
    )
    return {row[0]: Record(*row[1:]) for row in found}


def save_records(store: Store, time_us: int, records: dict[str, Record]) -> None:
    threshold = log_threshold(max(len(records), store.value("SELECT count(*) FROM stations")))
    store.run_many(
        "INSERT OR REPLACE INTO station_records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (time_us, code, r.log_ratio, threshold, r.events, r.days, r.meaning_us, r.evidence)
            for code, r in records.items()
        ],
    )


def _current(records: dict[str, Record], entries: Entries) -> list[Record]:
    return [records.get(code, Record(e["meaning_us"])).under(e["meaning_us"]) for code, e in entries.items()]


def _evidence(records: Sequence[Record]) -> Floats:
    return np.frombuffer(b"".join(record.evidence for record in records)).reshape(-1, *EVIDENCE_SHAPE)


def _column(entries: Entries, name: str) -> Floats:
    return np.array([entry[name] for entry in entries.values()], dtype=np.float64)


@lru_cache(maxsize=8)
def _rings_at(grid: Grid, places: tuple[tuple[float, float], ...]) -> Array:
    return rings_of(grid, *np.reshape(places, (-1, 2)).T)


def _rings(grid: Grid, entries: Entries) -> Array:
    return _rings_at(grid, tuple(tuple(entry["place"]) for entry in entries.values()))


@lru_cache(maxsize=1024)
def _chain(body: str) -> tuple[float, float]:
    """The long-run share of state 1, and the days in which the chain forgets its state."""
    model = StationModel.from_json(body)
    return model.stationary, model.length_us / DAY_US / float(model.leave.sum())


def _rounded(values: Floats) -> Any:
    return np.round(values, 6).tolist()


def shadow_forecasts(store: Store, config: Config, at_us: int, last: Issue | None) -> tuple[Entries, Entries]:
    """Each modelled station's shadow forecast until the next issue, and the trusted ones' gains by horizon.

    Those come best first. A station that cannot be assessed has the state None, and changes nothing.
    """
    before, elapsed_days = (last.header["shadows"], (at_us - last.time_us) / DAY_US) if last else ({}, 0.0)
    entries: Entries = {}
    chains = {}
    for station in all_stations(store):
        if station.model is None or station.latitude is None or station.flags_from_us is None:
            continue
        long_run, relax_days = _chain(load_model(store, station.code, station.model).body)
        usual, days, old = long_run, 0.0, before.get(station.code)
        if old and old["meaning_us"] == station.flags_from_us:
            usual, days = old["usual"], old["days"]
            if old["state"] is not None:
                passed = min(elapsed_days, config.forecast.issue_every / DAY_US)
                usual, days = float(next_usual(usual, days, old["state"], passed)), days + passed
        entries[station.code] = {
            "place": [station.latitude, station.longitude],
            "meaning_us": station.flags_from_us,
            "usual": round(usual, 6),
            "days": round(days, 4),
            "state": None,
        }
        assessed = station.persistent_state(at_us, config.monitor.silent_after) is not None
        if assessed and station.probability is not None:
            chains[station.code] = (station.probability, long_run, relax_days)
    if not chains:
        return entries, {}
    heard = {code: entries[code] for code in chains}
    evidence, usuals = _evidence(_current(load_records(store), heard)), _column(heard, "usual")
    spans_days = (config.forecast.issue_every / DAY_US, *HORIZONS_DAYS)
    now, long_runs, relaxes = np.array(list(chains.values())).T
    states = [carried(now, long_runs, relaxes, days) for days in spans_days]
    gains = np.array([ring_gains(evidence[:, 0], state, usuals) for state in states])
    records, trusted = trust(store), {}
    for k, (code, entry) in enumerate(heard.items()):
        entry.update(state=_rounded(states[0][k]), gains=_rounded(gains[0, k]))
        if code in records and records[code].trusted:
            trusted[code] = {"place": entry["place"], "gains": _rounded(gains[1:, k])}
    return entries, dict(sorted(trusted.items(), key=lambda item: -records[item[0]].log_ratio))


def influence(grid: Grid, trusted: Entries) -> Influence:
    gains = _column(trusted, "gains").reshape(len(trusted), len(HORIZONS_DAYS), RINGS)
    return Influence(_rings(grid, trusted), gains.transpose(1, 0, 2))


def score_shadows(
    records: dict[str, Record], periods: Sequence[tuple[Issue, int]], catalog: Catalog
) -> dict[str, Record]:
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
            records |= _scored(records, issue, Period(days, model.background, cells[during], phi[during]))
    return records


def _scored(records: dict[str, Record], issue: Issue, period: Period) -> dict[str, Record]:
    heard = {code: entry for code, entry in issue.header["shadows"].items() if entry["state"] is not None}
    leaders = np.array([list(heard).index(code) for code in issue.trusted], dtype=np.int64)
    shadows = Shadows(_column(heard, "state"), _column(heard, "usual"), _column(heard, "gains"), leaders)
    old = _current(records, heard)
    before = Records(np.array([r.log_ratio for r in old]), _evidence(old), np.array([r.events for r in old]))
    new = before.after(shadows, _rings(issue.forecast.grid, heard), period)
    return {
        code: Record(
            old[k].meaning_us,
            float(new.log_ratio[k]),
            float(new.events[k]),
            old[k].days + period.days,
            new.evidence[k].tobytes(),
        )
        for k, code in enumerate(heard)
    }
