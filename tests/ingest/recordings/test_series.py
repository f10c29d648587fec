"""Any station series: one channel or two, from 100 Hz to one value a day, from files and from memory."""

import gzip
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import obspy
import pandas as pd
import pytest

from telluria.ingest.files.options import EVERY_STATION, ReadOptions
from telluria.ingest.live.folders import WaveformReader
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.planning import StationChannels
from telluria.ingest.recordings.waveforms import open_waveforms, read_waveforms
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, HOUR_US, MINUTE_US, SECOND_US, parse_time
from tests.ingest.recordings.test_waveforms import COUNTS, T0, assert_same, pair, series, unpacked, write


def read(*items, channels=(), covariates=(), **options):
    named = {"channels": {EVERY_STATION: channels}, "covariates": {EVERY_STATION: covariates}}
    with open_waveforms(items, ReadOptions(**named, **options)) as waveforms:
        return waveforms.stations, series(waveforms.packets())


@pytest.fixture
def cases(shared):
    return shared.parent / "cases"


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("korla_tilt_NS", ("korla_tilt", "NS")),
        ("guza_strain1_2007-2014", ("guza_strain1", "value")),
        *((f"guza_{gauge}", (f"guza_{gauge}", "value")) for gauge in ("h1", "h2", "hwl", "hpr")),
    ],
)
def test_real_hourly_records_agree_with_pandas(shared, name, key):
    path = shared / f"signals/{name}.txt.gz"
    frame = pd.read_csv(path, sep=r"\s+", header=None, dtype={0: str}).drop_duplicates(0).sort_values(0)
    times = pd.to_datetime(frame[0], format="%Y%m%d%H").dt.as_unit("us").astype("int64").to_numpy()
    stations, found = read(path)
    assert stations == {key[0]: StationChannels((key[1],))}
    assert_same(found, {key: (times, frame[1].replace([99999, 999999], np.nan).to_numpy())}, 0)


