"""`telluria catalog`, the whole command, beside scripts that only read with pandas and with ObsPy."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CSV_ROWS, QUAKEML_EVENTS = 415_000, 20_000
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1], parse_dates=['time'], date_format='ISO8601')"
OBSPY = "import sys, obspy; obspy.read_events(sys.argv[1], 'QUAKEML')"
EVENT = """<event publicID="smi:x.org/event/{0}"><type>earthquake</type>
<description><type>region name</type><text>Somewhere</text></description>
<preferredOriginID>smi:x.org/origin/{0}</preferredOriginID>
<preferredMagnitudeID>smi:x.org/magnitude/{0}</preferredMagnitudeID>
<creationInfo><agencyID>X</agencyID><creationTime>{1}</creationTime></creationInfo>
<origin publicID="smi:x.org/origin/{0}"><time><value>{1}</value><uncertainty>0.04</uncertainty></time>
<longitude><value>{2}</value></longitude><latitude><value>{3}</value></latitude>
<depth><value>{4}e3</value><uncertainty>500</uncertainty></depth>
<quality><usedPhaseCount>25</usedPhaseCount><azimuthalGap>54</azimuthalGap></quality>
<evaluationMode>manual</evaluationMode></origin>
<magnitude publicID="smi:x.org/magnitude/{0}"><mag><value>{5}</value><uncertainty>0.1</uncertainty></mag>
<type>ML</type><originID>smi:x.org/origin/{0}</originID></magnitude></event>
"""


def events(count: int) -> list[tuple[str, ...]]:
    """Time, longitude, latitude, depth and magnitude, with the digits of the HORUS catalogue."""
    rng = np.random.default_rng(0)
    times = (np.sort(rng.integers(0, 10**11, count)) * 10).astype("datetime64[ms]").astype(str)
    ranges = [(6, 19, 4), (36, 47, 4), (0, 40, 1), (0, 6, 2)]
    columns = [rng.uniform(low, high, count).round(digits).astype(str) for low, high, digits in ranges]
    return list(zip(times, *columns, strict=True))


def timed(command: list[str], repeats: int) -> tuple[float, float]:
    """The wall and CPU seconds of the quickest run."""
    runs = []
    for _ in range(repeats):
        cpu, wall = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        runs.append((time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu))
    return min(runs)


def compare(label: str, path: Path, script: str, repeats: int) -> tuple[float, float]:
    ours = timed([str(Path(sys.executable).with_name("telluria")), "catalog", str(path)], 3)
    theirs = timed([sys.executable, "-c", script, str(path)], repeats)
    print(
        f"{label}: telluria {ours[0]:.2f} s (CPU {ours[1]:.2f}), script {theirs[0]:.2f} s (CPU {theirs[1]:.2f})"
    )
    return ours[0], theirs[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "catalog")
        for rows in (100, CSV_ROWS):
            file.write_text("time,lon,lat,depth,M\n" + "".join(",".join(row) + "\n" for row in events(rows)))
            ours_s, pandas_s = compare(f"{rows:,} CSV rows, pandas", file, PANDAS, 3)
        print(f"  {ours_s / pandas_s:.2f} times pandas' time, with the table written out (target: at most 2)")

        body = "".join(EVENT.format(number, *row) for number, row in enumerate(events(QUAKEML_EVENTS)))
        file.write_text(
            '<q:quakeml xmlns:q="http://quakeml.org/xmlns/quakeml/1.2" '
            'xmlns="http://quakeml.org/xmlns/bed/1.2">'
            f'<eventParameters publicID="smi:x.org/query">{body}</eventParameters></q:quakeml>'
        )
        ours_s, obspy_s = compare(f"{QUAKEML_EVENTS:,} QuakeML events, ObsPy", file, OBSPY, 1)
        print(f"  {obspy_s / ours_s:.1f} times as fast as ObsPy (target: at least 10)")
