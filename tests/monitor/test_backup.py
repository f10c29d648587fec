import zipfile

import pytest

from telluria.models.errors import InputError
from telluria.monitor.backup import back_up, restore
from telluria.monitor.config.file import load_config
from telluria.monitor.store.blocks import load_blocks
from telluria.monitor.store.database import Store
from tests.monitor.hub.monitors import FIRST, feed, hub_in, regimes


@pytest.fixture
def saved(tmp_path):
    """A backup made while the hub is in the middle of a transaction."""
    with hub_in(tmp_path / "old", "# a comment") as hub:
        feed(hub, "A", regimes(2), end=100)
        with hub.store.transaction():
            feed(hub, "A", regimes(2))
            back_up(hub.config, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def test_a_backup_holds_the_config_and_what_was_committed(saved, tmp_path, telluria):
    telluria("restore", saved, tmp_path / "new")
    assert (tmp_path / "new/telluria.toml").read_text() == (tmp_path / "old/telluria.toml").read_text()
    with Store(tmp_path / "new") as store:
        assert store.value("SELECT next_block FROM stations") == FIRST + 100
        assert (
            load_blocks(store, "A", FIRST, FIRST + 100).values.tobytes() == regimes(2).values[:100].tobytes()
        )
    assert saved.stat().st_mode & 0o077 == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["backup.zip", "new", "old"]


def test_stationxml_in_the_folder_comes_along(tmp_path, shared):
    (tmp_path / "old/meta").mkdir(parents=True)
    inventory = (shared / "geoelectric/stationxml/mtml_single_station.xml").read_bytes()
    (tmp_path / "old/meta/a.xml").write_bytes(inventory)
    with hub_in(tmp_path / "old", '[stations.REW09]\nstationxml = "meta/a.xml"') as hub:
        back_up(hub.config, tmp_path / "backup.zip")
    restore(tmp_path / "backup.zip", tmp_path / "new")
    assert (tmp_path / "new/meta/a.xml").read_bytes() == inventory


def test_a_backup_replaces_an_earlier_one_and_nothing_else(saved, tmp_path):
    config, size = load_config(tmp_path / "old"), saved.stat().st_size
    back_up(config, saved)
    assert saved.stat().st_size > size
    for name in ("telluria.db", "telluria.toml", "."):
        with pytest.raises(InputError, match="is not a backup"):
            back_up(config, tmp_path / "old" / name)


def test_a_restore_never_replaces_a_store(saved, tmp_path):
    before = (tmp_path / "old/telluria.db").read_bytes()
    with pytest.raises(InputError, match="already holds telluria"):
        restore(saved, tmp_path / "old")
    assert (tmp_path / "old/telluria.db").read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-200], "cut short"),
        (lambda data: b"", "not a Telluria backup"),
        (lambda data: data[:3000] + bytes([data[3000] ^ 1]) + data[3001:], "is damaged"),
        (lambda data: data.replace(b"PK\x01\x02", b"PK\x01\x03"), "not a Telluria backup"),
    ],
)
def test_a_damaged_backup_restores_nothing(saved, tmp_path, damage, cause):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(InputError, match=cause):
        restore(saved, tmp_path / "new")
    assert not list((tmp_path / "new").glob("*telluria*"))


def test_a_backup_writes_only_inside_the_folder(saved, tmp_path):
    with zipfile.ZipFile(saved, "a") as archive:
        archive.writestr("../outside", "text")
    restore(saved, tmp_path / "new")
    assert not (tmp_path / "outside").exists()