def test_real_gnss_positions_are_at_noon_of_each_day(shared):
    for path in sorted((shared / "signals/gnss").glob("*.gz"))[::4]:
        code, rows = path.name[:4], np.loadtxt(path)
        stations, found = read(path)
        assert stations == {code: StationChannels(("N", "E"))}
        times, east = found[code, "E"]
        assert (times % DAY_US == DAY_US // 2).all()
        np.testing.assert_array_equal(east, rows[:, 4])
    times, up = read(shared / "signals/gnss/p490CleanResid.neu.gz", channels=("U",))[1]["p490", "U"]
    assert (times[0], up[0]) == (parse_time("2006-09-28T12:00"), 0.97)


def test_files_of_one_value_are_the_channels_and_covariates_that_their_names_say(shared):
    paths = [shared / f"signals/guza_{gauge}.txt.gz" for gauge in ("h1", "h2", "hpr")]
    stations, found = read(*paths, channels=("guza_h2", "h1"), covariates=("hpr",))
    assert stations == {"guza": StationChannels(("guza_h2", "h1"), ("hpr",))}
    assert [found["guza", name][1][0] for name in ("h1", "guza_h2", "hpr")] == [-12544.5, 10048.1, 862.35]
    assert read(*paths[:2], station="G")[0]["G"].channels == ("guza_h1", "guza_h2")


def test_named_columns_of_a_daily_table(shared):
    path = shared / "signals/Aquifer_Petrignano.csv.gz"
    with pytest.raises(InputError, match=r"Depth_to_Groundwater_P24.*--channels"):
        read(path)
    [layout] = read(path, channels=("P25",), covariates=("rainfall", "volume"))[0].values()
    assert layout == StationChannels(("P25",), ("rainfall", "volume"))
    found = read(path, channels=("P24", "P25"), covariates=("rainfall",), station="P")[1]
    day = {
        name: values[times == parse_time("2010-01-08")].item() for (_, name), (times, values) in found.items()
    }
    assert day == {"rainfall": 0, "P24": -29.59, "P25": -28.96}
    with pytest.raises(InputError, match="Temperature may be any of"):
        read(path, channels=("Temperature",))


def test_channels_come_north_first_or_as_they_are_named(cases):
    assert read(cases / "hez.min")[0]["TST"].channels == ("TSTH", "TSTE")
    assert read(cases / "hez.min", channels=("TSTE", "TSTH"))[0]["TST"].channels == ("TSTE", "TSTH")
    assert [layout.channels for layout in read(cases / "blank_code.min")[0].values()] == [("X", "Y")]


def test_a_table_may_change_its_rate(tmp_path):
    seconds = np.r_[0:100, 103:200, 200:1000:10, 1000:1100]
    rows = "".join(f"{T0 // SECOND_US + second},{second}.5\n" for second in seconds)
    (tmp_path / "A1.csv").write_text("time,tilt\n" + rows)
    packets = list(read_waveforms([tmp_path]))
    assert [(len(p.samples), p.rate_hz) for p in packets] == [(100, 1), (97, 1), (80, 0.1), (100, 1)]
    assert_same(series(packets), {("A1", "tilt"): (T0 + seconds * SECOND_US, seconds + 0.5)}, 0)


def test_a_location_code_may_change_but_two_at_once_must_be_named(tmp_path):
    def at(location, start_us):
        return [Packet("AAA", f"{location}.LQ{n}", start_us, 1.0, COUNTS) for n in "NE"]

    stations, found = read(write(tmp_path / "a", *at("00", T0), *at("10", T0 + 4000 * SECOND_US)))
    assert stations["AAA"].channels == ("LQN", "LQE")
    assert found["AAA", "LQE"][0].tolist() == list(range(T0, T0 + 8000 * SECOND_US, SECOND_US))
    assert len(read(tmp_path / "a", channels=("10.LQN",))[1]["AAA", "10.LQN"][0]) == 4000
    with pytest.raises(InputError, match="--channels"):
        read(write(tmp_path / "a", *at("00", T0), *at("10", T0)))


def test_several_files_of_bare_values_are_not_laid_on_each_other(cases):
    with pytest.raises(InputError, match="--first-sample can time only one"):
        read(cases / "bare_parts", first_sample_us=T0, interval_us=MINUTE_US)


def test_a_gps_week_rollover_is_left_out_with_its_cause(tmp_path, said):
    rolled = pair(start_us=T0 + 2 * HOUR_US - 1024 * 7 * DAY_US)
    assert_same(read(write(tmp_path / "a", *pair(), *rolled))[1], unpacked(pair()))
    assert "GPS clock has rolled over" in said()
    old = pair(start_us=T0 - 1100 * 7 * DAY_US)
    assert_same(read(write(tmp_path / "a", *pair(), *old))[1], unpacked(old + pair()))


def stream():
    header = {"station": "AAA", "starttime": obspy.UTCDateTime(ns=T0 * 1000)}
    return obspy.Stream([obspy.Trace(p.samples, header | {"channel": p.channel}) for p in pair()])


def test_a_stream_with_a_masked_gap():
    traces = stream()
    assert_same(read(traces)[1], unpacked(pair()), 0)
    traces[0].data = np.ma.masked_array(traces[0].data, np.arange(4000) == 7)
    values = read(traces[0])[1]["AAA", "LQ1"][1]
    assert np.isnan(values).nonzero()[0].tolist() == [7] and values[8] == COUNTS[8]


@pytest.mark.parametrize("kind", ["SAC", "SACXY", "GSE2", "SLIST", "TSPAIR", "SH_ASC", "AH"])
def test_what_obspy_writes(tmp_path, kind):
    for trace in stream():
        trace.write(str(path := tmp_path / trace.stats.channel), kind)
    path.write_bytes(gzip.compress(path.read_bytes()))
    assert_same(read(tmp_path)[1], unpacked(pair()), 0)


def test_a_pickle_is_never_loaded(tmp_path):
    stream().write(str(tmp_path / "a"), "PICKLE")
    with pytest.raises(InputError, match="no known format"):
        read(tmp_path / "a")


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "Asia/Taipei"])
def test_a_dataframe_with_its_times_in_the_index_or_in_a_column(unit, zone):
    times = pd.date_range("2020-03-01", periods=4000, freq="s", unit=unit)
    times = times.tz_localize("UTC").tz_convert(zone) if zone else times
    frame = pd.DataFrame({"LQ1": COUNTS, "LQ2": COUNTS * 2.0}, index=times)
    for item in (frame, frame.rename_axis("when").reset_index()):
        assert_same(read(item, station="AAA")[1], unpacked(pair()), 0)
    assert read(frame["LQ1"].rename(None))[0] == {"": StationChannels(("value",))}
    with pytest.raises(InputError, match="the DataFrame has no column of times"):
        read(frame.reset_index(drop=True))


