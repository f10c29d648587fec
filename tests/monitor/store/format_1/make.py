"""Writes this folder's zip files with the release that stored format 1, commit 83279b7.

    python make.py PATH_OF_THAT_RELEASE'S_TELLURIA_COMMAND

All the data is simulated: a trained station, a second one with an archive, and two sequences with alerts.
"""

import random
import subprocess
import sys
import tempfile
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

COMMANDS = {
    "indexes.csv": "export DIR indexes",
    "states.csv": "export DIR states",
    "health.csv": "export DIR health",
    "events.csv": "export DIR events",
    "reliability.csv": "export DIR reliability",
    "cells.csv": "export DIR cells",
    "forecast.csv": "export DIR forecast",
    "earlier_forecast.csv": "export DIR forecast --at 2012-01-05 --horizon 1d --magnitude 4",
    "forecast.csep": "export DIR forecast --format csep --magnitude 7",
    "archive.csv": "archive DIR list",
    "verified.json": "archive DIR verify --json",
    "audit.csv": "alerts DIR audit",
}
SETTINGS = """
[monitor]
persistence = "2d"
[training]
minimum_history = "12d"
refit_every = "10d"
[alerts]
gain = 2
[studies]
run = ["next_event"]
"""


def catalog():
    rng, start = random.Random(1), datetime(2012, 1, 1, tzinfo=UTC)
    events = [(rng.uniform(-700, 28), rng.uniform(42, 43), rng.uniform(13, 14), None) for _ in range(500)]
    for day, north, east in ((-400, 42.5, 13.5), (-200, 42.7, 13.2), (2.3, 42.2, 13.2), (26.4, 42.8, 13.8)):
        events += [(day, north, east, 7.4)]
        events += [
            (day + 10 ** rng.uniform(-2, 0.2), rng.gauss(north, 0.04), rng.gauss(east, 0.04), None)
            for _ in range(90)
        ]
    rows = (
        f"{start + timedelta(day):%Y-%m-%dT%H:%M:%SZ},{north:.3f},{east:.3f},10,"
        f"{magnitude or 4.5 + rng.expovariate(2.6):.1f}"
        for day, north, east, magnitude in sorted(events)
    )
    return "\n".join(["time,latitude,longitude,depth,magnitude", *rows])


def main(telluria):
    here = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)

        def run(command):
            return subprocess.run(
                [telluria, *command.split()], cwd=work, check=True, stdout=subprocess.PIPE
            ).stdout

        (work / "events.csv").write_text(catalog())
        (work / "settings.toml").write_text(SETTINGS)
        place = "--box=42,43,13,14 --clean"
        given = "--catalog events.csv --config settings.toml"
        run(f"simulate DIR --as blocks {place} --stations 1 --duration 28d --dwell 5d {given}")
        run(f"simulate FILES {place} --stations 1 --start 2012-01-29 --duration 1h")
        run("replay DIR --waveforms FILES/waveforms --station RAW")
        run(f"backup DIR {work / 'backup.zip'}")
        run("export DIR alerts --out cap")
        (here / "backup.zip").write_bytes((work / "backup.zip").read_bytes())
        with zipfile.ZipFile(here / "exports.zip", "w", zipfile.ZIP_DEFLATED) as exports:
            for file, command in COMMANDS.items():
                exports.writestr(file, run(command))
            for path in sorted((work / "cap").iterdir()):
                exports.write(path, f"cap/{path.name}")


if __name__ == "__main__":
    main(sys.argv[1])
