"""A store of many years and stations, made by copying the rows of one simulated year of three."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.timing import TELLURIA
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import DAY_US
from telluria.monitor.store.database import STORE_FILE
from telluria.monitor.store.posteriors import POSTERIOR

YEAR_DAYS = 366
SETTINGS = """
[training]
minimum_history = "120d"
refit_every = "120d"
[forecast]
refit_every = "1y"
score_every = "14d"
"""


def one_year(folder: Path) -> Path:
    (folder / "more.toml").write_text(SETTINGS)
    options = ["--as", "blocks", "--duration", "1y", "--config", folder / "more.toml"]
    stations = ["--stations", "SHCH,KUOL,FENG", "--couple", "SHCH", "--factor", "8", "--dwell", "25d"]
    subprocess.run([TELLURIA, "simulate", folder / "monitor", *options, *stations], check=True)
    return folder / "monitor"


def _copy(db: sqlite3.Connection, table: str, times: int, where: str = "1", **changes: str) -> None:
    """Add `times` copies of a table's rows. In `changes` and `where`, `n` is the copy's number, from 1."""
    columns = ", ".join(changes.get(row[1], row[1]) for row in db.execute(f"PRAGMA table_info({table})"))
    numbers = f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION SELECT n + 1 FROM copies WHERE n < {times})"
    db.execute(f"CREATE TEMP TABLE originals AS SELECT * FROM {table}")
    db.execute(
        f"{numbers} INSERT INTO {table} SELECT {columns} FROM copies CROSS JOIN originals WHERE {where}"
    )
    db.execute("DROP TABLE originals")


def _moved_posteriors(blob: bytes, shift_us: int) -> bytes:
    records = np.frombuffer(blob, POSTERIOR).copy()
    records["start_us"] -= shift_us
    records["end_us"] -= shift_us
    return records.tobytes()


def _add_years(db: sqlite3.Connection, years: int) -> None:
    """The stations have states for only a part of the year, so those are copied more often."""
    days, span = f"n * {YEAR_DAYS}", f"n * {YEAR_DAYS * DAY_US}"
    back = {name: f"{name} - {span}" for name in ("time_us", "known_us", "replaced_us", "trained_us")}
    db.create_function("moved", 2, _moved_posteriors)
    first_day, last_day = db.execute("SELECT min(day), max(day) FROM posteriors").fetchone()
    tracked = last_day - first_day + 1
    moved = {"day": f"day - n * {tracked}", "records": f"moved(records, n * {tracked * DAY_US})"}
    _copy(db, "posteriors", -(-years * YEAR_DAYS // tracked) - 1, **moved)
    for table, changes in {
        "blocks": {"day": f"day - {days}"},
        "days": {"day": f"day - {days}"},
        "flag_changes": {},
        "station_records": {},
        "models": {"number": "number - 100 * n"},
        "forecasts": {"number": "NULL"},
        "events": {"id": "id || '-' || n", "quake": "quake || '-' || n"},
        "sequence_forecasts": {"number": "NULL", "sequence": "sequence || '-' || n"},
    }.items():
        _copy(db, table, years - 1, **back, **changes)
    _copy(db, "sequences", years - 1, "status != 'open'", **back, id="id || '-' || n")
    db.execute(
        "UPDATE stations SET first_block = first_block - ?", [(years - 1) * YEAR_DAYS * DAY_US // BLOCK_US]
    )


def _add_stations(db: sqlite3.Connection, stations: int, with_blocks: bool) -> None:
    copies, code = stations - 3, "printf('S%03d', n)"
    place = {"latitude": "22.2 + n / 10 * 0.14", "longitude": "120.3 + n % 10 * 0.14"}
    _copy(db, "stations", copies, "code = 'SHCH'", code=code, **place)
    for table in ("posteriors", "days", "flag_changes", "models", "reliability", "station_records"):
        _copy(db, table, copies, "station = 'SHCH'", station=code)
    if with_blocks:
        _copy(db, "blocks", copies, "station = 'SHCH'", station=code)
    report = json.loads(db.execute("SELECT value FROM facts WHERE key = 'health'").fetchone()[0])
    report["stations"] += [report["stations"][-1] | {"station": f"S{n + 1:03}"} for n in range(copies)]
    db.execute("UPDATE facts SET value = ? WHERE key = 'health'", [json.dumps(report)])


def lengthen(directory: Path, stations: int = 200, years: int = 7, with_blocks: bool = False) -> Path:
    """Enlarge the store of `one_year`. The new stations get blocks only if asked, since those are large."""
    with closing(sqlite3.connect(directory / STORE_FILE, isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000")
        if years > 1:
            _add_years(db, years)
        _add_stations(db, stations, with_blocks)
        db.execute("PRAGMA journal_mode = WAL")
    return directory
