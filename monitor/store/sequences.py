"""Earthquake sequences, and the append-only, hash-chained archive of their forecasts.

Every reader takes `at_us`, and gives what the monitor held at that time.
"""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from pydantic import TypeAdapter

from telluria.models.aftershocks.forecast import OUR_MODEL, SequenceForecast
from telluria.models.aftershocks.sequences import Sequence
from telluria.models.errors import InputError
from telluria.models.times import DAY_US
from telluria.monitor.store.chain import Chain, header_text
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.forecasts import fit_digest

CHAIN = Chain("sequence_forecasts", "sequence_forecast_head", "sequence forecast")
_HELD = "(replaced_us IS NULL OR replaced_us > ?1) AND known_us <= ?1"


@dataclass(frozen=True)
class ArchivedForecast:
    """A forecast in the archive. `header` holds the version, the data's fingerprint and the other inputs."""

    number: int
    reason: str
    fit: int | None  # the number of the regional fit, or None for generic parameters
    hash: str
    header: dict[str, Any]
    forecast: SequenceForecast


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@lru_cache(maxsize=4096)
def _sequence(body: bytes) -> Sequence:
    return _adapter(Sequence).validate_json(zlib.decompress(body))


@lru_cache(maxsize=256)
def _forecast(body: bytes) -> SequenceForecast:
    return _adapter(SequenceForecast).validate_json(zlib.decompress(body))


def save_sequence(store: Store, sequence: Sequence, now_us: int) -> None:
    """Add a sequence, or a new version of one."""
    store.run(
        "UPDATE sequences SET replaced_us = ? WHERE id = ? AND replaced_us IS NULL", now_us, sequence.id
    )
    body = zlib.compress(_adapter(Sequence).dump_json(sequence))
    store.run("INSERT INTO sequences VALUES (?, ?, NULL, ?, ?)", sequence.id, now_us, sequence.status, body)
    store.changed("sequences", "", now_us, now_us + 1)


def sequences_at(store: Store, at_us: int = LATEST_US, ended: bool = False) -> list[Sequence]:
    """The open sequences, largest first. With `ended`, all earlier ones follow, newest first."""
    rows = store.rows(f"SELECT body FROM sequences WHERE {_HELD} AND (?2 OR status = 'open')", at_us, ended)
    found = sorted((_sequence(row[0]) for row in rows), key=lambda sequence: sequence.id, reverse=True)
    return sorted(found, key=lambda sequence: -sequence.main.magnitude if sequence.status == "open" else 99)


def sequence_at(store: Store, id: str, at_us: int = LATEST_US) -> Sequence | None:
    """One sequence, open or ended, or None if it was not known."""
    body = store.value(f"SELECT body FROM sequences WHERE id = ?2 AND {_HELD}", at_us, id)
    return None if body is None else _sequence(body)


def changed_us(store: Store, id: str, at_us: int) -> int:
    """When the version of a sequence that held at `at_us` became known."""
    return store.value(f"SELECT known_us FROM sequences WHERE id = ?2 AND {_HELD}", at_us, id)


def sequence_versions(store: Store, start_us: int, end_us: int) -> list[tuple[int, Sequence]]:
    """Each version that became known from `start_us` up to `end_us`, with that time."""
    rows = store.rows(
        "SELECT known_us, body FROM sequences WHERE known_us >= ? AND known_us < ? ORDER BY rowid",
        start_us, end_us,
    )  # fmt: skip
    return [(known_us, _sequence(body)) for known_us, body in rows]


def append_forecast(
    store: Store, forecast: SequenceForecast, reason: str, fit: int | None, header: dict[str, Any]
) -> None:
    """Add a forecast to the archive, and its windows to those that wait to be scored."""
    body = zlib.compress(_adapter(SequenceForecast).dump_json(forecast))
    row = (forecast.time_us, forecast.sequence.id, forecast.model, reason, fit, header_text(header), body)
    number, hash = CHAIN.extend(store, (*row, fit_digest(store, fit)))
    store.run("INSERT INTO sequence_forecasts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", number, *row, hash)
    store.run_many(
        "INSERT INTO sequence_windows VALUES (?, ?, ?, NULL)",
        [
            (forecast.time_us + round(window.days * DAY_US), number, window.name)
            for window in forecast.windows
        ],
    )
    store.changed("aftershocks", "", forecast.time_us, forecast.time_us + 1)


def verify(store: Store) -> tuple[int, str]:
    """Check the archive's chain. Returns the number of forecasts and the last hash."""
    rows = store.db.execute(
        "SELECT s.number, hash, time_us, sequence, model, reason, fit, s.header, body, m.digest"
        " FROM sequence_forecasts s LEFT JOIN forecast_models m ON m.number = fit ORDER BY s.number"
    )
    return CHAIN.verify(store, ((row[0], row[1], row[2:]) for row in rows))


def _archived(store: Store, condition: str, *arguments: object) -> Iterator[ArchivedForecast]:
    columns = "number, reason, fit, hash, header, body"
    for row in store.db.execute(f"SELECT {columns} FROM sequence_forecasts WHERE {condition}", arguments):
        number, reason, fit, hash, header, body = row
        yield ArchivedForecast(number, reason, fit, hash, json.loads(header), _forecast(body))


def load_archived(store: Store, number: int) -> ArchivedForecast:
    """The archive's entry of this number."""
    found = list(_archived(store, "number = ?", number)) if 0 < number < LATEST_US else []
    if not found:
        raise InputError(f"the archive has no sequence forecast number {number}")
    return found[0]


def archived_between(
    store: Store, start_us: int = EARLIEST_US, end_us: int = LATEST_US
) -> Iterable[ArchivedForecast]:
    """Every model's forecasts that were issued from `start_us` up to `end_us`, in order."""
    return _archived(store, "time_us >= ? AND time_us < ? ORDER BY time_us, number", start_us, end_us)


def latest_archived(
    store: Store, sequence_id: str, at_us: int = LATEST_US, model: str = OUR_MODEL
) -> ArchivedForecast | None:
    """A sequence's newest entry in the archive."""
    newest = "sequence = ? AND model = ? AND time_us <= ? ORDER BY time_us DESC, number DESC LIMIT 1"
    found = list(_archived(store, newest, sequence_id, model, at_us))
    return found[0] if found else None


def latest_forecast(
    store: Store, sequence_id: str, at_us: int = LATEST_US, model: str = OUR_MODEL
) -> SequenceForecast | None:
    """A sequence's newest forecast. Its `.sequence` is the sequence as the forecast took it to be."""
    entry = latest_archived(store, sequence_id, at_us, model)
    return None if entry is None else entry.forecast


def forecasts_of(
    store: Store, sequence_id: str, at_us: int = LATEST_US, model: str = OUR_MODEL
) -> list[SequenceForecast]:
    """All of a sequence's forecasts by one model, oldest first."""
    issued = "sequence = ? AND model = ? AND time_us <= ? ORDER BY time_us, number"
    return [entry.forecast for entry in _archived(store, issued, sequence_id, model, at_us)]
