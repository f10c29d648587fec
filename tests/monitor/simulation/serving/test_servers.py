"""ObsPy's clients, and EarthScope's for SeedLink 4, read from the simulator's servers."""

import socket
import threading

import httpx
import numpy as np
import obspy
import pytest
from obspy import UTCDateTime
from obspy.clients import fdsn, seedlink
from obspy.clients.fdsn.header import FDSNNoDataException, FDSNRequestTooLargeException
from obspy.clients.seedlink.easyseedlink import EasySeedLinkClient
from obspy.io.quakeml.core import _validate as is_valid_quakeml
from obspy.io.stationxml.core import validate_stationxml
from seedlink_client import Protocol, SeedLink

from telluria.ingest.catalogs.files import read_catalogs
from telluria.ingest.packets import Packet
from telluria.models.errors import InputError
from telluria.models.times import parse_time
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation
from telluria.monitor.simulation.serving.seedlink import SeedLinkServer

START, END = UTCDateTime("2020-08-01T03:00"), UTCDateTime("2020-08-01T03:10")


@pytest.fixture(scope="module")
def huzs(shared):
    return shared / "geoelectric/huzs/HUZS_15Hz_counts.mseed2"


@pytest.fixture(scope="module")
def truth(huzs):
    return obspy.read(huzs).sort()


@pytest.fixture(scope="module")
def catalog(shared):
    return read_catalogs([shared / "catalogs/taiwan/GDMScatalog20220322-0325.txt"]).catalog


@pytest.fixture(scope="module")
def holdings(huzs, truth, catalog):
    held = Holdings(network=truth[0].stats.network)
    held.add_records(huzs.read_bytes())
    held.add_site(
        ServedStation("HUZS", 25.199, 121.6, ("BQ1", "BQ2"), 15.0, (227.6, 309.2), sensitivity=2500.0)
    )
    held.add_events(catalog)
    return held


def same_samples(stream, truth):
    """The stream is ten unbroken minutes of each channel of the file."""
    assert {trace.id for trace in stream} == {trace.id for trace in truth}
    for channel in ("BQ1", "BQ2"):
        got, whole = (
            np.concatenate([t.data for t in s.select(channel=channel).sort()]) for s in (stream, truth)
        )
        first = whole.tobytes().index(got.tobytes()) // 4
        assert abs(first / 15 - (START - truth[0].stats.starttime)) < 30 and 8990 < len(got) < 10_000


def test_obspy_reads_a_window_over_seedlink(holdings, truth):
    with SeedLinkServer(holdings) as server:
        client = seedlink.Client("127.0.0.1", server.port, timeout=60)
        listed = client.get_info(level="channel")
        stream = client.get_waveforms(holdings.network, "HUZS", "", "BQ?", START, END)
    assert listed == [(holdings.network, "HUZS", "", channel) for channel in ("BQ1", "BQ2")]
    same_samples(stream, truth)


def test_obspy_follows_live_packets():
    held, traces = Holdings(), []
    held.add_site(ServedStation("LIVE", 0, 0))
    done = threading.Event()

    class Follower(EasySeedLinkClient):
        def on_data(self, trace):
            traces.append(trace)
            raise StopIteration

    def feed():
        while not done.wait(0.1):
            held.add_packets(
                Packet("LIVE", c, parse_time("2024"), 1.0, np.arange(9.0)) for c in ("LQ1", "LQ2")
            )

    with SeedLinkServer(held) as server:
        client = Follower(server.address, autoconnect=False)
        client.conn.timeout = 60
        client.connect()
        client.select_stream("XX", "LIVE", "LQ2")
        threading.Thread(target=feed).start()
        try:
            with pytest.raises(StopIteration):
                client.run()
        finally:
            client.close()
            done.set()
    assert traces[0].id == "XX.LIVE..LQ2" and traces[0].data.tolist() == list(range(9))


@pytest.mark.parametrize("protocol", [Protocol.V3, Protocol.V4])
def test_a_client_resumes_by_number(holdings, protocol):
    last = holdings.next_number - 1
    with (
        SeedLinkServer(holdings) as server,
        SeedLink("127.0.0.1", server.port, timeout=60, protocol=protocol, dialup=True) as link,
    ):
        assert "HUZS" in link.info("STREAMS")
        link.add_stream(f"{holdings.network}_HUZS", "BQ?", seqnum=last - 3)
        numbers = [packet.seqnum for packet in link.collect(reconnect=False)]
    assert numbers == [last - 2, last - 1, last]


def test_malformed_commands_are_refused(holdings):
    with SeedLinkServer(holdings) as server, socket.create_connection(("127.0.0.1", server.port), 60) as link:
        link.sendall(b"STATION\rSTATION NONE XX\r\xff\xfe\rSLPROTO 4.0\rDATA soon\rBYE\r")
        replies = link.makefile("rb").read().decode().splitlines()
    assert replies == ["ERROR", "ERROR", "ERROR", "OK", "ERROR ARGUMENTS malformed command"]


def test_a_port_in_use_is_named(holdings):
    with FdsnServer(holdings) as server, pytest.raises(InputError, match=f"port {server.port}"):
        SeedLinkServer(holdings, server.port)


def test_the_oldest_records_leave_the_ring():
    held = Holdings(max_records=3)
    for second in range(5):
        held.add_packets([Packet("A", "LQ1", second * 10**6, 1.0, np.ones(1))])
    assert [record.start_us // 10**6 for record in held.records_from(0, 0)] == [2, 3, 4]
    assert held.records_of(lambda stream: True, 0, 10**7) == held.records_from(0, 0)


@pytest.mark.filterwarnings("error::UserWarning")
def test_obspy_reads_all_three_fdsn_services(holdings, truth, catalog):
    with FdsnServer(holdings, max_events=len(catalog) - 1) as server:
        client = fdsn.Client(server.url, timeout=60)
        same_samples(client.get_waveforms("*", "HUZS", "", "BQ?", START, END), truth)
        bulk = [(holdings.network, "HUZS", "", channel, START, END) for channel in ("BQ1", "BQ2")]
        same_samples(client.get_waveforms_bulk(bulk), truth)

        events = client.get_events(minmagnitude=4.5, orderby="time-asc")
        expected = catalog.at_least(4.5)
        assert [e.preferred_magnitude().mag for e in events] == expected.magnitude.tolist()
        assert [e.preferred_origin().time.ns // 1000 for e in events] == expected.time_us.tolist()
        np.testing.assert_allclose([e.preferred_origin().depth / 1000 for e in events], expected.depth_km)

        (channel,) = client.get_stations(channel="BQ2", level="response")[0][0]
        assert (channel.azimuth, channel.response.instrument_sensitivity.value) == (309.2, 2500)
        assert len(client.get_stations(level="channel", format="text")[0][0]) == 2

        with pytest.raises(FDSNNoDataException):
            client.get_events(minmagnitude=9)
        with pytest.raises(FDSNRequestTooLargeException):
            client.get_events()


def test_replies_pass_their_schemas(holdings, tmp_path):
    with FdsnServer(holdings) as server:
        for service, query in (("event", "limit=5"), ("station", "level=response")):
            (tmp_path / service).write_bytes(
                httpx.get(f"{server.url}/fdsnws/{service}/1/query?{query}").content
            )
        refusal = httpx.get(f"{server.url}/fdsnws/event/1/query?colour=red")
    assert is_valid_quakeml(str(tmp_path / "event"))
    assert validate_stationxml(str(tmp_path / "station"))[0]
    assert refusal.status_code == 400 and "colour" in refusal.text
