"""Time, memory and disk of long replays with the default settings."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import TELLURIA, run_command

GDMS = Path(__file__).parents[2] / "shared/data/catalogs/taiwan/GDMScatalog_2000-2025_ML3.csv.gz"


def report(title, folder, *arguments):
    seconds, peak_mb = run_command(TELLURIA, *arguments)
    store_mb = (folder / "telluria.db").stat().st_size / 1e6
    print(
        f"{title}: {seconds:.0f} s, largest process {peak_mb:.0f} MB (target 2000), store {store_mb:.0f} MB"
    )


def station_year(folder):
    run_command(TELLURIA, "simulate", folder, "--stations", 1, "--duration", "370d", "--catalog", GDMS)
    inputs = "--waveforms", folder / "waveforms", "--catalog", folder / "catalog.csv"
    report("A station-year of samples", folder, "replay", folder, *inputs)


def seven_years(folder):
    options = "--as", "blocks", "--start", "2012", "--duration", "7y", "--catalog", GDMS
    report("Seven years of 20 stations' blocks", folder, "simulate", folder, *options)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        base = Path(sys.argv[1] if sys.argv[1:] else scratch)
        station_year(base / "year")
        seven_years(base / "seven")
