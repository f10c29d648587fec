"""`telluria catalog`, the whole command, beside scripts that only read with pandas and with ObsPy."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import TELLURIA, run_command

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


def compare(label: str, path: Path, script: str, repeats: int) -> tuple[float, float]:
    ours_s, megabytes = min(run_command(TELLURIA, "catalog", path) for _ in range(5))
    theirs_s = min(run_command(sys.executable, "-c", script, path) for _ in range(repeats))[0]
    print(f"{label}: telluria {ours_s:.2f} s in {megabytes:.0f} MB, the script {theirs_s:.2f} s")
    return ours_s, theirs_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "catalog")
        for rows in (100, CSV_ROWS):
            file.write_text("time,lon,lat,depth,M\n" + "".join(",".join(row) + "\n" for row in events(rows)))
            ours_s, pandas_s = compare(f"{rows:,} CSV rows, pandas", file, PANDAS, 5)
        print(f"  {ours_s / pandas_s:.2f} times pandas' time, with the table written out (target: at most 2)")

        body = "".join(EVENT.format(number, *row) for number, row in enumerate(events(QUAKEML_EVENTS)))
        file.write_text(
            '<q:quakeml xmlns:q="http://quakeml.org/xmlns/quakeml/1.2" '
            'xmlns="http://quakeml.org/xmlns/bed/1.2">'
            f'<eventParameters publicID="smi:x.org/query">{body}</eventParameters></q:quakeml>'
        )
        ours_s, obspy_s = compare(f"{QUAKEML_EVENTS:,} QuakeML events, ObsPy", file, OBSPY, 1)
        print(f"  {obspy_s / ours_s:.1f} times as fast as ObsPy (target: at least 10)")
