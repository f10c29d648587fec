import gzip
import shutil
import tracemalloc
import zipfile
from collections import defaultdict

import numpy as np
import pytest

from telluria.ingest.files.input_file import UnrecognisedError
from telluria.ingest.files.options import EVERY_STATION, ReadOptions
from telluria.ingest.miniseed import encode
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.waveforms import read_waveforms
from telluria.models.errors import InputError
from telluria.models.times import DAY_US, MINUTE_US, SECOND_US, parse_time
from tests.ingest.records import decode
from validation.fuzz_readers import gems_dat, grf_packet

T0 = parse_time("2020-03-01")
COUNTS = np.random.default_rng(1).integers(-3000, 3000, 4000).astype(np.int32)


def series(packets):
    """Each channel's sample times and values, from packets that must come in order."""
    packets = list(packets)
    starts = [packet.start_us for packet in packets]
    assert starts == sorted(starts)
    return unpacked(packets)


def unpacked(packets):
    parts = defaultdict(list)
    for packet in packets:
        offsets = np.rint(np.arange(len(packet.samples)) * SECOND_US / packet.rate_hz).astype(np.int64)
        parts[packet.station, packet.channel].append((packet.start_us + offsets, packet.samples))
    return {key: tuple(map(np.concatenate, zip(*found, strict=True))) for key, found in parts.items()}


def assert_same(found, expected, tolerance_us=1):
    assert found.keys() == expected.keys()
    for key, (times, values) in expected.items():
        np.testing.assert_array_equal(found[key][1], values)
        assert np.abs(found[key][0] - times).max() <= tolerance_us


def write(path, *packets, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(record for packet in packets for record in encode(packet, **options)))
    return path


def pair(station="AAA", start_us=T0, band="L", samples=COUNTS):
    return [Packet(station, f"{band}Q{n}", start_us, 1.0, samples * n) for n in (1, 2)]


@pytest.fixture
def text(tmp_path):
    def read(content, name="ST1.csv", **options):
        (tmp_path / name).write_text(content)
        return series(read_waveforms([tmp_path / name], ReadOptions(**options)))

    return read


@pytest.mark.parametrize(
    ("name", "channels"),
    [
        ("huzs/HUZS_15Hz_counts.mseed2", None),
        ("huzs/HUZS_1Hz_volts.mseed3", None),
        ("adelaide", None),
        ("miniseed3/testdata-3channel-signal.mseed2", ("00.LH1", "00.LH2")),
        ("miniseed3/testdata-3channel-signal.mseed3", ("00.LH1", "00.LH2")),
        ("miniseed3/testdata-oneseries-mixedlengths-mixedorder.mseed3", ("00.LHZ",)),
    ],
)
def test_real_miniseed_agrees_with_libmseed_record_by_record(shared, name, channels):
    path = shared / "geoelectric" / name
    records = [p for file in sorted(path.glob("*")) or [path] for p in decode(file.read_bytes())]
    records = sorted((p for p in records if not channels or p.channel in channels), key=lambda p: p.start_us)
    options = ReadOptions(channels={EVERY_STATION: channels} if channels else {}, arriving=True)
    assert_same(series(read_waveforms([path], options)), unpacked(records))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("encoding", ["STEIM1", "STEIM2", "INT16", "INT32", "FLOAT32", "FLOAT64"])
def test_every_encoding_and_byte_order_that_obspy_writes(tmp_path, encoding, order):
    import obspy

    sizes = np.repeat([3, 10, 25, 100, 400, 12_000, 30_000 if encoding == "INT16" else 2**27], 150)
    samples = (
        np.random.default_rng(2)
        .integers(-sizes, sizes)
        .astype(encoding.lower() if "STEIM" not in encoding else "i4")
    )
    start_us = T0 + 123_456
    header = {"station": "AAA", "sampling_rate": 0.1, "starttime": obspy.UTCDateTime(ns=start_us * 1000)}
    stream = obspy.Stream([obspy.Trace(samples.copy(), header | {"channel": f"VQ{n}"}) for n in "NE"])
    stream.write(tmp_path / "a", "MSEED", encoding=encoding, byteorder=order, reclen=256)
    expected = unpacked(Packet("AAA", f"VQ{n}", start_us, 0.1, samples) for n in "NE")
    assert_same(series(read_waveforms([tmp_path / "a"])), expected)


