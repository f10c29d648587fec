"""Each station's record against plain ETAS, as it stood after each scoring."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from telluria.models.arrays import Floats
from telluria.models.forecast.trust import EVIDENCE_SHAPE, log_threshold
from telluria.monitor.store.database import EARLIEST_US, LATEST_US, Store
from telluria.monitor.store.stations import station_count

_NEWEST = "time_us = (SELECT max(time_us) FROM station_records WHERE time_us <= ?1)"


@dataclass(frozen=True)
class Trust:
    """A station's standing at `time_us`. It is trusted while `log_ratio` exceeds `log_threshold`."""

    time_us: int
    log_ratio: float
    log_threshold: float
    events: float  # background events within its reach that have been scored
    days: float  # for which it made shadow forecasts

    @property
    def trusted(self) -> bool:
        """Whether the station may move the published map."""
        return self.log_ratio > self.log_threshold

    @property
    def ratio(self) -> float:
        """The likelihood ratio of its shadow forecasts to plain ETAS."""
        return math.exp(min(self.log_ratio, 700))

    @property
    def threshold(self) -> int:
        """The ratio that earns trust."""
        return round(math.exp(self.log_threshold))


@dataclass(frozen=True, eq=False)
class StationRecord:
    """What scoring carries forward for a station. Its states last changed their meaning at `meaning_us`."""

    meaning_us: int
    log_ratio: float = 0.0
    events: float = 0.0
    days: float = 0.0
    evidence: bytes = np.zeros(EVIDENCE_SHAPE).tobytes()

    def under(self, meaning_us: int) -> "StationRecord":
        """The record for states of this meaning. With a new meaning, trust must be earned again.

        A negative log ratio is kept, so that restarting cannot erase a bad record.
        """
        if meaning_us == self.meaning_us:
            return self
        return StationRecord(meaning_us, min(self.log_ratio, 0), self.events, self.days)


def evidence_of(records: Collection[StationRecord]) -> Floats:
    """The records' evidence as one array, with the stations first."""
    return np.frombuffer(b"".join(record.evidence for record in records)).reshape(-1, *EVIDENCE_SHAPE)


def load_records(store: Store, at_us: int = LATEST_US) -> dict[str, StationRecord]:
    """The records as they stood at a time, by station."""
    columns = "station, meaning_us, log_ratio, events, days, evidence"
    found = store.rows(f"SELECT {columns} FROM station_records WHERE {_NEWEST}", at_us)
    return {row[0]: StationRecord(*row[1:]) for row in found}


def save_records(store: Store, time_us: int, records: Mapping[str, StationRecord]) -> None:
    """Store the records of a scoring, with the threshold for the network's present size."""
    threshold = log_threshold(max(len(records), station_count(store)))
    store.run_many(
        "INSERT OR REPLACE INTO station_records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (time_us, code, r.log_ratio, threshold, r.events, r.days, r.meaning_us, r.evidence)
            for code, r in records.items()
        ],
    )
    store.changed("trust", "", time_us, time_us + 1)


def trust(store: Store, at_us: int = LATEST_US) -> dict[str, Trust]:
    """Each station's standing at a time. A station with no scored shadow forecast is absent.

    A station whose states have since changed their meaning has lost what it had earned.
    """
    found = store.rows(
        "SELECT station, time_us, iif(flags_from_us > meaning_us AND flags_from_us <= ?1, min(log_ratio, 0),"
        " log_ratio), log_threshold, events, days FROM station_records LEFT JOIN stations ON code = station"
        f" WHERE {_NEWEST} ORDER BY station",
        at_us,
    )
    return {row[0]: Trust(*row[1:]) for row in found}


def trust_history(
    store: Store,
    start_us: int = EARLIEST_US,
    end_us: int = LATEST_US,
    codes: Collection[str] | None = None,
    most_times: int | None = None,
) -> list[tuple[str, Trust]]:
    """The standings after each scoring in a period, oldest first, for all stations or for `codes`.

    With `most_times`, at most that many scorings are read: the newest, and others evenly spaced before it.
    """
    times_us, before_us = [], end_us
    query = "SELECT max(time_us) FROM station_records WHERE time_us >= ? AND time_us < ?"
    while (before_us := store.value(query, start_us, before_us)) is not None:
        times_us.append(before_us)
    query = "SELECT station, time_us, log_ratio, log_threshold, events, days FROM station_records"
    query += " WHERE time_us = ?"
    query += "" if codes is None else f" AND station IN ({', '.join('?' * len(codes))})"
    shown_us = times_us[:: len(times_us) // most_times + 1] if most_times else times_us
    found = (row for time_us in reversed(shown_us) for row in store.rows(query, time_us, *codes or ()))
    return [(row[0], Trust(*row[1:])) for row in found]
