"""Every page and each of its data requests, with seven years of 20 stations stored.

Making that store takes most of the time. Give a monitor's folder to use it instead.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.timing import TELLURIA, best_seconds

TARGET_S = 0.5
PATHS = (
    "/",
    "/api/geography",
    "/api/cells?layer=probability",
    "/api/cells?layer=shaking&horizon=30",
    "/api/cells?layer=stations",
    "/api/marks",
    "/api/marks?issue=1000",
    "/api/cell?latitude=24&longitude=121.6",
    "/stations",
    "/stations/detail?code=SHCH",
    "/api/series?code=SHCH&days=14",
    "/api/series?code=SHCH&days=100000",
    "/api/reliability?code=SHCH",
    "/skill",
    "/api/skill",
    "/alerts",
    "/bulletin",
    "/studies",
    "/health",
    "/metrics",
)


def seven_years(folder: Path) -> Path:
    (folder / "more.toml").write_text("[training]\nsearch = false\n[forecast]\nrefit_every = '1y'\n")
    options = [
        "--as",
        "blocks",
        "--duration",
        "7y",
        "--couple",
        "SHCH,YULI",
        "--config",
        folder / "more.toml",
    ]
    subprocess.run([TELLURIA, "simulate", folder / "monitor", *options], check=True)
    return folder / "monitor"


def time_pages(directory: Path) -> None:
    with subprocess.Popen(
        [TELLURIA, "view", directory, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                print(f"{'':<42} first  again   (seconds; target {TARGET_S})")
                for path in PATHS:
                    start = time.perf_counter()
                    size = len(client.get(path).raise_for_status().content)
                    first = time.perf_counter() - start
                    again = best_seconds(client.get, path)
                    print(f"{path:<42} {first:5.3f}  {again:5.3f}  {size / 1000:5.0f} kB")
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_pages(Path(sys.argv[1]) if sys.argv[1:] else seven_years(Path(scratch)))
