"""One earthquake, made up, in the manner of many agencies and spreadsheets."""

# ruff: noqa: E501
import json
import math

import pytest

from telluria.ingest.catalogs.files import parse_catalog, read_catalogs
from telluria.ingest.files.options import ReadOptions
from telluria.models.errors import InputError
from telluria.models.times import parse_time

WHEN = parse_time("2021-03-14T05:06:07.5")
PLAIN = "time,lat,lon,depth,mag\n"
ROW = "2021-03-14T05:06:07.5,-23.5,121.25,10,4.5\n"
LATER = "2021-03-15T00:00:00,1,2,3,4\n"

KINDS = {
    "geonet": "publicid,eventtype,origintime,modificationtime,longitude,latitude,magnitude,depth,magnitudetype\n"
    "2021p1,earthquake,2021-03-14T05:06:07.500Z,2021-04-01T00:00:00Z,121.25,-23.5,4.5,10,MLv\n",
    "isc": "International Seismological Centre\nISC: On-Line Bulletin\n\nDATA_TYPE EVENT_CATALOGUE\n"
    "--EVENT--|--------------------ORIGIN (PRIME)--------------------|------MAGNITUDES-----...\n"
    "  EVENTID,TYPE,AUTHOR   ,DATE      ,TIME       ,LAT     ,LON      ,DEPTH,DEPFIX,AUTHOR   ,TYPE  ,MAG \n"
    "620000001,  ke,ISC      ,2021-03-14,05:06:07.50,-23.5000, 121.2500, 10.0,TRUE  ,ISC      ,mb    , 4.5,"
    "NEIC     ,MS    , 4.1\n"
    "620000002,  km,ISC      ,2021-03-14,06:06:07.50,-23.5000, 121.2500,  0.0,TRUE  ,ISC      ,mb    , 3.5\n"
    "\nSTOP\n\nAgencies whose data contributed: ISC, 2 events\n",
    "isc-gem": "# Catalogue version 1, with date, time and depth\n"
    "#   date              ,    lat  ,   lon  , smajax, q, depth, unc, q,  mw , unc, eventid\n"
    " 2021-03-14 05:06:07.50 , -23.500 , 121.250 , 3.1, A , 10.0 , 2 , B , 4.50 , 0.1, 7\n",
    "scedc": "<HTML><BODY><PRE>\n#YYY/MM/DD HH:mm:SS.ss ET GT MAG  M    LAT     LON     DEPTH Q  EVID NPH NGRM\n"
    "2021/03/14 05:06:07.50 eq l 4.50 w  -23.500  121.250  10.0 A 1014  24  236\n"
    "2021/03/14 06:06:07.50 qb l 1.50 h  -23.500  121.250   0.0 A 1015  24  236\n\n"
    "Number of events: 2\n</PRE></BODY></HTML>\n",
    "ncedc": "Date       Time             Lat       Lon  Depth   Mag Magt  Nst Gap  Clo  RMS  SRC   Event ID\n"
    + "-" * 90
    + "\n2021/03/14 05:06:07.50 -23.5000  121.2500  10.00  4.50   Mw   12  80    3 0.05 NCSN   7312\n",
    "koeri": "No\tDeprem Kodu\tOlus tarihi\tOlus zamani\tEnlem\tBoylam\tDer(km)\txM\tMD\tML\tMw\tMs\tMb\tTip\tYer\n"
    "000001\t20210314050607\t2021.03.14\t05:06:07.50\t-23.5\t121.25\t010.0\t4.5\t0.0\t4.5\t\t0.0\t0.0\tKe\tA (B)\n"
    "000002\t20210314060607\t2021.03.14\t06:06:07.50\t-23.5\t121.25\t000.0\t1.5\t0.0\t1.5\t\t0.0\t0.0\tSm\tA (B)\n",
    "afad": "Date,Longitude,Latitude,Depth,Rms,Type,Magnitude,Location,EventID\n"
    "14/03/2021 05:06:07.5,121.25,-23.5,10,0.3,ML,4.5,Somewhere,5\n",
    "ign": "     Evento;     Fecha;    Hora; Latitud; Longitud; Prof. (Km); Inten.; Mag.; Tipo Mag.;Localización\n"
    "es2021aaaaa;14/03/2021;05:06:07.5;-23.5;121.25;10.0;III;4.5;4;NW DE AQUÍ\n",
    "ssn": '"Catalogo de sismos"\n"Sismicidad del 2021-03-14 al 2021-03-15, todas las magnitudes"\n'
    '"Fecha","Hora","Magnitud","Latitud","Longitud","Profundidad","Referencia de localizacion","Fecha UTC",'
    '"Hora UTC","Estatus"\n2021-03-13,23:06:07.5,4.5,-23.5,121.25,10,"5 km al SUR, OAX",2021-03-14,05:06:07.5,revisado\n'
    '2021-03-13,23:16:07,no calculable,-23.5,121.25,10,"5 km al SUR, OAX",2021-03-14,05:16:07,revisado\n'
    '"Fecha y hora local en tiempo del centro, generado el 2021-03-15."\n',
    "jma": "地震の発生日,地震の発生時刻,震央地名,緯度,経度,深さ,Ｍ,最大震度\n"
    "2021/03/14,14:06:07.5,某所,23°30.0′S,121°15.0′E,10 km,4.5,震度１\n",
    "cenc": "发震时刻,震级(M),纬度(°),经度(°),深度(千米),参考位置\n2021-03-14 13:06:07.5,4.5,-23.5,121.25,10,某地\n",
    "cwa, by a spreadsheet": "編號,地震時間,經度,緯度,規模,深度\n001,2021/3/14 下午 01:06:07.5,121.25,-23.5,4.5,10\n",
    "phivolcs": "Date - Time (Philippine Time),Latitude (ºN),Longitude (ºE),Depth (km),Mag,Location\n"
    "14 March 2021 - 01:06:07.5 PM,-23.5,121.25,010,4.5,3 km N of A, B\n",
    "bmkg": "tgl,ot,lat,lon,depth,mag,remark\n2021/03/14,05:06:07.500,23.5 LS,121.25 BT,10,4.5,Sea\n",
    "ncs": "Origin Time,Latitude,Longitude,Depth,Magnitude\n2021-03-14 10:36:07.5 +05:30,-23.5,121.25,10,4.5[MB]\n",
    "bgs": "yyyy-mm-dd, hh:mm:ss.ss, lat, lon, depth, ML, Nsta, locality\n"
    "2021-03-14, 05:06:07.5, -23.5, 121.25, 10, 4.5, 3, A,B\n",
    "emsc": "Date;Time (UTC);Latitude;Longitude;Depth;Region name;Magnitude type;Magnitude\n"
    "2021-03-14;05:06:07,5;-23,5;121,25;10;SEA;mb;4,5\n",
    "cpti": "N;Year;Mo;Da;Ho;Mi;Se;EpicentralArea;LatDef;LonDef;DepDef;MwDef\n"
    "1;2021;3;14;5;6;7.5;Qui;-23.5;121.25;10;4.5\n",
    "noaa": '"Search Parameters"\t"Year"\t"Mo"\t"Dy"\t"Hr"\t"Mn"\t"Sec"\t"Latitude"\t"Longitude"\t"Focal Depth (km)"\t"Mag"\n'
    '"[]"\t\t\t\t\t\t\t\t\t\t\n\t2021\t3\t14\t5\t6\t7.5\t-23.5\t121.25\t10\t4.5\n',
    "noa": "    DATE         TIME     LAT.   LONG.  DEPTH    MAGNITUDE\n"
    "                (GMT)     (S)    (E)    (m)        (Local)\n"
    " 2021 MAR 14   05 06 07.5  23.5000 121.2500  10000       4.5\n",
    "blanks in one time": "time lat lon depth mag\n14 Mar 2021  5  6  7.5 -23.5 121.25 10 4.5\n",
    "aligned, with empty cells": "Date        Time         Lat     Lon  Depth   mb   Ms  Nsta  Region\n"
    "2021-03-14  05:06:07.5 -23.5  121.25     10       4.5    12  OFF THE COAST\n"
    "2021-03-14  06:06:07.5 -23.5  121.25                      3  FAR OFF THE COAST\n",
    "aligned, with a header of two words": "Origin Time              Lat     Lon  Depth  Mag  Azimuthal gap\n"
    "2021-03-14 05:06:07.5  -23.5  121.25     10  4.5             12\n",
    "date is the day": "Year,Month,Date,Hours,Minutes,Seconds,lat,lon,depth,mag\n2021,3,14,5,6,7.5,-23.5,121.25,10,4.5\n",
    "jma records": "J2021031414060750 005-233000 020 1211500 022 10  08145V   5111    7268SOMEWHERE\n"
    "J2021031415060750 005-233000 020 1211500 022 10  08115V   5131    7268A BLAST\n",
    "minutes and hemispheres apart": "time,LatDeg,LatMin,NS,Lon,Lon (min),EW,depth,mag\n"
    "2021-03-14T05:06:07.5,23,30.0,S,121,15,E,10,4.5\n",
    "hemispheres between blanks": "time lat lon depth mag\n2021-03-14T05:06:07.5 23.5 S 121.25 E 10 4.5\n",
    "the half of the day and the zone apart": "date,time,AM/PM,zone,lat,lon,depth,mag\n"
    "2021-03-14,02:06:07.5,PM,JST,-23.5,121.25,10,4.5\n",
    "the epicentre's zone": "time,tz,lat,lon,depth,mag\n2021-03-14T05:06:07.5Z,+08:00,-23.5,121.25,10,4.5\n",
    "an unknown clock header": "date,lat,lon,Klokken,depth_meters,Magnitud Ml\n2021-03-14,-23.5,121.25,05:06:07.5,10000,4.5\n",
    "mm twice": "YYYY MM DD HH MM SS LAT LON DEP MAG\n2021 03 14 05 06 07.5 -23.5 121.25 10 4.5\n",
    "scales": "date,time,lat,lon,depth,mb,Ms,Mw\n20210314,50607.5,-23.5,121.25,10,4.5,0.0,\n",
    "a scale stands in": "time,lat,lon,depth,Mag,Mw\n2021-03-14T05:06:07.5,-23.5,121.25,10,,4.5\n",
    "the time twice": "date,time,lat,lon,depth,mag\n2021-03-14 05:06:07.5,05:06,-23.5,121.25,10,4.5\n",
    "one header over two": "time lat lon depth mag\n2021-03-14 05:06:07.5 -23.5 121.25 10 4.5\n",
    "metres and south": "time,lat (S),lon,depth,mag\n,deg,deg,m,\n2021-03-14T05:06:07.5,23.5,121.25,10000,4.5\n",
    "unix time": PLAIN + "1615698367500,-23.5,121.25,10,4.5\n",
    "spreadsheet days": "datetime,lat,lon,depth,mag\n44269.2125868056,-23.5,121.25,10,4.5\n",
    "day of the year": PLAIN + "2021-073T05:06:07.5,-23.5,121.25,10,4.5\n",
    "unknown time header": "Ursprung,lat,lon,depth,mag\n" + ROW,
    "zone in the header": "Time (UTC+8),lat,lon,depth,mag\n2021-03-14 13:06:07.5,-23.5,121.25,10,4.5\n",
    "titles and totals": "Quakes by date, time and depth\nSource:,agency,,,\n\n"
    + PLAIN
    + ROW
    + ",,,,\nTotal,,,,4.5\n",
    "joined files": PLAIN + ROW + "\ufeff" + PLAIN + ROW,
    "markdown": "```\n| time | lat | lon | depth | mag |\n|---|---|---|---|---|\n"
    "| 2021-03-14 05:06:07.5 | −23.5 | 121.25 | １０ | 4.5 |\n```\n",
    "old mac": (PLAIN + ROW).replace("\n", "\r"),
    "zmap": "121.25 -23.5 2021.1978 3 14 4.5 10 5 6 7.5\n",
    "json records": json.dumps(
        [
            {
                "eventID": 5,
                "date": "2021-03-14T05:06:07.5",
                "latitude": "-23.5",
                "longitude": 121.25,
                "depth": 10,
                "magnitude": 4.5,
            }
        ]
    ),
    "features with a date": json.dumps(
        {
            "features": [
                {
                    "properties": {"date": "2021-03-14T05:06:07.5", "ML": 4.5},
                    "geometry": {"coordinates": [121.25, -23.5, 10]},
                }
            ]
        }
    ),
    "gdms json": json.dumps(
        {
            "header": ["date", "time", "lat", "lon", "depth", "ML"],
            "body": [["2021-03-14", "05:06:07.50", -23.5, 121.25, 10, 4.5]],
        }
    ),
    "cwa xml": '<cwaopendata xmlns="urn:cwa:gov:tw:cwacommon:0.1"><Dataset><Catalog><EarthquakeInfo>'
    "<OriginTime>2021-03-14T13:06:07.5+08:00</OriginTime><EpicenterLongitude>121.25</EpicenterLongitude>"
    "<EpicenterLatitude>-23.5</EpicenterLatitude><FocalDepth>10</FocalDepth><LocalMagnitude>4.5</LocalMagnitude>"
    "</EarthquakeInfo></Catalog></Dataset></cwaopendata>",
}


