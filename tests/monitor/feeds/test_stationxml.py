import httpx
import pytest

from telluria.models.errors import InputError
from telluria.models.geoelectric.sampling import BLOCK_US
from telluria.models.times import parse_time
from telluria.monitor.config.file import parse_config
from telluria.monitor.simulation.serving.fdsn import FdsnServer
from telluria.monitor.simulation.serving.holdings import Holdings, ServedStation


def station(path, code, extra=""):
    text = f'region.preset = "taiwan"\n[stations.{code}]\nstationxml = "{path}"\n{extra}'
    return parse_config(text, path.parent).station(code)


@pytest.fixture
def folder(shared):
    return shared / "geoelectric/stationxml"


def test_parkfield_has_its_two_gains_in_mv_per_km(folder):
    settings = station(folder / "station_xml_with_fir_example.xml", "PKD")
    first, second = settings.history()
    assert settings.channels == ("LQ2", "LQ3") and first.dipoles.azimuths == (77.6, 172.6)
    assert first.dipoles.gains == pytest.approx((1e6 / 1317472675.28117, 1e6 / 1336092725.43139))
    assert second.dipoles.gains == pytest.approx((1e6 / 1353316690.43966, 1e6 / 1340954764.66558))
    assert second.first_block == parse_time("2007-03-14T14:20") // BLOCK_US
    assert first.position == pytest.approx((35.945, -120.542), abs=0.01)


def test_north_is_channel_one_and_an_unstated_azimuth_stays(folder):
    settings = station(folder / "mtml_single_station.xml", "REW09")
    epochs = settings.history()
    assert settings.channels == ("LQN", "LQE")
    assert [epoch.dipoles.azimuths for epoch in epochs] == [(11.83, 101.83)] * 3
    assert [round(1e-9 / epoch.dipoles.gains[1], 1) for epoch in epochs] == [45.6, 1.9, 45.6]


def test_the_config_overrides_the_file_and_then_a_change_of_gain_is_no_epoch(folder):
    extra = 'gains = [2, 3]\nchannels = ["LQE", "LQN"]'
    (epoch,) = station(folder / "mtml_single_station.xml", "REW09", extra).history()
    assert (epoch.dipoles.gains, epoch.dipoles.azimuths) == ((2, 3), (101.83, 11.83))


def test_the_simulators_station_service_calibrates_its_stations(tmp_path):
    held = Holdings()
    held.add_site(ServedStation("SIM", 23.5, 121.0, ("00.LQ1", "00.LQ2"), azimuths=(10, 95), sensitivity=400))
    with FdsnServer(held) as server:
        (tmp_path / "s.xml").write_bytes(
            httpx.get(f"{server.url}/fdsnws/station/1/query?level=response").content
        )
    (epoch,) = station(tmp_path / "s.xml", "SIM").history()
    assert (epoch.dipoles.gains, epoch.dipoles.azimuths, epoch.position) == (
        (0.0025, 0.0025),
        (10, 95),
        (23.5, 121),
    )


@pytest.mark.parametrize(
    ("name", "code", "extra", "cause"),
    [
        ("fdsn_no_mt_info.xml", "HUAL", "", "has no station HUAL, only CAS04"),
        ("fdsn_no_mt_info.xml", "CAS04", 'channels = ["LQN", "LQE"]', "has no channel LQN at CAS04"),
        ("../gems_stations/station_location.csv", "HUAL", "", "is not StationXML"),
    ],
)
def test_a_file_that_does_not_fit_names_the_cause(folder, name, code, extra, cause):
    with pytest.raises(InputError, match=cause):
        station(folder / name, code, extra)
