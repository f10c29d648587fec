import pytest

from telluria.ingest.files.options import DEFAULT, EVERY_STATION, ReadOptions
from telluria.ingest.recordings.channels import electric_pair
from telluria.ingest.recordings.paths import table_station
from telluria.models.errors import InputError


@pytest.mark.parametrize(
    ("names", "pair"),
    [
        ("LFN LFE LFZ LQN LQE", "LQE LQN"),
        ("BQ1 BQ2 LQ1 LQ2 VQ1 VQ2", "LQ1 LQ2"),
        ("BQ1 BQ2 VQ1 VQ2", "BQ1 BQ2"),
        ("LQN LQE LQZ", "LQE LQN"),
        ("AU.EX AU.EY AU.BX AU.BY", "AU.EX AU.EY"),
        ("Bx By Ex_mV Ey_mV", "Ex_mV Ey_mV"),
        ("E-E E-N H Z", "E-E E-N"),
        ("BOUE-E BOUE-N BOUZ BOUF", "BOUE-E BOUE-N"),
        ("NS EW battery", "EW NS"),
        ("a b temperature", "a b"),
        ("KAKX KAKY KAKZ KAKF", "KAKX KAKY"),
    ],
)
def test_the_evident_pair(names, pair):
    assert electric_pair("A", names.split(), DEFAULT) == tuple(pair.split())


@pytest.mark.parametrize(
    "names", ["LQ1 LQ2 LQ3", "00.LQ1 00.LQ2 10.LQ1 10.LQ2", "HHZ HHN HHE", "a b c", "LQ1 LHZ"]
)
def test_no_guess_is_made(names):
    with pytest.raises(InputError, match="--channels"):
        electric_pair("A", names.split(), DEFAULT)


def test_a_station_has_its_own_choice_before_the_common_one():
    options = ReadOptions(channels={"A": ("lq3", "LQ2"), EVERY_STATION: ("LQ1", "LQ9")})
    names = ["00.LQ1", "00.LQ2", "00.LQ3"]
    assert electric_pair("A", names, options) == ("00.LQ2", "00.LQ3")
    with pytest.raises(InputError, match="LQ9 are not two of the channels of station B"):
        electric_pair("B", names, options)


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