@pytest.fixture
def read(tmp_path):
    def run(*texts, **options):
        paths = [tmp_path / f"{number}.txt" for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_catalogs(paths, ReadOptions(**options))

    return run


def rows(reading):
    events = reading.catalog
    return list(
        zip(events.time_us, events.latitude, events.longitude, events.depth_km, events.magnitude, strict=True)
    )


EVENT = [(WHEN, -23.5, 121.25, 10, 4.5)]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_the_same_event(read, kind):
    assert rows(read(KINDS[kind])) == EVENT


@pytest.mark.parametrize(
    ("kind", "scale"), [("isc", "mb"), ("afad", "ML"), ("scales", "mb"), ("cwa xml", "ML")]
)
def test_the_scale_is_kept(read, kind, scale):
    assert read(KINDS[kind]).catalog.magnitude_type.tolist() == [scale]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (PLAIN + "03/04/2021 00:00,1,2,3,4\n", {"day_order": "dmy"}, "line 2.*--day-order"),
        (PLAIN + "14/03/21 00:00,1,2,3,4\n", {"day_order": "dmy"}, "--day-order"),
        ("local time,lat,lon,mag\n2021-03-14 05:06,1,2,3\n", {"time_zone": "Asia/Taipei"}, "--time-zone"),
        (KINDS["cwa, by a spreadsheet"].encode("big5"), {"encoding": "big5"}, "--encoding"),
        (("time,lat,lon,Profondità,mag\n" + ROW).encode("cp1252"), {"encoding": "cp1252"}, "--encoding"),
        ((PLAIN + ROW).encode("utf-16"), {"encoding": "utf-16"}, "--encoding utf-16"),
        (
            ("place," + PLAIN + "Forlì," + ROW).encode("cp1252"),
            {"encoding": "cp1252"},
            "line 2: .*--encoding",
        ),
        (KINDS["gdms json"].replace("depth", "深度").encode("big5"), {"encoding": "big5"}, "--encoding"),
        (
            "time,y,x,size\n2021-03-14,1,2,3\n",
            {"columns": {"latitude": "y", "longitude": "x", "magnitude": "size"}},
            "--columns",
        ),
        (ROW, {"columns": {"time": "1", "latitude": "2", "longitude": "3", "magnitude": "5"}}, "--columns"),
    ],
)
def test_what_a_file_cannot_say_is_asked_for(read, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(text)
    assert len(read(text, **options).catalog) == 1


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2021-02-30T00:00:00,1,2,3,4", "not a date"),
        ("2021-03-14T25:00:00,1,2,3,4", "not a date"),
        ("2021-03-14T00:00:00,121,23,3,4", "not a latitude"),
        ("2021-03-14T00:00:00,1,2,3,45", "not a magnitude"),
        ("2021-03-14T00:00:00,1,2,12000,4", "not a depth"),
        ("2021-03-14T00:00:00,1,x,3,4", "not a number"),
        ("2021-03-14T00:00:00,1,2", "3 cells"),
        ("2021-03-14T00:00:00,1,5,2,3,4", "6 cells"),
        ("a damaged row", "1 cells"),
    ],
)
def test_a_damaged_row_is_reported_with_its_line(read, row, cause):
    text = f"A title\n\n{PLAIN}{ROW}\n# a comment\n{row}\n{LATER}"
    with pytest.raises(InputError, match=f"line 7: .*{cause}"):
        read(text)
    reading = read(text, skip_damaged=True)
    assert len(reading.catalog) == 2 and "line 7" in reading.notes[0]


