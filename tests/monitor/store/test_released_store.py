"""What the release of format 1 stored opens whole. `format_1/make.py` says how the files were made."""

import csv
import io
import json
import os
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from lxml import html

from telluria.models.times import DAY_US
from telluria.monitor.config.file import load_config
from telluria.monitor.hub.hub import Hub
from telluria.monitor.jobs.replay import replay_blocks
from telluria.monitor.store.database import FORMAT, Store
from telluria.monitor.store.job_runs import failures
from tests.monitor.store.format_1.make import COMMANDS
from tests.monitor.web.monitors import client_of, words

FILES = Path(__file__).with_name("format_1")


def released(name):
    with zipfile.ZipFile(FILES / "exports.zip") as exports:
        return exports.read(name).decode()


def unpacked(folder):
    with zipfile.ZipFile(FILES / "backup.zip") as backup:
        backup.extractall(folder)
    return folder


@pytest.fixture(scope="module")
def restored(tmp_path_factory, telluria):
    telluria("restore", FILES / "backup.zip", folder := tmp_path_factory.mktemp("restored"))
    return folder


def nearly(cell):
    """Another processor may round a number's last digits differently."""
    return pytest.approx(float(cell), rel=1e-11, abs=1e-15)


def assert_same(name, text):
    """A table may have gained columns, and a JSON document keys."""
    if name.endswith(".csv"):
        old, new = (list(csv.DictReader(io.StringIO(table))) for table in (released(name), text))
        assert old
        for was, now in zip(old, new, strict=True):
            for column, cell in was.items():
                assert now[column] == cell or float(now[column]) == nearly(cell), column
    elif name.endswith(".json"):
        assert json.loads(released(name)).items() <= json.loads(text).items()
    else:
        assert text == released(name)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_export_is_the_same(restored, telluria, name):
    assert_same(
        name, telluria(*(restored if word == "DIR" else word for word in COMMANDS[name].split())).stdout
    )


def test_every_cap_file_is_the_same(tmp_path, telluria):
    telluria("export", unpacked(tmp_path / "monitor"), "alerts", "--out", tmp_path / "cap")
    with zipfile.ZipFile(FILES / "exports.zip") as exports:
        old = {name: exports.read(name) for name in exports.namelist() if name.startswith("cap/")}
    assert old and {f"cap/{path.name}": path.read_bytes() for path in (tmp_path / "cap").iterdir()} == old


@pytest.mark.parametrize("language", ["en", "zh-TW"])
def test_every_page_opens_and_so_does_all_that_it_links_to(restored, language):
    client = client_of(restored)
    assert "complete from" in words(client.get("/", params={"language": language}), "basis")
    waiting = [f"/?language={language}", "/api/cells", "/api/marks", "/api/skill", "/api/series?code=S0001"]
    waiting += ["/api/place?place=42.5,13.5&span=all", "/api/reliability?code=S0001"]
    seen = set()
    for link in waiting:
        address = urlsplit(link)
        kind = address.path, frozenset(parse_qs(address.query)) - {"language", "view"}
        if kind not in seen:  # one link of each kind
            seen.add(kind)
            reply = client.get(link)
            assert reply.status_code == 200, link
            if "html" in reply.headers["content-type"]:
                waiting += html.fromstring(reply.text).xpath("//@href[starts-with(., '/')]")
    assert {path for path, _ in seen} >= {"/alerts", "/bulletin", "/skill", "/stations/detail", "/studies"}


def test_a_migrated_store_has_the_tables_of_a_new_one(restored, tmp_path):
    def shape(folder):
        with Store(folder) as store:
            return {
                (kind, name): [tuple(row)[1:] for row in store.rows(f"PRAGMA {kind}_xinfo({name})")]
                for kind, name in store.rows("SELECT type, name FROM sqlite_schema")
            }

    assert shape(restored) == shape(tmp_path)


def test_an_older_forecast_names_the_version_that_can_recompute_it(restored, telluria):
    assert "0.1.0" in telluria("archive", restored, "recompute", ok=False).stderr


def test_the_monitor_carries_on_from_it(tmp_path, telluria):
    with Hub(load_config(unpacked(tmp_path))) as hub:
        replay_blocks(hub, "later", hub.now_us, hub.now_us + 40 * DAY_US, lambda first, end: ())
        assert not failures(hub.store)
    assert (
        telluria("archive", tmp_path, "list").stdout.count("\n") >= released("archive.csv").count("\n") + 40
    )
    last_hash = json.loads(released("verified.json"))["hash"]
    telluria("archive", tmp_path, "verify", "--hash", last_hash)
    alerts = json.loads(telluria("alerts", tmp_path, "list", "--all", "--json").stdout)["alerts"]
    assert alerts and not [a for a in alerts if a["state"] == "open" and a["until"] < "2012-03"]


def test_it_is_read_in_a_read_only_folder_and_stays_as_it_was(tmp_path, monkeypatch):
    before = (unpacked(tmp_path) / "telluria.db").read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write whatever the mode says
    with Store(tmp_path) as store:
        assert store.value("PRAGMA user_version") == FORMAT and store.clock_us
    assert (tmp_path / "telluria.db").read_bytes() == before
