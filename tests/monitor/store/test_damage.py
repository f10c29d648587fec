"""A damaged store is never taken for a sound one, and a read-only folder can be read."""

import os
import sqlite3

import pytest

from telluria.models.errors import InputError
from telluria.monitor.backup import back_up
from telluria.monitor.config.file import load_config
from telluria.monitor.jobs.health import soundness
from telluria.monitor.jobs.runner import outcomes, record
from telluria.monitor.store.database import Store
from telluria.monitor.store.stations import all_stations
from tests.monitor.hub.monitors import feed, hub_in, regimes


@pytest.fixture
def folder(tmp_path):
    with hub_in(tmp_path / "monitor") as hub:
        feed(hub, "A", regimes(20))
    return tmp_path / "monitor"


def emptied(path):
    path.write_bytes(b"")


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwritten(path):
    with sqlite3.connect(path) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'blocks'").fetchone()
    db.close()
    with path.open("r+b") as file:
        file.seek((page - 1) * 8192)
        file.write(b"\xff" * 8192)


@pytest.mark.parametrize("damage", [emptied, cut_short, overwritten])
def test_every_command_names_the_damage_and_the_good_backup_stays(folder, tmp_path, telluria, damage):
    back_up(load_config(folder), backup := tmp_path / "backup.zip")
    damage(folder / "telluria.db")
    before = backup.read_bytes(), (folder / "telluria.db").read_bytes()
    for command, *more in (["backup", backup], ["check"], ["status"], ["export", "indexes"]):
        done = telluria(command, folder, *more, ok=False)
        assert "backup" in done.stdout + done.stderr, command
    assert (backup.read_bytes(), (folder / "telluria.db").read_bytes()) == before


def test_a_new_store_does_not_replace_the_lost_ones_backup(folder, tmp_path):
    back_up(load_config(folder), tmp_path / "backup.zip")
    (folder / "telluria.db").unlink()
    with pytest.raises(InputError, match="backup of another store"):
        back_up(load_config(folder), tmp_path / "backup.zip")


def test_the_weekly_check_tells_health(folder):
    overwritten(folder / "telluria.db")
    with hub_in(folder) as hub:
        record(
            hub, soundness.JOB, list(outcomes(soundness.JOB, hub.store, hub.config, hub.now_us, None, True))
        )
        (problem,) = soundness.problems(hub.store, hub.config, hub.now_us)
    assert problem.severity == "error" and "restore a backup" in problem.text


@pytest.mark.parametrize("has_run", [True, False])
def test_a_read_only_folder_is_read_and_left_as_it_is(folder, monkeypatch, has_run):
    if not has_run:
        (folder / "telluria.db").unlink()
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    folder.chmod(0o555)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the mode says
    with Store(folder) as store, store.snapshot():
        assert [station.code for station in all_stations(store)] == ["A"] * has_run
        assert {path.name: path.read_bytes() for path in folder.iterdir()} == before
    folder.chmod(0o755)
