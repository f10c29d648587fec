"""Bringing a store back from the future, after it ran with a system clock that was far ahead."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from telluria.models.times import YEAR_US, to_datetime
from telluria.monitor.store.alert_rewinding import rewind_alerts
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_rewinding import rewind_forecasts
from telluria.monitor.store.sequence_rewinding import rewind_sequences
from telluria.monitor.store.station_rewinding import rewind_stations

_SUBJECTS = (rewind_alerts, rewind_sequences, rewind_forecasts, rewind_stations)


@contextmanager
def _records_unlocked(store: Store) -> Iterator[None]:
    """Lift the triggers that keep what was issued from being removed."""
    triggers = store.rows("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'")
    for name, _ in triggers:
        store.run(f"DROP TRIGGER {name}")
    yield
    for _, sql in triggers:
        store.run(sql)


def rewind(store: Store, now_us: int) -> Path:
    """Make `now_us` the store's present, and take out what is dated later.

    Nothing is lost: the store is first copied whole, to the path that is returned.
    """
    copy = store.directory / f"future-{to_datetime(store.clock_us):%Y%m%dT%H%M%S}.db"
    store.copy_to(copy)
    with store.transaction(), _records_unlocked(store):
        for rewind_subject in _SUBJECTS:
            rewind_subject(store, now_us)
        for table in ("notices", "studies"):
            store.run(f"DELETE FROM {table} WHERE time_us > ?", now_us)
        store.run("DELETE FROM steps WHERE found_us > ?", now_us)
        store.run("DELETE FROM job_runs")
        store.run("DELETE FROM links")
        # A source's position, or a job's memory, that holds a future time is found again from the start.
        store.run(
            "DELETE FROM facts WHERE EXISTS (SELECT 1 FROM json_tree(facts.value) AS part"
            " WHERE part.type = 'integer' AND part.atom BETWEEN ? AND ?)",
            now_us + 1, store.clock_us + YEAR_US,
        )  # fmt: skip
        store.put("clock_us", now_us)
        store.changed("everything", "", 0, 0)
    return copy