def test_other_units_are_converted_or_refused(read):
    assert read("time,lat,lon,Depth (mi),mag\n" + ROW).catalog.depth_km.tolist() == [16.09344]
    assert read("id," + PLAIN + "7312.0," + ROW).catalog.id.tolist() == ["7312"]
    with pytest.raises(InputError, match="Buddhist era"):
        read(PLAIN + ROW.replace("2021", "2564"))


def test_persian_dates_are_refused_and_medieval_earthquakes_are_not(read):
    with pytest.raises(InputError, match="Persian"):
        read("time,lat,lon,mag\n1396/08/21 21:48:16,34.9,45.9,7.3\n")
    assert len(read("time,lat,lon,mag\n1348-01-25 16:00,46.5,13.6,6.6\n").catalog) == 1


def test_an_open_quotation_mark_loses_no_rows_in_silence(read):
    text = "time,lat,lon,mag,place,net\n" + '2021-03-14,1,2,3,"here,us\n2021-03-15,1,2,3,there",us\n'
    with pytest.raises(InputError, match="line 2: a quotation mark"):
        read(text)


def test_rows_without_magnitude_or_position_are_counted(read):
    reading = read(PLAIN + ROW + "2021-03-15,1,2,3,\n2021-03-16,1,2,3,-9.9\n2021-03-17,,2,3,4\n")
    assert rows(reading) == EVENT
    assert "2 rows without a magnitude" in reading.notes[0] and "1 row without a position" in reading.notes[1]


