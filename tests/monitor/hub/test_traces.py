"""A station's waveform and spectrum from the archive."""

import numpy as np
import pytest

from telluria.models.errors import InputError
from telluria.models.times import HOUR_US, format_minute, format_time
from telluria.monitor.hub.workers import EmbeddedIntake
from telluria.monitor.reports.plots.traces import draw_traces
from telluria.monitor.reports.traces import station_traces
from tests.ingest.records import decode
from tests.monitor.hub.monitors import hub_in
from tests.monitor.worker.streams import START_US, noise, packets_of


def send(hub, packets):
    hub.move_clock(max(packet.end_us for packet in packets))
    EmbeddedIntake(hub).packets(packets)


def test_faults_are_marked_and_the_nearest_stations_come_too(tmp_path):
    places = {"A": 23.0, "FAR": 25.0, "B": 23.1, "C": 22.5, "EMPTY": 23.01}
    text = "".join(
        f"[stations.{code}]\nlatitude = {north}\nlongitude = 121\n" for code, north in places.items()
    )
    serviced = [format_time(START_US + round(hours * HOUR_US)) for hours in (12, 12.24)]
    text = text.replace("121\n", f"121\nmaintenance = [[{', '.join(serviced)}]]\n", 1)
    samples = np.random.default_rng(0).normal(3000, 3, (2, 14 * 3600))
    samples[0, 6 * 3600 :][:900], samples[1, 8 * 3600 :][:900], samples[0, 10 * 3600 :][:60] = (
        np.nan,
        3000,
        1e7,
    )
    with hub_in(tmp_path, text) as hub:
        for code in ("A", "B", "C", "FAR"):
            send(hub, packets_of(samples if code == "A" else noise(14 * 3600), station=code))
        traces = station_traces(hub.store, "A")
        with pytest.raises(InputError, match="no station Z"):
            station_traces(hub.store, "Z")
        (nothing,) = station_traces(hub.store, "EMPTY")
    assert nothing.outline(0, 600)["marks"] == []
    assert [trace.station.code for trace in traces] == ["A", "B", "C"]
    first, second = (
        [
            (kind, round((start_us - START_US) / HOUR_US, 1))
            for kind, start_us, _ in traces[0].outline(i, 600)["marks"]
        ]
        for i in (0, 1)
    )
    assert first == [("warm-up", 0), ("gap", 6), ("burst", 10), ("maintenance", 12)]
    assert second == [("warm-up", 0), ("flat", 8), ("burst", 10), ("maintenance", 12)]
    assert np.median(traces[0].spectrum(0)[1]) == pytest.approx(2 * 3**2, rel=0.1)  # white noise at 1 Hz
    assert len(draw_traces(traces).axes) == 12


def test_the_real_burst_at_huzs_is_marked(shared, tmp_path):
    with hub_in(tmp_path) as hub:
        send(hub, decode((shared / "geoelectric/huzs/HUZS_1Hz_volts.mseed3").read_bytes()))
        (trace,) = station_traces(hub.store, "HUZS")
    bursts = [span for kind, *span in trace.outline(0, 10**6)["marks"] if kind == "burst"]
    assert [format_minute(time_us) for time_us in (bursts[0][0], bursts[-1][1])] == [
        "2020-08-01T01:05:00Z",
        "2020-08-01T01:17:00Z",  # it ends at 01:16, and the level takes a minute to come back
    ]
