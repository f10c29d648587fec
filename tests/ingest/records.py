"""miniSEED in memory, read as a live source reads it."""

from pymseed import MS3Record

from telluria.ingest.live.records import decode_records


def decode(data):
    """A packet for each sound record."""
    records = [record.record for record in MS3Record.from_buffer(data)]
    return [one.packet for record in records for one in decode_records([(0, record)])]
