"""The guide's examples run on real files, and the library keeps its conventions."""

import gzip
import inspect
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import telluria
from telluria.models.times import parse_duration, parse_time
from telluria.monitor.cli.main import COMMANDS
from telluria.monitor.library.arguments import as_period_us

GUIDE = Path(__file__).parents[1] / "docs" / "library.md"


def test_the_guide_runs_in_silence_beside_a_users_own_models_module(shared, tmp_path):
    packed = (shared / "catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz").read_bytes()
    (tmp_path / "gdms.csv").write_bytes(gzip.decompress(packed))
    (tmp_path / "huzs.mseed").symlink_to(shared / "geoelectric/huzs/HUZS_15Hz_counts.mseed2")
    (tmp_path / "models.py").write_text("raise SystemExit('the wrong models')")
    examples = re.findall(r"```python\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "guide.py").write_text("\n".join(examples))
    done = subprocess.run([sys.executable, "guide.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert (tmp_path / "map.png").stat().st_size > 10_000


def test_every_file_command_has_its_function_and_every_name_a_docstring():
    commands = {name.replace("-", "_") for name in COMMANDS["Work on your own files"]}
    assert commands - set(telluria.__all__) == {"catalog"}  # which is read_catalog
    for name in telluria.__all__:
        assert inspect.getdoc(getattr(telluria, name)) and f"{name}`" in GUIDE.read_text(encoding="utf-8"), (
            name
        )


def test_times_and_durations_come_in_any_usual_form():
    times = ("2024-04-03T09:00+08:00", datetime(2024, 4, 3, 1, tzinfo=UTC), pd.Timestamp("2024-04-03 01:00"))
    assert set(map(parse_time, times)) == {1_712_106_000_000_000}
    assert set(map(parse_duration, ("36h", timedelta(days=1.5), pd.Timedelta(hours=36)))) == {129_600_000_000}
    assert as_period_us("2024/2025") == as_period_us((2024, pd.Timestamp("2025-01-01")))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--region"),
        ({"region": "atlantis"}, "no region"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"region": "taiwan", "until": "soon"}, "not a time"),
        ({"region": "taiwan", "mc": float("nan")}, "must be a number"),
        ({"region": "taiwan", "timezone": "UTC"}, "no argument 'timezone'"),
    ],
)
def test_a_mistake_raises_the_one_exception(options, cause):
    events = pd.DataFrame({"time": ["2024-01-01"], "latitude": 23.0, "longitude": 121.0, "magnitude": 5.0})
    with pytest.raises(telluria.InputError, match=cause):
        telluria.fit(events, **options)
