"""Fuzzes the readers: a damaged file gives data or an InputError, never another exception or a stray read."""

import gzip
import io
import json
import random
import struct
import sys
import tarfile
import tempfile
import zipfile
from binascii import crc_hqx
from collections import Counter
from pathlib import Path

import numpy as np

START_US = 1_600_000_000_000_000
_TROUBLE = [
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b'"',
    b"\0",
    b"-",
    b".",
    b":",
    b"#",
    b"nan",
    b"9" * 25,
    b"e999",
    b"\xff",
]
_TROUBLE += [
    b"\xff\xff\xff\x7f",
    b"\0\0\0\x80",
    b"null",
    b"[",
    b"{",
    b"<",
    b"\r",
    "²".encode(),
    b"GRF\x01",
    b"MS\x03",
]


def grf_packet(channel: int, start_us: int, counts: list[int], encoding: int = 2, unit: int = 7) -> bytes:
    """A data packet at 15 Hz and 1000 counts a volt, written plainly."""
    if encoding == 2:
        payload = b""
        for step in np.diff([0, 0, *counts], 2).tolist():
            size, tail = abs(step), []
            while size >= 64:
                tail.insert(0, size & 127)
                size >>= 7
            groups = [size | 64 * (step < 0), *tail]
            payload += bytes([group | 128 for group in groups[:-1]] + groups[-1:])
        payload += struct.pack(">H", crc_hqx(payload, 0))
    else:
        payload = b"".join(count.to_bytes(4 - encoding, signed=True) for count in counts)
    names = b"XX", b"GRFSrv", b"CH%d" % channel
    header = struct.pack(
        ">H8s16s8sBBqqddiBH", channel, *names, 3, 2, start_us, 0, 15, 0, 1000, encoding, len(counts)
    )
    return struct.pack(">3sBHHIB", b"GRF", 1, 88 + len(payload), 0, unit, 1) + header + payload


def gems_dat(local_start: tuple[int, ...], milliseconds: np.ndarray, volts: np.ndarray) -> bytes:
    channels = volts.shape[1]
    rows = np.empty(len(volts), [("ms", "<i4"), ("volts", "<f4", channels)])
    rows["ms"], rows["volts"] = milliseconds, volts
    return struct.pack("<8h", *local_start, 15, 2**channels - 1).ljust(100, b"\0") + rows.tobytes()


def waveform_samples() -> dict[str, bytes]:
    from telluria.ingest.miniseed import encode
    from telluria.ingest.packets import Packet

    counts = (np.random.default_rng(0).standard_cauchy(300) * 50).astype(np.int32)
    packets = [Packet("A", "LQ1", START_US, 1.0, counts), Packet("A", "LQ2", START_US, 1.0, counts / 2)]
    table = "time,ex,ey\n" + "".join(f"2020-01-01T00:00:{i:02},{i}.5,-{i}\n" for i in range(12))
    iaga = " Format    IAGA-2002  |\n IAGA CODE   KAK  |\nDATE TIME DOY KAKX KAKY KAKZ KAKF |\n"
    iaga += "".join(f"2020-01-01 00:0{i}:00.000 001  1.00  2.00  88888.00  99999.00\n" for i in range(6))
    samples = {
        "GRF": b"".join(
            grf_packet(i % 2 + 1, START_US + i // 2 * 2_000_000, counts[:30].tolist(), i % 3)
            for i in range(6)
        ),
        "miniSEED 2": b"".join(record for packet in packets for record in encode(packet, record_length=256)),
        "miniSEED 3": b"".join(record for packet in packets for record in encode(packet, version=3)),
        "GEMS .dat": gems_dat(
            (2012, 2, 7, 16, 45, 0), np.arange(20) * 1000 // 15, counts[:40].reshape(20, 2)
        ),
        "waveform CSV": table.encode(),
        "IAGA-2002": iaga.encode(),
        "hourly values": "".join(f"202001010{i} {i}.5\n" for i in range(8)).encode(),
        "SLIST": b"TIMESERIES XX_A__LQ1_D, 3 samples, 1 sps, 2020-01-01T00:00:00, SLIST, INTEGER, \n1 2 3\n",
        "LEMI-424": "".join(
            f"2020 10 01 00 00 0{i}" + " 1.50" * 11 + " 34.8 N 107.1 W 12 2 0\n" for i in range(6)
        ).encode(),
    }
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("a.csv"), table, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=(tarred := io.BytesIO()), mode="w") as tar:
        member = tarfile.TarInfo("a.grf")
        member.size = len(samples["GRF"])
        tar.addfile(member, io.BytesIO(samples["GRF"]))
    return samples | {"zip": zipped.getvalue(), "tar.gz": gzip.compress(tarred.getvalue(), mtime=0)}


