"""The studies' runs. Each keeps its finding, and only the latest its whole report."""

import json
from typing import Any, NamedTuple

from telluria.models.phrase import stored
from telluria.monitor.store.database import Store
from telluria.monitor.version import VERSION


class StudyRun(NamedTuple):
    """`basis` says what the run rested on. `finding` is a stored phrase, or plain text."""

    id: int
    time_us: int
    basis: str
    finding: Any
    reported: bool


def runs(store: Store, name: str, limit: int) -> list[StudyRun]:
    """A study's last runs, the newest first."""
    rows = store.rows(
        "SELECT id, time_us, basis, coalesce(phrase, json_quote(finding)), report NOT NULL FROM studies"
        " WHERE name = ? ORDER BY id DESC LIMIT ?",
        name, limit,
    )  # fmt: skip
    return [StudyRun(row[0], row[1], row[2], json.loads(row[3]), bool(row[4])) for row in rows]


def report(store: Store, name: str, run: int) -> dict[str, Any] | None:
    """A run's whole report, or None if it has none or a later run has replaced it."""
    return json.loads(
        store.value("SELECT report FROM studies WHERE name = ? AND id = ?", name, run) or "null"
    )


def add_run(store: Store, name: str, time_us: int, basis: str, finding: str, report: str | None) -> None:
    """Keep a run, whose `report` is JSON, and drop the report of the one before."""
    store.run(
        "UPDATE studies SET report = NULL WHERE id = (SELECT max(id) FROM studies WHERE name = ?)", name
    )
    store.run(
        "INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        name, time_us, VERSION, basis, str(finding), report, json.dumps(stored(finding)),
    )  # fmt: skip
