import sqlite3

import pytest

from telluria.models.errors import InputError
from telluria.monitor.store import database
from telluria.monitor.store.database import STORE_FILE, Store


@pytest.fixture
def folder(tmp_path):
    with Store(tmp_path) as store:
        store.put("kept", 1)
    return tmp_path


def add_migration(patch, folder, sql):
    step = folder / "migrations" / str(database.FORMAT + 1)
    step.mkdir(parents=True)
    (step / "facts.sql").write_text(sql)
    patch.setattr(database, "MIGRATIONS", step.parent)
    patch.setattr(database, "FORMAT", database.FORMAT + 1)


def test_an_older_store_is_migrated_and_a_newer_one_refused(folder, monkeypatch):
    with monkeypatch.context() as patch:
        add_migration(patch, folder, "ALTER TABLE facts\nADD note TEXT DEFAULT 'a;b';")
        for _ in range(2):
            with Store(folder) as store:
                assert tuple(store.rows("SELECT * FROM facts WHERE key = 'kept'")[0]) == ("kept", "1", "a;b")
    with pytest.raises(InputError, match="newer Telluria"):
        Store(folder)


def test_a_failed_migration_changes_nothing(folder, monkeypatch):
    with monkeypatch.context() as patch:
        add_migration(patch, folder, "DELETE FROM facts;\nNONSENSE;")
        with pytest.raises(sqlite3.OperationalError):
            Store(folder)
    with Store(folder) as store:
        assert store.get("kept") == 1


def test_another_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / STORE_FILE).write_text("some notes " * 100)
    with pytest.raises(InputError, match="not a store"):
        Store(tmp_path)
    assert (tmp_path / STORE_FILE).read_text() == "some notes " * 100
