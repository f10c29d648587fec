"""Files of miniSEED 2 or 3, with any channels in any order."""

import re
from collections.abc import Iterator
from functools import partial

from telluria.ingest.miniseed import station_and_channel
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
from telluria.ingest.recordings.seed_records import decoded, outline

SIGNATURE = re.compile(rb"MS\x03|[\d \0]{6}[DRQM][ \0][ -~\0]{12}(\x07|\x08|.\x07|.\x08)", re.DOTALL)


def _load(
    stored: StoredBytes,
    start: int,
    size: int,
    source_id: bytes,
    records: int,
    sample_bytes: int,
    request: LoadRequest,
) -> list[Packet]:
    channel = station_and_channel(source_id.decode())[1]
    parts = decoded(stored.read(start, size), source_id, sample_bytes)
    lost = records - sum(len(sound) for sound, _ in parts)
    report_damage(stored.name, max(lost, 0), f"damaged records of {channel}")
    return [packet for part in parts for packet in joined_records(request, channel, *part)]


def survey(stored: StoredBytes) -> Iterator[Piece]:
    """A piece for each channel in each stretch of the file."""
    start, strays, nameless = 0, 0, 0
    while start < stored.size:
        data = stored.read(start, PIECE_BYTES)
        records, size, stray = outline(data, start + len(data) == stored.size)
        for source_id in dict.fromkeys(records["source_id"].tolist()):
            own = records[records["source_id"] == source_id]
            if not source_id.isascii():
                nameless += int(own["records"].sum())
                continue
            station, channel = station_and_channel(name := source_id.decode())
            recorder = f"{name.removeprefix('FDSN:').partition('_')[0]}.{station}"
            totals = int(own["records"].sum()), int(own["sample_bytes"].sum())
            load = partial(_load, stored, start, size, source_id, *totals)
            yield Piece(station, recorder, (channel,), *span_us(own), float(own["rate_hz"][0]), load)
        start, strays = start + size, strays + stray
    report_damage(stored.name, strays, "bytes that are damaged or cut short")
    report_damage(stored.name, nameless, "records with a damaged name")
