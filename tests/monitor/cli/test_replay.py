import io
import json
import random
import subprocess
import tarfile
import time

import numpy as np
import pandas as pd
import pytest

from telluria.monitor.store.database import STORE_ID, Store
from tests.monitor.hub.monitors import configure

GDMS = "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"
SHORT = '[training]\nminimum_history = "30h"\n'


def table(done):
    return pd.read_csv(io.StringIO(done.stdout))


@pytest.mark.parametrize("kind", ["grf", "mseed"])
def test_a_real_station_beside_the_real_catalogue(telluria, shared, tmp_path, kind):
    folder, waveforms = tmp_path / "monitor", [shared / "geoelectric/huzs/HUZS_15Hz_counts.mseed2"]
    if kind == "grf":
        with tarfile.open(shared / "geoelectric/huzs/HUZS_grf_2020-08-01_02.tar.gz") as archive:
            archive.extractall(tmp_path, filter="data")
        waveforms = [*sorted(tmp_path.glob("raw/*/*/*")), "--station", "HUZS"]
    telluria("init", folder, "--region", "taiwan")
    telluria("replay", folder, "--waveforms", *waveforms, "--catalog", shared / GDMS)

    (station,) = json.loads(telluria("status", folder, "--json").stdout)["stations"]
    assert (station["station"], station["state"], station["data"]) == ("HUZS", "learning", "ok")
    assert station["needs_days"] == pytest.approx(363.25, abs=0.02)
    assert 700 < station["clipped_s"] < 800
    assert station["last_clipped"].startswith("2020-08-01T01:")
    assert "learning: needs 363 days" in telluria("status", folder).stdout

    stored, direct = table(telluria("export", folder, "indexes")), table(telluria("indexes", *waveforms))
    assert stored.v1.notna().sum() == 91
    pd.testing.assert_frame_equal(stored, direct[:100], rtol=1e-9)

    assert table(telluria("export", folder, "events")).time.max() < "2020-08-03T00:10"
    forecast = table(telluria("export", folder, "forecast", "--horizon", "7d", "--magnitude", 5))
    peak = forecast.loc[forecast.probability.idxmax()]
    assert 23.5 < peak.latitude < 25 and 121.2 < peak.longitude < 122.6  # off Hualien and Yilan
    assert 0.1 < forecast.rate.sum() < 1.5


def test_real_stations_train_and_their_daily_cycle_raises_no_flag(telluria, shared, tmp_path):
    configure(tmp_path, SHORT + '[monitor]\npersistence = "1d"')
    telluria("replay", tmp_path, "--waveforms", shared / "geoelectric/stuart_shelf")
    states = table(telluria("export", tmp_path, "states"))
    assert states.groupby("station").filtered.count().gt(50).to_dict() == dict.fromkeys(
        ["ST61", "ST62", "ST63", "ST64"], True
    )
    assert states.flag.isna().all()


def dump(folder):
    """Every row of the store, but for the one that tells it from other stores."""
    with Store(folder) as store:
        names = [row[0] for row in store.rows("SELECT name FROM sqlite_schema WHERE type = 'table'")]
        return {
            name: sorted(
                (tuple(row) for row in store.rows(f"SELECT * FROM {name}") if row[0] != STORE_ID), key=repr
            )
            for name in names
        }


def clock_us(folder):
    with Store(folder) as store:
        return store.clock_us


def test_a_replay_killed_again_and_again_ends_exactly_the_same(telluria, tmp_path):
    files = tmp_path / "files"
    telluria(
        "simulate", files, "--as", "files", "--stations", 3, "--duration", "50d", "--start", "2020-01-01"
    )
    inputs = ["--waveforms", files / "waveforms", "--catalog", files / "catalog.csv"]
    for name in ("whole", "killed"):
        configure(
            tmp_path / name,
            'simulated = true\n[training]\nminimum_history = "30d"\n[monitor]\npersistence = "3d"',
        )
    telluria("replay", tmp_path / "whole", *inputs)

    rng, killed, kills = random.Random(1), tmp_path / "killed", 0
    end_us = clock_us(tmp_path / "whole")
    for days_left in (45, 33, 21, 19, 8, 0):
        process = subprocess.Popen([*telluria.command, "replay", killed, *inputs], stderr=subprocess.DEVNULL)
        while process.poll() is None and clock_us(killed) < end_us - days_left * 86_400 * 10**6:
            time.sleep(0.005)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        kills += process.wait() == -9
    assert kills >= 4
    telluria("replay", killed, *inputs)
    for what in ("indexes", "states", "events", "reliability", "forecast"):
        assert telluria("export", killed, what).stdout == telluria("export", tmp_path / "whole", what).stdout
    whole, again = dump(tmp_path / "whole"), dump(killed)
    assert whole["posteriors"]
    for name, rows in whole.items():
        assert again[name] == rows, name


def test_a_grown_folder_and_a_corrected_gain(telluria, shared, tmp_path):
    source = pd.read_csv(shared / "geoelectric/huzs/HUZS_1Hz.csv.gz")
    data, folder = tmp_path / "HUZS", tmp_path / "monitor"
    data.mkdir()
    configure(folder)
    for name, rows in (("HUZS_1.csv", source[:70_001]), ("HUZS_2.csv", source[70_001:])):
        rows.to_csv(data / name, index=False)
        telluria("replay", folder, "--waveforms", data)
    expected = table(telluria("indexes", data))[:100]
    pd.testing.assert_frame_equal(table(telluria("export", folder, "indexes")), expected, rtol=1e-9)

    configure(folder, "[stations.HUZS]\ngains = [10, 1]")
    telluria("reprocess", folder)
    np.testing.assert_allclose(table(telluria("export", folder, "indexes")).v1, 100 * expected.v1, rtol=1e-9)


def test_simulated_files_mark_a_new_monitor_and_stay_out_of_a_real_one(telluria, shared, tmp_path):
    made, new, real = (tmp_path / name for name in ("made", "new", "real"))
    telluria("simulate", made, "--stations=1", "--duration=6h")
    for folder in (new, real):
        folder.mkdir()
        configure(folder, "")
    telluria("replay", new, "--waveforms", made / "waveforms")
    assert json.loads(telluria("status", new, "--json").stdout)["simulated"]

    telluria("replay", real, "--waveforms", shared / "geoelectric/huzs/HUZS_1Hz_volts.mseed3")
    assert "is simulated" in telluria("replay", real, "--catalog", made / "catalog.csv", ok=False).stderr
    assert not json.loads(telluria("status", real, "--json").stdout)["simulated"]
    configure(real, '[[sources]]\nname = "files"\nkind = "folder"\npath = "../made/waveforms"')
    assert "is simulated" in telluria("check", real, ok=False).stdout
