"""Sound miniSEED as pymseed itself reads it, which is the reference for Telluria's readers."""

from pymseed import MS3Record

from telluria.ingest.miniseed import station_and_channel
from telluria.ingest.packets import Packet


def decode(data):
    """A packet for each record that holds samples."""
    return [
        Packet(
            *station_and_channel(record.sourceid),
            (record.starttime + 500) // 1000,
            record.samprate,
            record.np_datasamples.copy(),
        )
        for record in MS3Record.from_buffer(data, unpack_data=True)
        if record.numsamples and record.sampletype != "t"
    ]