def test_history_before_1678_with_unknown_days_and_depths(read):
    events = read(
        "year,month,day,hour,minute,lat,lon,depth,mag\n1356,10,18,22,,47,7,-999,6.6\n869,,,,,38,200,,8.4\n-464,,,,,37,22,,7.2\n"
    ).catalog
    assert events.time_us.tolist() == [parse_time("0869-01-01"), parse_time("1356-10-18T22:00")]
    assert events.longitude.tolist() == [-160, 7] and all(map(math.isnan, events.depth_km))


def test_second_60_and_hour_24_roll_over(read):
    times = read(PLAIN + "1999-12-31T23:59:60,1,2,3,4\n2000-02-29T24:00:00,1,2,3,4\n").catalog.time_us
    assert times.tolist() == [parse_time("2000-01-01"), parse_time("2000-03-01")]


def test_zmap_rounds_new_years_eve_into_the_next_year(read):
    events = read("1 2 2020.500 7 2 4 10 0 0\n1 2 2021.000 12 31 4 10 23 0\n").catalog
    assert events.time_us.tolist() == [parse_time("2020-07-02"), parse_time("2020-12-31T23:00")]


def test_other_files_in_a_folder_are_passed_over(tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN + ROW)
    (tmp_path / "notes.md").write_text("By time, depth and magnitude.\nFrom 2021, with gaps, sadly, too\n1\n")
    reading = read_catalogs([tmp_path])
    assert rows(reading) == EVENT and "notes.md" in reading.notes[-1]


