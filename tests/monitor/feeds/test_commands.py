"""`check`, `run` and `export events`, against local servers."""

import json
import shutil
import signal
import socket
import subprocess
import time

import numpy as np
import pytest

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.packets import Packet
from telluria.models.seismicity.catalog import Catalog
from telluria.models.times import DAY_US, HOUR_US, SECOND_US, parse_time
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer
from telluria.monitor.store.blocks import load_windows
from telluria.monitor.store.database import Store
from tests.ingest.live.rig import FlakyServer, eventually, huzs_hours

USGS = "https://earthquake.usgs.gov"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def configure(directory, text):
    directory.mkdir(exist_ok=True)
    (directory / "telluria.toml").write_text(
        f'region.preset = "taiwan"\nweb.port = 0\n{text}', encoding="utf-8"
    )


def outcomes(done):
    return {check["subject"]: (check["ok"], check["text"]) for check in json.loads(done.stdout)["checks"]}


@pytest.fixture
def recent():
    held, now_us = Holdings(), int(time.time()) * SECOND_US
    held.add_packets(Packet("HUAL", name, now_us - HOUR_US, 1.0, np.arange(600.0)) for name in ("LQN", "LQE"))
    held.add_events(Catalog.of([now_us - 2 * HOUR_US], 23.8, 121.6, 15.0, 5.5, "mww", "us1"))
    return held


def test_the_config_of_init_reads_a_keyless_catalogue(telluria, tmp_path, recent):
    telluria("init", tmp_path, "--region", "taiwan")
    path = tmp_path / "telluria.toml"
    with FdsnServer(recent) as server:
        path.write_text(path.read_text().replace(USGS, server.url).replace("# port = 8050", "port = 0"))
        urls = [line for line in path.read_text().splitlines() if "://" in line and not line.startswith("#")]
        assert urls == [f'url = "{server.url}"']
        done = telluria("check", tmp_path)
    assert "1 earthquake in or near the region" in done.stdout
    assert [file.name for file in tmp_path.iterdir()] == ["telluria.toml"]


def test_check_tries_every_source_and_says_what_fails(telluria, shared, tmp_path, recent):
    (tmp_path / "in/HUZS").mkdir(parents=True)
    shutil.copy(next((shared / "geoelectric/huzs").glob("*.grf")), tmp_path / "in/HUZS")
    with SeedLinkServer(recent) as seedlink, FdsnServer(recent) as fdsn:
        live = 'kind = "seedlink", network = "XX", channels = ["LQN", "LQE"]'
        polled = f'kind = "dataselect", network = "XX", url = "{fdsn.url}", stations = ["HUAL"]'
        configure(tmp_path, f"""
            stations.HUAL = {{}}
            sources = [
                {{name = "good", {live}, address = "{seedlink.address}", refill_url = "{fdsn.url}"}},
                {{name = "typo", {live}, address = "{seedlink.address}", stations = ["HUAL", "HAUL"]}},
                {{name = "down", {live}, address = "127.0.0.1:{free_port()}"}},
                {{name = "http", {live}, address = "{fdsn.address}", timeout = "2s"}},
                {{name = "polled", {polled}, channels = ["LQN", "LQE"]}},
                {{name = "empty", {polled}, channels = ["BQN", "BQE"]}},
                {{name = "unnamed", {polled}}},
                {{name = "files", kind = "folder", path = "in"}},
                {{name = "lost", kind = "folder", path = "nowhere"}},
            ]
            catalogs = [
                {{name = "good", kind = "fdsn", url = "{fdsn.url}/fdsnws/event/1/query"}},
                {{name = "wrong", kind = "geojson", url = "{fdsn.url}/feed"}},
                {{name = "keyless", kind = "cwa", url = "{fdsn.url}", key = "${{UNSET_CWA_KEY}}"}},
            ]
        """)  # fmt: skip
        done = telluria("check", tmp_path, "--json", ok=False)
    found = outcomes(done)
    for subject in (
        "Source good",
        "Refilling of source good",
        "Source polled",
        "Source files",
        "Catalogue good",
    ):
        assert found[subject][0], found[subject]
    failures = {
        "Stations": "latitude and longitude of HAUL",
        "Source typo": "no station HAUL in network XX, but there is HUAL",
        "Source down": "the connection was refused",
        "Source http": fdsn.address,
        "Source empty": "HUAL has no channel BQN, but it has LQN, LQE",
        "Source unnamed": "give `channels`",
        "Source lost": "No such file",
        "Catalogue wrong": "404",
        "Catalogue keyless": "UNSET_CWA_KEY",
    }
    assert {subject for subject, (ok, _) in found.items() if not ok} == failures.keys()
    assert all(cause in found[subject][1] for subject, cause in failures.items()), found
    assert f"{len(failures)} of {len(found)} checks failed" in done.stderr


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('catalogs = [{name = "a", kind = "fdsn", url = "usgs.gov"}]', "like https://"),
        (
            'sources = [{name = "a", kind = "seedlink", network = "XX", address = "host:port"}]',
            "example.org:18000",
        ),
        ('sources = [{name = "a", kind = "kafka"}]', "seedlink"),
    ],
)
def test_a_mistaken_source_is_named(telluria, tmp_path, entry, cause):
    configure(tmp_path, entry)
    assert cause in telluria("check", tmp_path, ok=False).stderr