def catalog_samples() -> dict[str, bytes]:
    properties = {"mag": 4.5, "time": START_US // 1000, "updated": START_US // 1000, "ids": ",a,b,"}
    feature = {"type": "Feature", "id": "a", "properties": properties, "geometry": {"coordinates": [1, 2, 3]}}
    origin = "".join(
        f"<{tag}><value>{value}</value></{tag}>"
        for tag, value in (("time", "2020-01-01T00:00:00"), ("latitude", 1), ("longitude", 2), ("depth", 3))
    )
    event = f'<event publicID="smi:a/1"><origin>{origin}</origin>'
    event += "<magnitude><mag><value>4</value></mag></magnitude></event>"
    samples = {
        "catalogue CSV": "id,date,time,lat,lon,depth,ML,place\n"
        + "".join(f'a{i},1{i}/02/2020,01:02:03.4,23.5N,121.5,10,4.{i},"a, b"\n' for i in range(5)),
        "split columns": "year month day hour min sec lat lon mag\n"
        + "1556 10 18 22 0 0.5 47.5 7.6 6.6\n" * 2,
        "ZMAP": "121.25 -23.5 2021.1978 3 14 4.5 10 5 6 7.5\n" * 2,
        "GeoJSON": json.dumps({"features": [feature, feature]}),
        "QuakeML": f"<quakeml><eventParameters>{event * 2}</eventParameters></quakeml>",
        "SeisComP XML": f'<seiscomp><origin publicID="o">{origin}<magnitude publicID="m"><magnitude><value>4'
        "</value></magnitude></magnitude></origin><event><preferredOriginID>o</preferredOriginID>"
        "<preferredMagnitudeID>m</preferredMagnitudeID></event></seiscomp>",
        "JMA": "J2021031414060750 005 233000 020 1211500 022 10  08145V   5111    7268SOMEWHERE\n" * 2,
        "aligned": "Date         Time         Lat     Lon  Depth   mb   Ms  Region\n"
        "2021 MAR 14  05 06 07.5 -23.5  121.25     10       4.5  OFF THE COAST\n"
        "2021 MAR  4  06 06 07.5 -23.5  121.25         3.1       FAR OFF\n",
    }
    return {name: text.encode() for name, text in samples.items()}


def mutated(data: bytes, chance: random.Random) -> bytes:
    changed = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, size = chance.randrange(len(changed) + 1), chance.choice([1, 1, 2, 8, 70])
        trouble = chance.choice(_TROUBLE)
        match chance.randrange(8):
            case 0 | 1:
                changed[at : at + 1] = chance.randbytes(1)
            case 2:
                changed[at : at + 1] = b"%d" % chance.randrange(10)
            case 3:
                changed[at : at + len(trouble)] = trouble
            case 4:
                changed[at:at] = trouble
            case 5:
                del changed[at : at + size]
            case 6:
                changed[at:at] = changed[max(at - size, 0) : at]
            case 7:
                del changed[at:]
    return bytes(changed)


def fuzz(kind: str, trials: int, folder: Path) -> Counter[str]:
    """How many damaged copies of a sample were read and refused. Any other outcome raises."""
    from telluria.ingest.catalogs.files import read_catalogs
    from telluria.ingest.files.options import ReadOptions
    from telluria.ingest.recordings.waveforms import read_waveforms
    from telluria.models.errors import InputError

    catalogs = catalog_samples()
    sample, path = (catalogs | waveform_samples())[kind], folder / "sample"
    chance, outcomes = random.Random(kind), Counter[str]()
    for trial in range(trials):
        data = mutated(sample, chance) if trial else sample
        path.write_bytes(data)
        options = ReadOptions(skip_damaged=trial % 2 == 1)
        try:
            if kind in catalogs:
                events = read_catalogs([path], options).catalog
                times = events.time_us.tolist()
                assert np.isfinite(events.latitude + events.longitude + events.magnitude).all()
            else:
                times = [packet.start_us for packet in read_waveforms([path], options)]
            assert times == sorted(times) and (trial or times)
            outcomes["read"] += 1
        except InputError:
            assert trial, "the sample itself is refused"
            outcomes["refused"] += 1
        except Exception as error:
            error.add_note(f"{kind}, trial {trial}: {data!r}")
            raise
    return outcomes


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in (*waveform_samples(), *catalog_samples()):
            found = fuzz(name, int(sys.argv[1]) if sys.argv[1:] else 2000, Path(scratch))
            print(
                f"{name:<14} {found['read']:>5} read, {found['refused']:>5} refused, none crashed", flush=True
            )