def test_a_zone_with_summer_time(read):
    text = PLAIN + "2021-01-14 12:00,1,2,3,4\n2021-07-14 12:00,1,2,3,4\n2021-08-14 12:00Z,1,2,3,4\n"
    expected = ["2021-01-14T11:00", "2021-07-14T10:00", "2021-08-14T12:00"]
    assert read(text, time_zone="Europe/Rome").catalog.time_us.tolist() == list(map(parse_time, expected))


def test_overlapping_files_give_each_event_once(read):
    aftershock = "2021-03-14T05:06:12,-23.5,121.25,10,4.4\n"
    other_agency = PLAIN + "2021-03-14T05:06:09,-23.6,121.3,20,4.8\n" + LATER
    reading = read(PLAIN + ROW + aftershock, other_agency, PLAIN + ROW)
    assert reading.catalog.magnitude.tolist() == [4.5, 4.4, 4]
    assert reading.notes[0] == "2 repeated reports of the same event left out"


def test_the_later_revision_stays(read):
    header = "id,time,lat,lon,mag,updated\n"
    old, new = "us1,2021-03-14T05:06,1,2,4,2021-03-15\n", "US1,2021-03-14T05:07,1,2,6,2021-04-01\n"
    assert read(header + old, header + new).catalog.magnitude.tolist() == [6]


