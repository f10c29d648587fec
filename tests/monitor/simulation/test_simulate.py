import csv
import io
import subprocess
import time

import numpy as np
import pytest

from telluria.models.times import DAY_US, format_time, parse_time
from telluria.monitor.store.database import Store

GDMS = "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def table(text):
    return list(csv.DictReader(io.StringIO(text)))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def valid_windows(done):
    return {(row["station"], row["start"]): float(row["v1"]) for row in table(done.stdout) if row["v1"]}


def test_files_are_the_same_each_time_and_a_monitor_gets_the_same_from_the_servers(telluria, tmp_path):
    start = format_time((time.time_ns() // 1000 // DAY_US - 2) * DAY_US)
    options = ("--stations", "yuli, SHCH", "--start", start, "--duration", "12h", "--seed", 3)
    for name in ("files", "again"):
        telluria("simulate", tmp_path / name, *options)
    assert contents(tmp_path / "files") == contents(tmp_path / "again")
    expected = valid_windows(telluria("indexes", tmp_path / "files/waveforms"))
    assert {station for station, _ in expected} == {"YULI", "SHCH"}
    events = table(telluria("catalog", tmp_path / "files/catalog.csv").stdout)

    (tmp_path / "more.toml").write_text("[web]\nenabled = false\n")
    folder, served = tmp_path / "served", ("--as", "servers", "--seedlink-port", "0", "--fdsn-port", "0")
    command = [
        *telluria.command,
        "simulate",
        folder,
        *served,
        "--config",
        tmp_path / "more.toml",
        *map(str, options),
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as servers:
        try:
            assert "SeedLink at 127.0.0.1" in servers.stderr.readline()
            with Store(folder) as store, subprocess.Popen([*telluria.command, "run", folder]) as monitor:
                try:
                    query = "SELECT (SELECT count(*) FROM events), total(screened_block >= ?) FROM stations"
                    wanted_block = parse_time(start) // DAY_US * 100 + 46
                    deadline = time.monotonic() + 400
                    while (found := tuple(store.rows(query, wanted_block)[0])) != (len(events), 2):
                        assert time.monotonic() < deadline and monitor.poll() is None, found
                        time.sleep(0.5)
                finally:
                    monitor.terminate()
        finally:
            servers.terminate()
    assert (servers.returncode, monitor.returncode) == (0, 0)
    received = valid_windows(telluria("export", folder, "indexes"))
    assert len(received) > 20
    assert received == pytest.approx({window: expected[window] for window in received}, rel=1e-9)


def test_blocks_go_on_from_an_earlier_run_beside_a_real_catalogue(shared, telluria, tmp_path):
    (tmp_path / "more.toml").write_text("[forecast]\ntraining = '1y'\n")
    options = (
        "--as",
        "blocks",
        "--stations",
        2,
        "--start",
        "2001",
        "--catalog",
        shared / GDMS,
        "--config",
        tmp_path / "more.toml",
    )
    for duration in ("3d", "6d"):
        telluria("simulate", tmp_path / "monitor", "--duration", duration, *options)
    assert len(table(telluria("export", tmp_path / "monitor", "indexes").stdout)) == 2 * 6 * 50
    with Store(tmp_path / "monitor") as store:
        assert store.simulated
        assert store.value("SELECT min(time_us) FROM events") // DAY_US == parse_time("2000") // DAY_US


def test_any_box_gets_stations_and_earthquakes_from_the_block_model(telluria, tmp_path):
    options = (
        "--box=34,44,-14,0",
        "--stations",
        3,
        "--duration",
        "1h",
        "--seismicity",
        "blocks",
        "--lattice",
        "60x40",
    )
    telluria("simulate", tmp_path, *options)
    assert [row["station"] for row in table((tmp_path / "truth.csv").read_text())] == [
        "S0001",
        "S0002",
        "S0003",
    ]
    places = np.array(
        [
            [float(row["latitude"]), float(row["longitude"])]
            for row in table((tmp_path / "catalog.csv").read_text())
        ]
    )
    assert len(places) > 100
    assert ((places >= [34, -14]) & (places <= [44, 0])).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--couple", "NONE"), "no station 'NONE'"),
        (("--stations", 0), "at least one station"),
        (("--factor", "nan"), "--factor must be a number"),
        (("--factor", "1e6"), "coupling factor"),
        (("--rate", 0.3), "sampling rate"),
        (("--start", "2200"), "ends in the future"),
        (("--couple", "YULI", "--seismicity", "blocks"), "give only one"),
        (("--as", "servers", "--duration", "1y"), "the limit is"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(telluria, tmp_path, options, cause):
    assert cause in telluria("simulate", tmp_path / "new", *options, ok=False).stderr
    assert not (tmp_path / "new").exists()


def test_neither_a_real_monitor_nor_another_simulation_is_touched(telluria, tmp_path):
    real, other, adopted = tmp_path / "real", tmp_path / "other", tmp_path / "other/telluria.toml"
    telluria("init", real, "--region", "taiwan")
    telluria("simulate", other, "--stations", 1, "--duration", "1h")
    before = contents(tmp_path)
    for command in ("simulate", "demo"):
        assert "not a simulation's folder" in telluria(command, real, ok=False).stderr
        assert "holds another simulation" in telluria(command, other, ok=False).stderr
    assert contents(tmp_path) == before
    adopted.write_text(adopted.read_text().replace("simulated = true", ""))
    refusal = telluria("simulate", other, "--stations", 1, "--duration", "1h", ok=False).stderr
    assert "not a simulation's folder" in refusal
