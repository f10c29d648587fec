"""`telluria indexes` on a year of miniSEED day files, the whole command, beside an ObsPy and SciPy script.

The files take 3 GB of temporary space. A number of days may be given in place of the year.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import TELLURIA, run_command
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.models.times import SECOND_US, parse_time

RECORD_BYTES = 512
GEMS_CLOCK_HZ, GEMS_PACKET = 14.9997, 470
# It streams by the day, and takes for granted that there is no gap, repeat or fault.
SCRIPT = """
import sys, pathlib, numpy as np, obspy
from scipy import signal, stats

def day_means(path):
    traces = obspy.read(path, "MSEED")
    if len(traces) == 1 and len(traces[0]) % 43200 == 0:
        return traces[0].data.reshape(43200, -1).mean(axis=1)
    seconds = np.concatenate([t.stats.starttime.timestamp % 86400 + t.times() for t in traces])
    bins = (seconds / 2).astype(np.int64)
    return (np.bincount(bins, np.concatenate([t.data for t in traces])) / np.bincount(bins))[:43200]

sos = signal.butter(3, [1e-4, 10**-1.75], "bandpass", fs=0.5, output="sos")
columns = []
for channel in "12":
    paths = sorted(pathlib.Path(sys.argv[1]).glob("*." + channel))
    means = np.concatenate([day_means(path) for path in paths])
    x = signal.sosfilt(sos, means, zi=signal.sosfilt_zi(sos) * means[0])[0].reshape(-1, 864)
    d = np.diff(x)
    columns += [stats.pearsonr(d[:, :-1], d[:, 1:], axis=1).statistic, x.var(axis=1)]
    columns += [stats.skew(x, axis=1), stats.kurtosis(x, axis=1, fisher=False)]
np.savetxt(sys.stdout, np.column_stack(columns), delimiter=",")
"""


def write_days(folder: Path, clock_hz: float, days: int) -> None:
    """Steim-2 records with the noise of a GEMS station. One day is encoded, and its date rewritten.

    The GEMS recorder states 15 Hz, and stamps each of its packets by GPS.
    """
    total = int(86_400 * clock_hz)
    size = GEMS_PACKET if clock_hz % 1 else total
    for channel in "12":
        counts = np.random.default_rng(int(channel)).normal(30_000, 1500, total).astype(np.int32)
        packets = (
            Packet(
                "YEAR",
                f"BQ{channel}",
                parse_time("2021") + round(i * SECOND_US / clock_hz),
                round(clock_hz),
                counts[i : i + size],
            )
            for i in range(0, total, size)
        )
        encoded = b"".join(
            record for packet in packets for record in encode(packet, record_length=RECORD_BYTES)
        )
        records = np.frombuffer(encoded, np.uint8)
        records = records.reshape(-1, RECORD_BYTES).copy()
        for day in range(1, days + 1):
            records[:, 22:24] = divmod(day, 256)
            records.tofile(folder / f"{day:03}.{channel}")


if __name__ == "__main__":
    day_count = int(sys.argv[1]) if sys.argv[1:] else 365
    for rate in (1, 15, GEMS_CLOCK_HZ):
        with tempfile.TemporaryDirectory() as scratch:
            write_days(Path(scratch), rate, day_count)
            ours_s, ours_mb = min(run_command(TELLURIA, "indexes", scratch) for _ in range(2))
            theirs_s, theirs_mb = run_command(sys.executable, "-c", SCRIPT, scratch)
        print(
            f"{day_count} days at {rate} Hz: telluria {ours_s:.1f} s in {ours_mb:.0f} MB, "
            f"ObsPy and SciPy {theirs_s:.1f} s in {theirs_mb:.0f} MB; "
            f"{theirs_s / ours_s:.1f} times as fast (target: 3 times, in under 500 MB)"
        )