def test_row_numbers_are_not_taken_for_one_event(read):
    events = read("id," + PLAIN + "1," + ROW, "id," + PLAIN + "1," + LATER).catalog
    assert len(events) == len(set(events.id)) == 2


def feature(name, **properties):
    known = {"mag": 4.5, "time": WHEN // 1000, "updated": WHEN // 1000 + 1, "type": "earthquake"}
    return {
        "type": "Feature",
        "id": name,
        "properties": known | properties,
        "geometry": {"coordinates": [1, 2, 3]},
    }


def test_a_reply_tells_aliases_and_withdrawals_and_survives_a_bad_event():
    deleted = feature("c", status="deleted", mag=None, time=None) | {"geometry": None}
    features = [
        feature("a", ids=",a,x,"),
        feature("b", type="quarry blast"),
        deleted,
        feature("d", mag="big"),
    ]
    reading = parse_catalog(json.dumps({"type": "FeatureCollection", "features": features}).encode())
    assert reading.catalog.id.tolist() == ["a"] and reading.updated_us.tolist() == [WHEN + 1000]
    assert reading.aliases == {"a": ("x",)} and reading.withdrawn == ("b", "c")
    assert any("event 4" in note for note in reading.notes)


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"#EventID|Time|Latitude|Longitude|Depth/km|MagType|Magnitude\n",
        b'{"type": "FeatureCollection", "features": []}',
        b'{"success": "true", "records": {"Earthquake": []}}',
        b"<quakeml><eventParameters/></quakeml>",
    ],
)
def test_a_reply_without_events_is_empty(reply):
    assert len(parse_catalog(reply).catalog) == 0


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"<!DOCTYPE html><html><body>502</body></html>", "web page"),
        (b'{"features": [{"id": ', "cut short"),
        (b"<quakeml><eventParameters><event>", "cut short"),
        (b'{"error": "no key"}', "no list of events"),
        (b"Error 400: Bad Request\n\nUnknown parameter", "no column"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><quakeml>&b;</quakeml>', "entities"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><quakeml>&b;</quakeml>'.encode("utf-16"), "entities"),
        (b'{"a":' * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_reply_of_another_kind_is_refused(reply, cause):
    with pytest.raises(InputError, match=cause):
        parse_catalog(reply)
