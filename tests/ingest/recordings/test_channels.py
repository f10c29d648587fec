import pytest

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.ingest.recordings.channels import choose_channels
from telluria.ingest.recordings.paths import table_station
from telluria.models.errors import InputError


@pytest.mark.parametrize(
    ("names", "pair"),
    [
        ("LFN LFE LFZ LQN LQE", "LQN LQE"),
        ("BQ1 BQ2 LQ1 LQ2 VQ1 VQ2", "LQ1 LQ2"),
        ("BQ1 BQ2 VQ1 VQ2", "BQ1 BQ2"),
        ("LQN LQE LQZ", "LQN LQE"),
        ("AU.EX AU.EY AU.BX AU.BY", "AU.EX AU.EY"),
        ("Bx By Ex_mV Ey_mV", "Ex_mV Ey_mV"),
        ("E-E E-N H Z", "E-N E-E"),
        ("BOUE-E BOUE-N BOUZ BOUF", "BOUE-N BOUE-E"),
        ("NS EW battery", "NS EW"),
        ("a b temperature", "a b"),
        ("TSTH TSTE TSTZ TSTF", "TSTH TSTE"),
        ("N E U Nsig Esig Usig", "N E"),
        ("strain temperature", "strain"),
        ("temperature", "temperature"),
        ("KAKX KAKY KAKZ KAKF", "KAKX KAKY"),
    ],
)
def test_the_evident_pair(names, pair):
    assert choose_channels("A", names.split(), DEFAULT) == tuple(pair.split())


@pytest.mark.parametrize(
    "names", ["LQ1 LQ2 LQ3", "00.LQ1 00.LQ2 10.LQ1 10.LQ2", "HHZ HHN HHE", "a b c", "LQ1 LHZ"]
)
def test_no_guess_is_made(names):
    with pytest.raises(InputError, match="--channels"):
        choose_channels("A", names.split(), DEFAULT)


def test_a_station_has_its_own_choice_before_the_common_one():
    options = ReadOptions(channels={"A": ("lq3", "LQ2"), EVERY_STATION: ("LQ1", "LQ9")})
    names = ["00.LQ1", "00.LQ2", "00.LQ3"]
    assert choose_channels("A", names, options) == ("00.LQ3", "00.LQ2")
    with pytest.raises(InputError, match="station B has no channel LQ9"):
        choose_channels("B", names, options)


@pytest.mark.parametrize(
    ("path", "station"),
    [
        ("huzs/ST61_1Hz.csv.gz", "ST61"),
        ("huzs/2020-08-01.csv", "HUZS"),
        ("x/raw_huzs_ex.csv", "HUZS"),
        ("x/st62_part2.csv", "st62"),
        ("x/data_2020-01.csv", ""),
    ],
)
def test_a_table_is_named_by_its_path(path, station):
    assert table_station(path, ["HUZS"]) == station
