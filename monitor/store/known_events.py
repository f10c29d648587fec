"""The catalogue as it was known at some time, and how complete it was."""

import zlib
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from telluria.models.arrays import Ints
from telluria.models.forecast.coverage import Coverage, Span
from telluria.models.forecast.file_periods import RECENT_EVENTS
from telluria.models.geography import Box
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US
from telluria.monitor.config.file import Config
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.events import CatalogSource, complete_spans, earthquakes, first_event_us, sources
from telluria.monitor.store.forecasts import fit_at


def coverage_at(store: Store, config: Config, at_us: int, box: Box | None = None) -> Coverage:
    """How complete the catalogue is up to `at_us`, for `box` or else for the area that is being forecast."""
    if box is None:
        box = (fit.model.grid if (fit := fit_at(store)) else config.region.forecast_grid).box
    spans = []
    for source in sources(store):
        mc, periods = round(source.mc + source.offset, 6), complete_spans(store, source.name, box)
        for start_us, end_us in periods:
            start_us = start_us if start_us > EARLIEST_US else first_event_us(store, source.name)
            if start_us < min(end_us, at_us):
                spans.append(Span(source.name, mc, start_us, min(end_us, at_us), min(end_us, at_us)))
                if source.final and end_us == periods[-1][1] < at_us:
                    spans[-1] = spans[-1].presumed_until(at_us, _recent_times(store, source.name, end_us))
    return Coverage.of(spans, config.region.mc, at_us)


def _recent_times(store: Store, source: str, until_us: int) -> Ints:
    found = store.rows(
        "SELECT time_us FROM events INDEXED BY events_time WHERE source = ? AND time_us <= ?"
        " ORDER BY time_us DESC LIMIT ?",
        source, until_us, RECENT_EVENTS,
    )  # fmt: skip
    return np.array([row[0] for row in reversed(found)])


@dataclass(frozen=True, eq=False)
class _CachedCatalog:
    """A catalogue as read at `at_us`, and what shows whether the table has changed since."""

    at_us: int
    last_row: tuple
    replaced: int
    sources: list[CatalogSource]
    catalog: Catalog


_last_reading: dict[Path, _CachedCatalog] = {}
_ROW = "SELECT rowid, source, id, known_us, magnitude FROM events"


def catalog_at(store: Store, at_us: int) -> Catalog:
    """`earthquakes(store, at_us)`, reading only the part that can differ from this process's last reading."""
    last, known = _last_reading.get(store.directory), sources(store)
    newest = _one(store, f"{_ROW} ORDER BY rowid DESC LIMIT 1")
    replaced = store.value(
        "SELECT count(*) FROM events INDEXED BY events_replaced WHERE replaced_us IS NOT NULL"
    )
    if (
        last
        and last.sources == known
        and _one(store, f"{_ROW} WHERE rowid = ?", last.last_row[0]) == last.last_row
    ):
        early_us, late_us = sorted((last.at_us, at_us))
        if (newest, replaced) != (last.last_row, last.replaced):
            early_us -= HOUR_US  # a row may be stored a little after the time that it is stamped with
        catalog = _brought_up_to(
            store, last, at_us, _first_change_us(store, last.last_row[0], early_us, late_us)
        )
    else:
        catalog = earthquakes(store, at_us)
    _last_reading.clear()
    if newest:
        _last_reading[store.directory] = _CachedCatalog(at_us, newest, replaced, known, catalog)
    return catalog


def _first_change_us(store: Store, last_row: int, after_us: int, until_us: int) -> int | None:
    """The earliest origin time among the rows added since `last_row`, or that came or went in a period."""
    stamps = (("known_us", "events_known"), ("replaced_us", "events_replaced"), ("time_us", "events_time"))
    changed = "".join(
        f" UNION ALL SELECT time_us FROM events INDEXED BY {index} WHERE {column} > ?2 AND {column} <= ?3"
        for column, index in stamps
    )
    query = f"SELECT min(time_us) FROM (SELECT time_us FROM events WHERE rowid > ?1{changed})"
    return store.value(query, last_row, after_us, until_us)


def _brought_up_to(store: Store, last: _CachedCatalog, at_us: int, changed_us: int | None) -> Catalog:
    if changed_us is None:
        return last.catalog
    since_us = changed_us - DAY_US  # agencies differ on an earthquake's time
    parts = last.catalog.between(None, since_us), earthquakes(store, at_us, since_us)
    return Catalog(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Catalog)))


def events_before(store: Store, at_us: int) -> Catalog:
    """What a forecast may use. It leaves out the instant itself, at which more could still be stored."""
    return catalog_at(store, at_us - 1)


def _one(store: Store, sql: str, *arguments: object) -> tuple:
    return next(map(tuple, store.rows(sql, *arguments)), ())


def fingerprint(catalog: Catalog) -> str:
    """A checksum of the events' times, places, depths and magnitudes."""
    columns = (catalog.time_us, catalog.latitude, catalog.longitude, catalog.depth_km, catalog.magnitude)
    return "".join(f"{zlib.crc32(np.ascontiguousarray(column).data):08x}" for column in columns)


def significant_times(store: Store, magnitude: float, after_us: int, until_us: int) -> list[int]:
    """When, from `after_us` up to `until_us`, an event of `magnitude` or more came, changed or went."""
    return sorted(
        time_us
        for column, index in (("known_us", "events_known"), ("replaced_us", "events_replaced"))
        for (time_us,) in store.rows(
            f"SELECT {column} FROM events INDEXED BY {index} JOIN catalog_sources ON name = source"
            f" WHERE {column} >= ? AND {column} < ? AND magnitude + offset >= ?",
            after_us, until_us, magnitude - 1e-6,
        )
    )  # fmt: skip


def next_known_us(store: Store, after_us: int) -> int:
    """When the next event of a replayed catalogue becomes known, or LATEST_US if there is none."""
    return store.value("SELECT min(known_us) FROM events WHERE known_us > ?", after_us) or LATEST_US


def events_version(store: Store) -> tuple[int | None, int | None]:
    """A value that changes whenever a report is added, revised or withdrawn."""
    added = store.value("SELECT max(rowid) FROM events")
    return added, store.value("SELECT max(replaced_us) FROM events WHERE replaced_us IS NOT NULL")
