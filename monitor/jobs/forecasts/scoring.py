"""The job that scores issued forecasts and shadow forecasts, as far as the catalogue is complete."""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from telluria.models.forecast.maps import HORIZONS_DAYS, MAGNITUDES
from telluria.models.plain import plain
from telluria.models.times import DAY_US
from telluria.monitor.config.file import Config
from telluria.monitor.jobs.job import Task
from telluria.monitor.jobs.runner import is_due
from telluria.monitor.store.database import Store
from telluria.monitor.store.forecast_readers import latest_entry, trust
from telluria.monitor.store.forecasts import SCHEDULED, load_issue, load_model
from telluria.monitor.store.known_events import catalog_at, coverage_at

if TYPE_CHECKING:
    from telluria.monitor.hub.hub import Hub
    from telluria.monitor.jobs.forecasts.shadows import Record

NAME = "score forecasts"
_ARRAYS = ("periods", "tests", "tally")
_AT_ONCE = 500  # issues in memory


@dataclass(frozen=True, eq=False)
class Scored:
    progress: dict[str, Any]
    arrays: bytes
    summary: dict[str, Any] | None
    records: dict[str, "Record"]


def due(store: Store, config: Config, now_us: int) -> Iterator[Task]:
    if latest_entry(store) and is_due(store, NAME, "", config.forecast.score_every, now_us):
        yield Task("", now_us)


def compute(store: Store, config: Config, task: Task) -> Scored | None:
    from telluria.models.forecast.scoring import TEST_DAYS, Scoreboard
    from telluria.monitor.jobs.forecasts.shadows import load_records, score_shadows

    coverage, catalog = coverage_at(store, config, task.at_us), catalog_at(store, task.at_us)
    if not coverage.complete:
        return None
    horizon_days = max(days for days in HORIZONS_DAYS if days <= max(config.forecast.issue_every / DAY_US, 1))
    mc = load_model(store, store.value("SELECT max(number) FROM forecast_models")).magnitudes.mc
    progress: dict[str, Any] = {
        "board": [max(MAGNITUDES[0], mc), horizon_days],
        "maps": 0,
        "tests": 0,
        "shadows": 0,
    }
    arrays = {}
    for row in store.rows("SELECT progress, arrays FROM scoreboard"):
        progress, arrays = json.loads(row[0]), dict(np.load(io.BytesIO(row[1])))
    board = Scoreboard(*progress["board"], **arrays)

    def ready(cursor: str, windows: str, *arguments: Any) -> Iterator[tuple[int, int]]:
        """The number and end of each next issue whose window is complete. Holes are passed over."""
        for number, start_us, end_us in store.rows(windows, progress[cursor], *arguments):
            if end_us is None or end_us > coverage.complete[-1][1]:
                return
            progress[cursor] = number
            if coverage.holds(start_us, end_us):
                yield number, end_us

    scheduled = (
        "SELECT number, time_us, time_us + ?2 FROM forecasts WHERE number > ?1 AND reason = ?3 ORDER BY 1"
    )
    for cursor, days, take in (("maps", board.horizon_days, board.add), ("tests", TEST_DAYS, board.test)):
        for number, _ in ready(cursor, scheduled, round(days * DAY_US), SCHEDULED):
            take(load_issue(store, number).forecast, catalog)
    until_next = (
        "SELECT number, time_us, min(json_extract(header, '$.shadows_until_us'),"
        " lead(time_us) OVER (ORDER BY number)) FROM forecasts WHERE number > ? ORDER BY number"
    )
    records, periods = load_records(store), list(ready("shadows", until_next))
    for first in range(0, len(periods), _AT_ONCE):
        batch = [(load_issue(store, number), end_us) for number, end_us in periods[first : first + _AT_ONCE]]
        records = score_shadows(records, batch, catalog)
    packed = io.BytesIO()
    np.savez(packed, **{name: getattr(board, name) for name in _ARRAYS})
    return Scored(progress, packed.getvalue(), board.summary() if len(board.periods) else None, records)


def commit(hub: "Hub", task: Task, scored: Scored | None) -> None:
    from telluria.models.forecast.scoring import verdict
    from telluria.monitor.jobs.forecasts.shadows import save_records

    if scored is None:
        return
    store, summary = hub.store, None
    save_records(store, task.at_us, scored.records)
    store.changed("trust", "", task.at_us, task.at_us + 1)
    if scored.summary:
        trusted = [code for code, record in trust(store).items() if record.trusted]
        sentence = verdict(scored.summary, len(scored.records), trusted)
        about = {"sentence": sentence, "time_us": task.at_us, "scale": hub.config.region.scale}
        summary = json.dumps(plain(about | scored.summary))
    store.run(
        "INSERT OR REPLACE INTO scoreboard VALUES (1, ?, ?, ?)",
        json.dumps(scored.progress),
        summary,
        scored.arrays,
    )
    store.changed("skill", "", task.at_us, task.at_us + 1)
