"""Files of miniSEED 2 or 3, with any channels in any order."""

import re
from collections.abc import Iterator
from functools import partial

from telluria.ingest.miniseed import station_and_channel
from telluria.ingest.packets import Packet
from telluria.ingest.recordings.pieces import (
    LoadRequest,
    Piece,
    Read,
    StoredBytes,
    joined_records,
    report_damage,
    span_us,
)
from telluria.ingest.recordings.seed_records import decoded, outline

SIGNATURE = re.compile(rb"MS\x03|[\d \0]{6}[DRQM][ \0][ -~\0]{12}(\x07|\x08|.\x07|.\x08)", re.DOTALL)


def _load(
    name: str, read: Read, source_id: bytes, records: int, sample_bytes: int, request: LoadRequest
) -> list[Packet]:
    channel = station_and_channel(source_id.decode())[1]
    parts = decoded(read(), source_id, sample_bytes)
    lost = records - sum(len(sound) for sound, _ in parts)
    report_damage(name, max(lost, 0), f"damaged records of {channel}")
    return [packet for part in parts for packet in joined_records(request, channel, *part)]


def survey(stored: StoredBytes) -> Iterator[Piece]:
    """A piece for each channel in each stretch of the file."""
    nameless = 0
    for read, records in stored.stretches(outline):
        for source_id in dict.fromkeys(records["source_id"].tolist()):
            own = records[records["source_id"] == source_id]
            count, sample_bytes = int(own["records"].sum()), int(own["sample_bytes"].sum())
            if not source_id.isascii():
                nameless += count
                continue
            station, channel = station_and_channel(name := source_id.decode())
            recorder = f"{name.removeprefix('FDSN:').partition('_')[0]}.{station}"
            load = partial(_load, stored.name, read, source_id, count, sample_bytes)
            yield Piece(station, recorder, (channel,), *span_us(own), float(own["rate_hz"][0]), load)
    report_damage(stored.name, nameless, "records with a damaged name")
