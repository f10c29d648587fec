"""Files of miniSEED 2 or 3, with any channels in any order."""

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
from telluria.ingest.recordings.seed_runs import SIGNATURE, read_runs, record_at, salvage


def _load(
    stored: StoredBytes, start: int, size: int, source_id: str, whole: bool, request: LoadRequest
) -> list[Packet]:
    data, channel = stored.read(start, size).data, station_and_channel(source_id)[1]
    if not whole or (runs := read_runs(data, source_id)) is None:
        runs, _, lost = salvage(data, source_id)
        report_damage(stored.name, lost, f"damaged records of {channel}")
    return [packet for own in runs for packet in joined_records(request, channel, own.records, own.samples)]


def _stretch_end(stored: StoredBytes, start: int) -> int:
    """Where the first record begins that is a piece's length on. Junk without records is cut anywhere."""
    position = min(start + PIECE_BYTES, stored.size)
    for size in (1 << 13, PIECE_BYTES):
        data = stored.read(position, size).data
        for match in SIGNATURE.finditer(data):
            if record_at(data, match.start()):
                return position + match.start()
    return min(position + PIECE_BYTES // 2, stored.size)


def survey(stored: StoredBytes) -> Iterator[Piece]:
    """A piece for each channel in each stretch of the file."""
    start, strays = 0, 0
    while start < stored.size:
        size = _stretch_end(stored, start) - start
        data = stored.read(start, size).data
        whole = (runs := read_runs(data)) is not None
        if runs is None:
            runs, stray, _ = salvage(data)
            strays += stray
        for source_id, records, _ in runs:
            station, channel = station_and_channel(source_id)
            network = source_id.removeprefix("FDSN:").partition("_")[0]
            rate_hz = float(records["rate_hz"][0])
            load = partial(_load, stored, start, size, source_id, whole)
            yield Piece(station, f"{network}.{station}", (channel,), *span_us(records), rate_hz, load)
        start += size
    report_damage(stored.name, strays, "bytes that are damaged or cut short")