def indexes(store):
    period = parse_time("2020-08-01"), parse_time("2020-08-01T11:30")
    return load_windows(store, "HUZS", DAY_US // 50, *period).indexes


def test_drops_in_mid_packet_a_kill_and_a_refilled_gap_leave_the_exports_of_a_clean_run(
    telluria, shared, tmp_path
):
    held = Holdings()
    held.add_records(huzs_hours(shared, range(12)))
    export = shared / "catalogs/taiwan/GDMScatalog20220322-0325.txt"
    held.add_events(read_catalogs([export]).catalog)
    last_us = min(newest.last_us for _, newest in held.extents())

    def run(directory, until, end=signal.SIGTERM):
        configure(directory, f"""
            stations.HUZS.channels = ["BQ1", "BQ2"]
            [[sources]]
            name = "gems"
            kind = "seedlink"
            address = "{seedlink.address}"
            network = "XX"
            start = "2020-08-01"
            refill_url = "{fdsn.url}"
            refill_after = "2s"
            [[catalogs]]
            name = "cwa"
            kind = "fdsn"
            url = "{fdsn.url}"
            start = "2022-01-01"
        """)  # fmt: skip
        with Store(directory) as store, subprocess.Popen([*telluria.command, "run", directory]) as process:
            try:
                eventually(lambda: process.poll() is not None or until(store) or time.sleep(0.5), 400)
            finally:
                process.send_signal(end)
        assert process.returncode == (0 if end == signal.SIGTERM else -end)

    def finished(store):
        read = store.value("SELECT max(until_us) FROM completeness") or 0
        return (store.value("SELECT newest_us FROM stations") or 0) >= last_us and read > (
            time.time() - 7200
        ) * 1e6

    with FlakyServer(held) as seedlink, FdsnServer(held) as fdsn:
        run(tmp_path / "clean", finished)
        seedlink.cuts = [400_001, 300_123, *[3] * 1000]
        run(tmp_path / "rough", lambda store: seedlink.drops > 2, signal.SIGKILL)
        seedlink.drops, seedlink.cuts = 0, [777_777, 500_003]
        run(tmp_path / "rough", finished)
        assert seedlink.drops == 2

        def refilled(store):
            return finished(store) and np.allclose(
                indexes(store), expected, rtol=1e-9, atol=1e-9, equal_nan=True
            )

        with Store(tmp_path / "clean") as store:
            expected = indexes(store)
        assert np.isfinite(expected[-8:]).all()
        seedlink.holdings = Holdings()
        seedlink.holdings.add_records(huzs_hours(shared, {*range(12)} - {8}))
        run(tmp_path / "gappy", refilled)

    for what, least in (("indexes", 20), ("events", 70)):
        clean, rough = (telluria("export", tmp_path / name, what).stdout for name in ("clean", "rough"))
        assert clean == rough and len(clean.splitlines()) > least
    assert clean == telluria("catalog", export).stdout
