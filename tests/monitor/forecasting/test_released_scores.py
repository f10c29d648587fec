"""The scores and complete periods that store format 1 kept in another form."""

import json
import sqlite3
from contextlib import closing

import pytest

from telluria.models.geography import Box
from telluria.monitor.store.database import STORE_FILE, Store
from telluria.monitor.store.events import complete_spans
from telluria.monitor.store.forecasts import fit_at
from telluria.monitor.store.scores import skill
from tests.monitor.store.test_released_store import unpacked


def test_they_read_as_they_did(tmp_path):
    folder = unpacked(tmp_path)
    with closing(sqlite3.connect(folder / STORE_FILE)) as old:
        before = json.loads(old.execute("SELECT summary FROM scoreboard").fetchone()[0])
        key, spans = old.execute("SELECT * FROM facts WHERE key LIKE 'complete:%'").fetchone()
    with Store(folder) as store:
        after, source = skill(store), key.removeprefix("complete:")
        assert complete_spans(store, source, fit_at(store).model.grid.box) == json.loads(spans)
        assert complete_spans(store, source, Box(0, 60, 100, 140)) == []
    for name in (
        "sentence",
        "time_us",
        "scale",
        "start",
        "end",
        "earthquakes",
        "number_test",
        "molchan",
        "running",
    ):
        assert after[name] == before[name]
    for name in ("expected", "log_likelihood", "brier"):
        assert after[name] == pytest.approx(before[name])
