"""The dataselect client against EarthScope's portable-fdsnws-dataselect."""

import shutil
import socket
import subprocess

import numpy as np
import pytest

from deploy.servers import free_ports
from telluria.models.times import parse_time
from tests.ingest.live.rig import Recorder, eventually, huzs_hours, running
from tests.ingest.live.test_polling import dataselect
from tests.ingest.records import decode


@pytest.fixture
def served(shared, tmp_path):
    """The server's address, and the packets of the real records that it has: hours with one left out."""
    if not (shutil.which("portable-fdsnws-dataselect") and shutil.which("mseedindex")):
        pytest.skip("a real dataselect server needs portable-fdsnws-dataselect and mseedindex")
    records, (port,) = huzs_hours(shared, {4, 5, 6, 8}), free_ports(1)
    by_channel = sorted(
        (records[at : at + 512] for at in range(0, len(records), 512)), key=lambda r: r[15:18]
    )
    (tmp_path / "huzs.mseed").write_bytes(b"".join(by_channel))
    subprocess.run(["mseedindex", "-sqlite", "index.sqlite", "huzs.mseed"], cwd=tmp_path, check=True)
    (tmp_path / "server.ini").write_text(
        f"[index_db]\npath = index.sqlite\ntable = tsindex\n[server]\ninterface = 127.0.0.1\nport = {port}\n"
        "[logging]\npath = server.log\n"
    )

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["portable-fdsnws-dataselect", "server.ini"], cwd=tmp_path) as server:
        try:
            eventually(listens)
            yield f"http://127.0.0.1:{port}", decode(records)
        finally:
            server.kill()


def samples(packets, channel):
    """Each sample by its time. The server cuts records at the ends of a request, and one is at 06:00."""
    found = sorted((p for p in packets if p.channel == channel), key=lambda p: p.start_us)
    times_us = np.concatenate([[p.time_us(i) for i in range(len(p.samples))] for p in found])
    return times_us, np.concatenate([p.samples for p in found])


def test_every_sample_arrives_once_and_a_station_without_data_is_no_fault(served):
    url, expected = served
    intake = Recorder(now_us=parse_time("2020-08-01T13:00"))
    config = dataselect(url, stations=["HUZS", "NONE"], channels=["BQ1", "BQ2"], start="2020-08-01")
    last_us = max(packet.start_us for packet in expected)
    with running(config, intake):
        eventually(lambda: intake.errors or any(packet.start_us >= last_us for packet in intake.received))
    assert not intake.errors
    for channel in ("BQ1", "BQ2"):
        (times_us, values), (true_times_us, true_values) = (
            samples(p, channel) for p in (intake.received, expected)
        )
        assert np.array_equal(values, true_values)
        assert np.abs(times_us - true_times_us).max() <= 100  # miniSEED 2 dates a record to 0.1 ms
