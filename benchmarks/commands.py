"""Whole commands, warm, on a small input and on one ten times the size."""

import subprocess
import tempfile
from pathlib import Path

from benchmarks.timing import TELLURIA, run_command

TAIWAN = ("--region", "taiwan")


def prepare(folder, days):
    """One station's waveforms, indexes and states, a catalogue, and a monitor that has replayed them."""
    run_command(TELLURIA, "simulate", folder, "--stations", "SHCH", "--duration", f"{days}d")
    for name, source in (("indexes", "waveforms"), ("states", "indexes.csv")):
        with (folder / f"{name}.csv").open("wb") as out:
            subprocess.run(
                [TELLURIA, name, folder / source], stdout=out, stderr=subprocess.DEVNULL, check=True
            )
    run_command(
        TELLURIA, "replay", folder, "--waveforms", folder / "waveforms", "--catalog", folder / "catalog.csv"
    )


def commands(folder):
    waveforms, catalog = folder / "waveforms", folder / "catalog.csv"
    return {
        "--help": ["--help"],
        "status": ["status", folder],
        "export indexes": ["export", folder, "indexes"],
        "export forecast": ["export", folder, "forecast"],
        "reprocess": ["reprocess", folder],
        "catalog": ["catalog", catalog],
        "indexes": ["indexes", waveforms],
        "states": ["states", folder / "indexes.csv"],
        "reliability": ["reliability", folder / "states.csv", catalog, *TAIWAN],
        "search": ["search", waveforms, "--catalog", catalog, *TAIWAN],
        "forecast": ["forecast", catalog, *TAIWAN],
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        prepare(small, 20)
        prepare(large, 200)
        print(f"{'seconds':<18}20 days  200 days   (targets: --help and status 0.3, a small file 1.5)")
        for (name, few), many in zip(commands(small).items(), commands(large).values(), strict=True):
            warm = min(run_command(TELLURIA, *few)[0] for _ in range(2))
            print(f"{name:<18}{warm:7.2f}  {run_command(TELLURIA, *many)[0]:8.2f}")