def test_a_long_dataframe_is_read_whole_and_a_fault_is_told_by_its_row():
    times = pd.date_range("2020-03-01", periods=400_001, freq="s", tz="UTC")
    series = pd.Series(np.arange(len(times)) % 977 + 0.5, times, name="level")
    for item in (series, series.sample(frac=1, random_state=0)):
        with open_waveforms([item]) as waveforms:
            packets = list(waveforms.packets())
        np.testing.assert_array_equal(np.concatenate([packet.samples for packet in packets]), series)
        assert all(a.end_us == b.start_us for a, b in pairwise(packets))
    damaged = series.astype(object)
    damaged.iloc[300_000] = "12x"
    with pytest.raises(InputError, match="row 300000 "):
        read(damaged)


@pytest.mark.parametrize(("time", "interval_s"), [("2020-03-01", 86_400), ("2020030100", 3600)])
def test_a_file_of_one_row_has_the_interval_of_its_time(tmp_path, time, interval_s):
    (tmp_path / "W1.csv").write_text(f"date,level\n{time},3.5\n")
    with open_waveforms([tmp_path]) as waveforms:
        [packet] = waveforms.packets()
    assert (packet.station, packet.channel, packet.rate_hz) == ("W1", "level", 1 / interval_s)


def test_a_watched_file_gives_what_is_new_though_it_was_made_whole_with_fills(tmp_path):
    reader = WaveformReader(ReadOptions(channels={"W1": ("level",)}, covariates={"W1": ("rain",)}))
    watch = SimpleNamespace(note=lambda notes: None)

    def arrive(name, *values, end="\n"):
        rows = "\n".join(f"20200301{hour:02} {value}" for hour, value in enumerate(values))
        (tmp_path / name).write_text(rows + end)
        batches = reader.read(tmp_path / name, watch)
        return [(p.channel, (p.start_us - T0) // HOUR_US, p.samples.tolist()) for b in batches for p in b]

    assert arrive("W1_2020.txt", 1.5, 1.6, 99999, 99999) == [("level", 0, [1.5, 1.6])]
    assert arrive("W1_2020.txt", 1.5, 1.6, 1.7, 99999) == [("level", 2, [1.7])]
    assert arrive("W1_2020.txt", 1.5, 1.6, 1.7, 1, end="") == []
    assert arrive("W1_2020.txt", 1.5, 1.6, 1.7, 1.8, end="") == [("level", 3, [1.8])]
    assert arrive("W1_rain.txt", 0, 4) == [("rain", 0, [0, 4])]


def test_station_names_in_big5_stay_apart(tmp_path):
    rows = "".join(f"2020-03-01 00:00:0{i},{name},{i}\n" for name in ("玉里", "瑞穗") for i in range(3))
    (tmp_path / "a.csv").write_bytes(f"time,station,tilt\n{rows}".encode("big5"))
    with pytest.raises(InputError, match=r"line 2: .*--encoding"):
        read(tmp_path)
    assert set(read(tmp_path, encoding="big5")[0]) == {"玉里", "瑞穗"}