def test_the_grf_archive_is_the_miniseed_in_volts(shared, said):
    folder = shared / "geoelectric/huzs"
    packets = list(
        read_waveforms([folder / "HUZS_grf_2020-08-01_02.tar.gz"], ReadOptions(known_stations=["HUZS"]))
    )
    counts = series(read_waveforms([folder / "HUZS_15Hz_counts.mseed2"]))
    expected = {
        ("HUZS", f"CH{n}"): (counts["HUZS", f"BQ{n}"][0], counts["HUZS", f"BQ{n}"][1] / 419430) for n in "12"
    }
    assert_same(series(packets), expected, tolerance_us=2)
    assert max(np.abs(p.samples).max() for p in packets) >= packets[0].full_scale == pytest.approx(20, 1e-5)
    assert "damaged" not in said()


def test_joining_a_drifting_clock_leaves_every_sample_in_its_second(shared):
    path = shared / "geoelectric/huzs/HUZS_15Hz_counts.mseed2"
    exact, joined = (list(read_waveforms([path], exact_times=exact)) for exact in (True, False))
    assert len(joined) < len(exact) / 8
    assert_same(series(joined), series(exact), tolerance_us=SECOND_US / 150)

    def seconds(packets):
        own = [p for p in packets if p.channel == "BQ1"]
        return np.concatenate(
            [(p.start_us - T0 + 1 + np.arange(len(p.samples)) * SECOND_US / 15) // SECOND_US for p in own]
        )

    np.testing.assert_array_equal(seconds(joined), seconds(exact))


@pytest.mark.parametrize("encoding", [0, 1, 2])
def test_grf_encodings(tmp_path, encoding):
    counts = [0, -1, 63, -64, 8191, 2**23 - 1, -(2**23), 5]
    (tmp_path / "a").write_bytes(b"".join(grf_packet(n, T0, counts, encoding) for n in (1, 2, 3)))
    found = series(read_waveforms([tmp_path / "a"]))
    assert list(found) == [("", "CH1"), ("", "CH2")]
    np.testing.assert_array_equal(found["", "CH2"][1], np.array(counts) / 1000)


def test_damaged_grf_packets_become_gaps_and_the_rest_is_read(tmp_path, said):
    packets = [
        bytearray(grf_packet(1 + i % 2, T0 + i // 2 * SECOND_US, COUNTS[:15].tolist())) for i in range(10)
    ]
    packets[2][100] ^= 1  # a sample
    packets[4][4] = 1  # the length
    packets[8] = packets[8][:95]
    (tmp_path / "a").write_bytes(b"".join(packets))
    found = series(read_waveforms([tmp_path / "a"]))
    assert sorted(set((found["", "CH1"][0] - T0) // SECOND_US)) == [0, 3] and len(found["", "CH2"][0]) == 75
    assert "1 damaged packets" in said() and "cut short" in said()


@pytest.mark.parametrize("version", [2, 3])
def test_damaged_miniseed_records_become_gaps(tmp_path, said, version):
    first, second = (encode(packet, version=version) for packet in pair())
    flipped = first[3][:200] + bytes([first[3][200] ^ 1]) + first[3][201:]
    (tmp_path / "a").write_bytes(b"".join([*first[:3], flipped, b"junk" * 9, *first[4:], *second])[:-50])
    expected = unpacked(decode(b"".join([*first[:3], *first[4:], *second[:-1]])))
    assert_same(series(read_waveforms([tmp_path / "a"])), expected)
    assert "1 damaged records of LQ1" in said() and "cut short" in said()


def test_an_orderly_series_may_hide_an_early_record_a_damaged_one_and_another_type(tmp_path, said):
    first, second = (encode(packet) for packet in pair())
    floats = encode(Packet("AAA", "LQ1", T0 + DAY_US, 1.0, np.linspace(0, 1, 300)))
    damaged = b"\xff" + first[7][1:]
    (tmp_path / "b").write_bytes(b"".join(second))
    (tmp_path / "a").write_bytes(b"".join([*first[1:4], first[0], *first[4:7], damaged, *first[8:], *floats]))
    expected = unpacked(decode(b"".join([*first[:7], *first[8:], *floats, *second])))
    assert_same(series(read_waveforms([tmp_path])), expected)
    assert "1 damaged records of LQ1" in said()


def test_a_damaged_first_record_and_a_damaged_name_spoil_nothing_else(tmp_path, said):
    first, second = (encode(packet) for packet in pair())
    damaged = [bytes(8) + first[0][8:], first[1].replace(b"AAA", b"AAB", 1)]
    (tmp_path / "a").write_bytes(b"".join(damaged + first[2:] + second))
    assert_same(series(read_waveforms([tmp_path / "a"])), unpacked(decode(b"".join(first[2:] + second))))
    assert "station AAB has only" in said()


def test_a_gems_tree_is_in_taiwan_time_and_named_by_its_folder(tmp_path):
    volts = COUNTS[:360].reshape(90, 4).astype(np.float32)
    volts[7, 0] = np.nan
    milliseconds = np.rint(np.r_[0:45, 60:105] * 1000 / 15)
    path = tmp_path / "em10/REC/Y2012/M02/D07/2012_02_07_16_45_00.dat"
    path.parent.mkdir(parents=True)
    path.write_bytes(gems_dat((2012, 2, 7, 16, 45, 0), milliseconds, volts) + bytes(40))
    times = parse_time("2012-02-07T08:45") + milliseconds.astype(np.int64) * 1000
    expected = {("DAHU", f"CH{n + 1}"): (times, volts[:, n]) for n in (0, 1)}
    assert_same(series(read_waveforms([tmp_path])), expected, tolerance_us=500)


def test_an_sds_archive_with_other_channels_bands_and_files(tmp_path, said):
    wanted = [p for day in (2, 0, 1) for station in ("BBB", "AAA") for p in pair(station, T0 + day * DAY_US)]
    others = [
        *pair(band="V"),
        *(Packet(code, f"LH{n}", T0, 1.0, COUNTS) for code in ("AAA", "SEIS") for n in "ZNE"),
    ]
    for number, p in enumerate(wanted + others):
        write(
            tmp_path / f"2020/XX/{p.station}/{p.channel}.D/XX.{p.station}..{p.channel}.D.2020.{number:03}", p
        )
    (tmp_path / "README").write_text(
        "An archive, by date, time and station.\nIt has, since 2020, two.\nNo more.\n1\n"
    )
    (tmp_path / "logger.log").write_text("2020-01-01 00:00:00 started\n2020-01-01 00:00:01 all is well\n")
    (tmp_path / "map.png").write_bytes(b"\x89PNG\r\n" + COUNTS.tobytes())
    (tmp_path / "events.csv").write_text("time,lat,lon,mag\n2020-01-01,1,2,3\n")
    assert_same(series(read_waveforms([tmp_path])), unpacked(sorted(wanted, key=lambda p: p.start_us)))
    assert all(word in said() for word in ("README", "events.csv", "1 more", "SEIS", "VQ1"))
    chosen = series(read_waveforms([tmp_path], ReadOptions(channels={"AAA": ("vq1", "VQ2")})))
    assert set(chosen) == {("AAA", "vq1"), ("AAA", "VQ2"), ("BBB", "LQ1"), ("BBB", "LQ2")}


def test_a_long_file_streams_in_days_and_resumes(tmp_path):
    long = pair(samples=np.tile(COUNTS, 2200))
    path = write(tmp_path / "a", *long, record_length=4096)
    next(read_waveforms([write(tmp_path / "small", *pair())]))
    shares, spans = [], []
    tracemalloc.start()
    for packet in read_waveforms([path], progress=shares.append):
        spans.append((packet.start_us, packet.end_us))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sum(p.samples.nbytes for p in long) / 2
    assert spans == sorted(spans, key=lambda span: span[0]) and max(b - a for a, b in spans) == DAY_US
    assert sum(b - a for a, b in spans) == 2 * (long[0].end_us - T0)
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    middle_us = T0 + 50 * DAY_US + 5
    resumed = [(p.start_us, p.end_us) for p in read_waveforms([path], start_us=middle_us)]
    assert resumed == [span for span in spans if span[1] > middle_us]


@pytest.mark.parametrize("kind", ["zip", "gztar", "bztar", "xztar"])
def test_archives(tmp_path, kind):
    for packet in pair():
        write(tmp_path / "in" / packet.channel, packet)
    (tmp_path / "in/LQ1").write_bytes(gzip.compress((tmp_path / "in/LQ1").read_bytes()))
    archive = shutil.make_archive(tmp_path / "a", kind, tmp_path / "in")
    assert_same(series(read_waveforms([archive])), unpacked(pair()))


def test_a_bomb_a_workbook_and_a_cut_gzip_are_refused(tmp_path):
    whole = gzip.compress(write(tmp_path / "a", *pair()).read_bytes())
    (tmp_path / "cut.gz").write_bytes(whole[:-100])
    (tmp_path / "bomb.gz").write_bytes(gzip.compress(whole + gzip.compress(bytes(1 << 24)) * 500))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as workbook:
        workbook.writestr("[Content_Types].xml", "")
    for name, cause in (
        ("cut.gz", "cut short"),
        ("bomb.gz", "500 times"),
        ("a.xlsx", "as .xlsx or CSV"),
        ("no", "no such"),
    ):
        with pytest.raises(InputError, match=cause):
            list(read_waveforms([tmp_path / name]))


def test_two_recorders_at_once_are_not_one_station(tmp_path):
    for unit in (1, 2):
        (tmp_path / f"{unit}.grf").write_bytes(
            b"".join(grf_packet(n, T0, [0] * 9000, unit=unit) for n in (1, 2))
        )
    with pytest.raises(InputError, match="at the same time"):
        list(read_waveforms([tmp_path]))


def test_a_lone_channel_is_read_unless_it_is_seismic(tmp_path, said):
    path = write(tmp_path / "a", pair()[0])
    assert list(series(read_waveforms([path]))) == [("AAA", "LQ1")] and "only the channel LQ1" in said()
    assert list(series(read_waveforms([path], ReadOptions(arriving=True)))) == [("AAA", "LQ1")]
    with pytest.raises(UnrecognisedError):
        list(read_waveforms([write(path, Packet("AAA", "HHZ", T0, 1.0, COUNTS))], ReadOptions(arriving=True)))


ROWS = [(f"2020-03-01 00:00:0{i}", f"{i}.5", f"-{i}.25") for i in range(6)]


def lines(form, rows=ROWS):
    return "".join(form.format(*row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "content",
    [
        "time,Ex,Ey\n" + lines("{},{},{}"),
        "time,Ex,Ey\n" + lines("{},{},{}", ROWS[::-1] + ROWS[:2]),
        ",Ex,Ey\n" + lines("{},{},{}"),
        "Date Time Ex Ey\n" + lines("{} {}   {}"),
        "time;Ex;Ey\n" + lines("{};{};{}").replace(".", ","),
        "time,Bx,Ex,Ey,temp\n" + lines("{},7,{},{},err"),
        "time,station,channel,value\n" + lines("{0},ST1,Ex,{1}\n{0},ST1,Ey,{2}"),
        "time,Ex,Ey\n" + lines("{},{},{}") + "2020-03-01 00:00:06,6",
        "epoch,Ex,Ey\n" + "".join(f"{T0 // SECOND_US + i},{x},{y}\n" for i, (_, x, y) in enumerate(ROWS)),
        '"TOA5","site","CR1000"\n"TIMESTAMP","RECORD","Ex","Ey"\n"TS","RN","mV","mV"\n"","","Smp","Smp"\n'
        + lines('"{}",1,{},{}'),
    ],
)
def test_tables_as_loggers_write_them(text, content):
    found = {(station, channel[:2]): value for (station, channel), value in text(content).items()}
    times, numbers = T0 + np.arange(6) * SECOND_US, np.arange(6)
    assert_same(found, {("ST1", "Ex"): (times, numbers + 0.5), ("ST1", "Ey"): (times, -numbers - 0.25)}, 0)


def test_an_unfinished_line_waits_while_the_file_arrives(text):
    assert text("time,Ex,Ey\n" + lines("{},{},{}")[:-2], arriving=True)["ST1", "Ey"][1][-1] == -4.25


def test_fill_values_are_gaps_but_a_signal_may_pass_through_one(text):
    found = text(
        "time,a,b\n"
        + "".join(
            f"{t},{a},{997 + i}\n"
            for i, ((t, *_), a) in enumerate(zip(ROWS, [1, -9999, 2, 99999.0, "", 1], strict=True))
        )
    )
    np.testing.assert_array_equal(found["ST1", "a"][1], [1, np.nan, 2, np.nan, np.nan, 1])
    assert found["ST1", "b"][1][2] == 999


def test_rounded_times_and_gaps_keep_each_sample_in_its_second(text):
    times = T0 + np.rint(np.r_[1:3000, 4000:9000] * 1000 / 14.9997).astype(np.int64) * 1000
    found = text(
        "time,a,b\n" + "".join(f"{t}Z,{i}.5,0\n" for i, t in enumerate(times.astype("datetime64[us]")))
    )
    np.testing.assert_array_equal((found["ST1", "a"][0] + 1) // SECOND_US, times // SECOND_US)


def test_the_repeated_hour_of_summer_time(text):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00"]
    content = "time,a,b\n" + "".join(f"2020-10-25 {t},{i},0\n" for i, t in enumerate(clock))
    times = text(content, time_zone="Europe/Rome")["ST1", "a"][0]
    assert times.tolist() == [parse_time("2020-10-24T23:30") + i * 30 * MINUTE_US for i in range(6)]
    with pytest.raises(InputError, match=r"line 5: .* repeat another's time"):
        text(content)


def test_a_long_table_is_read_in_parts_and_names_a_far_line(tmp_path, monkeypatch):
    monkeypatch.setattr("telluria.ingest.recordings.text._PART_CHARACTERS", 50_000)
    times = (T0 // SECOND_US + np.arange(20_000)).astype("datetime64[s]")
    rows = ["time,a,b\n", *(f"{t},{i}.5,0\n" for i, t in enumerate(times))]
    (path := tmp_path / "A1.csv").write_text("".join(rows))
    np.testing.assert_array_equal(series(read_waveforms([path]))["A1", "a"][1], np.arange(20_000) + 0.5)
    path.write_text("".join(rows).replace(",18000.5,", ",oops,"))
    with pytest.raises(InputError, match="line 18002: a 'oops'"):
        list(read_waveforms([path]))


@pytest.mark.parametrize(
    ("name", "key", "start", "count", "first", "missing"),
    [
        ("huzs/HUZS_1Hz.csv.gz", ("HUZS", "ch1_V"), "2020-08-01T00:09:26", 172_789, -0.307458, 0),
        ("stuart_shelf/ST61_1Hz.csv.gz", ("ST61", "ey_mV_km"), "2009-06-16T02:01:04", 248_400, 1440.142, 0),
        ("lemi424", ("", "E2"), "2020-10-01", 240, -104.576, 0),
        ("iaga2002/SXY20200303vsec.sec.gz", ("SXY", "AIAY"), "2020-03-03", 86_400, -39.39, 0),
        ("iaga2002/bou20141101vmin.min", ("BOU", "BOUH"), "2014-11-01", 1440, 20873.75, 0),
        ("iaga2002/bou20181024_XYZF_vmin.min", ("BOU", "BOUX"), "2018-10-24", 120, 20576.37, 50),
        ("iaga2002/example1.sec.gz", ("WIC", "WICE"), "2023-07-12", 86_400, 444.85, 0),
    ],
)
def test_real_text_files(shared, name, key, start, count, first, missing):
    found = series(read_waveforms([shared / "geoelectric" / name]))
    times, values = found[key]
    assert len(found) == 2
    assert (times[0], len(times), values[0], np.isnan(values).sum()) == (
        parse_time(start),
        count,
        first,
        missing,
    )


def test_bare_values_need_their_times(shared):
    folder = shared / "geoelectric/storms/07-09_09_2017"
    with pytest.raises(InputError, match="--first-sample"):
        list(read_waveforms([folder]))
    found = series(read_waveforms([folder], ReadOptions(first_sample_us=T0, interval_us=MINUTE_US)))
    assert set(found) == {(station, channel) for station in ("ESK", "HAD", "LER") for channel in ("Ex", "Ey")}
    assert_same(
        {0: found["HAD", "Ey"]}, {0: (T0 + np.arange(4320) * MINUTE_US, np.loadtxt(folder / "HADEy.txt"))}
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("geoelectric/miniseed3/testdata-3channel-signal.mseed3", "--channels"),
        ("geoelectric/stationxml/fdsn_no_mt_info.xml", "not a waveform"),
        ("geoelectric/gems_stations/station_location.csv", "no column of times"),
        ("catalogs/etas_published/italy.csv", "earthquake catalogue"),
    ],
)
def test_real_files_of_other_kinds_are_refused(shared, name, cause):
    with pytest.raises(InputError, match=cause):
        list(read_waveforms([shared / name]))


@pytest.mark.parametrize("version", [2, 3])
def test_pieces_end_at_records_whatever_their_lengths_and_damage(tmp_path, monkeypatch, version):
    monkeypatch.setattr("telluria.ingest.recordings.pieces.PIECE_BYTES", 9000)
    halves = [packet.split(T0 + 3000 * SECOND_US) for packet in pair(samples=np.tile(COUNTS, 3))]
    records = [
        r
        for two in halves
        for p, n in zip(two, (256, 4096), strict=True)
        for r in encode(p, "XX", version, n)
    ]
    (tmp_path / "a").write_bytes(b"".join([*records[:40], b"junk", *records[40:]]))
    assert_same(series(read_waveforms([tmp_path / "a"])), unpacked(decode(b"".join(records))))


def test_a_clock_that_drifts_by_less_than_the_tolerance_keeps_its_times(tmp_path):
    starts = [T0 + i * 333_334 for i in range(600)]  # each is two thirds of a microsecond late
    packets = [Packet("AAA", "BQ1", start, 15.0, COUNTS[:5]) for start in starts]
    assert_same(series(read_waveforms([write(tmp_path / "a", *packets, version=3)])), unpacked(packets), 2)
