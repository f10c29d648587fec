"""Files of miniSEED 2 or 3, with any channels in any order."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np
from crc32c import crc32c

from telluria.ingest.packets import Packet
from telluria.ingest.recordings.pieces import (
    PIECE_BYTES,
    LoadRequest,
    Piece,
    StoredBytes,
    joined_records,
    report_damage,
    span_us,
)
from telluria.ingest.recordings.seed_names import station_and_channel
from telluria.ingest.recordings.seed_records import (
    PLAIN,
    RECORD,
    SHORTEST_RECORD,
    SPARE_SAMPLES,
    STEIM1,
    STEIM2,
    copy_plain,
    decode_steim,
    scan,
)
from telluria.models.arrays import Array, Bools
from telluria.models.errors import InputError

SIGNATURE = re.compile(rb"MS\x03|[\d \0]{6}[DRQM][ \0][ -~\0]{12}(\x07|\x08|.\x07|.\x08)", re.DOTALL)
_ENCODINGS = {*PLAIN, STEIM1, STEIM2}


def _records(data: Array, last: bool) -> tuple[Array, int, int]:
    records = np.empty(len(data) // SHORTEST_RECORD + 1, RECORD)
    count, done, stray = scan(data, records, last)
    return records[:count], done, stray


def _source_id(data: Array, record: Array) -> str:
    header = data[record["offset"] : record["offset"] + 300].tobytes()
    if record["version"] == 3:
        return header[40 : 40 + header[33]].decode(errors="replace")
    spans = ((18, 20), (8, 13), (13, 15), (15, 18))
    return "_".join(re.sub(rb"[^!-^`-~]", b"", header[a:b]).decode() for a, b in spans)


def _checksums_hold(data: Array, records: Array) -> Bools:
    """Version 3 has a CRC-32C of the record, taken with its own four bytes as zero."""
    at = records["offset"][:, None] + np.arange(28, 32)
    stated = data[at].view("<u4")[:, 0]
    blanked = data.copy()
    blanked[at] = 0
    view = blanked.data
    spans = zip(records["offset"].tolist(), (records["offset"] + records["length"]).tolist(), strict=True)
    return np.array([crc32c(view[first:end]) for first, end in spans], np.uint32) == stated


def _samples(data: Array, records: Array) -> tuple[Array, Bools]:
    """The samples of records that share an encoding, and which records gave them."""
    encoding, total = int(records["encoding"][0]), int(records["count"].sum())
    if encoding in (STEIM1, STEIM2):
        samples = np.empty(total + SPARE_SAMPLES, np.int32)
        return samples, decode_steim(data, records, samples)
    if encoding not in PLAIN:
        return np.empty(0, np.int32), np.zeros(len(records), bool)
    samples = np.zeros(total, (">" if records["big_endian"][0] else "<") + PLAIN[encoding])
    whole = copy_plain(data, records, samples.itemsize, samples.view(np.uint8))
    return samples.astype("i4" if encoding == 1 else PLAIN[encoding], copy=False), whole


def _load(
    stored: StoredBytes, start: int, size: int, source: int, channel: str, request: LoadRequest
) -> list[Packet]:
    data = stored.read(start, size)
    records = _records(data, True)[0]
    if (others := records["source"] != source).any():
        records = records[~others]
    if (np.diff(records["start_us"]) < 0).any():
        records = records[np.argsort(records["start_us"], kind="stable")]
    lost = len(records)
    if lost and records["version"][0] == 3:
        records = records[_checksums_hold(data, records)]
    packets = []
    kinds = records["encoding"] * 2 + records["big_endian"]
    for kind in np.flatnonzero(np.bincount(kinds)):
        alike = records if (kinds == kind).all() else records[kinds == kind]
        samples, whole = _samples(data, alike)
        packets += joined_records(request, channel, alike if whole.all() else alike[whole], samples)
        lost -= int(whole.sum())
    report_damage(stored.name, lost, f"damaged records of {channel}")
    return packets


def survey(stored: StoredBytes) -> Iterator[Piece]:
    """A piece for each channel in each stretch of the file."""
    position, strays = 0, 0
    while position < stored.size:
        data = stored.read(position, PIECE_BYTES)
        records, done, stray = _records(data, position + len(data) == stored.size)
        sources = records["source"]
        for source in sources[:1] if (sources == sources[:1]).all() else np.unique(sources):
            own = records if (mine := sources == source).all() else records[mine]
            if len(own) > 2 and _ENCODINGS.isdisjoint(own["encoding"][:3].tolist()):
                raise InputError(
                    f"{stored.name} has the old encoding {own['encoding'][0]}; convert it to Steim or floats"
                )
            source_id = _source_id(data, own[0])
            station, channel = station_and_channel(source_id)
            first, end = int(own["offset"][0]), int(own["offset"][-1] + own["length"][-1])
            load = partial(_load, stored, position + first, end - first, int(source), channel)
            network = source_id.removeprefix("FDSN:").partition("_")[0]
            yield Piece(
                station, f"{network}.{station}", (channel,), *span_us(own), float(own["rate_hz"][0]), load
            )
        position, strays = position + done, strays + stray
    report_damage(stored.name, strays, "bytes that are damaged or cut short")
